"""The report's tables for LaTeX. Each file is one `tabular`, and needs only booktabs."""

import re
import unicodedata

from tsckit.toolkit import printable
from tsckit_experiments.ownership import TABLE_MARK
from tsckit_experiments.reporting.tables import Table, TableEntry

_SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho"
_GREEK += " varsigma sigma tau upsilon phi chi psi omega"
_SPECIAL |= {chr(0x3B1 + i): f"$\\{it}$" for i, it in enumerate(_GREEK.split()) if it != "-"}
# What pdfLaTeX sets with no package: these characters, and these accents on Latin letters.
_PLAIN = "ßæÆøØłŁœŒ°µ§–—…“”‘’×"  # noqa: RUF001
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_LAST_LATIN = "\u017f"


def escaped(text: str) -> str:
    """A user's text as LaTeX that prints it."""
    text = unicodedata.normalize("NFC", printable(text).replace("\n", " "))
    text = "".join(map(_character, text))
    # After `\\` or a rule, these would start its arguments; and hyphens would join as a dash.
    return re.sub(r"^\s*(?=[\[(*])|(?<=-)(?=-)", "{}", text)


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    letter, *marks = list(unicodedata.normalize("NFD", character))
    accented = character <= _LAST_LATIN and letter.isascii() and set(marks) <= set(_ACCENTS)
    if accented or character in _PLAIN:
        return character
    # pdfLaTeX would stop at it. XeLaTeX and LuaLaTeX, which define this command, can set it.
    return rf"\ifdefined\Umathcode {character}\else{{[}}U+{ord(character):04X}]\fi{{}}"


def tabular(table: Table) -> str:
    """The file's text. The table's title and caption are in a comment."""
    first = table.rows[0] if table.rows else [TableEntry("")] * len(table.head)
    columns = "l" + "".join("l" if entry.style == "text" else "r" for entry in first[1:])
    lines = [
        f"% {TABLE_MARK}. It needs \\usepackage{{booktabs}}.",
        f"% {escaped(f'{table.title}. {table.caption}')}",
        f"\\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        " & ".join(map(escaped, table.head)) + r" \\",
        r"\midrule",
        *(" & ".join(map(_entry, row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _entry(entry: TableEntry) -> str:
    text = escaped(entry.text)
    if entry.value is not None and text.startswith("-"):
        text = f"$-${text[1:]}"
    if command := {"best": "textbf", "gap": "textit"}.get(entry.style):
        text = f"\\{command}{{{text}}}"
    return f"{text} {{\\footnotesize {escaped(entry.aside)}}}" if entry.aside else text

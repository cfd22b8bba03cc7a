"""The .ts format of sktime, aeon and tsml."""

from collections.abc import Iterator

from tsckit import DataError
from tsckit_files import infer
from tsckit_files.errors import BadCell
from tsckit_files.tables.cases import RowCases
from tsckit_files.tables.columns import Coder, Column, Kind, MetaColumn
from tsckit_files.tables.scanning import SeriesSyntax, TextTable
from tsckit_files.text.dialect import Dialect, tidy
from tsckit_files.text.lines import Text
from tsckit_files.text.numbers import NumberReader, read_number

DIALECT = Dialect(":", quotes="", comments="#%")
MAX_HEADER_LINES = 2_000_000


def header_lines(text: Text, comments: str) -> Iterator[tuple[int, str, str]]:
    """The line number, lower-case tag and value of each line up to @data, in .ts or ARFF."""
    held: tuple[int, str, list[str]] | None = None  # an attribute may go on over several lines
    while (line := text.pop_line()) is not None and text.line < MAX_HEADER_LINES:
        line = line.strip()
        if not line or line[0] in comments:
            continue
        if line[0] != "@" and held and held[1] == "@attribute" and _goes_on(held[2], line):
            held[2].append(line)
            continue
        if line[0] != "@":
            raise DataError(
                f"{text.name}, line {text.line - 1}: expected a tag or @data, not {line[:40]!r}"
            )
        if held:
            yield held[0], held[1], " ".join(held[2])
        tag, *value = line.split(maxsplit=1)
        held = text.line - 1, tag.lower(), value or [""]
        if held[1] == "@data":
            return
    raise DataError(f"{text.name} has no @data line")


def _goes_on(parts: list[str], line: str) -> bool:
    """Whether a line gives an attribute's type, or continues its open list of values."""
    if len(parts) == 1 and len(parts[0].split()) == 1 and "{" not in parts[0]:
        return True
    return "}" not in parts[-1] and (line[0] == "{" or "{" in "".join(parts[:2]))


def ts_cases(text: Text) -> RowCases:
    """Read the header of a .ts file."""
    tags = {tag: (line, value.split()) for line, tag, value in header_lines(text, DIALECT.comments)}

    def flag(tag: str) -> bool | None:
        line, words = tags.get(tag, (0, ["absent"]))
        if line and (not words or words[0].lower() not in ("true", "false")):
            raise DataError(f"{text.name}, line {line}: {tag} must be true or false")
        return words[0].lower() == "true" if line else None

    if flag("@targetlabel"):
        raise DataError(
            f"{text.name}, line {tags['@targetlabel'][0]}: the file has a regression target "
            "(@targetLabel true), not classes"
        )
    layout = infer.ts_layout(text, DIALECT.comments, flag("@classlabel"))
    columns = [Column("", Kind.SERIES, 0, NumberReader(layout.mark))]
    labels = None
    if layout.label is not None:
        declared = list(map(tidy, tags.get("@classlabel", (0, []))[1][1:]))
        labels = Coder(declared, str if declared else _refuse_values)
        columns.append(Column("label", Kind.CODE, ~MetaColumn.LABEL, labels))
    counts = tags.get("@dimensions", tags.get("@dimension", (0, [])))[1]
    channels = int(counts[0]) if counts and counts[0].isdecimal() and len(counts[0]) < 10 else 0
    # Tags are often wrong about one channel; a first row that lacks some is the real fault.
    table = TextTable(text, DIALECT, series=SeriesSyntax(",", ":", channels if channels > 1 else 0))
    cases = RowCases(table, columns, labels, {}, {"format": ".ts"}, notices=list(layout.notices))
    cases.ragged = flag("@equallength") is False
    return cases


def _refuse_values(label: str) -> str:
    """Where the header lists no classes, tell a label from a channel or a regression target."""
    number = read_number(label.partition(",")[0], ".")
    if number is not None and ("," in label or not number.is_integer()):
        what = "a channel" if "," in label else "a regression target"
        raise BadCell(f"{label[:40]!r} looks like {what}, not a class that @classLabel lists")
    return label

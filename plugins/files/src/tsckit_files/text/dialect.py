"""How a text format separates and quotes its cells."""

import re
import unicodedata

import attrs

ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# The first line of the ARFF files that we write, which must read back the same.
OUR_ARFF = "% Written by tsckit. An attribute that rises is a value too."
GUARDED_FORMULAS = ("'=", "'+", "'-", "'@")


@attrs.frozen
class Dialect:
    """The syntax of a row. A space as `separator` stands for any run of spaces and tabs."""

    separator: str = ","
    mark: str = "."  # the decimal mark
    quotes: str = '"'
    comments: str = ""  # characters that start a comment line
    arff: bool = False
    loose: bool = False  # commas count as spaces, and a comment needs no space before it

    def unquote(self, cell: str) -> str:
        """The text of a cell."""
        if len(cell) < 2 or cell[0] not in self.quotes or cell[-1] != cell[0]:
            return tidy(cell)
        if self.arff:
            return re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[1]), cell[1:-1])
        return tidy(cell[1:-1].replace('""', '"'))


def tidy(text: str) -> str:
    """Text as a spreadsheet shows it: no outer spaces, composed accents, no formula guard."""
    text = text.strip() if text.isascii() else unicodedata.normalize("NFC", text).strip()
    return text[1:] if text[:2] in GUARDED_FORMULAS else text

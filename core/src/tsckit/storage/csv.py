"""CSV for people: text that a spreadsheet would run as a formula stays text."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from tsckit.data.batch import Array, Codes

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # some spreadsheets split at ; and tabs


def csv_cell(text: str) -> str:
    """Quote a cell if need be, and put an apostrophe before a formula. `-1` stays `-1`."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def csv_row(texts: Iterable[str]) -> bytes:
    """One line of CSV."""
    return (",".join(map(csv_cell, texts)) + "\n").encode()


def csv_lines(columns: Sequence[Iterable[str]]) -> bytes:
    """Lines of CSV from columns of finished cells."""
    text = "\n".join(map(",".join, zip(*columns, strict=True)))
    return text.encode() + b"\n" if text else b""


def id_cells(ids: Array) -> Iterable[str]:
    """The cells of an id column."""
    texts = map(str, ids.tolist())
    return texts if ids.dtype.kind in "iu" else map(csv_cell, texts)


def label_cells(codes: Codes, classes: Sequence[str]) -> Iterable[str]:
    """The cells of a label column; -1 is empty."""
    cells: list[str] = np.array([*map(csv_cell, classes), ""], dtype=object)[codes].tolist()
    return cells

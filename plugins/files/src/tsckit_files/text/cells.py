"""Splits a little delimited text into cells. Whole tables go through `tables.scanning`."""

import csv
from collections.abc import Iterator

from tsckit import DataError
from tsckit_files.limits import MAX_COLUMNS
from tsckit_files.text.dialect import tidy


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line."""
    return next(iter(split_rows(line, separator, "the text")), (0, 0, []))[2]


def split_rows(
    head: str, separator: str, name: str, most: int | None = None
) -> list[tuple[int, int, list[str]]]:
    """The rows that are not empty, each with the numbers of the lines before and to its end."""
    plain = head.isascii() and "'" not in head
    plain &= separator == " " or (" " not in head and (separator == "\t" or "\t" not in head))
    rows, start = [], 0
    try:
        for end, cells in _cells(head, separator):
            if len(cells) > MAX_COLUMNS:
                raise DataError(f"{name} has more columns than the limit, {MAX_COLUMNS:,}")
            row = cells if plain else list(map(tidy, cells))
            if any(row):
                rows.append((start, end, row))
            start = end
            if len(rows) == most:
                break
    except csv.Error:
        raise DataError(
            f"{name}, line {start + 1} opens a quote that is not closed, or has a huge cell"
        ) from None
    return rows


def _cells(head: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = head.split("\n")
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    if '"' not in head:  # several times as fast as the csv module
        return enumerate((line.split(separator, MAX_COLUMNS) for line in lines), 1)
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader)

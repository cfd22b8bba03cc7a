"""Finds the sheet of a workbook that holds the table."""

from collections.abc import Callable
from typing import Any


def choose_sheet(
    titles: list[str], read: Callable[[str], list[list[Any]]]
) -> tuple[str, list[list[Any]]]:
    """The title and rows of the first sheet with rows of numbers, or else of the largest."""
    chosen = ""
    rows: list[list[Any]] = []
    for title in titles:
        cells = read(title)
        if sum(any(type(cell) in (int, float) for cell in row) for row in cells[:100]) > 1:
            return title, cells
        if sum(map(len, cells)) > sum(map(len, rows)):
            chosen, rows = title, cells
    return chosen, rows

"""The first rows of a table, and what they show about each column."""

import enum
import functools

import numpy as np
from numpy.typing import NDArray

from tsckit_files.text.numbers import SPOILT_NUMBER, is_missing, numbers_in
from tsckit_files.text.times import looks_like_time

SAMPLE_ROWS = 1000
MAX_GUESSED_CLASSES = 100


class Content(enum.Enum):
    """What a column mostly holds."""

    NOTHING = enum.auto()
    NUMBERS = enum.auto()
    TIMES = enum.auto()
    WORDS = enum.auto()


def is_word(text: str) -> bool:
    """Whether a text that is not a number was not meant as one, nor as a missing one."""
    return not is_missing(text) and not SPOILT_NUMBER.fullmatch(text)


class Sample:
    """Rows of tidy text. `complete` says that the table has no others."""

    def __init__(self, rows: list[list[str]], width: int, complete: bool) -> None:
        self.size, self.width, self.complete = len(rows), width, complete
        self.widths = [len(row) for row in rows]
        self._cells: list[str] = []
        for row in rows:
            self._cells += row[:width] + [""] * (width - len(row))
        self.numbers = numbers_in(self._cells).reshape(self.size, width)
        self.content = [Content.NUMBERS if rows else Content.NOTHING] * width
        for column in np.flatnonzero(np.isnan(self.numbers).any(axis=0)).tolist():
            self.content[column] = self._content(column)

    def cells(self, column: int) -> list[str]:
        """A column's cell in each row."""
        return self._cells[column :: self.width]

    def texts(self, column: int) -> list[str]:
        """A column's cells that are not empty."""
        return list(filter(None, self.cells(column)))

    def distinct(self, column: int) -> int:
        """How many different texts a column has."""
        return len(set(self.texts(column)))

    @functools.cached_property
    def fractional(self) -> NDArray[np.bool_]:
        """For each column, whether it has a number that is not whole."""
        return np.asarray((np.floor(self.numbers) < self.numbers).any(axis=0))

    def has_numbers(self, column: int) -> bool:
        """Whether a column holds numbers, and not only spoilt ones such as `2 sec`."""
        readable = not np.isnan(self.numbers[:, column]).all()
        return self.content[column] is Content.NUMBERS and readable

    def is_whole(self, column: int) -> bool:
        """Whether a column holds whole numbers."""
        return self.content[column] is Content.NUMBERS and not self.fractional[column]

    def is_unique(self, column: int) -> bool:
        """Whether each row has a text of its own in a column."""
        return self.distinct(column) == self.size

    def is_counter(self, column: int) -> bool:
        """Whether a column numbers the rows."""
        steps = np.diff(self.numbers[:, column])
        return self.size >= 5 and self.is_whole(column) and bool((steps == 1).all())

    def stands_out(self, column: int) -> bool:
        """Whether a column holds whole numbers in a table of mostly fractions."""
        others = self.content.count(Content.NUMBERS) - 1
        return self.is_whole(column) and 2 * int(self.fractional.sum()) > others

    def can_be_classes(self, column: int) -> bool:
        """Whether a column holds few words, or few whole numbers."""
        distinct = self.distinct(column)
        if self.content[column] is Content.WORDS:
            return self.size < 30 or distinct < self.size
        if not self.is_whole(column) or distinct > MAX_GUESSED_CLASSES or self.is_counter(column):
            return False
        values = self.numbers[:, column]
        if distinct <= max(2, self.size // 2):
            return True
        narrow = np.fmax.reduce(values) - np.fmin.reduce(values) < MAX_GUESSED_CLASSES
        return bool(narrow) and distinct < max(self.size, 8) and self.stands_out(column)

    def _content(self, column: int) -> Content:
        values = self.numbers[:, column]
        unread = np.isnan(values).tolist()
        others = [text for text, odd in zip(self.cells(column), unread, strict=True) if odd]
        kinds = {text: is_word(text) for text in set(others)}
        words = [text for text in others if kinds[text]]
        numbers = self.size - sum(kinds[text] or is_missing(text) for text in others)
        if not words:
            return Content.NUMBERS if numbers else Content.NOTHING
        # A stray word must never retype a column, and measurements are never categories.
        if numbers >= len(words) or self.fractional[column] or (numbers and len(set(words)) == 1):
            return Content.NUMBERS
        probes = words[:3]
        return (
            Content.TIMES if 2 * sum(map(looks_like_time, probes)) > len(probes) else Content.WORDS
        )

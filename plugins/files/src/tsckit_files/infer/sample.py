"""The first rows of a table, and what they show about each column."""

import collections
import enum
import functools
import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from tsckit import notify
from tsckit_files.text.lines import Text
from tsckit_files.text.numbers import SPOILT_NUMBER, is_missing, numbers_in
from tsckit_files.text.times import looks_like_time

SAMPLE_ROWS = 1000
Floats = NDArray[np.float64]
# Reads columns far beyond the sample, each as numbers (True) or as codes, with the codes' texts.
Probe = Callable[[dict[int, bool]], dict[int, tuple[Floats, Sequence[str]]]]


class TooFewRows(Exception):
    """A rule needs rows that a pipe has not given yet."""


class Content(enum.Enum):
    """What a column mostly holds."""

    NOTHING = enum.auto()
    NUMBERS = enum.auto()
    TIMES = enum.auto()
    WORDS = enum.auto()


def sample_size(width: int) -> int:
    """How many rows the rules look at first, whatever the table comes from."""
    return min(SAMPLE_ROWS, max(40, 8000 // max(width, 1)))


def is_word(text: str) -> bool:
    """Whether a text that is not a number was not meant as one, nor as a missing one."""
    return not is_missing(text) and not SPOILT_NUMBER.fullmatch(text)


def tell_of_waiting(text: Text, sample: "Sample") -> None:
    """Say why a pipe's first rows are not used yet."""
    rows = sample_size(sample.width)
    notify(f"{text.name}: waiting for up to {rows:,} rows to see what each column is")


class Sample:
    """Rows of tidy text. `complete` says that the table has no others."""

    def __init__(self, rows: list[list[str]], width: int, complete: bool) -> None:
        self.complete = complete and len(rows) <= sample_size(width)
        self.rows = rows = rows[: sample_size(width)]
        self.size, self.width = len(rows), width
        self.partial = False  # a pipe may still add rows to it
        self.dropped = 0  # bad rows of a pipe, which it leaves out
        self.probe: Probe | None = None
        self._cells: list[str] = []
        for row in rows:
            self._cells += row if len(row) == width else row[:width] + [""] * (width - len(row))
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
        return self.has_numbers(column) and not self.fractional[column]

    def is_unique(self, column: int) -> bool:
        """Whether each row has a text of its own in a column."""
        return self.distinct(column) == self.size

    def stands_out(self, column: int) -> bool:
        """Whether a column holds whole numbers in a table of mostly fractions."""
        others = self.content.count(Content.NUMBERS) - 1
        return self.is_whole(column) and 2 * int(self.fractional.sum()) > others

    def keys(self, column: int) -> Floats:
        """A column's numbers, or else codes for its texts in order of appearance."""
        if self.has_numbers(column):
            return self.numbers[:, column]
        codes = {"": np.nan}
        return np.array([codes.setdefault(text, len(codes)) for text in self.cells(column)], float)

    def wait(self) -> None:
        """Insist on a full sample, so that a pipe's speed cannot change a decision."""
        if self.partial:
            raise TooFewRows

    def far(self, columns: list[int]) -> dict[int, Floats]:
        """The `keys` of columns that the first rows leave in doubt, as far as can be read."""
        found = self._probe(columns)
        return {n: found[n][0] if n in found else self.keys(n) for n in columns}

    def settle_empty(self, columns: list[int]) -> None:
        """Find what the columns that start empty hold further down."""
        empty = [column for column in columns if self.content[column] is Content.NOTHING]
        for column, (_, texts) in self._probe(empty).items():
            self.content[column] = Sample([[text] for text in texts[:100]], 1, False).content[0]

    def _probe(self, columns: list[int]) -> dict[int, tuple[Floats, Sequence[str]]]:
        if not columns or self.complete:
            return {}
        self.wait()
        return self.probe({n: self.has_numbers(n) for n in columns}) if self.probe else {}

    def _content(self, column: int) -> Content:
        unread = np.isnan(self.numbers[:, column]).tolist()
        others = list(itertools.compress(self.cells(column), unread))
        counts = collections.Counter(others)
        words = list(filter(set(filter(is_word, counts)).__contains__, others))
        numbers = self.size - len(words) - sum(counts[it] for it in filter(is_missing, counts))
        if not words:
            return Content.NUMBERS if numbers else Content.NOTHING
        # A stray word must never retype a column, and measurements are never categories.
        if numbers >= len(words) or self.fractional[column] or (numbers and len(set(words)) == 1):
            return Content.NUMBERS
        timely = 2 * sum(map(looks_like_time, words[:3])) > len(words[:3])
        return Content.TIMES if timely else Content.WORDS

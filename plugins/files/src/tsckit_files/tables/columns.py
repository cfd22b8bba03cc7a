"""What a reader does with each column, and the rows that come out."""

import contextlib
import enum
import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import DataError, notify
from tsckit_files._native.clocks import TimeSplitter
from tsckit_files.errors import BadCell
from tsckit_files.layout import Layout
from tsckit_files.limits import MAX_CATEGORIES
from tsckit_files.text.numbers import read_any_number

BATCH_VALUES = 1 << 19  # bounds a batch, however many rows were asked for
WHOLE_VALUES = 1 << 25  # the same if at least so many are asked for, which means all at once
FAR_ROWS = 200_000


class Kind(enum.IntEnum):
    """How a column's cells are read. _native/rows.pyx has the same values."""

    NUMBER = 0
    TIME = 1  # a date or a time of day, which fills CLOCK and DAY
    CODE = 2  # text that stands for a number
    TEXT = 3
    SKIP = 4
    SERIES = 5


class MetaColumn(enum.IntEnum):
    """What is known about each row, beside its features."""

    LINE = 0
    WEIGHT = 1
    GAP = 2  # the empty lines above the row
    OFFSET = 3  # the bytes before it
    LABEL = 4
    CASE = 5
    CLOCK = 6  # this and DAY are what a TimeSplitter gives
    DAY = 7
    TIME = 8
    CHANNEL = 9
    DATE = 10
    BLANK = 11  # takes the cells of columns that must stay empty


def refuse_value(text: str) -> float:
    """The converter of a column that must stay empty."""
    if text:
        raise BadCell(f"{text!r} stands in a column that has no name")
    return math.nan


class Column(NamedTuple):
    """A column goes to feature `slot`, or to `~meta`. `convert` gets all but plain numbers."""

    name: str
    kind: Kind
    slot: int = 0
    convert: Callable[[str], float] = refuse_value
    times: TimeSplitter | None = None  # of a TIME column


def feature_count(columns: Iterable[Column]) -> int:
    """How many features the columns fill."""
    code = Kind.CODE
    return len([column for column in columns if column.kind <= code and column.slot >= 0])


def meta_count(columns: Iterable[Column]) -> int:
    """How many of the MetaColumns are needed."""
    return 1 + max(MetaColumn.OFFSET, ~min([column.slot for column in columns]))


class Coder:
    """Numbers texts: the `declared` ones only, or else any, in order of first appearance.

    `prepare` may respell or refuse each new text. Unlike `categories`, ids have no limit.
    """

    def __init__(
        self,
        declared: Iterable[str] | None = None,
        prepare: Callable[[str], str] = str,
        categories: bool = True,
    ) -> None:
        self.codes = {text: code for code, text in enumerate(dict.fromkeys(declared or ()))}
        self.declared = len(self.codes)
        self.prepare = prepare
        self.limit = MAX_CATEGORIES if categories else math.inf
        self._plain: dict[str, str] | None = {} if categories else None
        self._texts: tuple[str, ...] = ()
        self.listed = list(self.codes)  # the same as `texts`, at no cost when there are many

    @property
    def texts(self) -> tuple[str, ...]:
        """The text of each code so far."""
        if len(self._texts) != len(self.codes):
            self._texts = tuple(self.codes)
        return self._texts

    def keep(self, count: int) -> None:
        """Forget all but the first so many texts."""
        while len(self.listed) > count:
            del self.codes[self.listed.pop()]
        self._texts = ()

    def __call__(self, text: str) -> float:
        """The code of a text, or NaN for an empty one."""
        codes = self.codes
        if text in codes:
            return codes[text]
        if not text:
            return math.nan
        if (text := self.prepare(text)) in codes:
            return codes[text]
        if self.declared:
            shown = ", ".join(self.texts[:10]) + ", ..." * (self.declared > 10)
            raise BadCell(f"{text!r} is not among the values that the header declares ({shown})")
        if (code := len(codes)) >= self.limit:
            raise BadCell(f"there are more different values than the limit, {MAX_CATEGORIES:,}")
        if self._plain is not None:
            plain = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
            if (twin := self._plain.setdefault(plain, text)) != text:
                notify(f"{twin!r} and {text!r} look alike, but are kept apart")
                self._plain = None  # once is enough
        codes[text] = code
        self.listed.append(text)
        return code


@attrs.define
class Rows:
    """Consecutive rows of a table."""

    X: NDArray[np.float64]  # rows x features
    meta: NDArray[np.float64]  # MetaColumn x rows; defined only where a column filled it
    texts: list[str]  # of the TEXT column
    weighted: bool = False
    # The SERIES column: all values end to end, and their lengths as rows x channels.
    series: tuple[NDArray[np.float64], NDArray[np.int64]] | None = None
    lost: list[int] = attrs.field(factory=list)  # rows of a pipe that were unreadable, and are NaN
    groups: NDArray[np.object_] | None = None
    # Gives the texts of a column in the rows at some offsets, if the table keeps its text.
    cells: Callable[[NDArray[np.float64], int], list[str]] | None = None

    def take(self, rows: NDArray[np.intp]) -> "Rows":
        """Some of the rows of a table that has no series. None of them counts as lost."""
        texts = [self.texts[row] for row in rows.tolist()] if self.texts else []
        groups = None if self.groups is None else self.groups[rows]
        return Rows(
            self.X[rows], self.meta[:, rows], texts, self.weighted, groups=groups, cells=self.cells
        )

    def readable(self) -> "Rows":
        """These rows without the lost ones."""
        if not self.lost:
            return self
        rest = self.take(np.delete(np.arange(len(self.X)), self.lost))
        return attrs.evolve(rest, series=self.series)  # which never held them

    def from_first_readable(self) -> "Rows":
        """These rows without the lost ones at their start."""
        start = sum(row == place for place, row in enumerate(self.lost))
        rest = self.take(np.arange(start, len(self.X)))
        return attrs.evolve(rest, lost=[row - start for row in self.lost[start:]])


class Table(Protocol):
    """Rows of cells, from text or from a data frame."""

    @property
    def name(self) -> str:
        """The input's name in messages."""

    def place(self, line: float) -> str:
        """A row's position in the user's terms, such as "line 7"."""

    def rows(self, columns: list[Column], size: int) -> Iterator[Rows]:
        """Read the table, at most `size` rows at a time."""


def row_error(table: Table, line: float, message: str) -> DataError:
    """An error whose message goes on from the place of a row."""
    return DataError(f"{table.name}, {table.place(line)}{message}")


@attrs.frozen
class GroupedTable:
    """A table whose last features are the codes of the columns that name each row's group."""

    table: Table
    coders: list[Coder]

    @property
    def name(self) -> str:
        """The input's name in messages."""
        return self.table.name

    def place(self, line: float) -> str:
        """A row's position in the user's terms."""
        return self.table.place(line)

    def rows(self, columns: list[Column], size: int) -> Iterator[Rows]:
        """Read the table, with the texts of those columns as `groups`."""
        for rows in self.table.rows(columns, size):
            rows.X, codes = np.split(rows.X, [-len(self.coders)], axis=1)
            parts = list(map(decoded, codes.T, self.coders))
            rows.groups = parts[0] if len(parts) == 1 else joined_groups(parts)
            yield rows


def with_groups(table: Table, columns: list[Column], layout: Layout) -> Table:
    """The table with `groups`, for which this plans the reading of those columns."""
    names, groups = layout.names, [n for n in layout.groups if n != layout.id]
    if not groups:
        return table
    coders, width = [Coder(categories=False) for _ in groups], feature_count(columns)
    for slot, (column, coder) in enumerate(zip(groups, coders, strict=True), width):
        columns[column] = Column(names[column], Kind.CODE, slot, coder)
    return GroupedTable(table, coders)


def joined_groups(parts: Sequence[Iterable[str | None]]) -> NDArray[np.object_]:
    """One name for the texts that each row has in several columns."""
    return np.array([", ".join(t or "" for t in row) for row in zip(*parts, strict=True)], object)


def decoded(codes: NDArray[np.float64], coder: Coder) -> NDArray[np.object_]:
    """The text of each code, and None for NaN."""
    places = np.fmax(codes, -1).astype(np.intp)
    starts = np.flatnonzero(np.diff(places, prepend=-2))
    known = coder.listed
    texts = [known[code] if code >= 0 else None for code in places[starts].tolist()]
    return np.array(texts, object).repeat(np.diff(starts, append=len(places)))


def look_ahead(
    table: Table, width: int, wanted: dict[int, bool]
) -> dict[int, tuple[NDArray[np.float64], Sequence[str]]]:
    """Some columns of many rows, as numbers (True) or as codes with their texts, in one pass."""

    def number(text: str) -> float:
        return math.nan if (value := read_any_number(text)) is None else value

    columns, coders = [Column("", Kind.SKIP)] * width, [Coder(categories=False) for _ in wanted]
    for slot, (column, numeric) in enumerate(wanted.items()):
        kind, convert = (Kind.NUMBER, number) if numeric else (Kind.CODE, coders[slot])
        columns[column] = Column("", kind, slot, convert)
    parts, left = [], min(FAR_ROWS, 16 * BATCH_VALUES // len(wanted))
    with contextlib.suppress(DataError):  # the real reading reports it
        for rows in table.rows(columns, 1 << 13):
            parts.append(rows.X[:left])
            if (left := left - len(rows.X)) <= 0:
                break
    if not parts:
        return {}
    found = np.concatenate(parts)
    return {column: (found[:, slot], coders[slot].texts) for slot, column in enumerate(wanted)}

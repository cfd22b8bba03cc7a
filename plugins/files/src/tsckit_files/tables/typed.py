"""Reads the typed columns of a data frame or a Parquet file as rows."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import DataError
from tsckit_files._native.clocks import TimeSplitter
from tsckit_files._native.interleave import interleave
from tsckit_files.errors import BadCell
from tsckit_files.tables.columns import (
    BATCH_VALUES,
    WHOLE_VALUES,
    Column,
    Kind,
    MetaColumn,
    Rows,
    feature_count,
    meta_count,
)
from tsckit_files.text.dialect import tidy
from tsckit_files.text.numbers import number_texts

LEAST_ROWS = 1000  # at a time, since each column has a cost of its own


class Coded(NamedTuple):
    """A column that does not hold numbers: codes, with -1 for missing, and their values."""

    codes: NDArray[Any]
    values: list[Any]
    categorical: bool = False


Cells = NDArray[Any] | Coded  # an array of objects has a series in each cell
Chunks = Callable[[], Iterable[list[Cells]]]


def cell_text(value: object) -> str:
    """A value as a CSV file would have it."""
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if hasattr(value, "total_seconds"):
        return repr(value.total_seconds())
    return "" if value is None else tidy(str(value))


def some_rows(cells: Cells, rows: slice | NDArray[np.intp]) -> Cells:
    """Part of a column."""
    return cells._replace(codes=cells.codes[rows]) if isinstance(cells, Coded) else cells[rows]


def is_dated(cells: Cells) -> bool:
    """Whether a column holds dates with no time zone."""
    return not isinstance(cells, Coded) and cells.dtype.kind == "M"


def row_count(cells: Cells) -> int:
    """The length of a column."""
    return len(cells.codes if isinstance(cells, Coded) else cells)


def cell_texts(cells: Cells) -> list[str]:
    """The text of each cell, which is empty if it is missing."""
    if isinstance(cells, Coded):
        codes = cells.codes.tolist()
        texts = {code: cell_text(cells.values[code]) if code >= 0 else "" for code in set(codes)}
        return list(map(texts.__getitem__, codes))
    if cells.dtype.kind == "M":
        return list(map(cell_text, cells.astype("datetime64[us]").tolist()))
    return number_texts(cells) if cells.dtype.kind == "f" else list(map(cell_text, cells.tolist()))


def _distinct(keys: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """A list that holds every key, and the place of each. Small whole numbers need no sort."""
    if keys.dtype.kind != "i" or keys.min() < -1 or (most := int(keys.max())) > len(keys):
        return np.unique(keys, return_inverse=True)
    return np.append(np.arange(most + 1), -1), keys.astype(np.intp, copy=False)


def _split_times(cells: Cells, splitter: TimeSplitter) -> tuple[NDArray[Any], NDArray[Any]]:
    """Dates that are typed need no text, except for each midnight."""
    if isinstance(cells, Coded) or not is_dated(cells):
        return splitter.split_all(cell_texts(cells))
    days, places = np.unique(cells.astype("datetime64[D]"), return_inverse=True)
    codes = splitter.split_all(cell_texts(days))[0]
    return codes[places], (cells - days[places]) / np.timedelta64(1, "ns")


@attrs.define
class FrameTable:
    """Typed columns, which come in chunks."""

    name: str
    chunks: Chunks

    def place(self, line: float) -> str:
        """A row's position in the user's terms."""
        return f"row {int(line)} (counting from 0)"

    def rows(self, columns: list[Column], size: int) -> Iterator[Rows]:
        """Read the table, at most `size` rows at a time."""
        width, start = feature_count(columns), 0
        most = WHOLE_VALUES if size >= WHOLE_VALUES else BATCH_VALUES
        size = min(size, max(LEAST_ROWS, most // width))
        for chunk in self.chunks():
            total = row_count(chunk[0])
            for first in range(0, total, size):
                parts = [some_rows(cells, slice(first, first + size)) for cells in chunk]
                yield self._convert(parts, columns, width, start + first)
            start += total

    def _convert(self, parts: list[Cells], columns: list[Column], width: int, start: int) -> Rows:
        count = row_count(parts[0])
        meta = np.empty((meta_count(columns), count))
        meta[MetaColumn.LINE], meta[MetaColumn.GAP] = np.arange(start, start + count), 0
        texts: list[str] = []
        features: list[Any] = [None] * width
        for cells, column in zip(parts, columns, strict=True):
            if column.kind == Kind.TEXT:
                texts = cell_texts(cells)
            elif column.times:
                meta[MetaColumn.DAY], meta[MetaColumn.CLOCK] = _split_times(cells, column.times)
            elif column.kind != Kind.SKIP:
                plain = column.kind == Kind.NUMBER and not isinstance(cells, Coded)
                if not plain or is_dated(cells):
                    cells = self._converted(cells, column, start)
                if column.slot >= 0:
                    features[column.slot] = cells
                else:
                    meta[~column.slot] = cells
        return Rows(interleave(features, count), meta, texts)

    def _converted(self, cells: Cells, column: Column, start: int) -> NDArray[np.float64]:
        """Convert each distinct value once, in order of first appearance."""
        keys = cells.codes if isinstance(cells, Coded) else cells
        distinct, inverse = _distinct(keys)
        firsts = np.full(len(distinct), len(keys))
        np.minimum.at(firsts, inverse, np.arange(len(keys)))
        present = np.argsort(firsts)[: np.count_nonzero(firsts < len(keys))]
        found = distinct[present]
        texts = cell_texts(cells._replace(codes=found) if isinstance(cells, Coded) else found)
        numbers = np.empty(len(distinct))
        for index, text in zip(present.tolist(), texts, strict=True):
            try:
                numbers[index] = column.convert(text)
            except BadCell as error:
                place = self.place(start + firsts[index])
                raise DataError(f"{self.name}, {place}, column {column.name}: {error}") from None
        return numbers.take(inverse)

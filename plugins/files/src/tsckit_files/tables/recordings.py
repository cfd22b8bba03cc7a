"""Reads a table in which each row is an instant of a recording, in blocks and in its own order."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any, Protocol, runtime_checkable

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import Batch, DataError, Schema, notify, toolkit
from tsckit.data import series_lengths
from tsckit_files.layout import Layout
from tsckit_files.tables.cases import Cases, label_codes
from tsckit_files.tables.clock import Clock
from tsckit_files.tables.columns import Coder, Column, MetaColumn, Rows, Table, decoded
from tsckit_files.tables.feed import BadLines

BLOCK_ROWS = 1 << 14
ROWS_EACH = 512  # of the recordings that take turns in a block
MOST_JOINED_VALUES = 1 << 23


@runtime_checkable
class HasBlocks(Protocol):
    """An input that can give recordings."""

    def blocks(self) -> Iterator["toolkit.Rows"]:
        """Read the rows for cutting."""


def blocks_of(cases: Cases) -> Iterator["toolkit.Rows"]:
    """The rows of any input. A series is a recording, and so are all the rows of a table."""
    if isinstance(cases, HasBlocks):
        yield from cases.blocks()
        return
    start = 0
    for batch in cases.batches(BLOCK_ROWS):
        yield from as_blocks(batch.replace(start=start), series=False)
        start += len(batch)


def as_blocks(batch: Batch, series: bool) -> Iterator["toolkit.Rows"]:
    """The rows of a batch. With `series`, each row of a table is a recording."""
    if batch.weights is not None:
        raise DataError("rows that have weights cannot be cut into windows")
    if batch.X.ndim == 2 and not series:
        names = 0 if batch.given_ids is None else batch.given_ids
        yield toolkit.Rows(
            batch.X, batch.schema, batch.y, recording=names, group=batch.groups, times=batch.times
        )
        return
    columns = batch.schema.columns if batch.X.ndim == 3 else ()
    schema = attrs.evolve(batch.schema, columns=columns, ragged=False, layout={})
    for case, (name, length) in enumerate(
        zip(batch.ids.tolist(), series_lengths(batch), strict=True)
    ):
        values = np.atleast_2d(batch.X[case]).T[:length]
        group = None if batch.groups is None else batch.groups[case]
        y = np.full(length, batch.y[case])
        yield toolkit.Rows(values, schema, y, recording=name, group=group, last=True)


def as_batches(blocks: Iterable["toolkit.Rows"], size: int) -> Iterator[Batch]:
    """The rows of recordings as cases, with the recordings as their ids."""
    before = 0  # breaks
    for block in blocks:
        count = len(block.values)
        ids, groups = (
            given if given is None or np.ndim(given) else np.full(count, given, object)
            for given in (
                block.recording if np.ndim(block.recording) or block.recording else None,
                block.group,
            )
        )
        y = np.full(count, -1, np.int32) if block.y is None else block.y
        schema = attrs.evolve(block.schema, instants=True, rate=block.rate)
        lengths = np.diff(np.r_[0, np.minimum(block.breaks, count), count]).astype(np.intp)
        takes = np.repeat(before + np.arange(len(lengths), dtype=np.int32), lengths)
        before += len(block.breaks)
        batch = Batch(block.values, y, schema, ids, groups=groups, times=block.times, takes=takes)
        yield from (batch.take(slice(row, row + size)) for row in range(0, count, size))


@attrs.define
class Recordings:
    """One recording, or one for each id. They may take turns."""

    table: Table
    columns: list[Column]
    coders: dict[MetaColumn, Coder]
    names: tuple[str, ...]
    saved_layout: dict[str, Any]
    facts: dict[str, str]
    notices: list[str]
    layout: Layout
    live: bool
    _spacing: float = attrs.field(init=False, default=np.inf)  # the fewest empty lines so far
    _name: Any = attrs.field(init=False, default=None)  # of the latest row that was read
    _group: Any = attrs.field(init=False, default=None)
    _good: int = attrs.field(init=False, default=0)  # rows of a pipe whose time could be read
    _bad_times: BadLines = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        self._bad_times = BadLines(self.table.name)

    def batches(self, size: int) -> Iterator[Batch]:
        """Read the rows uncut, at most `size` at a time."""
        return as_batches(self.blocks(), size)

    def blocks(self) -> Iterator["toolkit.Rows"]:
        """Read the rows for cutting."""
        layout, labels = self.layout, self.coders.get(MetaColumn.LABEL)
        clock, first = Clock(layout), True
        schema = Schema(
            columns=self.names, group_name=layout.group_name, layout={"file": self.saved_layout}
        )
        parts = self.table.rows(self.columns, BLOCK_ROWS * (1 if layout.id is None else 8))
        for rows in parts if self.live or layout.id is None else _enough_of_each(parts):
            if first and self.live and _starts_cut(rows):
                notify(f"{self.table.name}: skipping line 1, which was cut")
                rest = rows.take(np.arange(1, len(rows.X)))
                rows = attrs.evolve(rest, lost=[row - 1 for row in rows.lost])
            if first and rows.lost and (layout.id is not None or layout.groups):
                rows = rows.from_first_readable()  # it is not known whose the others are
            if not len(rows.X):
                continue
            names, groups = self._owners(rows)
            times, written = self._times(rows, clock)
            y = label_codes(rows.meta[MetaColumn.LABEL]) if labels else None
            if labels and labels.texts != schema.classes:
                schema = attrs.evolve(schema, classes=labels.texts)
            values, breaks = rows.X, self._breaks(rows.meta[MetaColumn.GAP], first)
            if len(self.columns) == 1:
                values, breaks = with_gaps(values, rows.meta[MetaColumn.GAP], layout), breaks[:0]
            first = False
            yield toolkit.Rows(
                values,
                schema,
                y,
                recording=names,
                group=groups,
                times=times,
                written=written,
                breaks=breaks,
            )
        self._bad_times.finish(self._good)

    def _breaks(self, gaps: NDArray[np.float64], first: bool) -> NDArray[np.intp]:
        """An empty line ends a take, unless there has been one after every row."""
        if not gaps.any():
            self._spacing = 0 if len(gaps) > first else self._spacing
            return np.empty(0, np.intp)
        usual = np.minimum(np.minimum.accumulate(gaps[first:]), self._spacing)
        self._spacing = usual.min(initial=self._spacing)
        return np.flatnonzero(gaps[first:] > usual) + first

    def _owners(self, rows: Rows) -> tuple[Any, Any]:
        """Each row's recording and group. An unreadable row has those of the row before it."""
        names, groups = None, rows.groups
        if self.layout.id is not None:
            codes = rows.meta[MetaColumn.CASE]
            self._require(np.isnan(codes), rows, "has no id")
            rows.X[np.isnan(codes)] = np.nan  # they may be another recording's values
            names = decoded(codes, self.coders[MetaColumn.CASE])
            for row in np.flatnonzero(np.isnan(codes)).tolist():
                names[row] = names[row - 1] if row else self._name
            self._name = names[-1]
            groups = names if self.layout.id in self.layout.groups else groups
        if groups is not None:
            for row in rows.lost:
                groups[row] = groups[row - 1] if row else self._group
            self._group = groups[-1]
        return 0 if names is None else names, groups

    def _times(self, rows: Rows, clock: Clock) -> tuple[Any, Any]:
        if self.layout.time is None:
            return None, None
        if self.layout.numeric_time:
            numbers = rows.meta[MetaColumn.TIME]
            self._require(np.isnan(numbers), rows, "has no time")
            written = functools.partial(_written, rows.meta, rows.cells, self.layout.time)
            return numbers * self.layout.time_unit, written
        texts = rows.texts
        if MetaColumn.DATE in self.coders:
            dates = decoded(rows.meta[MetaColumn.DATE], self.coders[MetaColumn.DATE])
            texts = [
                f"{date} {text}" if date and text else ""
                for date, text in zip(dates, texts, strict=True)
            ]
        seconds = clock.seconds(texts)
        if (unread := ~np.isfinite(seconds)).any():
            text = texts[unread.argmax()]
            self._require(
                unread,
                rows,
                f"has {text!r}, which is no time like the others" if text else "has no time",
            )
        self._good += len(unread) - int(unread.sum())
        for row in filter(texts.__getitem__, np.flatnonzero(unread).tolist()):
            fault = (
                f"{self.table.place(rows.meta[MetaColumn.LINE, row])} has no time like the others"
            )
            self._bad_times.add(fault, texts[row], self._good, is_row=True)
            rows.X[row] = rows.meta[MetaColumn.LABEL, row] = np.nan
            texts[row] = ""
        return clock.for_batch(seconds), lambda at: [texts[row] for row in at.tolist()]

    def _require(self, lacking: NDArray[np.bool_], rows: Rows, fault: str) -> None:
        if not self.live and lacking.any():
            place = self.table.place(rows.meta[MetaColumn.LINE, lacking.argmax()])
            raise DataError(f"{self.table.name}, {place} {fault}")


def _enough_of_each(parts: Iterable[Rows]) -> Iterator[Rows]:
    """Blocks that grow with the number of recordings in them, since each costs time in each."""
    held: list[Rows] = []
    for part in (it for it in parts if len(it.X)):
        held.append(part)
        count, recordings = sum(len(it.X) for it in held), np.ptp(part.meta[MetaColumn.CASE]) + 1
        values = count * (part.X.shape[1] + len(part.meta))
        if count >= ROWS_EACH * recordings or values >= MOST_JOINED_VALUES:
            yield _joined(held)
    if held:
        yield _joined(held)


def _joined(parts: list[Rows]) -> Rows:
    """The rows of all the parts. That list is emptied."""
    if len(parts) == 1:
        return parts.pop()
    groups = [part.groups for part in parts if part.groups is not None]
    readers = [part.cells for part in parts if part.cells]
    firsts = np.array([part.meta[MetaColumn.OFFSET, 0] for part in parts[1:]])

    def cells(offsets: NDArray[np.float64], column: int) -> list[str]:
        """The offsets rise, as a Cutter asks for them."""
        edges = [0, *offsets.searchsorted(firsts).tolist(), len(offsets)]
        own = zip(readers, edges, edges[1:], strict=False)
        return [text for read, a, b in own if a < b for text in read(offsets[a:b], column)]

    rows = Rows(
        np.concatenate([part.X for part in parts]),
        np.concatenate([part.meta for part in parts], axis=1),
        [text for part in parts for text in part.texts],
        groups=np.concatenate(groups) if groups else None,
        cells=cells if readers else None,
    )
    parts.clear()
    return rows


def _starts_cut(rows: Rows) -> bool:
    """Whether the first line's time is only the end of one like the next."""
    if len(rows.texts) < 2 or rows.meta[MetaColumn.LINE, 0] != 1:
        return False
    first, second = (re.sub(r"\d", "0", text) for text in rows.texts[:2])
    return first != second and second.endswith(first)


def _written(meta: NDArray[np.float64], cells: Any, column: int, at: NDArray[np.intp]) -> list[str]:
    """Some rows' times as the text has them, or as a frame's numbers print."""
    numbers = meta[MetaColumn.TIME][at]
    if cells is None:
        return [repr(number).removesuffix(".0") for number in numbers.tolist()]
    texts: list[str] = cells(meta[MetaColumn.OFFSET][at], column)
    for row in np.isnan(numbers).nonzero()[0].tolist():
        texts[row] = ""
    return texts


def with_gaps(
    values: NDArray[np.float64], gaps: NDArray[np.float64], layout: Layout
) -> NDArray[np.float64]:
    """In a single column an empty line is a missing value, unless one follows every row."""
    if layout.double_spaced or not gaps.any():
        return values
    rows = np.cumsum(gaps + 1).astype(np.intp) - 1
    filled = np.full((rows[-1] + 1, 1), np.nan)
    filled[rows] = values
    return filled

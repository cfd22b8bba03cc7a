"""Builds series from tables in which each row is one time step."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import Batch, DataError, Schema, notify
from tsckit_files.layout import Layout
from tsckit_files.tables.cases import label_codes, refuse_padding
from tsckit_files.tables.columns import BATCH_VALUES, Coder, Column, MetaColumn, Table
from tsckit_files.text.names import natural_order
from tsckit_files.text.times import DAY, BadTime, is_clock, past_midnight, read_times

Indices = NDArray[np.intp]
KEYS = {
    MetaColumn.CASE: "id",
    MetaColumn.TIME: "time",
    MetaColumn.DATE: "date",
    MetaColumn.CHANNEL: "channel",
}


def _tell(name: str, notice: str) -> None:
    notify(f"{name}: {notice}")


@attrs.define
class LongCases:
    """A long table. Its rows may come in any order, so all are read before the first case."""

    table: Table
    columns: list[Column]
    coders: dict[MetaColumn, Coder]  # of the label, case, date and channel columns that hold text
    names: tuple[str, ...]  # of the value columns
    saved_layout: dict[str, Any]  # see `Layout.saved`
    facts: dict[str, str]
    notices: list[str]
    layout: Layout
    only_case: str  # the id, if the table has no column for it
    tell: Callable[[str, str], None] = _tell
    _undated: bool = attrs.field(init=False, default=False)  # the times are times of day

    def batches(self, size: int) -> Iterator[Batch]:
        """Read the cases, at most `size` at a time."""
        whole = self.read()
        for start in range(0, len(whole), size):
            yield whole.take(slice(start, start + size))

    def read(self) -> Batch:
        """All the cases: in the file's order if its rows are in order, else sorted by id."""
        values, meta = self._all_rows()
        lines = meta[MetaColumn.LINE]
        case, ids = self._codes(meta, MetaColumn.CASE, self.only_case)
        channel, channels = self._codes(meta, MetaColumn.CHANNEL, "")
        time = meta.get(MetaColumn.TIME)
        rows: slice | Indices = slice(None)
        if time is not None and (why := self._follows_file(case, time)):
            self.tell(self.table.name, f"{why}, so the rows keep the file's order")
            time = None
        if not _in_order(case, time):
            case, ids = _sorted_codes(case, ids)
            rows = np.argsort(case, kind="stable") if time is None else _sort(case, time)
        channel, channels = _sorted_codes(channel, channels)
        values, case, channel, lines = values[rows], case[rows], channel[rows], lines[rows]
        time = None if time is None else time[rows]
        step, lengths = _steps(case, channel, time)
        if time is not None and _is_uneven(time, case):
            self.tell(self.table.name, "times are unevenly spaced, but only their order is used")
        shape = (len(ids), len(channels), len(self.names), int(lengths.max()))
        refuse_padding(self.table.name, values.size, math.prod(shape))
        if lengths.sum() < len(case) or len(channels) > 1:
            self._refuse_duplicates((case * shape[1] + channel) * shape[3] + step, lines, case, ids)
        if len(channels) == 1 and len(case) == shape[0] * shape[3]:
            X = values.reshape(shape[0], shape[3], -1).transpose(0, 2, 1)
        else:
            X = np.full(shape, np.nan)
            X[case, channel, :, step] = values
        y = np.full(len(ids), -1, np.int32)
        classes: tuple[str, ...] = ()
        if MetaColumn.LABEL in meta:
            y, classes = self._labels(label_codes(meta[MetaColumn.LABEL])[rows], case, lines, ids)
        ragged = bool(lengths.min() < shape[3])
        schema = Schema(
            columns=self._channel_names(channels),
            classes=classes,
            ragged=ragged,
            layout={"file": self.saved_layout | {"length": None if ragged else shape[3]}},
        )
        X = X.reshape(len(ids), -1, shape[3])
        stated = lengths if ragged or np.isnan(X[:, :, -1]).any() else None
        return Batch(X, y, schema, np.array(ids, dtype=object), None, stated)

    def _follows_file(self, case: Indices, time: NDArray[np.float64]) -> str:
        """Why the times cannot order rows that seem to be in order already, if so."""
        if self.layout.channel is not None:
            return ""
        if self.layout.id is None and (time[1:] == time[:-1]).any() and _in_order(case, time):
            return "some times repeat"
        guessed = (self.layout.numeric_time or self._undated) and not self.layout.time_given
        return "the times start again" if guessed and _starts_again(case, time) else ""

    def _all_rows(self) -> tuple[NDArray[np.float64], dict[MetaColumn, NDArray[np.float64]]]:
        used = [
            MetaColumn.LINE,
            *(MetaColumn(~column.slot) for column in self.columns if column.slot < 0),
        ]
        parts = list(self.table.rows(self.columns, BATCH_VALUES))
        if not parts:
            raise DataError(f"{self.table.name} has no rows")
        meta = {role: np.concatenate([part.meta[role] for part in parts]) for role in used}
        lines = meta[MetaColumn.LINE]
        if stamps := [text for part in parts for text in part.texts]:
            meta[MetaColumn.TIME] = self._seconds(stamps, lines, "time")
        for role, what in KEYS.items():
            if role in meta and (empty := np.isnan(meta[role])).any():
                raise self._error(lines[empty.argmax()], f" has no {what}")
        if MetaColumn.DATE in meta:
            dates = np.array(self.coders[MetaColumn.DATE].texts, dtype=object)[
                meta[MetaColumn.DATE].astype(int)
            ]
            days, time = self._seconds(dates.tolist(), lines, "date"), meta[MetaColumn.TIME]
            if self.layout.numeric_time:  # in any unit, such as 2300 for 23:00
                span = np.ptp(time) + (
                    np.diff(np.unique(time)).min(initial=np.inf) if np.ptp(time) else 1
                )
                days = np.unique(days, return_inverse=True)[1] * span
            elif dates[0].isdecimal():  # 20240301, or the number of the day
                days = days * DAY
            meta[MetaColumn.TIME] = time + days
        elif stamps and is_clock(stamps[0]):
            self._undated = True
            meta[MetaColumn.TIME] = past_midnight(
                meta[MetaColumn.TIME], self._codes(meta, MetaColumn.CASE, "")[0]
            )
        values = np.concatenate([part.X for part in parts])
        return _with_gaps(values, lines) if len(self.columns) == 1 else (values, meta)

    def _error(self, line: float, message: str) -> DataError:
        return DataError(f"{self.table.name}, {self.table.place(line)}{message}")

    def _codes(
        self, meta: dict[MetaColumn, NDArray[np.float64]], role: MetaColumn, only: str
    ) -> tuple[Indices, list[str]]:
        if role not in meta:
            return np.zeros(len(meta[MetaColumn.LINE]), np.intp), [only]
        return meta[role].astype(np.intp), list(self.coders[role].texts)

    def _seconds(
        self, texts: list[str], lines: NDArray[np.float64], role: str
    ) -> NDArray[np.float64]:
        if not all(texts):
            raise self._error(lines[texts.index("")], f" has no {role}")
        try:
            return read_times(texts, self.layout.dayfirst)
        except BadTime as error:
            line = lines[texts.index(error.text)]
            raise self._error(line, f", column {self.saved_layout[role]}: {error}") from None

    def _channel_names(self, channels: list[str]) -> tuple[str, ...]:
        if MetaColumn.CHANNEL not in self.coders:
            return self.names if self.saved_layout["named"] else ()
        if len(self.names) == 1:
            return tuple(channels)
        return tuple(f"{channel} {name}" for channel in channels for name in self.names)

    def _refuse_duplicates(
        self, cells: Indices, lines: NDArray[np.float64], case: Indices, ids: list[str]
    ) -> None:
        repeated = np.bincount(cells)[cells] > 1
        if repeated.any():
            first, second = np.flatnonzero(cells == cells[repeated.argmax()])[:2]
            advice = ""
            if MetaColumn.CHANNEL not in self.coders:
                advice = (
                    f". Add ignore={(self.layout.time or 0) + 1},layout=long to take the rows in "
                    "the file's order, or channel= if a column names channels"
                )
            raise self._error(
                lines[second],
                f" is a duplicate of {self.table.place(lines[first])}: "
                f"both give case {ids[case[first]]!r} at the same time{advice}",
            )

    def _labels(
        self, codes: NDArray[np.int32], case: Indices, lines: NDArray[np.float64], ids: list[str]
    ) -> tuple[NDArray[np.int32], tuple[str, ...]]:
        """Each case's label, which any of its rows may give, coded in the order of the cases."""
        texts = self.coders[MetaColumn.LABEL].texts
        y = np.maximum.reduceat(codes, np.searchsorted(case, np.arange(len(ids))))
        conflicts = (codes != y[case]) & (codes >= 0)
        if conflicts.any():
            row = conflicts.argmax()
            other = ((case == case[row]) & (codes == y[case[row]])).argmax()
            raise self._error(
                lines[other],
                f": case {ids[case[row]]!r} has conflicting labels, {texts[codes[other]]!r} here "
                f"and {texts[codes[row]]!r} on {self.table.place(lines[row])}. "
                + (
                    f"Add ignore={(self.layout.label or 0) + 1} to go without these labels"
                    if self.layout.votes and self.layout.id is None
                    else "If each row stands alone, add layout=stream"
                ),
            )
        coder = Coder()
        recoded = [coder(texts[code]) if code >= 0 else -1 for code in y.tolist()]
        return np.array(recoded, np.int32), coder.texts


def _with_gaps(
    values: NDArray[np.float64], lines: NDArray[np.float64]
) -> tuple[NDArray[np.float64], dict[MetaColumn, NDArray[np.float64]]]:
    """In a single column an empty line is a missing value, unless one follows every row."""
    rows = (lines - lines[0]).astype(np.intp)
    if len(rows) > 2 and np.diff(rows).min() > 1:
        return values, {MetaColumn.LINE: lines}
    filled = np.full((rows[-1] + 1, 1), np.nan)
    filled[rows] = values
    return filled, {MetaColumn.LINE: lines[0] + np.arange(len(filled))}


def _starts_again(case: Indices, time: NDArray[np.float64]) -> bool:
    """Whether times rise but for rare, long falls, as hours do at midnight.

    Blocks that were merely joined in the wrong order leave no such gap once they are sorted.
    """
    steps = np.diff(time)[case[1:] == case[:-1]]
    falls, rises = steps[steps < 0], steps[steps > 0]
    if not len(falls) or len(rises) < len(falls) or len(falls) + len(rises) < len(steps):
        return False
    if (case[1:] < case[:-1]).any() or -falls.max() <= 3 * np.median(rises):
        return False
    order = _sort(case, time)
    gaps = np.diff(time[order])[np.diff(case[order]) == 0]
    return bool(gaps.max() > 3 * rises.max())


def _in_order(case: Indices, time: NDArray[np.float64] | None) -> bool:
    """Whether each case's rows are together and in order of time. Codes rise in such a file."""
    if (case[1:] < case[:-1]).any():
        return False
    return time is None or not ((time[1:] < time[:-1]) & (case[1:] == case[:-1])).any()


def _is_uneven(time: NDArray[np.float64], case: Indices) -> bool:
    """Whether some of the first sorted rows are twice as far apart as their neighbours."""
    time, case = time[:BATCH_VALUES], case[:BATCH_VALUES]
    with np.errstate(all="ignore"):
        gaps = np.where(case[1:] == case[:-1], np.diff(time), np.nan)
        gaps = gaps[gaps != 0]
        return bool((abs(np.log2(gaps[1:] / gaps[:-1])) > 0.9).any())


def _sort(case: Indices, time: NDArray[np.float64]) -> Indices:
    """The order of the rows by case, then time. One sort of integers beats `np.lexsort`."""
    moments, rank = np.unique(time, return_inverse=True)
    return np.argsort(case * len(moments) + rank)


def _sorted_codes(codes: Indices, texts: list[str]) -> tuple[Indices, list[str]]:
    if len(texts) == 1:
        return codes, texts
    order = natural_order(texts)
    return np.argsort(order)[codes], [texts[index] for index in order]


def _steps(
    case: Indices, channel: Indices, time: NDArray[np.float64] | None
) -> tuple[Indices, Indices]:
    """The position of each sorted row in its series, and the length of each series."""
    starts = np.flatnonzero(np.r_[True, case[1:] != case[:-1]])
    if time is None:
        series = case * (channel.max() + 1) + channel
        order = np.argsort(series, kind="stable")
        step = np.empty_like(order)
        step[order] = np.arange(len(case)) - np.searchsorted(series[order], series[order])
    else:
        step = np.cumsum(np.r_[True, time[1:] != time[:-1]])
        step -= step[starts][case]
    return step, np.maximum.reduceat(step, starts) + 1

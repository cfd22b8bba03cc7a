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
from tsckit_files.tables.columns import BATCH_VALUES, Coder, Column, MetaColumn, Rows, Table
from tsckit_files.tables.rates import CaseRates
from tsckit_files.tables.recordings import with_gaps
from tsckit_files.text.names import natural_order
from tsckit_files.text.times import DAY, BadTime, is_clock, past_midnight, read_times

Indices = NDArray[np.intp]
REPEATS = "some times repeat"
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
    """A long table, or one with a row for each case and channel.

    Rows may come in any order, so all are read before the first case, unless they come `in_turn`.
    """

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
    rates: CaseRates | None = None
    in_turn: bool = False  # each case is given once the next starts, if the first rows allow it
    _undated: bool = attrs.field(init=False, default=False)  # the times are times of day

    def batches(self, size: int) -> Iterator[Batch]:
        """Read the cases, at most `size` at a time."""
        parts = (rows.readable() for rows in self.table.rows(self.columns, BATCH_VALUES))
        classes = Coder()
        for together in self._ended_cases(parts) if self.in_turn else [list(parts)]:
            whole = self._read(together, classes)
            for start in range(0, len(whole), size):
                yield whole if len(whole) <= size else whole.take(slice(start, start + size))

    def _ended_cases(self, parts: Iterator[Rows]) -> Iterator[list[Rows]]:
        """The rows of the cases that have ended. Ids are coded in order of appearance."""
        held: list[Rows] = []
        latest = -1.0
        for rows in parts:
            codes = np.nan_to_num(rows.meta[MetaColumn.CASE], nan=max(latest, 0))
            changes = np.flatnonzero(np.diff(codes, prepend=latest if held else codes[:1]))
            if latest <= 0 and len(changes) and sum(len(p.X) for p in held) + changes[0] < 2:
                yield [*held, rows, *parts]  # the cases take turns
                return
            if (back := np.diff(codes, prepend=latest) < 0).any():
                name = self.coders[MetaColumn.CASE].listed[int(codes[back.argmax()])]
                raise self._error(
                    rows.meta[MetaColumn.LINE, back.argmax()],
                    f" goes on with case {name!r}, which has been answered. "
                    "On a pipe, the rows of each case must come together",
                )
            if len(changes):
                yield [*held, rows.take(np.arange(changes[-1]))]
                held, rows = [], rows.take(np.arange(changes[-1], len(codes)))
            if len(codes):
                held.append(rows)
                latest = codes[-1]
        yield held

    def _read(self, parts: list[Rows], classes: Coder) -> Batch:
        """The cases of these rows: in the file's order if that is in order, else sorted by id."""
        values, meta = self._all_rows(parts)
        lines = meta[MetaColumn.LINE]
        case, ids = self._cases(meta)
        channel, channels = self._codes(meta, MetaColumn.CHANNEL, "")
        time = clock = meta.get(MetaColumn.TIME)
        rows: slice | Indices = slice(None)
        in_order = _in_order(case, time)
        if time is not None and (why := self._follows_file(case, time, in_order)):
            if not (self.rates and self.rates.even and why == REPEATS):
                self.tell(self.table.name, f"{why}, so the rows keep the file's order")
            time, clock = None, clock if why == REPEATS else None
        if not in_order and not _in_order(case, time):
            case, ids = _sorted_codes(case, ids)
            rows = np.argsort(case, kind="stable") if time is None else _sort(case, time)
        channel, channels = _sorted_codes(channel, channels)
        values = values[rows] if isinstance(rows, slice) else values.take(rows, axis=0)
        case, lines = case[rows], lines[rows]
        channel = channel[rows] if len(channels) > 1 else channel
        clock = None if clock is None else clock[rows]
        time = None if time is None else clock
        seconds = None if clock is None else self._in_seconds(clock)
        codes = label_codes(meta[MetaColumn.LABEL])[rows] if MetaColumn.LABEL in meta else None
        groups = self._groups(parts, rows, case, ids)
        if codes is not None and self._holds_recordings(codes, case):
            names = np.array(ids, object)[case] if self.layout.id is not None else None
            schema = self._schema(channels, self.coders[MetaColumn.LABEL].texts, instants=True)
            return Batch(values, codes, schema, names, groups=groups, times=seconds)
        step, lengths = _steps(case, channel, time)
        uneven = time is not None and (_is_uneven(time, case) or _drifts(time, case, lengths))
        if uneven and not (self.rates and self.rates.even):
            self.tell(
                self.table.name,
                "times are unevenly spaced, but only their order is used (see rate=)",
            )
        shape = (len(ids), len(channels), len(self.names), int(lengths.max()))
        refuse_padding(self.table.name, values.size, math.prod(shape))
        if not self.layout.long:
            self._refuse_duplicates(case * shape[1] + channel, lines, case, ids)
        elif lengths.sum() < len(case) or len(channels) > 1:
            self._refuse_duplicates((case * shape[1] + channel) * shape[3] + step, lines, case, ids)
        if len(channels) == 1 and len(case) == shape[0] * shape[3]:
            X = values.reshape(shape[0], shape[3], -1).transpose(0, 2, 1)
        else:
            X = np.full(shape, np.nan)
            X[case, channel, :, step] = values
        y = np.full(len(ids), -1, np.int32)
        if codes is not None:
            y = self._labels(codes, case, lines, ids, classes)
        X = X.reshape(len(ids), -1, shape[3]) if self.layout.long else X[..., 0]
        ragged = bool(lengths.min() < shape[3])
        length: dict[str, Any] = (
            {"length": None if ragged else shape[3]} if self.layout.long else {}
        )
        schema = self._schema(channels, classes.texts, ragged=ragged, **length)
        stated = lengths if self.layout.long and (ragged or np.isnan(X[:, :, -1]).any()) else None
        starts = np.searchsorted(case, np.arange(len(ids)))
        groups = None if groups is None else self._of_cases(groups, starts, case, lines, ids)
        batch = Batch(X, y, schema, np.array(ids, dtype=object), None, stated, groups=groups)
        if seconds is None or self.rates is None:
            return batch
        if len(channels) > 1:
            seconds = seconds[np.r_[True, (step[1:] != step[:-1]) | (case[1:] != case[:-1])]]
        return self.rates.apply(batch, seconds, np.cumsum(lengths) - lengths, uneven)

    def _schema(
        self,
        channels: list[str],
        classes: tuple[str, ...],
        ragged: bool = False,
        instants: bool = False,
        **saved: Any,
    ) -> Schema:
        return Schema(
            columns=self._channel_names(channels),
            classes=classes,
            ragged=ragged,
            instants=instants,
            group_name=self.layout.group_name,
            layout={"file": self.saved_layout | saved | ({"recording": True} if instants else {})},
        )

    def _in_seconds(self, times: NDArray[np.float64]) -> NDArray[np.float64] | None:
        if self.layout.numeric_time and self.layout.date is not None:
            return None  # these only give the order
        return times if self.layout.time_unit == 1 else times * self.layout.time_unit

    def _holds_recordings(self, codes: NDArray[np.int32], case: Indices) -> bool:
        shortest = self.layout.shortest_run * (self.layout.channel is None)
        changes = np.count_nonzero((codes[1:] != codes[:-1]) & (case[1:] == case[:-1]))
        return bool(shortest and changes) and _labels_last(codes, case, shortest)

    def _cases(self, meta: dict[MetaColumn, NDArray[np.float64]]) -> tuple[Indices, list[str]]:
        """Each row's case, and their ids. Without a column of ids, empty lines may divide takes."""
        case, ids = self._codes(meta, MetaColumn.CASE, self.only_case)
        if self.in_turn:
            used, case = np.unique(case, return_inverse=True)
            return case, [ids[code] for code in used.tolist()]
        gaps = meta[MetaColumn.GAP][1:] if self.layout.id is None else np.empty(0)
        if not gaps.any() or not len(starts := np.flatnonzero(gaps > gaps.min()) + 1):
            return case, ids
        sizes = np.diff(starts, prepend=0, append=len(case))
        if (time := meta.get(MetaColumn.TIME)) is not None:
            steps = np.diff(time)
            apart = (steps[starts - 1] < 0) | (steps[starts - 1] > 3 * np.median(steps))
            takes = apart.all() and np.median(steps) > 0
        else:
            takes = 4 * sizes.min() >= np.median(sizes) and sizes.min() > 2
        if not takes:
            return case, ids
        self.tell(self.table.name, "the rows between empty lines are taken as separate cases")
        return np.arange(len(sizes)).repeat(sizes), [f"{ids[0]}:{n + 1}" for n in range(len(sizes))]

    def _groups(
        self, parts: list[Rows], rows: slice | Indices, case: Indices, ids: list[str]
    ) -> NDArray[np.object_] | None:
        if self.layout.id in self.layout.groups:
            return np.array(ids, object)[case]
        found = [part.groups for part in parts if part.groups is not None]
        return np.concatenate(found)[rows] if found else None

    def _of_cases(
        self,
        groups: NDArray[np.object_],
        starts: Indices,
        case: Indices,
        lines: NDArray[np.float64],
        ids: list[str],
    ) -> NDArray[np.object_]:
        """Each case's group, which its first row gives."""
        if (other := (groups != groups[starts][case]) & groups.astype(bool)).any():
            name = self.layout.group_name
            raise self._error(
                lines[other.argmax()],
                f": case {ids[case[other.argmax()]]!r} has a second {name}. "
                f"If that column is a channel, add keep={self.layout.groups[0] + 1}",
            )
        return groups[starts]

    def _follows_file(self, case: Indices, time: NDArray[np.float64], in_order: bool) -> str:
        """Why the times cannot order rows that seem to be in order already, if so."""
        if self.layout.channel is not None:
            return ""
        if self.layout.id is None and in_order and (time[1:] == time[:-1]).any():
            return REPEATS
        guessed = (self.layout.numeric_time or self._undated) and not self.layout.time_given
        guessed = guessed and not (in_order or (case[1:] < case[:-1]).any())
        return "the times start again" if guessed and _starts_again(case, time) else ""

    def _all_rows(
        self, parts: list[Rows]
    ) -> tuple[NDArray[np.float64], dict[MetaColumn, NDArray[np.float64]]]:
        used = [
            MetaColumn.LINE,
            *[MetaColumn.GAP] * (self.layout.id is None),
            *(MetaColumn(~column.slot) for column in self.columns if column.slot < 0),
        ]
        if not sum(len(part.X) for part in parts):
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
        for part in parts:  # so that their memory can serve again
            part.X, part.meta = part.X[:0].copy(), part.meta[:, :0].copy()
        if len(self.columns) == 1:
            values = with_gaps(values, meta[MetaColumn.GAP], self.layout)
            lines = lines[-1] + np.arange(1 - len(values), 1)
            meta = {MetaColumn.LINE: lines, MetaColumn.GAP: np.zeros(len(values))}
        return values, meta

    def _error(self, line: float, message: str) -> DataError:
        return DataError(f"{self.table.name}, {self.table.place(line)}{message}")

    def _codes(
        self, meta: dict[MetaColumn, NDArray[np.float64]], role: MetaColumn, only: str
    ) -> tuple[Indices, list[str]]:
        if role not in meta:
            return np.zeros(len(meta[MetaColumn.LINE]), np.intp), [only]
        return meta[role].astype(np.intp), self.coders[role].listed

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
        if len(self.names) == 1 or not self.layout.long:
            return tuple(channels)
        return tuple(f"{channel} {name}" for channel in channels for name in self.names)

    def _refuse_duplicates(
        self, cells: Indices, lines: NDArray[np.float64], case: Indices, ids: list[str]
    ) -> None:
        repeated = np.bincount(cells)[cells] > 1
        if repeated.any():
            first, second = np.flatnonzero(cells == cells[repeated.argmax()])[:2]
            advice, same = "", "at the same time" if self.layout.long else "in the same channel"
            if MetaColumn.CHANNEL not in self.coders:
                advice = (
                    f". Add ignore={(self.layout.time or 0) + 1},layout=long to take the rows in "
                    "the file's order, or channel= if a column names channels"
                )
            raise self._error(
                lines[second],
                f" is a duplicate of {self.table.place(lines[first])}: "
                f"both give case {ids[case[first]]!r} {same}{advice}",
            )

    def _labels(
        self,
        codes: NDArray[np.int32],
        case: Indices,
        lines: NDArray[np.float64],
        ids: list[str],
        coder: Coder,
    ) -> NDArray[np.int32]:
        """Each case's label, which any of its rows may give, coded in the order of the cases."""
        texts = self.coders[MetaColumn.LABEL].texts
        starts = np.searchsorted(case, np.arange(len(ids)))
        y = np.maximum.reduceat(codes, starts)
        mixed = (np.minimum.reduceat(codes, starts) != y).any()
        if mixed and (conflicts := (codes != y[case]) & (codes >= 0)).any():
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
                )
                + ". To cut recordings into windows, add window=",
            )
        recoded = np.full(len(texts) + 1, -1, np.int32)
        for code in dict.fromkeys(y[y >= 0].tolist()):
            recoded[code] = coder(texts[code])
        return recoded.take(y)


def _labels_last(codes: NDArray[np.int32], case: Indices, shortest: int) -> bool:
    """Whether labels change within cases, but only after runs of so many rows."""
    codes, case = codes[codes >= 0], case[codes >= 0]
    same_case = case[1:] == case[:-1]
    changes = codes[1:] != codes[:-1]
    if not (within := changes & same_case).any():
        return False
    starts = np.flatnonzero(np.r_[True, changes | ~same_case])
    runs = np.diff(starts, append=len(case))[np.isin(case[starts], case[1:][within])]
    return bool(np.quantile(runs, 0.25, method="lower") >= shortest)


def _starts_again(case: Indices, time: NDArray[np.float64]) -> bool:
    """Whether times rise but for rare, long falls, as hours do at midnight.

    Blocks that were merely joined in the wrong order leave no such gap once they are sorted.
    """
    steps = np.diff(time)[case[1:] == case[:-1]]
    falls, rises = steps[steps < 0], steps[steps > 0]
    if not len(falls) or len(rises) < len(falls) or len(falls) + len(rises) < len(steps):
        return False
    if -falls.max() <= 3 * np.median(rises):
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
        gaps = np.diff(time)
        gaps[np.flatnonzero(case[1:] != case[:-1])] = np.nan
        if not np.fmax.reduce(gaps, initial=0) > 1.8 * np.fmin.reduce(gaps, initial=np.inf):
            return False
        gaps = gaps[gaps != 0]
        return bool((abs(np.log2(gaps[1:] / gaps[:-1])) > 0.9).any())


def _drifts(time: NDArray[np.float64], case: Indices, lengths: Indices) -> bool:
    """Whether some case's middle row is far from the middle of its time."""
    first = np.searchsorted(case, np.arange(len(lengths)))
    last = np.append(first[1:], len(case)) - 1
    with np.errstate(all="ignore"):
        share = (time[(first + last) // 2] - time[first]) / (time[last] - time[first])
        return bool((abs(share - 0.5) > 0.05 + 1 / (lengths - 1)).any())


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
) -> tuple[NDArray[Any], Indices]:
    """The position of each sorted row in its series, and the length of each series."""
    starts = np.flatnonzero(np.r_[True, case[1:] != case[:-1]])
    if time is None:
        series = case * (channel.max() + 1) + channel
        order = np.argsort(series, kind="stable")
        step = np.empty_like(order)
        step[order] = np.arange(len(case)) - np.searchsorted(series[order], series[order])
    elif (moves := time[1:] != time[:-1]).all() and (
        sizes := np.diff(starts, append=len(case))
    ).min() == sizes.max():
        return np.tile(np.arange(sizes[0], dtype=np.int32), len(sizes)), sizes
    else:
        step = np.zeros(len(time), np.intp)
        np.cumsum(moves, out=step[1:])
        step -= step[starts].repeat(np.diff(starts, append=len(case)))
    return step, np.maximum.reduceat(step, starts) + 1

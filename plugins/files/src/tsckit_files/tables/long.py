"""Builds series from tables in which each row is one time step."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import Batch, Schema, notify
from tsckit_files.layout import Layout
from tsckit_files.tables import order
from tsckit_files.tables.cases import refuse_padding
from tsckit_files.tables.columns import (
    WHOLE_VALUES,
    Coder,
    Column,
    MetaColumn,
    Rows,
    Table,
    row_error,
)
from tsckit_files.tables.order import Floats, Indices
from tsckit_files.tables.rates import CaseRates
from tsckit_files.tables.steps import Steps, gather_steps

REPEATS = "some times repeat"
UNEVEN = "times are unevenly spaced, but only their order is used (see rate=)"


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

    def batches(self, size: int) -> Iterator[Batch]:
        """Read the cases, at most `size` at a time."""
        parts = (rows.readable() for rows in self.table.rows(self.columns, WHOLE_VALUES))
        classes = Coder()
        for together in self._ended_cases(parts) if self.in_turn else [list(parts)]:
            whole = self._read(together, classes)
            for start in range(0, len(whole), size):
                yield whole if len(whole) <= size else whole.take(slice(start, start + size))

    def files_together(self, first_lines: list[int], ids: list[str]) -> list[Batch] | None:
        """The cases of a folder's files that were joined into this table, one for each.

        None if a file needs rules of its own: it has one row, an empty line, or times that do
        not rise.
        """
        parts = list(self.table.rows(self.columns, WHOLE_VALUES))
        if any(part.meta[MetaColumn.GAP].any() for part in parts):
            return None
        steps = gather_steps(self.table, self.columns, self.coders, self.layout, parts)
        starts = np.searchsorted(steps.lines, first_lines)
        sizes = np.diff(starts, append=len(steps.lines))
        if sizes.min() < 2:
            return None
        steps.case = np.arange(len(starts)).repeat(sizes)
        uneven = np.zeros(len(starts), bool)
        if (time := steps.time) is not None:
            if not ((time[1:] > time[:-1]) | (steps.case[1:] != steps.case[:-1])).all():
                return None
            uneven = order.are_uneven(time, starts)
        # The rule for rates differs between even and uneven files, so they go in separate runs.
        ends = [0, *np.flatnonzero(np.diff(uneven)) + 1, len(starts)]
        batches = []
        for first, last in itertools.pairwise(ends):
            run = steps.take(slice(starts[first], starts[last - 1] + sizes[last - 1]))
            run.case = run.case - first
            batches.append(self._series(run, ids[first:last], [""], Coder()))
        return batches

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
                raise row_error(
                    self.table,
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
        steps = gather_steps(self.table, self.columns, self.coders, self.layout, parts)
        ids = self._name_cases(steps)
        names = self.coders.get(MetaColumn.CHANNEL)
        steps.channel, channels = order.sorted_codes(steps.channel, names.listed if names else [""])
        in_order = order.in_order(steps.case, steps.time)
        why = self._follows_file(steps, in_order)
        if why and not (self.rates and self.rates.even and why == REPEATS):
            self.tell(self.table.name, f"{why}, so the rows keep the file's order")
        if why and why != REPEATS:
            steps.time = None
        elif not in_order:
            steps.case, ids = order.sorted_codes(steps.case, ids)
            steps = steps.take(order.by_case_and_time(steps.case, steps.time))
        if self.layout.id in self.layout.groups:
            steps.groups = np.array(ids, object)[steps.case]
        run = self.layout.shortest_run * (self.layout.channel is None)
        if steps.labels is None or not (run and order.labels_last(steps.labels, steps.case, run)):
            return self._series(steps, ids, channels, classes, repeats=why == REPEATS)
        return Batch(
            steps.values,
            steps.labels,
            self._schema(channels, self.coders[MetaColumn.LABEL].texts, instants=True),
            None if self.layout.id is None else np.array(ids, object)[steps.case],
            groups=steps.groups,
            times=self._in_seconds(steps.time),
        )

    def _series(
        self,
        steps: Steps,
        ids: list[str],
        channels: list[str],
        classes: Coder,
        repeats: bool = False,
    ) -> Batch:
        """The cases of sorted rows. If times may `repeat`, each row is a step all the same."""
        starts = np.searchsorted(steps.case, np.arange(len(ids)))
        X, lengths, time = self._arrange(steps, starts, ids, len(channels), repeats)
        firsts = np.cumsum(lengths) - lengths
        uneven = time is not None and not repeats and bool(order.are_uneven(time, firsts).any())
        if uneven and not (self.rates and self.rates.even):
            self.tell(self.table.name, UNEVEN)
        y = self._labels(steps, starts, ids, classes)
        ragged = bool(lengths.min() < lengths.max())
        longest = int(lengths.max())
        saved: dict[str, Any] = {"length": None if ragged else longest} if self.layout.long else {}
        X = X.reshape(len(ids), -1, longest) if self.layout.long else X[..., 0]
        schema = self._schema(channels, classes.texts, ragged=ragged, **saved)
        stated = lengths if self.layout.long and (ragged or np.isnan(X[:, :, -1]).any()) else None
        groups = self._groups(steps, starts, ids)
        batch = Batch(X, y, schema, np.array(ids, dtype=object), None, stated, groups=groups)
        if self.rates is None or (seconds := self._in_seconds(time)) is None:
            return batch
        return self.rates.apply(batch, seconds, firsts, uneven)

    def _arrange(
        self, steps: Steps, starts: Indices, ids: list[str], channels: int, repeats: bool
    ) -> tuple[Floats, Indices, Floats | None]:
        """Cases x channels x columns x length, the length of each, and the time of each step."""
        case, channel, values, time = steps.case, steps.channel, steps.values, steps.time
        lengths = np.diff(starts, append=len(case))
        apart = time is None or repeats or (time[1:] != time[:-1]).all()
        if self.layout.long and channels == 1 and apart and lengths.min() == lengths.max():
            return values.reshape(len(ids), 1, lengths[0], -1).swapaxes(2, 3), lengths, time
        step, lengths = order.positions(case, starts, channel, None if repeats else time)
        shape = (len(ids), channels, len(self.names), int(lengths.max()))
        refuse_padding(self.table.name, values.size, math.prod(shape))
        if not self.layout.long:
            self._refuse_duplicates(case * channels + channel, steps, ids)
        elif lengths.sum() < len(case) or channels > 1:
            self._refuse_duplicates((case * channels + channel) * shape[3] + step, steps, ids)
        X = np.full(shape, np.nan)
        X[case, channel, :, step] = values
        if time is not None and channels > 1:
            time = time[np.r_[True, (step[1:] != step[:-1]) | (case[1:] != case[:-1])]]
        return X, lengths, time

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

    def _in_seconds(self, times: Floats | None) -> Floats | None:
        if times is None or (self.layout.numeric_time and self.layout.date is not None):
            return None  # numbers beside dates only give the order
        return times if self.layout.time_unit == 1 else times * self.layout.time_unit

    def _name_cases(self, steps: Steps) -> list[str]:
        """The id of each case's code. Without a column of ids, empty lines may divide takes."""
        coder = self.coders.get(MetaColumn.CASE)
        ids = coder.listed if coder else [self.only_case]
        if self.in_turn:
            used, steps.case = np.unique(steps.case, return_inverse=True)
            return [ids[code] for code in used.tolist()]
        if steps.gaps is None or (sizes := order.take_sizes(steps.gaps, steps.time)) is None:
            return ids
        self.tell(self.table.name, "the rows between empty lines are taken as separate cases")
        steps.case = np.arange(len(sizes)).repeat(sizes)
        return [f"{ids[0]}:{n + 1}" for n in range(len(sizes))]

    def _groups(self, steps: Steps, starts: Indices, ids: list[str]) -> NDArray[np.object_] | None:
        """Each case's group, which its first row gives."""
        if (groups := steps.groups) is None:
            return None
        if (other := (groups != groups[starts][steps.case]) & groups.astype(bool)).any():
            raise row_error(
                self.table,
                steps.lines[other.argmax()],
                f": case {ids[steps.case[other.argmax()]]!r} has a second "
                f"{self.layout.group_name}. "
                f"If that column is a channel, add keep={self.layout.groups[0] + 1}",
            )
        return groups[starts]

    def _follows_file(self, steps: Steps, in_order: bool) -> str:
        """Why the times cannot order rows that seem to be in order already, if so."""
        case, time = steps.case, steps.time
        if time is None or self.layout.channel is not None:
            return ""
        if self.layout.id is None and in_order and (time[1:] == time[:-1]).any():
            return REPEATS
        guessed = (self.layout.numeric_time or steps.undated) and not self.layout.time_given
        guessed = guessed and not (in_order or (case[1:] < case[:-1]).any())
        return "the times start again" if guessed and order.starts_again(case, time) else ""

    def _channel_names(self, channels: list[str]) -> tuple[str, ...]:
        if MetaColumn.CHANNEL not in self.coders:
            return self.names if self.saved_layout["named"] else ()
        if len(self.names) == 1 or not self.layout.long:
            return tuple(channels)
        return tuple(f"{channel} {name}" for channel in channels for name in self.names)

    def _refuse_duplicates(self, cells: Indices, steps: Steps, ids: list[str]) -> None:
        repeated = np.bincount(cells)[cells] > 1
        if repeated.any():
            first, second = np.flatnonzero(cells == cells[repeated.argmax()])[:2]
            advice, same = "", "at the same time" if self.layout.long else "in the same channel"
            if MetaColumn.CHANNEL not in self.coders:
                advice = (
                    f". Add ignore={(self.layout.time or 0) + 1},layout=long to take the rows in "
                    "the file's order, or channel= if a column names channels"
                )
            raise row_error(
                self.table,
                steps.lines[second],
                f" is a duplicate of {self.table.place(steps.lines[first])}: "
                f"both give case {ids[steps.case[first]]!r} {same}{advice}",
            )

    def _labels(
        self, steps: Steps, starts: Indices, ids: list[str], coder: Coder
    ) -> NDArray[np.int32]:
        """Each case's label, which any of its rows may give, coded in the order of the cases."""
        if (codes := steps.labels) is None:
            return np.full(len(ids), -1, np.int32)
        case, lines, texts = steps.case, steps.lines, self.coders[MetaColumn.LABEL].texts
        y = np.maximum.reduceat(codes, starts)
        mixed = (np.minimum.reduceat(codes, starts) != y).any()
        if mixed and (conflicts := (codes != y[case]) & (codes >= 0)).any():
            row = conflicts.argmax()
            other = ((case == case[row]) & (codes == y[case[row]])).argmax()
            raise row_error(
                self.table,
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

"""Cuts the rows of recordings into windows, in the same way however the rows are divided."""

import collections
import itertools
import math
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import attrs
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsckit import rules
from tsckit.data.alignment import as_series, match_columns, recode
from tsckit.data.batch import UNLABELLED, Array, Batch, Codes, Floats, Schema, concatenate
from tsckit.data.overlapping import Overlapping
from tsckit.errors import DataError, ParameterError
from tsckit.terminal.notices import notify
from tsckit.units import parse_duration, parse_rate
from tsckit.windows.health import too_empty
from tsckit.windows.rates import (
    LONGEST_TICK,
    Clock,
    Stretch,
    as_seconds,
    joined,
    needs_new_rate,
    other_rate_notice,
    read_clock,
)
from tsckit.windows.recording import Recording, Rows

_BATCH_VALUES = 2**21  # bounds the copy that a classifier makes of one batch
_FEW_TURNS = 16  # changes of recording within a block
_IDLE_ROWS = 2**15  # of other recordings, after which one has probably ended
_UNEVEN = 0.15  # of a window's duration
_CLOCK_ROWS = 1024  # enough to tell a rate
_END, _GAP, _BREAK = "at the ends of recordings", "before gaps in time", "before breaks"


class Cutter:
    """Takes blocks of Rows, and gives each window as soon as its last row has come.

        def _batches(self, size):
            return Cutter(self.window, self.step, self.rate).cut(self._blocks(), size)

    A recording's rate is told from the times in its first window. One Cutter makes one pass.

    Args:
        window: A number of rows, or a duration such as "2.5s".
        step: The same, from one window's start to the next. By default the window.
        rate: Such as "50Hz". It puts rows on an even grid, or states the rate if they lack times.
        like: The schema of the model that the windows are for. It gives the channels and the rate,
            and the window and step unless those are given.
    """

    def __init__(
        self,
        window: int | str | None = None,
        step: int | str | None = None,
        rate: float | str | None = None,
        *,
        like: Schema | None = None,
    ) -> None:
        like = like if like and like.window else Schema()
        self._spans = {"window": like.window if window is None else window}
        self._spans["step"] = (like.step or self._spans["window"]) if step is None else step
        for key, span in self._spans.items():
            if not rules.span.accepts(span):
                raise ParameterError(f"{key} must be {rules.span.wanted}, not {span or None!r}")
        self._stated_rate = None if rate is None else parse_rate(rate)
        self._rate = like.rate or self._stated_rate
        self._even = like.even or rate is not None
        self._channels = Schema(columns=like.columns)
        self._orders: dict[Hashable, Array] = {}
        self._given: Schema | None = None
        self._schema = Schema()
        self._window, self._step, self._width = 0, 0, len(like.seen)
        self._open: dict[Hashable, Recording] = {}
        self._fed: set[Hashable] = set()
        self._fed_before: set[Hashable] = set()
        self._next_sweep, self._said_uneven = _IDLE_ROWS, False
        self._counts: collections.Counter[str] = collections.Counter()

    def cut(self, blocks: Iterable[Rows], size: int) -> Iterator[Batch]:
        """The windows of all the blocks, at most `size` at a time: `feed`, and then `finish`."""
        for rows in blocks:
            yield from self.feed(rows, size)
        yield from self.finish(size)

    def feed(self, rows: Rows, size: int = 8192) -> Iterator[Batch]:
        """The windows that these rows complete. Take them all before feeding more."""
        turns = _changes(rows.recording)
        if len(turns) > _FEW_TURNS and not (len(rows.breaks) or rows.last):
            recordings = map(self._open.get, set(np.asarray(rows.recording).tolist()))
            if all(it is not None and it.started and not it.grid_rate for it in recordings):
                yield from self._feed_by_recording(rows, size)
                return
        self._release_idle()
        block, recording = self._matched(rows), None
        breaks = set(map(int, rows.breaks))
        edges = {0, len(block.y), *breaks, *turns, *_changes(rows.group)}
        for start, stop in itertools.pairwise(sorted(edges)):
            name, group = _item(rows.recording, start), _item(rows.group, start)
            if (recording := self._open.get(name)) is None:
                recording = self._open[name] = Recording(name, rows.times is not None, rows.rate)
            self._fed.add(name)
            starts_take = recording.broken or start in breaks or group != recording.next_group
            recording.broken, recording.next_group = False, group
            part = recording.numbered(block.part(start, stop), rows, start)
            recording.waiting.append((part, starts_take, group))
            yield from self._advance(recording, size, last=False)
        if not len(block.y) and not np.ndim(rows.recording):
            recording = self._open.get(rows.recording)
        if recording is not None:
            recording.broken |= len(block.y) in breaks
            if rows.last:
                yield from self._close(recording, size)

    def finish(self, size: int = 8192) -> Iterator[Batch]:
        """The windows that were held back. It then tells the user what went unused, and why."""
        for recording in list(self._open.values()):
            yield from self._close(recording, size)
        counts = self._counts
        if counts["rows"] and not counts["windows"]:
            gaps = f", with {counts['gaps']:,} gaps in time" * bool(counts["gaps"])
            raise DataError(
                f"no stretch of rows is as long as window={self._spans['window']}: the longest "
                f"has {counts['longest']:,} rows{gaps}"
            )
        if notice := _unused_notice(counts):
            notify(notice)

    def _feed_by_recording(self, rows: Rows, size: int) -> Iterator[Batch]:
        """A quick way for recordings that take turns, where each window is due at its last row."""
        places = collections.defaultdict(list)
        for place, name in enumerate(np.asarray(rows.recording).tolist()):
            places[name].append(place)
        batches, due = [], []
        for name, own in places.items():
            at, before = np.array(own), self._open[name].given
            for batch in self.feed(rows.of(name, at), size):
                assert batch.first_rows is not None
                batches.append(batch)
                due.append(at[batch.first_rows + self._window - 1 - before])
        if batches:
            windows, order = concatenate(batches), np.concatenate(due).argsort()
            for start in range(0, len(order), size := self._bounded(size)):
                yield windows.take(order[start : start + size])

    def _release_idle(self) -> None:
        if self._counts["rows"] >= self._next_sweep:
            for name in (self._fed_before - self._fed) & self._open.keys():
                self._open[name].leave_blocks()
            self._fed_before, self._fed = self._fed, set()
            self._next_sweep = self._counts["rows"] + _IDLE_ROWS

    def _bounded(self, size: int) -> int:
        return max(1, min(size, max(16, _BATCH_VALUES // (self._window * self._width))))

    def _matched(self, rows: Rows) -> Stretch:
        """The block in the channels and class codes of those before it."""
        count, values, schema = len(rows.values), rows.values, rows.schema
        y = np.full(count, UNLABELLED, np.int32) if rows.y is None else np.asarray(rows.y, np.int32)
        if schema.columns and not self._channels.columns:
            self._channels = Schema(columns=schema.columns)
        if schema.nominal or schema.columns not in (self._channels.columns, ()):
            if (key := (schema.columns, *schema.nominal)) not in self._orders:
                places = Batch([np.arange(values.shape[1])], [UNLABELLED], schema)
                order = as_series(match_columns(places, self._channels)).X  # which refuses text
                self._orders[key] = order.ravel().astype(np.intp)
            values = values[:, self._orders[key]]
        self._width = self._width or len(self._channels.columns) or values.shape[1]
        if values.shape[1] != self._width:
            raise DataError(f"the rows have {values.shape[1]} channels, not {self._width}")
        y, classes = recode(y, schema.classes, self._schema.classes)
        if schema is not self._given:
            self._given = schema
            columns = self._channels.columns
            self._schema = attrs.evolve(schema, columns=columns, classes=classes, instants=False)
        self._counts["rows"] += count
        times = np.broadcast_to(np.nan, count) if rows.times is None else as_seconds(rows.times)
        return Stretch(values, y, times, y)

    def _advance(self, recording: Recording, size: int, *, last: bool) -> Iterator[Batch]:
        if not (recording.started or self._start(recording, last)):
            return
        waiting, recording.waiting = recording.waiting, []
        for rows, starts_take, group in waiting:
            if starts_take:
                yield from self._end_take(recording, _BREAK, size)
            recording.group = group
            rows, gaps = recording.timed_rows(rows)
            self._counts["gaps"] += len(gaps)
            for number, (start, stop) in enumerate(itertools.pairwise([0, *gaps, len(rows.y)])):
                if number:
                    yield from self._end_take(recording, _GAP, size)
                for part in recording.on_grid(rows.part(start, stop)):
                    yield from self._windows(recording, part, size)
        recording.forget_written()

    def _start(self, recording: Recording, last: bool) -> bool:
        """Settle a recording's rate, once enough rows have come to tell it."""
        stated = recording.stated_rate or self._stated_rate
        clock = Clock(stated, 1 / stated) if stated else None
        if recording.timed:
            times = np.concatenate([rows.times[:LONGEST_TICK] for rows, _, _ in recording.waiting])
            enough = self._rows_to_tell_rate(times[:LONGEST_TICK])
            if not enough and not last:
                return False
            clock = read_clock(times[: enough or None], recording.title) or clock
            if not (enough or self._rate) and (clock is None or len(times) < 4):
                clock = None  # too little to set the rate of the recordings that follow
                if isinstance(self._spans["window"], str):
                    return False
            if clock is not None and np.isnan(times[0]) and np.isfinite(times).any():
                first = int(np.isfinite(times).argmax())
                recording.known_time = (times[first], first)
        self._rate = self._rate or (clock.rate if clock else None)
        self._window, self._step = self._in_rows("window"), self._in_rows("step")
        recording.started, recording.clock = True, clock
        if clock is not None and self._rate is not None:
            recording.longest_step = max(self._window / 4 / self._rate, 3 * clock.tick) * 1.0001
            other = needs_new_rate(clock.rate, self._rate, recording.title)
            if other or (self._even and (recording.timed or clock.rate != self._rate)):
                recording.grid_rate = self._rate
            if other and self._rate != self._stated_rate and not self._counts["other rate"]:
                self._counts["other rate"] = 1
                notify(other_rate_notice(recording.title, clock.rate, self._rate))
        return True

    def _rows_to_tell_rate(self, times: Floats) -> int:
        """How many rows fill the first window and show the clock tick; 0 if more are needed."""
        window, rows = self._spans["window"], np.arange(1, len(times) + 1)
        known = np.flatnonzero(np.isfinite(times))
        steps = np.zeros(len(times))
        steps[known[1:]] = abs(np.diff(times[known]))
        ticks, full = np.cumsum(steps > 0), rows >= _CLOCK_ROWS
        if isinstance(window, str):
            seconds, least = parse_duration(window), 3
        else:
            seconds, least = window / self._rate if self._rate else math.inf, min(3, window - 1)
            full |= rows >= window
        passed = np.cumsum(np.minimum(steps, seconds / 4))
        full |= passed * (rows + 0.5) >= seconds * np.maximum(rows - 1, 1)
        enough = (full & (ticks >= least)) | (rows >= LONGEST_TICK)
        return int(enough.argmax()) + 1 if enough.any() else 0

    def _in_rows(self, key: str) -> int:
        span = self._spans[key]
        if isinstance(span, str) and self._rate is None:
            raise ParameterError(
                f"{key}={span} is a duration, but the rows have no times that advance: "
                "state their rate, such as rate=50Hz, or give a number of rows"
            )
        rows = int(
            parse_duration(span) * (self._rate or 0) + 0.5 if isinstance(span, str) else span
        )
        if rows < (least := 2 if key == "window" else 1):
            raise ParameterError(f"{key}={span} is {rows} rows, but must be at least {least}")
        return rows

    def _end_take(self, recording: Recording, reason: str, size: int) -> Iterator[Batch]:
        if recording.grid is not None:
            yield from self._windows(
                recording, recording.grid.feed(recording.empty, last=True), size
            )
        if unused := recording.taken - recording.used:
            self._counts[reason] += unused
        self._counts["longest"] = max(self._counts["longest"], recording.taken - recording.take)
        recording.take = recording.used = recording.taken
        recording.grid, recording.held, recording.next = None, [], recording.count

    def _close(self, recording: Recording, size: int) -> Iterator[Batch]:
        yield from self._advance(recording, size, last=True)
        recording.taken = recording.given
        yield from self._end_take(recording, _END, size)
        self._counts.update({"recordings": 1, "short": int(not recording.has_windows)})
        del self._open[recording.name]

    def _windows(self, recording: Recording, new: Stretch, size: int) -> Iterator[Batch]:
        window, step = self._window, self._step
        skipped = max(0, recording.next - recording.count)
        recording.count += len(new.y)
        if skipped < len(new.y):
            recording.held.append(new.part(skipped))
        if recording.count - recording.next < window:
            return
        rows, first = joined(recording.held), recording.next
        offsets = np.arange(0, len(rows.y) - window + 1, step)
        recording.next += len(offsets) * step
        rest = rows.part(len(offsets) * step).copy()
        recording.held = [rest] if len(rest.y) else []
        recording.used, recording.has_windows = (
            int(rows.numbers[offsets[-1] + window - 1]) + 1,
            True,
        )
        size = self._bounded(size)
        for start in range(0, len(offsets), size):
            at = offsets[start : start + size]
            yield self._batch(recording, rows.part(at[0], at[-1] + window), at - at[0], first + at)

    def _batch(self, recording: Recording, rows: Stretch, at: Array, firsts: Array) -> Batch:
        window, schema, lasts = self._window, self._schema, at + self._window - 1
        settled = {"window": window, "step": self._step, "rate": self._rate, "even": self._even}
        if any(getattr(schema, key) != value for key, value in settled.items()):
            schema = self._schema = attrs.evolve(schema, **settled)  # type: ignore[arg-type]
        if self._step < window:
            X: Any = Overlapping(rows.values.T.copy(), at, window)
        else:
            X = sliding_window_view(rows.values, window, axis=0)[:: self._step].copy()
        y = _majorities(rows.y, at, window)
        if np.isnan(rows.values.min(initial=0)):
            empty = too_empty(X[:])
            self._counts["empty"] += int(np.count_nonzero(empty & (y != UNLABELLED)))
            y[empty] = UNLABELLED
        if recording.timed and recording.clock and self._rate and not recording.grid_rate:
            usual = (window - 1) / self._rate
            error = abs(rows.times[lasts] - rows.times[at] - usual).max()
            if error > max(_UNEVEN * usual, 4.5 * recording.clock.tick) and not self._said_uneven:
                self._said_uneven = True  # at once, since a feed may never end
                notify(
                    f"some windows, first in {recording.title}, last much longer or shorter than "
                    "the rest, which rate= would cure"
                )
        self._counts["windows"] += len(at)
        return Batch(
            X,
            y,
            schema,
            ids=_repeated(recording.name, len(at)),
            groups=None if recording.group is None else _repeated(recording.group, len(at)),
            times=rows.times[at] if recording.timed else None,
            first_rows=firsts,
            starts_at=recording.as_written(rows.numbers[at]),
            ends_at=recording.as_written(rows.numbers[lasts]),
        )


def holds_rows(batch: Batch, like: Schema) -> bool:
    """Whether these are raw rows for a model of windows, and not windows that are cut already."""
    if not like.window or batch.cases.ndim != 2 or batch.schema.window:
        return False
    named = bool(like.columns) and set(like.columns) <= set(batch.schema.columns)
    width = batch.cases.shape[1]
    return named or width != like.window or width in (len(like.columns), len(like.seen))


def cut_if_rows(batch: Batch, like: Schema) -> Batch:
    """The windows of raw rows, for a model of windows. Other cases are left as they are."""
    if not holds_rows(batch, like):
        return batch
    return concatenate(list(Cutter(like=like).cut([as_rows(batch)], len(batch))))


def as_rows(table: Batch) -> Rows:
    """A table's rows, for cutting. Any ids name their recordings."""
    if table.cases.ndim != 2:
        raise DataError("only rows can be cut into windows, but these cases are series already")
    if table.weights is not None:
        raise DataError("rows that have weights cannot be cut into windows")
    names = 0 if table.given_ids is None else table.given_ids
    return Rows(
        table.X, table.schema, table.y, recording=names, group=table.groups, times=table.times
    )


def _changes(given: Any) -> list[int]:
    if not isinstance(given, np.ndarray | list):
        return []
    values = np.asarray(given)
    places: list[int] = (np.flatnonzero(values[1:] != values[:-1]) + 1).tolist()
    return places


def _item(given: Any, position: int) -> Any:
    value = given[position] if isinstance(given, np.ndarray | list) else given
    return value.item() if isinstance(value, np.generic) else value


def _repeated(value: Any, count: int) -> Array:
    return np.full(count, value, dtype=object if isinstance(value, str) else None)


def _majorities(y: Codes, starts: Array, window: int) -> Codes:
    """The label of more than half of each window's rows, which can only be their median."""
    changes = np.flatnonzero(y[1:] != y[:-1])
    labels: Codes = y[starts]
    mixed = changes.searchsorted(starts) != changes.searchsorted(starts + window - 1)
    if mixed.any():
        rows = np.sort(sliding_window_view(y, window)[starts[mixed]], axis=1)
        median = rows[:, window // 2]
        most = 2 * np.count_nonzero(rows == median[:, None], axis=1) > window
        labels[mixed] = np.where(most, median, UNLABELLED)
    return labels


def _unused_notice(counts: collections.Counter[str]) -> str:
    parts, reasons = [], [reason for reason in (_END, _GAP, _BREAK) if counts[reason]]
    if reasons:
        unused = sum(counts[reason] for reason in reasons)
        why = ", ".join(f"{counts[reason]:,} {reason}" for reason in reasons)
        parts.append(f"{unused:,} of {counts['rows']:,} rows are too few to fill a window ({why})")
    if counts["short"]:
        parts.append(f"{counts['short']:,} of {counts['recordings']:,} recordings give no window")
    if counts["empty"]:
        parts.append(f"{counts['empty']:,} windows lack too many values to be learnt or scored")
    return "; ".join(parts)

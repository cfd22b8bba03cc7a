"""Cuts the rows of recordings into windows, in the same way however the rows are divided."""

import collections
import itertools
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import attrs
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsckit.data.alignment import as_series, match_columns, recode
from tsckit.data.batch import UNLABELLED, Array, Batch, Codes, Schema, concatenate
from tsckit.data.overlapping import Overlapping
from tsckit.errors import DataError
from tsckit.terminal.notices import notify
from tsckit.windows.health import too_empty_at
from tsckit.windows.rates import Stretch, as_seconds, joined
from tsckit.windows.recording import Recording, Rows, picked
from tsckit.windows.timing import Timing

# Windows, each with the number of the row of its recording that it had to wait for.
_Due = tuple[Batch, Array]

_BATCH_VALUES = 2**21  # bounds the copy that a classifier makes of one batch
_PIECE_ROWS = 2**16  # are worked on at once, however large a block is
_FEW_TURNS = 16  # changes of recording within a block
_IDLE_ROWS = 2**15  # of other recordings, after which one has probably ended
_END, _GAP, _BREAK = "at the ends of recordings", "before gaps in time", "before breaks"
_CHANGE = "before changes of rate"


class Cutter:
    """Takes blocks of Rows, and gives each window as soon as its last row has come.

        def _batches(self, size):
            return Cutter(self.window, self.step, self.rate).cut(self._blocks(), size)

    A recording's rate is told from the times in its first window, and again wherever it changes.
    One Cutter makes one pass.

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
        self._timing = Timing(window, step, rate, like)
        self._channels = Schema(columns=like.columns)
        self._orders: dict[Hashable, Array] = {}
        self._given: Schema | None = None
        self._schema = Schema()
        self._width = len(like.seen)
        self._open: dict[Hashable, Recording] = {}
        self._fed: set[Hashable] = set()
        self._fed_before: set[Hashable] = set()
        self._next_sweep = _IDLE_ROWS
        self._counts: collections.Counter[str] = collections.Counter()

    def cut(self, blocks: Iterable[Rows], size: int) -> Iterator[Batch]:
        """The windows of all the blocks, at most `size` at a time: `feed`, and then `finish`."""
        for rows in blocks:
            yield from self.feed(rows, size)
        yield from self.finish(size)

    def feed(self, rows: Rows, size: int = 8192) -> Iterator[Batch]:
        """The windows that these rows complete. Take them all before feeding more."""
        if len(_changes(rows.recording)) > _FEW_TURNS:
            parts = self._feed_turns(attrs.evolve(rows, last=False))
        else:
            parts = (windows for windows, _ in self._feed_runs(rows))
        yield from self._in_batches(parts, size)
        if rows.last or len(rows.breaks):
            named = len(rows.values) or not np.ndim(rows.recording)
            if named and (recording := self._open.get(_item(rows.recording, -1))):
                recording.broken |= len(rows.values) in rows.breaks
                yield from self._in_batches(self._close(recording) if rows.last else (), size)

    def finish(self, size: int = 8192) -> Iterator[Batch]:
        """The windows that were held back. It then tells the user what went unused, and why."""
        for recording in list(self._open.values()):
            yield from self._in_batches(self._close(recording), size)
        counts = self._counts
        if counts["rows"] and not counts["windows"]:
            gaps = f", with {counts['gaps']:,} gaps in time" * bool(counts["gaps"])
            raise DataError(
                f"no stretch of rows is as long as window={self._timing.spans['window']}: "
                f"the longest has {counts['longest']:,} rows{gaps}"
            )
        if notice := _unused_notice(counts):
            notify(notice)

    def _in_batches(self, parts: Iterable[Batch], size: int) -> Iterator[Batch]:
        for windows in parts:
            values = self._timing.window * self._width
            # A few windows at once keep several threads busy, unless each is huge.
            most = max(_BATCH_VALUES // values, min(16, 8 * _BATCH_VALUES // values))
            most = max(1, min(size, most))
            if len(windows) <= most:
                yield windows
            else:
                yield from (windows.take(slice(n, n + most)) for n in range(0, len(windows), most))

    def _feed_runs(self, rows: Rows) -> Iterator[_Due]:
        """Windows, each with the position in the block of the row that it had to wait for."""
        self._release_idle()
        block, breaks = self._matched(rows), set(map(int, rows.breaks))
        count, piece = len(block.y), max(1024, min(_PIECE_ROWS, _BATCH_VALUES // self._width))
        edges = {*range(0, count, piece), count, *breaks}
        edges.update(_changes(rows.recording), _changes(rows.group))
        for start, stop in itertools.pairwise(sorted(edges)):
            name, group = _item(rows.recording, start), _item(rows.group, start)
            if (recording := self._open.get(name)) is None:
                recording = self._open[name] = Recording(name, rows.times is not None, rows.rate)
            self._fed.add(name)
            starts_take = recording.broken or start in breaks or group != recording.next_group
            recording.broken, recording.next_group, before = False, group, recording.given
            part = recording.numbered(block.part(start, stop), rows, start)
            recording.wait(part, starts_take, group)
            for windows, due in self._advance(recording, last=False):
                yield windows, np.maximum(due, max(before, recording.told_at)) + (start - before)

    def _feed_turns(self, rows: Rows) -> Iterator[Batch]:
        """Cut recordings that take turns one by one, and put their windows back in order."""
        names = np.asarray(rows.recording).tolist()
        codes = {name: code for code, name in enumerate(dict.fromkeys(names))}
        keys = np.fromiter(map(codes.__getitem__, names), np.intp, len(names))
        parts = [np.arange(len(names))]
        if self._timing.rate is None and rows.times is not None:
            first = self._first_to_tell_rate(rows, keys)
            parts = np.split(parts[0], [first, first + 1])
        for part in parts:
            order = part[np.argsort(keys[part], kind="stable")]
            if len(part) and (found := list(self._feed_runs(picked(rows, order)))):
                due = order[np.concatenate([due for _, due in found])]
                yield concatenate([it for it, _ in found]).take(np.argsort(due, kind="stable"))

    def _first_to_tell_rate(self, rows: Rows, keys: Array) -> int:
        """The position of the row at which one recording sets the rate for all, or else the end."""
        assert rows.times is not None
        first, seconds = len(keys), as_seconds(rows.times)
        for at in np.split(np.argsort(keys, kind="stable"), np.cumsum(np.bincount(keys))[:-1]):
            name, at = _item(rows.recording, at[0]), at[: at.searchsorted(first)]
            recording = self._open.get(name) or Recording(name, True, None)
            before = recording.waiting_times
            enough, stands = self._timing.rows_needed(
                recording, np.concatenate([before, seconds[at]])
            )
            if enough > len(before) and not (stands or recording.started):
                first = min(first, at[enough - len(before) - 1])
        return first

    def _release_idle(self) -> None:
        if self._counts["rows"] >= self._next_sweep:
            for name in (self._fed_before - self._fed) & self._open.keys():
                self._open[name].leave_blocks()
            self._fed_before, self._fed = self._fed, set()
            self._next_sweep = self._counts["rows"] + _IDLE_ROWS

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

    def _advance(self, recording: Recording, *, last: bool) -> Iterator[_Due]:
        """Cut the rows that wait, for as long as their rate is known."""
        while recording.waiting and (recording.started or self._timing.start(recording, last)):
            if recording.grid_rate and recording.held and not recording.grid:  # it was on none
                self._drop_run(recording, _CHANGE)
            rows, starts_take, group = recording.take_waiting()
            if starts_take:
                yield from self._end_run(recording, _BREAK)
                recording.start_take()
            recording.group = group
            change = recording.watch.first_change(rows.times) if recording.watch else None
            if change != 0:
                yield from self._cut(recording, rows if change is None else rows.part(0, change))
            if change is not None:
                if not recording.stands or recording.grid_rate:
                    yield from self._end_run(recording, _CHANGE)
                recording.wait_again(rows.part(change))
        recording.forget_written()

    def _cut(self, recording: Recording, rows: Stretch) -> Iterator[_Due]:
        rows, gaps = recording.timed_rows(rows)
        self._counts["gaps"] += len(gaps)
        for number, (start, stop) in enumerate(itertools.pairwise([0, *gaps, len(rows.y)])):
            if number:
                yield from self._end_run(recording, _GAP)
                if gaps[start]:
                    recording.start_take()
            for part, due in recording.on_grid(rows.part(start, stop) if gaps else rows):
                yield from self._windows(recording, part, due)

    def _end_run(self, recording: Recording, reason: str) -> Iterator[_Due]:
        if recording.grid is not None:
            rows = recording.grid.feed(recording.empty, last=True)
            yield from self._windows(recording, rows, np.full(len(rows.y), recording.taken))
        self._drop_run(recording, reason)

    def _drop_run(self, recording: Recording, reason: str) -> None:
        self._counts[reason] += recording.taken - recording.used
        self._counts["longest"] = max(self._counts["longest"], recording.taken - recording.run)
        recording.run = recording.used = recording.taken
        recording.grid, recording.held, recording.next = None, [], recording.count

    def _close(self, recording: Recording) -> Iterator[Batch]:
        yield from (windows for windows, _ in self._advance(recording, last=True))
        recording.taken = recording.given
        yield from (windows for windows, _ in self._end_run(recording, _END))
        self._counts.update({"recordings": 1, "short": int(not recording.has_windows)})
        del self._open[recording.name]

    def _windows(self, recording: Recording, new: Stretch, due: Array) -> list[_Due]:
        window, step = self._timing.window, self._timing.step
        skipped = max(0, recording.next - recording.count)
        recording.count += len(new.y)
        if skipped < len(new.y):
            recording.held.append(new.part(skipped) if skipped else new)
        if recording.count - recording.next < window:
            return []
        rows, first = joined(recording.held), recording.next
        at = np.arange(0, len(rows.y) - window + 1, step)
        recording.next += len(at) * step
        rest = rows.part(len(at) * step)
        rest = rest.copy() if 2 * len(rest.y) < len(rows.y) or len(recording.held) == 1 else rest
        recording.held = [rest] if len(rest.y) else []
        recording.used, recording.has_windows = int(rows.numbers[at[-1] + window - 1]) + 1, True
        windows = self._batch(recording, rows.part(0, at[-1] + window), at, first + at)
        return [(windows, due[at + (window - 1 - len(rows.y))])]

    def _batch(self, recording: Recording, rows: Stretch, at: Array, firsts: Array) -> Batch:
        timing, schema = self._timing, self._schema
        window, lasts = timing.window, at + timing.window - 1
        settled = {"window": window, "step": timing.step, "rate": timing.rate, "even": timing.even}
        if any(getattr(schema, key) != value for key, value in settled.items()):
            schema = self._schema = attrs.evolve(schema, **settled)  # type: ignore[arg-type]
        if timing.step < window:
            columns, start = recording.columns(rows.values, firsts[0], window)
            X: Any = Overlapping(columns, start + at, window)
        else:
            X = sliding_window_view(rows.values, window, axis=0)[:: timing.step].copy()
        y = _majorities(rows.y, at, window)
        if np.isnan(rows.values.min(initial=0)):
            empty = too_empty_at(rows.values, at, window)
            self._counts["empty"] += int(np.count_nonzero(empty & (y != UNLABELLED)))
            y[empty] = UNLABELLED
        if recording.timed:
            timing.tell_if_uneven(recording, rows.times[lasts] - rows.times[at])
        self._counts["windows"] += len(at)
        starts_at, ends_at = recording.ends_as_written(rows.numbers[at], rows.numbers[lasts])
        return Batch(
            X,
            y,
            schema,
            ids=_repeated(recording.name, len(at)),
            groups=None if recording.group is None else _repeated(recording.group, len(at)),
            takes=np.full(len(at), recording.take),
            times=rows.times[at] if recording.timed else None,
            first_rows=firsts,
            starts_at=starts_at,
            ends_at=ends_at,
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
    """The label of more than half of each window's rows. It counts runs of labels, not rows."""
    labels: Codes = y[starts]
    if not len(changes := np.flatnonzero(y[1:] != y[:-1]) + 1):
        return labels
    mixed = changes.searchsorted(starts, "right") != changes.searchsorted(starts + window)
    edges, starts = np.concatenate([[0], changes, [len(y)]]), starts[mixed]
    runs, lengths, found = y[edges[:-1]], np.diff(edges), np.full(len(starts), UNLABELLED)
    for code in np.flatnonzero(2 * np.bincount(runs + 1, lengths) > window) - 1:
        before = np.append(0, np.cumsum(lengths * (runs == code)))
        rows = np.interp(starts + window, edges, before) - np.interp(starts, edges, before)
        found[2 * rows > window] = code
    labels[mixed] = found
    return labels


def _unused_notice(counts: collections.Counter[str]) -> str:
    parts, reasons = [], [reason for reason in (_END, _GAP, _BREAK, _CHANGE) if counts[reason]]
    if reasons:
        unused = sum(counts[reason] for reason in reasons)
        why = ", ".join(f"{counts[reason]:,} {reason}" for reason in reasons)
        parts.append(f"{unused:,} of {counts['rows']:,} rows are too few to fill a window ({why})")
    if counts["short"]:
        parts.append(f"{counts['short']:,} of {counts['recordings']:,} recordings give no window")
    if counts["empty"]:
        parts.append(f"{counts['empty']:,} windows lack too many values to be learnt or scored")
    return "; ".join(parts)

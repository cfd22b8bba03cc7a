"""Blocks of rows, and where the cutting of one recording stands."""

import bisect
import collections
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from tsckit.data.batch import Array, Codes, Floats, Schema, unmasked
from tsckit.errors import DataError
from tsckit.windows.clocks import SAME_RATE, Clock, RateWatch, StoppedWatch
from tsckit.windows.rates import Grid, Stretch, joined

_GRID_VALUES = 2**18  # bounds the memory for filtering
_HUGE_WINDOW = 2**17  # values
_FEW_VALUES = 2**13  # cost less to copy than to cut by themselves


def _floats(values: Any) -> Floats:
    return np.asarray(unmasked(values), dtype=np.float64)


@attrs.frozen(eq=False)
class Rows:
    """Successive rows of a recording. Do not change the arrays afterwards: some are held on to.

    Attributes:
        values: Rows x channels. NaN is missing.
        schema: The channels and classes, and any `group_name` and `layout`. Channels are matched
            between blocks by name, and classes by text.
        y: Each row's class code, -1 for none; or None.
        recording: Its name, or an array with each row's. Recordings may take turns.
        group: What it belongs to, or an array with each row's. A change starts a new take.
        times: Each row's time in seconds or as datetime64, NaN or NaT if unknown; or None.
        written: Given rising positions in this block, those rows' times as the user wrote them.
            It may be called after later blocks have been read. By default `times` are shown.
        rate: Rows per second, where the data states that in place of times.
        breaks: The positions before which a new take starts; `len(values)` is after the block.
        last: The recording ends here, so nothing of it need be kept.
    """

    values: Floats = attrs.field(converter=_floats)
    schema: Schema = attrs.field(factory=Schema)
    y: Codes | None = None
    recording: Any = attrs.field(default=0, kw_only=True)
    group: Any = attrs.field(default=None, kw_only=True)
    times: Array | None = attrs.field(default=None, kw_only=True)
    written: Callable[[Array], Any] | None = attrs.field(default=None, kw_only=True)
    rate: float | None = attrs.field(default=None, kw_only=True)
    breaks: Sequence[int] | Array = attrs.field(default=(), kw_only=True)
    last: bool = attrs.field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if self.values.ndim != 2:
            raise DataError(f"rows must be rows x channels, not of shape {self.values.shape}")
        for name in ("y", "times", "recording", "group"):
            given = getattr(self, name)
            if isinstance(given, np.ndarray | list) and len(given) != len(self.values):
                raise DataError(f"there are {len(self.values)} rows, but {name} has {len(given)}")


def picked(rows: Rows, at: Array) -> Rows:
    """The rows at these positions. A break stays before its row."""
    each = {
        name: np.asarray(given)[at]
        for name in ("values", "y", "recording", "group", "times")
        if isinstance(given := getattr(rows, name), np.ndarray | list)
    }
    whole, breaks = rows.written, np.flatnonzero(np.isin(at, rows.breaks))
    written = whole and (lambda places: whole(at[places]))
    return attrs.evolve(rows, **each, written=written, breaks=breaks)  # type: ignore[arg-type]


@attrs.define
class Recording:
    """Where the cutting of one recording stands.

    A run is a stretch of rows within which windows are cut. It ends at a break, a gap in time or a
    change of rate. A take ends only at a break, or where the clock starts again.

    Attributes:
        started: Its rate has been told, from the rows up to number `told_at`.
        stands: Its clock does not tick, so that its times say nothing.
        waiting: Rows that wait for the rate to be told, each with its break and group.
        waiting_times: The times of the first of those.
        held: The rows from the start of the next window on.
        shared: Channels x rows, with room for more, and which rows it has: see `columns`.
        count: The rows so far, after any grid; `next` is where among them the next window starts.
        given: The rows so far as they were given. Of those, `taken` are past waiting, the run
            starts at `run`, and `used` is the end of the last window.
        take: The number of the present take, which starts at row `take_start`.
        known_time: The latest time that was given, and the number of its row.
        written: For each block with rows still held: the number of its first row, the position
            of that row in the block, and the function that gives its times as written.
    """

    name: Any
    timed: bool
    stated_rate: float | None
    started: bool = False
    told_at: int = 0
    stands: bool = False
    broken: bool = False
    has_windows: bool = False
    group: Any = None
    next_group: Any = None
    take: int = 0
    take_start: int = 0
    clock: Clock | None = None
    watch: RateWatch | StoppedWatch | None = None
    longest_step: float = math.inf
    grid_rate: float = 0
    grid: Grid | None = None
    empty: Any = None
    waiting: collections.deque[tuple[Stretch, bool, Any]] = attrs.Factory(collections.deque)
    waiting_times: Floats = attrs.Factory(lambda: np.empty(0))
    held: list[Stretch] = attrs.Factory(list)
    shared: tuple[Floats, int, int] | None = None
    count: int = 0
    next: int = 0
    given: int = 0
    taken: int = 0
    run: int = 0
    used: int = 0
    known_time: tuple[float, int] = (math.nan, 0)
    first_time: float = math.nan
    latest_time: float = math.nan
    written: list[tuple[int, int, Callable[[Array], Any]]] = attrs.Factory(list)

    @property
    def title(self) -> str:
        """Its name in messages."""
        return f"recording {self.name!r}"

    def numbered(self, part: Stretch, block: Rows, position: int) -> Stretch:
        """New rows with their numbers, which start at `position` in the block."""
        if self.timed != (block.times is not None):
            raise DataError(f"only some rows of {self.title} come with times")
        if block.times is not None:
            self.written.append(
                (self.given, position, block.written or np.asarray(block.times).take)
            )
        self.given += len(part.y)
        return part._replace(numbers=np.arange(self.given - len(part.y), self.given))

    def start_take(self) -> None:
        """Let the next row start a take, unless it does already."""
        self.take, self.take_start = self.take + (self.taken > self.take_start), self.taken

    def wait(self, rows: Stretch, starts_take: bool, group: Any) -> None:
        """Put new rows behind those that wait."""
        self.waiting.append((rows, starts_take, group))
        if self.timed and not self.started:
            self.waiting_times = np.concatenate([self.waiting_times, rows.times])

    def take_waiting(self) -> tuple[Stretch, bool, Any]:
        """The first rows that wait, with any few that follow them in the same take."""
        rows, starts_take, group = self.waiting.popleft()
        parts, room = [rows], _FEW_VALUES - rows.values.size
        while self.waiting and not self.waiting[0][1]:
            if (room := room - self.waiting[0][0].values.size) < 0:
                break
            parts.append(self.waiting.popleft()[0])
        return joined(parts), starts_take, group

    def wait_again(self, rows: Stretch) -> None:
        """Put rows back, so that the rate is told afresh from them on."""
        self.waiting.appendleft((rows, False, self.group))
        self.waiting_times = np.concatenate([part.times for part, _, _ in self.waiting])
        self.started = False

    def told(self, rows: int, clock: Clock | None) -> None:
        """Note that so many of the rows that wait have told the rate."""
        times, self.waiting_times = self.waiting_times, np.empty(0)
        self.told_at = max(self.told_at, self.taken + rows - 1)
        if clock and np.isnan(times[0]) and (known := np.isfinite(times[: rows or None])).any():
            self.known_time = (times[known.argmax()], self.taken + int(known.argmax()))

    def follow(self, clock: Clock, rate: float, window: int, *, on_grid: bool) -> None:
        """Cut at `rate` from now on, for as long as the rows keep to this clock."""
        self.clock, self.grid_rate = clock, rate * on_grid
        self.longest_step = max(window / 4 / rate, 3 * clock.tick) * 1.0001
        if not self.timed or self.stands:
            return
        own, margin = clock.rate, 1 + SAME_RATE
        if not on_grid:
            slowest, fastest = min(rate / margin, own / 1.05), max(rate * margin, own * 1.05)
        else:  # a grid takes any rate that its filter suits, and whose steps are no gaps
            slowest = own / 1.25 if own > rate * margin else own * clock.tick / self.longest_step
            fastest = max(rate * margin, own * 1.2)
        self.watch = RateWatch(
            clock, (window - 1) * (own / rate if on_grid else 1), slowest, fastest
        )

    def timed_rows(self, rows: Stretch) -> tuple[Stretch, dict[int, bool]]:
        """The rows with a time for each, and their gaps: whether the clock starts again at each."""
        if self.clock is None:
            return rows, {}
        if self.stands or not self.timed:
            times = rows.numbers / self.clock.rate if self.grid_rate else rows.times
            return rows._replace(times=times), {}
        times, known = rows.times, np.isfinite(rows.times)
        if known.all():
            self.known_time = (times[-1], rows.numbers[-1])
        else:  # an unknown time runs on from the last known one
            latest = np.maximum.accumulate(np.where(known, np.arange(1, len(times) + 1), 0))
            base = np.append(self.known_time[0], times)[latest]
            numbers = np.append(self.known_time[1], rows.numbers)[latest]
            times = base + (rows.numbers - numbers) / self.clock.rate
            self.known_time = (base[-1], numbers[-1])
            rows = rows._replace(times=times)
        if math.isnan(self.first_time):
            self.first_time = times[0]
        steps, tick = times - np.concatenate([[self.latest_time], times[:-1]]), self.clock.tick
        self.latest_time = times[-1]
        gaps = {}
        for row in ((steps > self.longest_step) | (steps < -1.5 * tick)).nonzero()[0].tolist():
            if abs(steps[row]) > self.longest_step or times[row] < self.first_time + tick:
                gaps[row] = bool(steps[row] < 0)
        return rows, gaps

    def on_grid(self, rows: Stretch) -> Iterator[tuple[Stretch, Array]]:
        """Rows of the present run, on any grid, with the number of the row that each waited for."""
        self.taken += len(rows.y)
        if not (self.grid_rate and self.clock):
            yield rows, rows.numbers
            return
        if self.grid is None:
            self.grid = Grid(self.grid_rate, self.clock)
            self.empty = rows.part(0, 0).copy()
        share = min(1, self.clock.rate / self.grid_rate)
        size = max(1, int(max(1024, _GRID_VALUES / rows.values.shape[1]) * share))
        for start in range(0, len(rows.y), size):
            yield self.grid.feed(rows.part(start, start + size)), self.grid.due

    def columns(self, values: Floats, first: int, window: int) -> tuple[Floats, int]:
        """Channels x rows that hold the rows from number `first` on, and where those start.

        A huge window spans many blocks, so the windows of successive blocks share one array.
        """
        if window * values.shape[1] < _HUGE_WINDOW:
            return values.T.copy(), 0
        array, start, filled = self.shared or (np.empty((0, 0)), first, first)
        stop = first + len(values)
        if first > filled or stop - start > array.shape[1]:
            array, start, filled = np.zeros((values.shape[1], len(values) + window)), first, first
        array[:, filled - start : stop - start] = values[filled - first :].T
        self.shared = array, start, stop
        return array, first - start

    def ends_as_written(self, firsts: Array, lasts: Array) -> tuple[Array, Array]:
        """The times of the first and last rows of some windows as text, or else their numbers."""
        if not self.timed:
            return firsts, lasts
        both = np.sort(np.concatenate([firsts, lasts]), kind="stable")
        both = both[np.concatenate([[True], both[1:] != both[:-1]])]  # np.unique is slower
        texts = self._as_written(both)
        return texts[both.searchsorted(firsts)], texts[both.searchsorted(lasts)]

    def _as_written(self, numbers: Array) -> Array:
        """The times of the rows with these rising numbers."""
        texts, done = np.empty(len(numbers), dtype=object), 0
        while done < len(numbers):
            block = bisect.bisect_right(self.written, numbers[done], key=_first)
            end = self.written[block][0] if block < len(self.written) else self.given
            first, position, written = self.written[block - 1]
            stop = int(numbers.searchsorted(end))
            found = written(numbers[done:stop] + (position - first))
            texts[done:stop] = np.fromiter(map(str, found), object, stop - done)
            done = stop
        return texts

    def forget_written(self) -> None:
        """Let go of the blocks whose rows can no longer start or end a window."""
        if len(self.written) > 1:
            del self.written[: bisect.bisect_right(self.written, self._oldest, 1, key=_first) - 1]

    def leave_blocks(self) -> None:
        """Copy what is still needed, so that an idle recording keeps no whole block in memory."""
        if self.timed:
            texts = self._as_written(np.arange(self._oldest, self.given))
            self.written = [(self._oldest, 0, texts.take)]
        self.held, self.shared = [rows.copy() for rows in self.held], None
        self.waiting = collections.deque((it[0].copy(), it[1], it[2]) for it in self.waiting)

    @property
    def _oldest(self) -> int:
        """The number of the first row that may yet start or end a window."""
        oldest = self.held[0].numbers[0] if self.held else self.taken
        return int(min(oldest, self.grid.oldest) if self.grid else oldest)


def _first(entry: tuple[int, ...] | Any) -> int:
    return int(entry[0])

"""Blocks of rows, and where the cutting of one recording stands."""

import bisect
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from tsckit.data.batch import Array, Codes, Floats, Schema, unmasked
from tsckit.errors import DataError
from tsckit.windows.rates import (
    Clock,
    Grid,
    Stretch,
)

_GRID_ROWS = 8192  # bounds the memory for filtering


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
        written: Given positions in this block, the times of those rows as the user wrote them.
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

    def of(self, recording: Any, at: Array) -> "Rows":
        """The rows at these positions, which are those of one recording, without the breaks."""
        y, times, group = (
            np.asarray(given)[at] if isinstance(given, np.ndarray | list) else given
            for given in (self.y, self.times, self.group)
        )
        whole = self.written
        written = whole and (lambda places: whole(at[places]))
        others = {"group": group, "times": times, "written": written, "rate": self.rate}
        return Rows(self.values[at], self.schema, y, recording=recording, **others)  # type: ignore[arg-type]


@attrs.define
class Recording:
    """Where the cutting of one recording stands.

    Attributes:
        waiting: Rows that wait for the rate to be told, each with its break and group.
        held: The rows from the start of the next window on.
        count: The rows so far, after any grid; `next` is where among them the next window starts.
        given: The rows so far as they were given. Of those, `taken` are past waiting, the take
            starts at `take`, and `used` is the end of the last window.
        known_time: The latest time that was given, and the number of its row.
        written: For each block with rows still held: the number of its first row, the position
            of that row in the block, and the function that gives its times as written.
    """

    name: Any
    timed: bool
    stated_rate: float | None
    started: bool = False
    broken: bool = False
    has_windows: bool = False
    group: Any = None
    next_group: Any = None
    clock: Clock | None = None
    longest_step: float = math.inf
    grid_rate: float = 0
    grid: Grid | None = None
    empty: Any = None
    waiting: list[tuple[Stretch, bool, Any]] = attrs.Factory(list)
    held: list[Stretch] = attrs.Factory(list)
    count: int = 0
    next: int = 0
    given: int = 0
    taken: int = 0
    take: int = 0
    used: int = 0
    known_time: tuple[float, int] = (math.nan, 0)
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

    def timed_rows(self, rows: Stretch) -> tuple[Stretch, list[int]]:
        """The rows with a time for each, and the positions before which there is a gap."""
        if self.clock is None or not (self.timed or self.grid_rate):
            return rows, []
        if not self.timed:
            return rows._replace(times=rows.numbers / self.clock.rate), []
        times, known = rows.times, np.isfinite(rows.times)
        if known.all():
            self.known_time = (times[-1], rows.numbers[-1])
        else:  # an unknown time runs on from the last known one
            latest = np.maximum.accumulate(np.where(known, np.arange(1, len(times) + 1), 0))
            base = np.append(self.known_time[0], times)[latest]
            numbers = np.append(self.known_time[1], rows.numbers)[latest]
            times = base + (rows.numbers - numbers) / self.clock.rate
            self.known_time = (base[-1], numbers[-1])
        gaps = (np.flatnonzero(abs(times[1:] - times[:-1]) > self.longest_step) + 1).tolist()
        if abs(times[0] - self.latest_time) > self.longest_step and self.taken > self.take:
            gaps.insert(0, 0)
        self.latest_time = times[-1]
        return rows._replace(times=times), gaps

    def on_grid(self, rows: Stretch) -> Iterator[Stretch]:
        """Rows of the present take, on the grid if there is one."""
        self.taken += len(rows.y)
        if not (self.grid_rate and self.clock):
            yield rows
            return
        if self.grid is None:
            self.grid = Grid(self.grid_rate, self.clock)
            self.empty = rows.part(0, 0).copy()
        size = int(_GRID_ROWS * min(1, self.clock.rate / self.grid_rate))
        for start in range(0, len(rows.y), size):
            yield self.grid.feed(rows.part(start, start + size))

    def as_written(self, numbers: Array) -> Array:
        """The times of the rows with these rising numbers as text, or else the numbers."""
        if not self.timed:
            return numbers
        texts, done = np.empty(len(numbers), dtype=object), 0
        while done < len(numbers):
            block = bisect.bisect_right(self.written, numbers[done], key=_first)
            end = self.written[block][0] if block < len(self.written) else self.given
            first, position, written = self.written[block - 1]
            stop = int(numbers.searchsorted(end))
            texts[done:stop] = list(map(str, written(numbers[done:stop] - first + position)))
            done = stop
        return texts

    def forget_written(self) -> None:
        """Let go of the blocks whose rows can no longer start or end a window."""
        del self.written[: max(0, bisect.bisect_right(self.written, self._oldest, key=_first) - 1)]

    def leave_blocks(self) -> None:
        """Copy what is still needed, so that an idle recording keeps no whole block in memory."""
        if self.timed:
            texts = self.as_written(np.arange(self._oldest, self.given))
            self.written = [(self._oldest, 0, texts.take)]
        self.held = [rows.copy() for rows in self.held]
        self.waiting = [(rows.copy(), starts, group) for rows, starts, group in self.waiting]

    @property
    def _oldest(self) -> int:
        """The number of the first row that may yet start or end a window."""
        oldest = self.held[0].numbers[0] if self.held else self.taken
        return int(min(oldest, self.grid.oldest) if self.grid else oldest)


def _first(entry: tuple[int, ...] | Any) -> int:
    return int(entry[0])

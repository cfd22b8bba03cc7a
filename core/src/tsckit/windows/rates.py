"""Brings rows to another rate, or onto an even grid."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsckit.data.batch import Array, Codes, Floats, Schema
from tsckit.errors import DataError
from tsckit.terminal.notices import notify
from tsckit.units import parse_rate
from tsckit.windows.clocks import LONGEST_TICK, SAME_RATE, Clock, read_clock

_MOST_RATIO = 970  # so that milliseconds for seconds are refused, though the clock jitters
_CACHED_VALUES = 2**15
_FILTER_REACH = 10  # in rows of the lower rate, to each side


class Stretch(NamedTuple):
    """Successive rows: rows x channels, labels, seconds, and each one's number as it was given."""

    values: Floats
    y: Codes
    times: Floats
    numbers: Array

    def part(self, start: int, stop: int | None = None) -> "Stretch":
        """Some of the rows, without a copy."""
        rows = slice(start, stop)
        return Stretch(self.values[rows], self.y[rows], self.times[rows], self.numbers[rows])

    def copy(self) -> "Stretch":
        """The same rows, which no longer keep their whole block in memory."""
        return Stretch(self.values.copy(), self.y.copy(), self.times.copy(), self.numbers.copy())


def joined(parts: Sequence[Stretch]) -> Stretch:
    """The rows of all the parts."""
    if len(parts) == 1:
        return parts[0]
    return Stretch(*map(np.concatenate, zip(*parts, strict=True)))


def as_seconds(times: Array) -> Floats:
    """Numbers as they are; dates and durations as seconds. NaN is an unknown time."""
    times = np.asarray(times)
    if times.dtype.kind == "M":
        times = times - np.datetime64(0, "s")
    if times.dtype.kind == "m":
        times = times / np.timedelta64(1, "s")
    return np.asarray(times, dtype=np.float64)


def within_reach(own: float, wanted: float) -> bool:
    """Whether rows at one rate can be brought to the other."""
    return 1 / _MOST_RATIO <= own / wanted <= _MOST_RATIO


def needs_new_rate(own: float, wanted: float, name: str) -> bool:
    """Whether two rates differ by more than a tenth."""
    if not within_reach(own, wanted):
        raise DataError(
            f"{name} is at {own:g}Hz, too far from {wanted:g}Hz to be brought to it: "
            "check that its times are in the same unit"
        )
    return abs(own / wanted - 1) > SAME_RATE


class Grid:
    """Puts the rows of one take on an even grid that starts at its first row.

    Values are interpolated linearly, after a low-pass filter if the rate goes down. A grid row has
    the label and number of the nearest row. Rows are held back only while the filter needs later
    ones, or until a coarse clock ticks.

    Attributes:
        due: For each row that `feed` last gave, the number of the row that it had to wait for.
    """

    def __init__(self, rate: float, clock: Clock) -> None:
        self._rate, self._clock = rate, clock
        ratio = clock.rate / rate
        self._reach = math.ceil(_FILTER_REACH * ratio) if ratio > 1 + SAME_RATE else 0
        places = np.arange(-self._reach, self._reach + 1)
        weights = np.sinc(0.84 * places / ratio) * np.kaiser(len(places), 5.5)
        self._weights = weights / weights.sum()
        self._slack = 1e-3 / max(rate, clock.rate)  # times this close are the same
        self._held: list[Stretch] = []
        self._ticking: list[Stretch] = []
        self._origin, self._latest, self._next = math.nan, -math.inf, 0
        self.due = self._tick_numbers = np.empty(0, np.intp)

    @property
    def oldest(self) -> float:
        """The number of the first row that is still held."""
        return min((part.numbers[0] for part in self._held + self._ticking), default=math.inf)

    def feed(self, rows: Stretch, *, last: bool = False) -> Stretch:
        """The grid rows that these rows complete."""
        times = np.maximum(np.maximum.accumulate(rows.times), self._latest)
        self._latest = times[-1] if len(times) else self._latest
        rows = rows._replace(times=times)
        rows = joined([*self._held, self._spread(rows, last) if self._clock.coarse else rows])
        ready = len(rows.y) - (0 if last else self._reach)
        self._held = [rows.part(max(0, ready - 1 - self._reach))] if len(rows.y) else []
        if ready <= 0:
            return rows.part(0, 0)
        if math.isnan(self._origin):
            self._origin = rows.times[0]
        times = rows.times[:ready] - self._origin
        grid = np.arange(self._next, int(times[-1] * self._rate) + 2) / self._rate
        right = np.searchsorted(times, grid - self._slack)
        grid, right = grid[right < ready], right[right < ready]
        self._next += len(grid)
        left = np.where(times[right] - grid <= self._slack, right, right - 1)
        share = (grid - times[left]) / np.where(left < right, times[right] - times[left], np.inf)
        below, above = self._filtered(rows.values, np.stack([left, right]))
        nearest = np.where(share > 0.5, right, left)
        self.due = rows.numbers.take(right + self._reach, mode="clip")
        if self._clock.coarse and not last:
            self.due = self._tick_numbers[self._tick_numbers.searchsorted(self.due, "right")]
        values = below + (above - below) * share[:, None]
        return Stretch(values, rows.y[nearest], self._origin + grid, rows.numbers[nearest])

    def _spread(self, rows: Stretch, last: bool) -> Stretch:
        """Spread the rows that share a time evenly over their tick."""
        rows = joined([*self._ticking, rows])
        if not len(rows.y):
            return rows
        firsts = np.flatnonzero(np.diff(rows.times, prepend=-np.inf))
        counts, ticks = np.diff(firsts, append=len(rows.y)), rows.times[firsts]
        if counts.max() > LONGEST_TICK:
            raise DataError(f"the clock has stopped: over {LONGEST_TICK:,} rows share one time")
        spacing = np.append(np.diff(ticks) / counts[:-1], 1 / self._clock.rate)
        if not self._held and len(ticks) > 1 and spacing[0] > spacing[-1]:  # begun in mid-tick
            ticks[0], spacing[0] = ticks[1] - counts[0] * spacing[-1], spacing[-1]
        places = np.arange(len(rows.y)) - firsts.repeat(counts)
        self._ticking, self._tick_numbers = [rows.part(firsts[-1])], rows.numbers[firsts]
        times = ticks.repeat(counts) + places * spacing.repeat(counts)
        return rows._replace(times=times).part(0, None if last else firsts[-1])

    def _filtered(self, values: Floats, rows: Array) -> Floats:
        """The low-passed values of some rows, from those of their neighbours that are present."""
        if not self._reach:
            return values[rows]
        wanted, places = np.unique(rows, return_inverse=True)
        padded = np.full((values.shape[1], len(values) + 2 * self._reach), np.nan)
        padded[:, self._reach : -self._reach] = values.T
        present = ~np.isnan(padded)
        padded[~present] = 0
        gapped = np.flatnonzero(~present.all(axis=0))
        lacks = gapped.searchsorted(wanted) != gapped.searchsorted(wanted + len(self._weights))
        totals = np.full((len(padded), len(wanted)), self._weights.sum())
        totals[:, lacks] = self._weighted(present.astype(float), wanted[lacks])
        filtered: Floats = self._weighted(padded, wanted) / np.where(totals >= 0.5, totals, np.nan)
        return filtered.T[places.reshape(rows.shape)]

    def _weighted(self, padded: Floats, starts: Array) -> Floats:
        """Channels x starts. Unlike a matrix product, this rounds alike wherever a block ends."""
        near = sliding_window_view(padded, len(self._weights), axis=1)
        sums = np.empty((len(padded), len(starts)))
        size = max(1, _CACHED_VALUES // (len(padded) * len(self._weights)))
        for first in range(0, len(starts), size):
            terms = np.multiply(near[:, starts[first : first + size]], self._weights, order="C")
            sums[:, first : first + size] = terms.sum(axis=2)
        return sums


class Notices:
    """Speaks of each topic once, and at once, since a feed may never end."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def once(self, topic: str, message: str) -> None:
        """Give the notice, unless there has been one on its topic."""
        if topic not in self._said:
            self._said.add(topic)
            notify(message)


class OneRate:
    """Brings whole cases that have times to one rate: the model's, `rate`, or the first case's.

    Put `rate` and `even` in the cases' Schema, so that a model remembers them.

    Args:
        rate: The user's `rate=`, which puts every case on an even grid.
        like: The schema of the model that the cases are for.
    """

    def __init__(self, rate: float | str | None = None, like: Schema | None = None) -> None:
        self.rate = (like and like.rate) or (None if rate is None else parse_rate(rate))
        self.even = rate is not None or bool(like and like.even)
        self._notices = Notices()

    def __call__(self, values: Floats, times: Array, name: str) -> Floats:
        """A case's rows x channels at that rate. `name` is for messages, as in "case 'p1'"."""
        seconds = as_seconds(times)
        clock = read_clock(seconds, name)
        if clock is None or not np.isfinite(seconds).all():
            return values
        self.rate = self.rate or clock.rate
        if needs_new_rate(clock.rate, self.rate, name) and not self.even:
            self._notices.once("rate", other_rate_notice(name, clock.rate, self.rate))
        elif not self.even:
            evenly = np.linspace(seconds[0], seconds[-1], len(seconds))
            if abs(seconds - evenly).max() > max(clock.tick * clock.coarse, np.ptp(seconds) / 20):
                self._notices.once(
                    "uneven",
                    f"the times of {name} are uneven, but its rows are taken as evenly spaced; "
                    "rate= puts them on an even grid",
                )
            return values
        if np.ptp(seconds) * self.rate > _MOST_RATIO * len(seconds):
            raise DataError(f"the times of {name} have gaps too long to fill at {self.rate:g}Hz")
        numbers = np.arange(len(seconds))
        rows = Stretch(values, numbers.astype(np.int32), seconds, numbers)
        return Grid(self.rate, clock).feed(rows, last=True).values


def other_rate_notice(name: str, own: float, wanted: float) -> str:
    """Says that data is brought to another rate."""
    return f"{name} is at {own:.3g}Hz; it is brought to {wanted:.3g}Hz, as is all the data"

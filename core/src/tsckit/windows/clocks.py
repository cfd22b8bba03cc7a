"""Tells a recording's rate from its times, and notices when that rate changes."""

import math
from typing import NamedTuple

import numpy as np

from tsckit.data.batch import Array, Floats
from tsckit.errors import DataError

LONGEST_TICK = 65_536  # the most rows that may share one time
SAME_RATE = 0.1
_CLOCK_ROWS = 1024  # enough to tell a rate
_FEWEST_WATCHED, _MOST_WATCHED = 12, 2**14  # rows
_LOST_IN_TURN = 12


class Clock(NamedTuple):
    """What the times of some rows show.

    Attributes:
        rate: Rows per second.
        tick: The usual step between different times.
        coarse: Whether times repeat.
        jitter: The standard deviation of one row's step, as a share of it.
    """

    rate: float
    tick: float
    coarse: bool = False
    jitter: float = 0


def read_clock(times: Floats, name: str) -> Clock | None:
    """What these times say of their clock, leaving out gaps and lost rows. None if it stands."""
    known = np.isfinite(times).nonzero()[0]
    steps = times[known[1:]] - times[known[:-1]]
    if np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0):
        raise DataError(f"the times of {name} run backwards: put its oldest row first")
    moves = steps.nonzero()[0]
    ticks = np.concatenate([known[:1], known[moves + 1]])
    rows = ticks[1:] - ticks[:-1]
    coarse, steps = len(moves) < len(steps), steps[moves]
    if coarse and len(moves) > 1:  # the rows may have begun in the middle of a tick
        rows, steps = rows[1:], steps[1:]
    rows, steps = rows[steps > 0], steps[steps > 0]
    if not len(steps):
        return None
    ordered = np.sort(steps)
    median, tick = ordered[(len(steps) - 1) // 2], ordered[int(0.9 * (len(steps) - 1))]
    usual, regular = steps <= 3 * tick, steps < 1.5 * median
    if steps[regular].sum() >= 0.6 * steps[usual].sum():  # or else the rows come in bursts
        usual, tick = regular, median
    rows, steps = rows[usual], steps[usual]
    rate = float(f"{rows.sum() / steps.sum():.5g}")
    swings = np.diff(steps * rate - rows)  # which a change of rate among these rows hardly raises
    jitter = math.sqrt(swings @ swings / (2 * rows.sum())) if len(swings) > 1 else 0.25
    return Clock(rate, float(tick), coarse, jitter)


def rows_to_tell_rate(
    times: Floats, window: float, seconds: float, patience: int
) -> tuple[int, bool]:
    """How many rows fill a window and show the clock tick, or 0; and whether the clock stands.

    The window is full at `window` rows or after `seconds`; either may be infinite. The clock stands
    once `patience` rows have shared a time.
    """
    few = len(times) < min(window, _CLOCK_ROWS, patience)
    if few and 1.5 * abs(times[1:] - times[:-1]).sum() < seconds:  # a quick way to say "not yet"
        return 0, False
    if len(times) > 2 * _CLOCK_ROWS:  # nearly always, the first rows are enough
        found = rows_to_tell_rate(times[: 2 * _CLOCK_ROWS], window, seconds, patience)
        if found[0]:
            return found
    rows, known = np.arange(1, len(times) + 1), np.flatnonzero(np.isfinite(times))
    steps = np.zeros(len(times))
    steps[known[1:]] = abs(np.diff(times[known]))
    passed = np.cumsum(np.minimum(steps, seconds / 4))
    full = passed * (rows + 0.5) >= seconds * np.maximum(rows - 1, 1)
    full |= rows >= min(window, _CLOCK_ROWS)
    told = (full & (np.cumsum(steps > 0) >= min(3, window - 1))) | (rows >= LONGEST_TICK)
    stands = rows - np.maximum.accumulate(np.where(steps > 0, rows - 1, 0)) >= patience
    if not (enough := told | stands).any():
        return 0, False
    last = int(enough.argmax())
    return last + 1, bool(stands[last])


class RateWatch:
    """Finds the row at which a recording leaves a range of rates, or at which its clock stops.

    Each row is judged by the time that has passed over the last `rows` rows, and by no later one.
    Gaps, lost rows and jitter like the clock's own are no change of rate.
    """

    def __init__(self, clock: Clock, rows: float, slowest: float, fastest: float) -> None:
        self._clock, self._slowest, self._fastest = clock, slowest, fastest
        ticks = 9 * clock.tick * clock.rate
        self._rows = int(max(min(rows, _MOST_WATCHED), _FEWEST_WATCHED, ticks))
        self._recent = np.empty(0)

    @property
    def patience(self) -> int:
        """How many rows may share a time, when the rate is told again."""
        return self._rows

    def first_change(self, new: Floats) -> int | None:
        """The position among these next times of the first row at another rate."""
        before, times = len(self._recent), np.concatenate([self._recent, new])
        self._recent = times[-self._rows - 1 :].copy()
        if len(times) <= self._rows:
            return None
        steps = times[1:] - times[:-1]
        if steps.min() * self._fastest >= 1 >= steps.max() * self._slowest:
            return None
        still = np.append(0, np.cumsum(steps == 0))
        stopped = np.flatnonzero(still[self._rows :] - still[: -self._rows] == self._rows)
        rows = np.concatenate([stopped + self._rows, self._off_rate(times)])
        rows = rows[rows >= before]
        return int(rows.min()) - before if len(rows) else None

    def _off_rate(self, times: Floats) -> Array:
        """The rows at which the clock ticks and shows another rate."""
        rate, tick, _, jitter = self._clock
        ticks = np.flatnonzero(abs(times[1:] - times[:-1]) > 0) + 1
        steps, usual = np.diff(times[ticks], prepend=0), np.diff(ticks, prepend=0) / rate
        odd = (steps > np.maximum(usual, tick) + 0.75 * tick) | (steps < 0)
        steps[:1], odd[:1] = 0, False
        ends = np.flatnonzero(ticks >= self._rows)
        firsts = ticks.searchsorted(ticks[ends] - self._rows)

        def total(values: Array, since: Array = firsts) -> Array:
            sums = np.cumsum(values)
            return np.asarray(sums[ends] - sums[since])

        rows = ticks[ends] - ticks[firsts]
        slack = 1.5 + 4 * jitter * np.sqrt(rows)
        least = np.minimum(rows / self._fastest, (rows - slack) / rate)
        most = np.maximum(rows / self._slowest, (rows + slack) / rate)
        steps = np.where(steps < 0, usual, steps)
        passed = total(steps)
        # Long steps in turn are no lost rows if they are many, or add up to a gap.
        since = np.maximum.accumulate(np.where(odd, 0, np.arange(len(odd))))[ends]
        in_turn = ends - (since := np.maximum(since, firsts))
        fell = (in_turn > 2) & (total(steps - usual, since) * rate > np.maximum(rows / 4, 6))
        fell |= in_turn >= _LOST_IN_TURN
        slow = (total(np.where(odd, usual, steps)) > most) | (fell & (passed > most))
        found: Array = ticks[ends[slow | (passed < least)]]
        return found


class StoppedWatch:
    """Finds the row at which a clock that stood still has ticked three times."""

    def __init__(self, patience: int) -> None:
        self.patience = patience
        self._latest, self._rows = np.empty(0), 0
        self._ticks: list[int] = []

    def first_change(self, new: Floats) -> int | None:
        """Its position among these next times."""
        known, before = np.flatnonzero(np.isfinite(new)), self._rows
        times = np.concatenate([self._latest if len(self._latest) else new[known[:1]], new[known]])
        self._latest, self._rows = times[-1:].copy(), before + len(new)
        self._ticks += (before + known[np.diff(times) != 0][:3]).tolist()
        if len(self._ticks) < 3:
            return None
        self.patience = max(self.patience, 2 * (self._ticks[2] - self._ticks[1]))
        return self._ticks[2] - before

"""The outline of any number of rows, in a fixed amount of memory."""

import math
from typing import NamedTuple

import numpy as np

from tsckit.data import Array, Floats

MOST_SLICES = 4096


class _Slices(NamedTuple):
    """Column 0 of `low` and `high` is the time. `flags` has the bits that any row had."""

    low: Floats
    high: Floats
    flags: Array

    def merged(self, keys: Floats) -> "_Slices":
        """One slice for each run of equal keys."""
        starts = np.flatnonzero(np.diff(keys, prepend=np.nan) != 0)
        return _Slices(
            np.fmin.reduceat(self.low, starts),
            np.fmax.reduceat(self.high, starts),
            np.bitwise_or.reduceat(self.flags, starts),
        )


class Envelope:
    """The least and greatest values in equal slices of time, which double in width as needed.

    Attributes:
        step: The usual time from one row to the next. A row is taken to last that long.
    """

    def __init__(self, columns: int, step: float) -> None:
        self.step, nothing = step, np.empty((0, 1 + columns))
        self._parts = [_Slices(nothing, nothing, np.empty(0, np.int64))]
        self._origin, self._width = 0.0, 2.0**-60
        self._extent: tuple[float, ...] = ()  # the earliest time and the latest
        self._unmerged = 0

    def __len__(self) -> int:
        return len(self._merge().flags)

    def add(self, times: Floats, values: Floats, flags: Array) -> None:
        """Take in rows x columns, in any order of time. NaN and infinite values are left out."""
        if not len(times):
            return
        self._origin = self._origin if self._extent else float(times[0])
        ends = (times.min(), times.max(), *self._extent)
        self._extent = (min(ends), max(ends))
        if (span := max(ends) - min(ends)) > self._width * (MOST_SLICES - 1):
            self._width = 2.0 ** math.ceil(math.log2(span / (MOST_SLICES - 1)))
        rows = np.column_stack([times, values])
        rows[np.isinf(rows)] = np.nan
        self._parts.append(new := _Slices(rows, rows, flags).merged(self._keys(times)))
        self._unmerged += len(new.flags)
        if self._unmerged > MOST_SLICES:
            self._merge()

    def _merge(self) -> _Slices:
        """All the slices, in order and at the present width."""
        if self._unmerged:
            every = _Slices(*map(np.concatenate, zip(*self._parts, strict=True)))
            order = np.argsort(every.low[:, 0], kind="stable")
            every = _Slices(*(part[order] for part in every))
            self._parts, self._unmerged = [every.merged(self._keys(every.low[:, 0]))], 0
        return self._parts[0]

    def line(self, column: int) -> tuple[Floats, Floats]:
        """Times and values that pass through each slice's extremes, with NaN at gaps in time."""
        low, high, _ = self._merge()
        times = np.column_stack([low[:, 0], high[:, 0]]).ravel()
        values = np.column_stack([low[:, 1 + column], high[:, 1 + column]]).ravel()
        gaps = 2 * (np.flatnonzero(self._gaps()) + 1)
        return np.insert(times, gaps, np.nan), np.insert(values, gaps, np.nan)

    def spans(self, bit: int) -> list[tuple[float, float]]:
        """The start and the length of each stretch of time in which rows have that flag."""
        low, high, flags = self._merge()
        has = (flags >> bit & 1).astype(bool)
        joined = has[:-1] & has[1:] & ~self._gaps()
        starts = low[has & ~np.append(False, joined), 0] - self.step / 2
        ends = high[has & ~np.append(joined, False), 0] + self.step / 2
        return list(zip(starts.tolist(), (ends - starts).tolist(), strict=True))

    def _keys(self, times: Floats) -> Floats:
        keys: Floats = np.floor((times - self._origin) / self._width)
        return keys

    def _gaps(self) -> Array:
        low, high, _ = self._merge()
        between = low[1:, 0] - high[:-1, 0]
        return between > max(1.5 * self.step, self._width) + 1.5 * self.step

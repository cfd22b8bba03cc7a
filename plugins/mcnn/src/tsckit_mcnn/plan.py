"""Which responses the local kernel computes, so that overlapping windows can share them.

Only near its ends does a window's response depend on where it was cut, since it is padded with
zeros there. So the rest is computed once for all the windows of a series.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsckit_mcnn._kernels import BLOCK

Indices = NDArray[np.intp]
ZERO = -1  # in place of a sample's index


class Plan(NamedTuple):
    """What to convolve and pool for each case.

    Attributes:
        length: The least length of a series that has all the windows.
        taps: The length of the filters.
        strip: The samples to convolve: padded pieces of the series, end to end, in whole blocks.
        blocks: The blocks of the strip at which to compute responses.
        slots: Windows x positions: which of those responses belongs there.
    """

    length: int
    taps: int
    strip: Indices
    blocks: Indices
    slots: Indices


class _Strip:
    def __init__(self, taps: int) -> None:
        self.taps = taps
        self.pieces: list[Indices] = []
        self.blocks: list[int] = []

    def add(self, window: range, first: int, stop: int) -> Indices:
        """Ask for a padded window's responses from `first` to `stop`, and give their slots."""
        slots = len(self.blocks) * BLOCK + np.arange(stop - first)
        count, start = -(-len(slots) // BLOCK), sum(map(len, self.pieces)) // BLOCK
        if count:
            size = (count + -(-self.taps // BLOCK)) * BLOCK
            places = first - (self.taps - 1) // 2 + np.arange(size)
            inside = (places >= 0) & (places < len(window))
            self.pieces.append(np.where(inside, window.start + places * window.step, ZERO))
            self.blocks += range(start, start + count)
        return slots

    def add_overlapping(self, windows: list[range]) -> Iterable[tuple[range, Indices]]:
        """Gives the slots of each window of one run."""
        whole = range(windows[0].start, windows[-1].stop, windows[0].step)
        shared = self.add(whole, 0, len(whole))
        for window in windows:
            size, offset = len(window), whole.index(window.start)
            head = 0 if window is windows[0] else (self.taps - 1) // 2
            tail = size if window is windows[-1] else size - self.taps // 2
            middle = shared[offset + head : offset + tail]
            ends = self.add(window, 0, head), self.add(window, tail, size)
            yield window, np.concatenate([ends[0], middle, ends[1]])


def _runs(windows: Iterable[range], taps: int) -> list[list[range]]:
    """Groups the windows that have more samples in common than their extra ends would cost."""
    runs: list[list[range]] = []
    for window in sorted(windows, key=lambda it: (it.start % it.step, it.start)):
        last = runs[-1][-1] if runs else range(0)
        if window.start in last and len(last) - last.index(window.start) > taps + BLOCK:
            runs[-1].append(window)
        else:
            runs.append([window])
    return runs


@functools.lru_cache(maxsize=32)
def plan_windows(windows: tuple[range, ...], taps: int) -> Plan:
    """The plan for windows of one length and step, each given as the indices of its samples."""
    strip = _Strip(taps)
    slots = dict(pair for run in _runs(windows, taps) for pair in strip.add_overlapping(run))
    return Plan(
        max(window[-1] for window in windows) + 1,
        taps,
        np.concatenate(strip.pieces),
        np.array(strip.blocks),
        np.stack([slots[window] for window in windows]),
    )

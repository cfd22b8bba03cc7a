"""The interval quantiles of QUANT (Dempster et al. 2024)."""

import functools

import attrs
import numpy as np

from tsckit.data import Array
from tsckit.toolkit import CancelToken
from tsckit_quartet.arrays import require, require_array
from tsckit_quartet.features.transform import Recipe, Sample, Transform
from tsckit_quartet.features.views import SERIES, four_lengths
from tsckit_quartet.kernel import _kernels

_DEPTH = 6
_POINTS_PER_QUANTILE = 4


@attrs.frozen(eq=False)
class Quantiles(Transform):
    """Evenly spaced quantiles of intervals, each given as its channel, start and width."""

    intervals: Array

    @functools.cached_property
    def size(self) -> int:
        """The number of features."""
        return int(_quantile_counts(self.intervals[:, 2]).sum())

    def write(self, series: Array, out: Array, token: CancelToken) -> None:
        """Write each interval's quantiles."""
        _kernels.quantiles(series, self.intervals, out, token)

    def check(self, channels: int, length: int) -> None:
        """Raise ValueError unless every interval lies within the series."""
        require_array("intervals", self.intervals, np.int32, (None, 3), low=0)
        channel, start, width = self.intervals.astype(np.int64).T
        inside = (channel < channels) & (width > 0) & (start + width <= length)
        # A point lies in fewer than two intervals of each depth.
        few = width.sum() <= 2 * _DEPTH * channels * length
        require(inside.all() and few, "its intervals are out of range")


@attrs.frozen
class QuantileRecipe(Recipe):
    """Its amount is the most features. If all the intervals give more, a random part is kept."""

    def size(self, channels: int, length: int) -> int:
        """The most features."""
        return min(self.amount, channels * _features_per_channel(length))

    def operations(self, channels: int, length: int) -> float:
        """The views, which NumPy makes, and the sorting."""
        return 1500 * channels * length + 200 * self.size(channels, length)

    def draw(self, sample: Sample, random: np.random.Generator, token: CancelToken) -> Quantiles:
        """List the intervals. Only the shape of the data matters."""
        _, channels, length = sample.views[SERIES].shape
        each = _intervals(length)
        kept = np.arange(channels * len(each))
        counts = np.tile(_quantile_counts(each[:, 1]), channels)
        if counts.sum() > self.amount:
            order = random.permutation(kept[counts <= max(self.amount, counts.min())])
            kept = np.sort(order[: max(1, np.count_nonzero(counts[order].cumsum() <= self.amount))])
        channel, interval = np.divmod(kept, len(each))
        return Quantiles(self.view, np.column_stack([channel, each[interval]]).astype(np.int32))


def _quantile_counts(widths: Array) -> Array:
    counts: Array = 1 + (widths - 1) // _POINTS_PER_QUANTILE
    return counts


@functools.lru_cache(maxsize=64)
def _features_per_channel(length: int) -> int:
    return int(_quantile_counts(_intervals(length)[:, 1]).sum())


@functools.lru_cache(maxsize=64)
def _intervals(length: int) -> Array:
    """The start and width of each interval of one channel's four views."""
    intervals, offset = [], 0
    for own in four_lengths(length):
        for parts in (2**depth for depth in range(_DEPTH) if 2**depth <= own):
            cuts = [offset + part * own // parts for part in range(parts + 1)]
            level = [(cuts[part], cuts[part + 1] - cuts[part]) for part in range(parts)]
            if sorted(width for _, width in level)[(parts - 1) // 2] > 1:
                shift = -(-own // (2 * parts))
                level += [(start + shift, width) for start, width in level[:-1]]
            intervals += level
        offset += own
    return np.array(intervals)

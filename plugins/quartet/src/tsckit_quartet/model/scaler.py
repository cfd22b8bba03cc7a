"""Brings each channel to a mean of 0 and a deviation of 1, so that its units do not matter."""

from collections.abc import Callable, Iterable
from typing import Self

import attrs
import numpy as np

from tsckit import Batch, DataError
from tsckit.data import Array, Floats
from tsckit_quartet.arrays import LARGEST_DOUBLE, require, require_array
from tsckit_quartet.model.levels import Levels

SHORTEST = 16  # shorter series are stretched to this
# In deviations from the mean. Beyond it, sums of squares would not fit single precision.
_FARTHEST = 1e12


@attrs.frozen(eq=False)
class Scaler:
    """The same change for all the cases, so that level and amplitude remain evidence.

    Attributes:
        levels: What is done first to levels that lie far apart.
        means: Each channel's, over all the training cases and times.
        deviations: Likewise. A channel with 0 was constant, and always becomes 0.
        normalises: Whether each series is z-normalised instead.
    """

    levels: Levels
    means: Floats
    deviations: Floats
    normalises: bool

    @classmethod
    def normalising(cls, channels: int) -> Self:
        """The scaler that z-normalises each series."""
        return cls(Levels.unchanged(channels), np.zeros(channels), np.ones(channels), True)

    @classmethod
    def learn(cls, blocks: Callable[[], Iterable[Floats]], levels: Levels) -> Self:
        """Measure the training cases, in two passes over their blocks."""
        ends = np.array(
            [(X.min(axis=(0, 2)), X.max(axis=(0, 2))) for X in map(levels.apply, blocks())]
        )
        # Sums are taken between -1 and 1, where no value can overflow or vanish.
        low, high = ends[:, 0].min(axis=0) / 2, ends[:, 1].max(axis=0) / 2
        middle, radius = low + high, high - low
        totals, squares, count = np.zeros(len(middle)), np.zeros(len(middle)), 0
        for X in map(levels.apply, blocks()):
            unit = (X - middle[:, None]) / _divisors(radius[:, None])
            totals += np.einsum("ijk->j", unit)
            squares += np.einsum("ijk,ijk->j", unit, unit)
            count += unit[:, 0].size
        variance = np.maximum(squares / count - (totals / count) ** 2, 0)
        return cls(levels, middle + radius * (totals / count), radius * np.sqrt(variance), False)

    def scale(self, data: Batch, rows: slice | Array) -> Array:
        """Some of the cases, as the transforms take them."""
        given = data.cases[rows]
        X = _normalised(given) if self.normalises else self.levels.apply(given)
        with np.errstate(over="ignore"):
            scaled = X * 0.5  # halves, as a difference might overflow
            scaled -= self.means[:, None] / 2
            scaled /= _divisors(self.deviations[:, None] / 2)
        if max(scaled.max(), -scaled.min()) > _FARTHEST:
            case, channel, step = np.argwhere(abs(scaled) > _FARTHEST)[0]
            raise DataError(
                f"{data.row_name(np.arange(len(data))[rows][case])} has the value "
                f"{given[case, channel, step]:g}, which is over {_FARTHEST:g} standard deviations "
                f"from the training mean of its channel"
            )
        return np.ascontiguousarray(stretched(scaled, max(SHORTEST, X.shape[2])), np.float32)

    def check(self, channels: int) -> None:
        """Raise ValueError unless it suits this many channels."""
        self.levels.check(channels)
        require_array("means", self.means, np.float64, (channels,), -LARGEST_DOUBLE, LARGEST_DOUBLE)
        require_array("deviations", self.deviations, np.float64, (channels,), 0, LARGEST_DOUBLE)
        require(type(self.normalises) is bool, "its scaling is unknown")


def stretched(series: Array, length: int) -> Array:
    """Series resampled linearly along their last axis."""
    own = series.shape[-1]
    if own == length:
        return series
    positions = np.linspace(0, own - 1, length)
    left = positions.astype(np.intp)
    below, above = series[..., left], series[..., np.minimum(left + 1, own - 1)]
    result: Array = below + (above - below) * (positions - left)
    return result


def _divisors(spreads: Floats) -> Floats:
    return np.where(spreads > 0, spreads, np.inf)


def _normalised(X: Floats) -> Floats:
    offsets = X / 2 - X[..., :1] / 2
    offsets /= _divisors(abs(offsets).max(axis=2, keepdims=True))
    offsets -= offsets.mean(axis=2, keepdims=True)
    normalised: Floats = offsets / _divisors(offsets.std(axis=2, keepdims=True))
    return normalised

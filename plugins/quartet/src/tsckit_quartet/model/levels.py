"""Draws the levels of cases together where they lie very far apart.

Counters and timestamps can differ by 1e9 from case to case and move by about 1 within a case.
Single precision cannot hold both. So in such a channel each case keeps its shape and its amplitude,
and is moved to a nearer level. The levels keep their order, and so remain evidence.
"""

from collections.abc import Iterable
from typing import Self

import attrs
import numpy as np

from tsckit.data import Floats
from tsckit_quartet.arrays import LARGEST_DOUBLE, require, require_array

_FAR = 1e4  # ranges of a case from the middle level; here the features begin to take it for flat
_ROUNDING = 1e-14  # a range that is this share of its level holds no signal
_REACH = 2  # ranges of a case, to which a usual distance between levels is brought


@attrs.frozen(eq=False)
class Levels:
    """A case's median moves to `reach * asinh((median - centre) / width)`.

    Attributes:
        centres: For each channel, the middle level. All three are in eighths of the data's unit, so
            that no difference can overflow.
        widths: Up to this far from the centre, levels are drawn in evenly.
        reaches: What a width becomes. A channel with 0 is left as it is.
    """

    centres: Floats
    widths: Floats
    reaches: Floats

    @classmethod
    def unchanged(cls, channels: int) -> Self:
        """Leaves every channel as it is."""
        return cls(np.zeros(channels), np.zeros(channels), np.zeros(channels))

    @classmethod
    def learn(cls, blocks: Iterable[Floats]) -> Self:
        """Find the channels that need it, from a sample of the training cases."""
        low, high = np.concatenate([(X.min(axis=2), X.max(axis=2)) for X in blocks], axis=1) / 8
        ranges, centres = high - low, _middle(low)
        distances = np.maximum(low - centres, centres - high)
        usual = _middle(ranges)
        is_far = distances / _FAR > usual
        levels = cls.unchanged(len(centres))
        for channel in np.flatnonzero(is_far.any(axis=0)):
            far = is_far[:, channel]
            moved, distance = _middle(ranges[far, channel]), _middle(distances[far, channel])
            # Far cases that are flat, or large in proportion, lose nothing where they are.
            if _ROUNDING * distance < moved < distance / _FAR:
                reach = _REACH * max(moved, usual[channel])
                levels.centres[channel], levels.reaches[channel] = centres[channel], reach
                levels.widths[channel] = max(reach, _middle(distances[:, channel]))
        return levels

    def apply(self, X: Floats) -> Floats:
        """Cases x channels x length, with the changed channels in eighths and centred on 0."""
        if not len(changed := self.reaches.nonzero()[0]):
            return X
        parts, X = X[:, changed] / 8, X.copy()
        medians = np.median(parts, axis=2)
        with np.errstate(over="ignore"):
            steps = (medians - self.centres[changed]) / self.widths[changed]
        nearer = self.reaches[changed] * np.arcsinh(steps.clip(-LARGEST_DOUBLE, LARGEST_DOUBLE))
        X[:, changed] = parts - medians[..., None] + nearer[..., None]
        return X

    def check(self, channels: int) -> None:
        """Raise ValueError unless it suits this many channels."""
        for name, values in attrs.asdict(self).items():
            require_array(name, values, np.float64, (channels,), -LARGEST_DOUBLE, LARGEST_DOUBLE)
        require((abs(self.reaches) <= self.widths).all(), "its levels are out of range")


def _middle(values: Floats) -> Floats:
    """The upper median of each column, which is quicker to find than NumPy's."""
    middle: Floats = np.sort(values, axis=0)[len(values) // 2]
    return middle

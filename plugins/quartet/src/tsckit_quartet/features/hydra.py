"""Hydra (Dempster et al. 2023)."""

import attrs
import numpy as np

from tsckit.data import Array
from tsckit.toolkit import CancelToken
from tsckit_quartet.arrays import require_array
from tsckit_quartet.features.rocket import SPAN, require_dilations
from tsckit_quartet.features.transform import Recipe, Sample, Transform
from tsckit_quartet.features.views import SERIES
from tsckit_quartet.kernel import _kernels

RIVALS = 8
_MOST_CHANNELS = 8


@attrs.frozen(eq=False)
class Hydra(Transform):
    """Groups of eight kernels that compete at each point.

    Attributes:
        dilations: Each group's, in ascending order.
        channels: For each group, the channels that it sums.
        weights: Groups x taps x kernels, without the centre tap, which makes a kernel's sum 0.
    """

    rule = _kernels.SPARSE

    dilations: Array
    channels: Array
    weights: Array

    @property
    def size(self) -> int:
        """The number of features."""
        return 2 * RIVALS * len(self.dilations)

    def write(self, series: Array, out: Array, token: CancelToken) -> None:
        """Write the roots of each kernel's winning responses and of its count of last places."""
        _kernels.hydra(series, self.dilations, self.channels, self.weights, out, token)

    def check(self, channels: int, length: int) -> None:
        """Raise ValueError unless every group is whole and reaches no further than the series."""
        require_dilations(self.dilations, length + 1)  # a difference has its series' dilations
        groups = len(self.dilations)
        require_array("channels", self.channels, np.int32, (groups, None), 0, channels - 1)
        require_array("kernels", self.weights, np.float32, (groups, SPAN, RIVALS), -1, 1)


@attrs.frozen
class HydraRecipe(Recipe):
    """Its amount is the groups at each dilation."""

    def size(self, channels: int, length: int) -> int:
        """The number of features."""
        return 2 * RIVALS * self.amount * _dilation_count(length)

    def operations(self, channels: int, length: int) -> float:
        """The responses and the contests."""
        return 190 * length * self.amount * _dilation_count(length)

    def draw(self, sample: Sample, random: np.random.Generator, token: CancelToken) -> Hydra:
        """Draw the kernels. Only the shape of the data matters."""
        _, channel_count, length = sample.views[SERIES].shape
        dilations = np.repeat(2 ** np.arange(_dilation_count(length), dtype=np.int32), self.amount)
        summed = min(_MOST_CHANNELS, max(2, channel_count // 2)) if channel_count > 1 else 1
        channels = random.integers(channel_count, size=(len(dilations), summed), dtype=np.int32)
        weights = random.standard_normal((SPAN + 1, len(dilations), RIVALS), np.float32)
        weights -= weights.mean(axis=0)
        weights /= abs(weights).sum(axis=0)
        outer = np.ascontiguousarray(weights[:SPAN].transpose(1, 0, 2))
        return Hydra(self.view, dilations, channels, outer)


def _dilation_count(length: int) -> int:
    return ((length - 1) // SPAN).bit_length()

"""MiniRocket (Dempster et al. 2021) and MultiRocket (Tan et al. 2022)."""

import functools
import math

import attrs
import numpy as np

from tsckit.data import Array
from tsckit.toolkit import CancelToken
from tsckit_quartet.arrays import require, require_array, slices
from tsckit_quartet.features.transform import (
    DRAWN_VALUES,
    Recipe,
    Sample,
    Transform,
    distinct_channels,
    log_uniform,
)
from tsckit_quartet.kernel import _kernels

KERNELS = 84
SPAN = 8  # dilations from a kernel's first tap to its last
_MOST_DILATIONS, _MOST_CHANNELS = 32, 9
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


@attrs.frozen(eq=False)
class Rocket(Transform):
    """The 84 kernels at each dilation, pooled against biases.

    Attributes:
        dilations: In ascending order.
        channels: For each dilation and then kernel, the channels that it sums, padded with -1.
        bias_counts: For each dilation, the biases of each of its kernels.
        biases: By dilation, then kernel.
        four_features: Whether a bias gives MultiRocket's four features, or MiniRocket's one.
    """

    dilations: Array
    channels: Array
    bias_counts: Array
    biases: Array
    four_features: bool

    @property
    def size(self) -> int:
        """The number of features."""
        return len(self.biases) * (4 if self.four_features else 1)

    def write(self, series: Array, out: Array, token: CancelToken) -> None:
        """Write each bias's features."""
        arrays = self.dilations, self.channels, self.bias_counts, self.biases
        _kernels.rocket(series, *arrays, self.four_features, out, token)

    def check(self, channels: int, length: int) -> None:
        """Raise ValueError unless every kernel fits the series and has its biases."""
        require_dilations(self.dilations, length)
        count = len(self.dilations)
        require_array(
            "channels", self.channels, np.int32, (KERNELS * count, None), -1, channels - 1
        )
        require(self.channels[:, 0].min() >= 0, "a kernel has no channel")
        require_array("bias counts", self.bias_counts, np.int32, (count,), low=1)
        require_array("biases", self.biases, np.float32, (KERNELS * int(self.bias_counts.sum()),))
        require(type(self.four_features) is bool, "its pooling is unknown")


@attrs.frozen
class RocketRecipe(Recipe):
    """Its amount is the budget of biases."""

    four_features: bool

    def size(self, channels: int, length: int) -> int:
        """The number of features."""
        return KERNELS * max(1, self.amount // KERNELS) * (4 if self.four_features else 1)

    def operations(self, channels: int, length: int) -> float:
        """The responses, and their pooling."""
        pairs = KERNELS * len(spread_biases(self.amount, self.length(length))[0])
        summed = math.pow(min(channels, _MOST_CHANNELS), 0.6)
        return (length + 8) * (8 * pairs * summed + 1.5 * self.size(channels, length))

    def draw(self, sample: Sample, random: np.random.Generator, token: CancelToken) -> Rocket:
        """Take each kernel's biases from its responses to one case."""
        series = sample.views[self.view]
        cases, channel_count, length = series.shape
        dilations, counts = (np.array(a, np.int32) for a in spread_biases(self.amount, length))
        channels = _draw_channels(random, KERNELS * len(dilations), channel_count)
        examples = random.integers(cases, size=len(channels), dtype=np.int32)
        biases, done = [], 0
        for levels in slices(len(dilations), max(1, DRAWN_VALUES // (KERNELS * length))):
            token.check()
            pairs = slice(KERNELS * levels.start, KERNELS * levels.stop)
            responses = _kernels.rocket_responses(
                series, dilations[levels], channels[pairs], examples[pairs], token
            )
            biases.append(_biases_from(responses, np.repeat(counts[levels], KERNELS), done))
            done += len(biases[-1])
        joined = np.concatenate(biases, dtype=np.float32)
        return Rocket(self.view, dilations, channels, counts, joined, self.four_features)


@functools.lru_cache(maxsize=256)
def spread_biases(budget: int, length: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The dilations, and how many biases a kernel has at each."""
    biases = max(1, budget // KERNELS)
    steps = min(biases, _MOST_DILATIONS)
    powers = ((length - 1) / SPAN) ** np.linspace(0, 1, steps)
    dilations, repeats = np.unique((powers + 1e-9).astype(int), return_counts=True)
    counts = repeats * biases // steps
    counts[: biases - counts.sum()] += 1
    return tuple(dilations.tolist()), tuple(counts.tolist())


def require_dilations(dilations: Array, length: int) -> None:
    """Raise ValueError unless they ascend, and kernels of nine taps fit the length."""
    require_array("dilations", dilations, np.int32, (None,), 1, (length - 1) // SPAN)
    require((np.diff(dilations) >= 0).all(), "its dilations are out of order")


def _draw_channels(random: np.random.Generator, pairs: int, channel_count: int) -> Array:
    most = min(channel_count, _MOST_CHANNELS)
    channels = distinct_channels(random, pairs, most, channel_count)
    channels[np.arange(most) >= log_uniform(random, most + 1, pairs)[:, None]] = -1
    return channels


def _biases_from(responses: Array, counts: Array, earlier: int) -> Array:
    """Quantiles of each row. The golden ratio spreads their levels evenly."""
    responses.sort(axis=1)
    length = responses.shape[1]
    turns = (earlier + 1 + np.arange(counts.sum())) * _GOLDEN_RATIO
    positions = (turns - np.floor(turns)) * (length - 1)
    left = positions.astype(np.intp)
    places = np.repeat(np.arange(0, responses.size, length), counts) + left
    below, above = responses.take(places), responses.take(places + 1)
    biases: Array = below + (above - below) * (positions - left)
    return biases

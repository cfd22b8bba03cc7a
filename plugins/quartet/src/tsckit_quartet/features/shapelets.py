"""Dilated shapelets, a reduced form of those of Guillaume et al. (2022)."""

import attrs
import numpy as np

from tsckit.data import Array, Codes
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

POINTS, SHAPELETS = 11, 4  # in a shapelet, and in a group
_MOST_CHANNELS = 3
_NORMALISED_SHARE = 0.8
_FLAT_VARIANCE = 1e-8


@attrs.frozen(eq=False)
class Shapelets(Transform):
    """Groups of four shapelets, which are windows of training cases.

    Attributes:
        dilations: Each group's.
        normalises: For each group, 1 if it z-normalises each window, and else 0.
        channels: For each group, the channels over which distances are summed.
        points: Groups x channels x points x shapelets.
        squares: Groups x shapelets: the sum of the squares of the points.
        thresholds: Groups x shapelets: a window that is nearer than this counts as a match.
    """

    dilations: Array
    normalises: Array
    channels: Array
    points: Array
    squares: Array
    thresholds: Array

    @property
    def size(self) -> int:
        """The number of features."""
        return 3 * self.thresholds.size

    def write(self, series: Array, out: Array, token: CancelToken) -> None:
        """Write each shapelet's least distance, the place of that, and its count of matches."""
        arrays = self.dilations, self.normalises, self.channels, self.points, self.squares
        _kernels.shapelets(series, *arrays, self.thresholds, out, token)

    def check(self, channels: int, length: int) -> None:
        """Raise ValueError unless every group is whole and fits the series."""
        widest = (length - 1) // (POINTS - 1)
        require_array("dilations", self.dilations, np.int32, (None,), 1, widest)
        groups = len(self.dilations)
        require_array("kinds of shapelet", self.normalises, np.int32, (groups,), 0, 1)
        require_array("channels", self.channels, np.int32, (groups, None), 0, channels - 1)
        require(self.channels.shape[1] <= _MOST_CHANNELS, "a shapelet has too many channels")
        shape = (*self.channels.shape, POINTS, SHAPELETS)
        require_array("shapelets", self.points, np.float32, shape)
        require_array("squares", self.squares, np.float32, (groups, SHAPELETS), low=0)
        require_array("thresholds", self.thresholds, np.float32, (groups, SHAPELETS))


@attrs.frozen
class ShapeletRecipe(Recipe):
    """Its amount is the number of groups."""

    def size(self, channels: int, length: int) -> int:
        """The number of features."""
        return 3 * SHAPELETS * self.amount

    def operations(self, channels: int, length: int) -> float:
        """The distances, and their pooling."""
        return self.amount * 0.7 * length * (100 * min(channels, _MOST_CHANNELS) + 30)

    def draw(self, sample: Sample, random: np.random.Generator, token: CancelToken) -> Shapelets:
        """Cut the shapelets from random cases, and fit each threshold to a case of its class."""
        series, groups = sample.views[self.view], self.amount
        cases, channel_count, length = series.shape
        # Groups of one kind go together, as the kernel then measures their windows only once.
        kinds = 2 * log_uniform(random, length / POINTS, groups)
        kinds = np.sort(kinds + (random.random(groups) < _NORMALISED_SHARE))
        dilations, normalises = kinds // 2, kinds % 2
        used = min(channel_count, _MOST_CHANNELS)
        channels = distinct_channels(random, groups, used, channel_count)
        windows = length - (POINTS - 1) * dilations[:, None]
        sources = random.integers(cases, size=(groups, SHAPELETS))
        starts = (random.random(sources.shape) * windows).astype(np.intp)
        points = _cut(series, sources, channels, starts, dilations, normalises)
        squares = np.einsum("gcps,gcps->gs", points, points)
        arrays = dilations, normalises, channels, points, squares

        examples = _classmates(sample.y, sources, random)
        ranks = (random.uniform(0.05, 0.1, sources.shape) * windows).astype(np.intp)
        thresholds = np.empty_like(squares)
        for part in slices(groups, max(1, DRAWN_VALUES // (SHAPELETS * length))):
            token.check()
            distances = _kernels.shapelet_distances(
                series, dilations[part], normalises[part], channels[part], points[part],
                squares[part], examples[part].ravel(), token,
            )  # fmt: skip
            distances.sort(axis=1)
            thresholds[part].flat = distances[np.arange(len(distances)), ranks[part].ravel()]
        return Shapelets(self.view, *arrays, np.maximum(thresholds, 0) * 1.001 + 1e-4)


def _cut(
    series: Array,
    sources: Array,
    channels: Array,
    starts: Array,
    dilations: Array,
    normalises: Array,
) -> Array:
    """Groups x channels x points x shapelets."""
    _, channel_count, length = series.shape
    firsts = (sources[:, None] * channel_count + channels[..., None]) * length + starts[:, None]
    steps = np.arange(POINTS)[:, None] * dilations
    points = series.take(firsts + steps[..., None, None]).astype(np.float64)
    centred = points - points.mean(axis=0)
    variance = np.square(centred).mean(axis=0)
    centred /= np.sqrt(np.where(variance > _FLAT_VARIANCE, variance, np.inf))
    points = np.where(normalises[:, None, None], centred, points)
    return np.ascontiguousarray(points.transpose(1, 2, 0, 3), np.float32)


def _classmates(y: Codes, cases: Array, random: np.random.Generator) -> Array:
    """For each case, a random one of its class."""
    sizes, labels = np.bincount(y), y[cases]
    places = (np.cumsum(sizes) - sizes)[labels] + random.random(cases.shape) * sizes[labels]
    return np.argsort(y, kind="stable")[places.astype(np.intp)].astype(np.int32)

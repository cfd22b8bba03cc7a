"""Dilated words, a reduced form of WEASEL 2.0 (Schäfer and Leser 2023)."""

import functools

import attrs
import numpy as np

from tsckit.data import Array
from tsckit.toolkit import CancelToken
from tsckit_quartet.arrays import require, require_array
from tsckit_quartet.features.transform import Recipe, Sample, Transform, log_uniform
from tsckit_quartet.kernel import _kernels

LETTERS, WORDS = 8, 256
_FEWEST_POINTS, _MOST_POINTS = 8, 44
_SAMPLED_WINDOWS = 512


@attrs.frozen(eq=False)
class Words(Transform):
    """Tables that count the word of each window. A letter is a Fourier term, high or low.

    Attributes:
        windows: For each table, its channel, the points of its window, and their dilation.
        filters: Tables x points x letters, padded with zeros.
        medians: Tables x letters: above this, a letter is high.
    """

    rule = _kernels.UNSCALED

    windows: Array
    filters: Array
    medians: Array

    @property
    def size(self) -> int:
        """The number of features."""
        return WORDS * len(self.windows)

    def write(self, series: Array, out: Array, token: CancelToken) -> None:
        """Write the root of the count of each word."""
        _kernels.words(series, self.windows, self.filters, self.medians, out, token)

    def check(self, channels: int, length: int) -> None:
        """Raise ValueError unless every table is whole and its window fits the series."""
        require_array("windows", self.windows, np.int32, (None, 3), low=0)
        tables = len(self.windows)
        require_array("filters", self.filters, np.float32, (tables, None, LETTERS), -1, 1)
        require_array("medians", self.medians, np.float32, (tables, LETTERS))
        channel, points, dilation = self.windows.astype(np.int64).T
        fits = (channel < channels) & ((points - 1) * dilation < length) & (dilation > 0)
        whole = (points > 1) & (points <= self.filters.shape[1])
        require((fits & whole).all(), "its windows are out of range")


@attrs.frozen
class WordRecipe(Recipe):
    """Its amount is the number of tables."""

    def size(self, channels: int, length: int) -> int:
        """The number of features."""
        return WORDS * self.amount

    def operations(self, channels: int, length: int) -> float:
        """The letters, and the counting."""
        return self.amount * (0.6 * length * (10 * min(length, _MOST_POINTS) + 250) + 4000)

    def draw(self, sample: Sample, random: np.random.Generator, token: CancelToken) -> Words:
        """Give each table the Fourier terms that vary most over a sample of its windows."""
        series, tables = sample.views[self.view], self.amount
        cases, channel_count, length = series.shape
        channels = random.integers(channel_count, size=tables)
        points = random.integers(_FEWEST_POINTS, min(length, _MOST_POINTS) + 1, size=tables)
        dilations = log_uniform(random, (length - 1) / (points - 1), tables)
        shape = (tables, _SAMPLED_WINDOWS)
        starts = (random.integers(cases, size=shape) * channel_count + channels[:, None]) * length
        starts += (random.random(shape) * (length - (points - 1) * dilations)[:, None]).astype(int)

        filters = np.zeros((tables, points.max(), LETTERS), np.float32)
        letters = np.empty((tables, LETTERS, _SAMPLED_WINDOWS), np.float32)
        for table, (count, dilation) in enumerate(zip(points, dilations, strict=True)):
            basis = _fourier_basis(int(count))
            terms = basis @ _kernels.scaled_windows(series.ravel(), starts[table], count, dilation)
            offsets = terms - terms.sum(axis=1, keepdims=True) / _SAMPLED_WINDOWS
            kept = np.argsort(-np.einsum("ij,ij->i", offsets, offsets), kind="stable")[:LETTERS]
            filters[table, :count], letters[table] = basis[kept].T, terms[kept]
        letters.sort(axis=2)
        middle = _SAMPLED_WINDOWS // 2
        medians = (letters[..., middle - 1] + letters[..., middle]) / 2
        windows = np.stack([channels, points, dilations], axis=1, dtype=np.int32)
        return Words(self.view, windows, filters, medians)


@functools.cache
def _fourier_basis(points: int) -> Array:
    """The cosines from frequency 0, and then the sines from frequency 1."""
    angles = 2 * np.pi / points * np.outer(np.arange(points // 2 + 1), np.arange(points))
    return np.concatenate([np.cos(angles), np.sin(angles[1 : (points + 1) // 2])], dtype=np.float32)

"""What every family of features provides."""

import abc
from typing import ClassVar, NamedTuple, Self

import attrs
import numpy as np

from tsckit.data import Array, Codes
from tsckit.toolkit import CancelToken
from tsckit_quartet.features.views import Views, view_length
from tsckit_quartet.kernel._kernels import STANDARD

DRAWN_VALUES = 2**20  # about the most responses or distances that drawing holds at once


class Sample(NamedTuple):
    """The training cases that transforms are drawn from."""

    views: Views
    y: Codes


@attrs.frozen(eq=False)
class Transform(abc.ABC):
    """Plain arrays that give each case the same features on any machine.

    Attributes:
        view: Which view of the series it reads.
        rule: How a linear head scales its features.
    """

    rule: ClassVar[int] = STANDARD

    view: str

    @property
    @abc.abstractmethod
    def size(self) -> int:
        """The number of features."""

    @abc.abstractmethod
    def write(self, series: Array, out: Array, token: CancelToken) -> None:
        """Write the features of some cases of its view to a `feature_table`."""

    @abc.abstractmethod
    def check(self, channels: int, length: int) -> None:
        """Raise ValueError unless it is safe to use on a view of this shape."""


@attrs.frozen
class Recipe(abc.ABC):
    """How to draw a Transform.

    Attributes:
        view: Which view of the series it will read.
        amount: How much of it to draw, in the family's own unit.
    """

    view: str
    amount: int

    def scaled(self, share: float) -> Self:
        """The recipe for about that share of the features."""
        return attrs.evolve(self, amount=max(1, int(self.amount * share)))

    def length(self, series_length: int) -> int:
        """The length of its view."""
        return view_length(self.view, series_length)

    @abc.abstractmethod
    def size(self, channels: int, length: int) -> int:
        """The most features that it gives for series of this shape."""

    @abc.abstractmethod
    def operations(self, channels: int, length: int) -> float:
        """Roughly the arithmetic operations that its features take for one case."""

    @abc.abstractmethod
    def draw(self, sample: Sample, random: np.random.Generator, token: CancelToken) -> Transform:
        """Make the random choices, and fit what depends on the data."""


def distinct_channels(random: np.random.Generator, rows: int, count: int, channels: int) -> Array:
    """Rows x count: in each row, different channels in random order."""
    chosen = np.zeros((count, rows), np.int32)
    if channels > 1:
        chosen[:] = random.random((count, rows)) * (channels - np.arange(count)[:, None])
        for later in range(count - 1, 0, -1):  # each draw is among those that the earlier left
            chosen[later:] += chosen[later:] >= chosen[later - 1]
    return np.ascontiguousarray(chosen.T)


def log_uniform(random: np.random.Generator, top: float | Array, count: int) -> Array:
    """Whole numbers from 1 to `top`, with as many in each octave."""
    drawn: Array = np.power(top, random.random(count)).astype(np.int32)
    return drawn

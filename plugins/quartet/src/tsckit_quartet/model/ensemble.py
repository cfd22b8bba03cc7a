"""The members' joint vote."""

import itertools
from collections.abc import Sequence

import attrs
import numpy as np

from tsckit import Batch, progress
from tsckit.data import Array, Floats
from tsckit.toolkit import CancelToken, WorkerPool
from tsckit_quartet.arrays import feature_table, require, require_array, round_up
from tsckit_quartet.features.views import Views, view_length
from tsckit_quartet.kernel._kernels import LANES
from tsckit_quartet.model.members import Member, require_power, softmax
from tsckit_quartet.model.scaler import Scaler

_VALUES_PER_BLOCK, _MOST_PER_BLOCK = 2**13, 128
_TINY = 1e-300


@attrs.frozen(eq=False)
class Ensemble:
    """A whole model. Its answer is the members' weighted mean, to a power, times class factors.

    Attributes:
        scaler: Prepares the series.
        members: One or more.
        shares: Each member's share of the vote.
        power: Above 1 it sharpens the mean, and below 1 it softens it.
        class_factors: How much more each class counts than its number of cases says.
        typical: The mean of the scaled training cases, against which a case is explained.
    """

    scaler: Scaler
    members: tuple[Member, ...]
    shares: Floats
    power: float
    class_factors: Floats
    typical: Array

    @property
    def widest(self) -> int:
        """The most features that one of its transforms gives."""
        return max(transform.size for member in self.members for transform in member.transforms)

    def predict(self, data: Batch, threads: int) -> Floats:
        """Cases x classes."""
        answers = np.empty((len(data), len(self.class_factors)))
        blocks = case_blocks(len(data), self.typical.shape, threads)

        def answer(scratch: tuple[Array, CancelToken], rows: slice) -> None:
            answers[rows] = self.probabilities(self.scaler.scale(data, rows), *scratch)

        with (
            WorkerPool(threads, lambda token: (self.new_table(), token)) as pool,
            progress("Predicting", len(blocks)) as bar,
        ):
            pool.run(answer, blocks, bar.update)
        return answers

    def new_table(self) -> Array:
        """Room for the features of one vector of cases."""
        return feature_table(self.widest, LANES)

    def probabilities(self, series: Array, table: Array, token: CancelToken) -> Floats:
        """Cases x classes, for a block of scaled series."""
        views, classes = Views(series), len(self.class_factors)
        scores = [member.scores(views, classes, table, token) for member in self.members]
        joint = log_mean(list(map(softmax, scores)), self.shares) if scores[1:] else scores[0]
        weighted = softmax(self.power * joint) + _TINY
        weighted *= self.class_factors
        answers: Floats = weighted / weighted.sum(axis=1, keepdims=True)
        return answers

    def check(self, channels: int, length: int, classes: int) -> None:
        """Raise ValueError unless it is safe to use on scaled series of this shape."""
        self.scaler.check(channels)
        require_array("shares", self.shares, np.float64, (len(self.members),), 0, 1)
        require_power(self.power)
        require_array("class factors", self.class_factors, np.float64, (classes,), 0, 1)
        require(self.class_factors.max() == 1, "its class factors are out of range")
        require_array("typical values", self.typical, np.float32, (channels, length))
        for member in self.members:
            for transform in member.transforms:
                transform.check(channels, view_length(transform.view, length))
            member.check(classes)


def log_mean(votes: Sequence[Floats], shares: Floats) -> Floats:
    """The logarithm of the weighted mean of the members' probabilities."""
    mean = sum(share * vote for share, vote in zip(shares, votes, strict=True))
    logarithm: Floats = np.log(mean + _TINY)
    return logarithm


def cases_per_block(channels: int, length: int) -> int:
    """How many cases a thread takes at a time: whole vectors, and few enough for the cache."""
    return LANES * max(1, min(_MOST_PER_BLOCK, _VALUES_PER_BLOCK // (channels * length)) // LANES)


def case_blocks(count: int, shape: tuple[int, ...], threads: int) -> list[slice]:
    """Cut some cases into blocks that are alike in size, with as many for each thread."""
    vectors, fewest = -(-count // LANES), -(-count // cases_per_block(*shape))
    blocks = max(1, min(vectors, round_up(fewest, threads)))
    ends = [min(count, vectors * block // blocks * LANES) for block in range(blocks + 1)]
    return [slice(start, stop) for start, stop in itertools.pairwise(ends) if stop > start]

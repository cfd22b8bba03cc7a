"""The training series that a model keeps, from which any member can be built."""

from typing import Any, NamedTuple

import numpy as np

from tsckit.data import Array, Codes, Overlapping
from tsckit.toolkit import CancelToken
from tsckit_boss.kernel._kernels import Workspace
from tsckit_boss.members import windows
from tsckit_boss.sampling import choose_queries

_SMALL_WORKSPACE_VALUES = 100_000  # too small for claiming the memory to be worth the time


class TrainingSet(NamedTuple):
    """Series and labels, and how many of them each member takes.

    Attributes:
        series: Cases x channels x length. Only for timing may they be windows that overlap.
        labels: Their class codes.
        sample: The cases that each member learns from.
        scored: How many of those it is scored on.
        folds: Which cases are left out together: see `fold_bits`. None leaves each out alone.
    """

    series: Any
    labels: Codes
    sample: int
    scored: int
    folds: Array | None = None

    @property
    def values(self) -> int:
        """The number of values that one member learns from."""
        return self.sample * int(self.series.shape[2])

    def workspace(self, token: CancelToken, *, keeps_words: bool = False) -> Workspace:
        """Scratch memory for one thread."""
        shortest = windows(self.series.shape[2])[0]
        series, labels = self.series, self.labels
        if isinstance(series, Overlapping):  # copy one sample's worth, spread evenly
            rows = np.linspace(0, len(series) - 1, self.sample).astype(np.intp)
            series, labels = series[rows], labels[rows]
        space = Workspace(series, labels, self.sample, shortest, keeps_words, token, self.folds)
        if self.values > _SMALL_WORKSPACE_VALUES:
            space.claim_memory()
        return space

    def queries(self, seed: int) -> Array | None:
        """The places in its sample on which the member with this seed is scored; None is all."""
        return choose_queries(self.labels, self.sample, seed, self.scored)

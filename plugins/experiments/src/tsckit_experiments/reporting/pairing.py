"""One classifier on one data set: its repeats, and their means."""

import collections
import math
import statistics
from typing import NamedTuple

import attrs
import numpy as np

from tsckit import Result
from tsckit.data import Array
from tsckit.results import PlannedCell

OK = "ok"
# Means that differ only by the order of their sums must count as ties.
DECIMALS = 12


class Repeat(NamedTuple):
    """Which run of a pairing. The keys of the data and the classifier stand for their seeds."""

    data_key: str
    resample: int
    classifier_key: str = ""


class Observation(NamedTuple):
    """One repeat. `status` is ok, failed, damaged or missing; `scores` has the timings too.

    `names` are those of its classifier and its data, with any seeds. A published result has no
    `planned` cell.
    """

    names: tuple[str, str]
    planned: PlannedCell | None
    status: str
    scores: dict[str, float]
    seed: object = None
    reason: str = ""


@attrs.define(repr=False)
class Pairing:
    """One classifier on one data set.

    Attributes:
        observations: Each resample under each seed.
        classes: The labels of `confusion`.
        confusion: The counts over all repeats, or None unless each can be counted exactly once.
        runs: The curves of each finished cell.
        streams: The results that are of a stream, for their drifts and their costs.
        n_scored: The numbers of cases that its resamples scored.
        splits: How its training and test cases were chosen, and what data the scores speak for.
        baselines: For each cell, the accuracy of always answering the commonest class.
    """

    observations: dict[Repeat, Observation] = attrs.field(factory=dict)
    classes: tuple[str, ...] = ()
    confusion: Array | None = None
    runs: list[dict[str, Array]] = attrs.field(factory=list)
    streams: list[Result] = attrs.field(factory=list)
    n_scored: set[float] = attrs.field(factory=set)
    splits: dict[str, str] = attrs.field(factory=dict)
    baselines: list[float] = attrs.field(factory=list)

    def __repr__(self) -> str:
        return f"<Pairing: {self.n_done} of {len(self.observations)} repeats done>"

    @property
    def n_done(self) -> int:
        """How many of its repeats have a result."""
        return sum(item.status == OK for item in self.observations.values())

    @property
    def complete(self) -> bool:
        """Whether every repeat that was asked for has a result."""
        return 0 < self.n_done == len(self.observations)

    @property
    def samples(self) -> frozenset[tuple[str, int]]:
        """The data that it was scored on. A fair comparison needs the same, but no equal seeds."""
        return frozenset((it.data_key, it.resample) for it in self.observations)

    def values(self, score: str) -> list[float]:
        """A score on each repeat, NaN where there is none."""
        return [item.scores.get(score, math.nan) for item in self.observations.values()]

    def mean(self, score: str) -> float:
        """The mean, in which each sample counts equally. NaN unless all repeats have that score."""
        by_sample = collections.defaultdict(list)
        for repeat, value in zip(self.observations, self.values(score), strict=True):
            by_sample[repeat.data_key, repeat.resample].append(value)
        means = [sum(values) / len(values) for values in by_sample.values()]
        return round(sum(means) / len(means), DECIMALS) if means else math.nan

    def spread(self, score: str) -> float:
        """The standard deviation over the repeats: NaN unless there are several, all with it."""
        values = self.values(score)
        if len(values) < 2 or not all(map(math.isfinite, values)):
            return math.nan
        return statistics.stdev(values)

    def add_confusion(self, result: Result, *, overlapping: bool) -> None:
        """Count a cell, before its observations are added. Seeds may order the classes freely."""
        if not self.runs:
            self.classes, self.confusion = result.classes, result.confusion
        elif overlapping or result.confusion is None or self.confusion is None:
            self.confusion = None
        elif self.classes == result.classes and self.confusion.shape == result.confusion.shape:
            self.confusion = self.confusion + result.confusion
        elif self.classes and result.classes:
            classes = list(dict.fromkeys(self.classes + result.classes))
            total = np.zeros((len(classes),) * 2, np.result_type(self.confusion, result.confusion))
            for own, counts in ((self.classes, self.confusion), (result.classes, result.confusion)):
                places = [classes.index(label) for label in own]
                total[np.ix_(places, places)] += counts
            self.classes, self.confusion = tuple(classes), total
        else:
            self.confusion = None

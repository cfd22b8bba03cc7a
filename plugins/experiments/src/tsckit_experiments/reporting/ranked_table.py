"""The comparable part of a Comparison, best classifier first."""

import functools

import numpy as np

from tsckit.data import Floats
from tsckit_experiments.reporting import ranking
from tsckit_experiments.reporting.comparison import Comparison, ScoreTable

FEWEST_DATA_SETS_TO_TEST = 3


class RankedTable:
    """Ranks, times and tests by one score.

    Attributes:
        table: The scores, with the columns in order of rank.
        ranks: The mean rank of each column.
        signed_means: The scores, negated if lower is better.
    """

    def __init__(
        self, comparison: Comparison, score: str, alpha: float, *, lower_is_better: bool = False
    ) -> None:
        self.comparison, self.score, self.alpha = comparison, score, alpha
        self.sign = -1 if lower_is_better else 1
        classifiers, data_sets, means = comparison.table(score)
        ranks = ranking.mean_ranks(self.sign * means) if data_sets else np.zeros(len(classifiers))
        order = np.argsort(ranks, kind="stable")
        self.table = ScoreTable([classifiers[i] for i in order], data_sets, means[:, order])
        self.ranks, self.signed_means = ranks[order], self.sign * self.table.means

    @property
    def has_pairs(self) -> bool:
        """Whether at least two classifiers meet on some data set."""
        return len(self.table.classifiers) > 1 and bool(self.table.data_sets)

    @property
    def testable(self) -> bool:
        """Whether there is enough for a test over data sets to mean anything."""
        return self.has_pairs and len(self.table.data_sets) >= FEWEST_DATA_SETS_TO_TEST

    @functools.cached_property
    def tests(self) -> list[ranking.PairTest]:
        """The test of each pair of columns."""
        return ranking.pair_tests(self.signed_means) if self.testable else []

    @functools.cached_property
    def seconds(self) -> Floats:
        """Each column's time to train and predict: the geometric mean over the data sets."""
        total = np.zeros_like(self.table.means)
        for name in self.comparison.score_names():
            if name.endswith("_seconds"):
                total += self.comparison.means(self.table, name)
        with np.errstate(divide="ignore"):
            return np.asarray(np.exp(np.log(total).mean(axis=0)))

    def omissions(self) -> list[str]:
        """What the ranks and means leave out, in words."""
        notes = []
        if absent := [c for c in self.comparison.classifiers if c not in self.table.classifiers]:
            notes.append(f"Not ranked, having finished no data set: {'; '.join(absent)}.")
        if partial := [d for d in self.comparison.data_sets if d not in self.table.data_sets]:
            notes.append(
                "Left out of the ranks, means and tests, since not every classifier has a value of "
                f"{self.score} for the same resamples: {'; '.join(partial)}."
            )
        return notes

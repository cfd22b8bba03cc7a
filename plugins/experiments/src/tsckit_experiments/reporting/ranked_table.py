"""The comparable part of a comparison, best classifier first."""

import collections
import functools
import math
from collections.abc import Sequence

import numpy as np

from tsckit import ParameterError, rules
from tsckit.data import Floats
from tsckit.toolkit import quote_list, suggest_name
from tsckit_experiments.reporting import ranking
from tsckit_experiments.reporting.comparison_data import ComparisonData, ScoreTable
from tsckit_experiments.reporting.selection import names_meant

FEWEST_DATA_SETS_TO_TEST = 3


class RankedTable:
    """Ranks, times and tests by one score.

    Attributes:
        table: The scores, with the columns in order of rank.
        ranks: The mean rank of each column.
        signed_means: The scores, negated if lower is better.
        focus: The column of the classifier that is set against the others, if it is ranked.
    """

    def __init__(
        self,
        comparison: ComparisonData,
        score: str,
        alpha: float,
        *,
        lower_is_better: bool = False,
        focus: str | None = None,
    ) -> None:
        self.comparison, self.score, self.alpha = comparison, score, alpha
        self.sign = -1 if lower_is_better else 1
        classifiers, data_sets, means = comparison.table(score)
        ranks = ranking.mean_ranks(self.sign * means) if data_sets else np.zeros(len(classifiers))
        order = np.argsort(ranks, kind="stable")
        self.table = ScoreTable([classifiers[i] for i in order], data_sets, means[:, order])
        self.ranks, self.signed_means = ranks[order], self.sign * self.table.means
        names = self.table.classifiers
        self.focus = names.index(focus) if focus in names else None

    @property
    def has_pairs(self) -> bool:
        """Whether at least two classifiers meet on some data set."""
        return len(self.table.classifiers) > 1 and bool(self.table.data_sets)

    @property
    def testable(self) -> bool:
        """Whether there is enough for a test over data sets to mean anything."""
        return self.has_pairs and len(self.table.data_sets) >= FEWEST_DATA_SETS_TO_TEST

    @functools.cached_property
    def all_tests(self) -> list[ranking.PairTest]:
        """The test of each pair of columns."""
        return ranking.pair_tests(self.signed_means) if self.testable else []

    @functools.cached_property
    def tests(self) -> list[ranking.PairTest]:
        """Those of the column in focus, if there is one, and else all."""
        if self.focus is None or not self.testable:
            return self.all_tests
        return ranking.pair_tests(self.signed_means, self.focus)

    @property
    def focus_name(self) -> tuple[str, ...]:
        """The name of the column in focus, if any, to add to what a file's name stands for."""
        return () if self.focus is None else (self.table.classifiers[self.focus],)

    @functools.cached_property
    def seconds(self) -> Floats:
        """Each column's time to train and predict: the geometric mean over the data sets."""
        total = np.zeros_like(self.table.means)
        for name in self.comparison.score_names():
            if name.endswith("_seconds"):
                total += self.comparison.means(self.table, name)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(np.exp(np.log(total).mean(axis=0)))

    def omissions(self) -> list[str]:
        """What the ranks and means leave out, and why."""
        comparison, notes = self.comparison, []
        if absent := [c for c in comparison.classifiers if c not in self.table.classifiers]:
            notes.append(f"Not ranked, having finished no data set: {'; '.join(absent)}.")
        known = comparison.score_names()
        if known and self.score not in known:
            metrics = quote_list([it for it in known if not it.endswith("_seconds")])
            return [*notes, f"{comparison.evaluator} gives no {self.score}, only {metrics}."]
        by_reason = collections.defaultdict(list)
        for data in comparison.data_sets:
            if self.table.classifiers and data not in self.table.data_sets:
                by_reason[self._why_left_out(data)].append(data)
        return notes + [
            f"Left out of the ranks, means and tests, since {reason}: {'; '.join(names)}."
            for reason, names in by_reason.items()
        ]

    def _why_left_out(self, data: str) -> str:
        pairings = {name: self.comparison.pairings[name, data] for name in self.table.classifiers}
        if any(not it.observations for c, it in pairings.items() if c in self.comparison.published):
            return "not every published classifier has results for them"
        if not all(it.complete for it in pairings.values()):
            return "not every classifier has finished them"
        if not all(math.isfinite(it.mean(self.score)) for it in pairings.values()):
            return f"{self.score} is undefined for some classifier"
        return "not every classifier has the same resamples and seeds of the data"


def rank_each(
    comparisons: Sequence[ComparisonData],
    metric: str = "accuracy",
    alpha: float = 0.05,
    better: str | None = None,
    focus: str | None = None,
) -> list[RankedTable]:
    """Check a report's settings, and rank each comparison by them."""
    require_valid("alpha", alpha, rules.real(above=0, below=1))
    require_valid("better", better, rules.optional(rules.choice("higher", "lower")))
    known = {name for comparison in comparisons for name in comparison.score_names()}
    if known and metric not in known:
        raise ParameterError(
            f"the results have no metric {metric!r}; {suggest_name(metric, known)}"
        )
    for comparison in comparisons:
        _require_published(comparison, metric)
    if focus is not None:
        published = {name for comparison in comparisons for name in comparison.published}
        focus, *others = names_meant(focus, comparisons, published)
        if others:
            raise ParameterError(f"the focus must be one of {quote_list([focus, *others])}")
    lower = ranking.lower_is_better(metric, better)
    return [
        RankedTable(it, metric, alpha, lower_is_better=lower, focus=focus) for it in comparisons
    ]


def _require_published(comparison: ComparisonData, metric: str) -> None:
    given: dict[str, set[str]] = collections.defaultdict(set)
    for classifier, *_, seen in comparison.observations():
        given[classifier].update(seen.scores)
    for name in comparison.published:
        if given[name] and metric not in given[name]:
            raise ParameterError(
                f"{name} has no {metric}, only {quote_list(sorted(given[name]))}: choose that with "
                "`--metric`, or give another table"
            )


def require_valid(name: str, value: object, rule: rules.Rule) -> None:
    """Refuse a setting of a report that breaks its rule."""
    if not rule.accepts(value):
        raise ParameterError(f"{name} must be {rule.wanted}, not {value!r}")

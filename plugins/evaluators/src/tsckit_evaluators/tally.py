"""The counts behind a batch result, which can be added up over batches and resamples."""

from collections.abc import Sequence

import attrs
import numpy as np

from tsckit import Result
from tsckit.data import UNLABELLED, Array, Floats
from tsckit.toolkit import groups_of
from tsckit_evaluators import metrics
from tsckit_evaluators.trials import Trial


@attrs.define(eq=False)
class Tally:
    """Sums over labelled cases, each of which counts by its weight.

    Attributes:
        by_class: Three rows: the cases that were right, that have the class, and that got it.
        by_group: For each group, the cases that were right, and all of them.
    """

    classes: tuple[str, ...]
    n_scored: int
    by_class: Floats
    confusion: Array | None
    loss: float
    seconds: dict[str, float]
    group_name: str
    by_group: dict[str, tuple[float, float]]

    @classmethod
    def of(cls, trial: Trial) -> "Tally":
        """The counts of one trial."""
        scored, size = trial.test.y != UNLABELLED, len(trial.classes)
        y, predicted = trial.y[scored], trial.predicted[scored]
        weights = None if trial.test.weights is None else trial.test.weights[scored]
        right = (y == predicted) * (1 if weights is None else weights)
        pairs = ((y, right), (y, weights), (predicted, weights))
        confusion, by_group = None, {}
        if size <= metrics.MOST_CLASSES_IN_A_MATRIX:
            confusion = metrics.confusion_matrix(y, predicted, size, weights)
        if groups := groups_of(trial.test):
            sums = (np.bincount(groups.codes[scored], part).tolist() for part in (right, weights))
            each = zip(groups.names, *sums, strict=False)
            by_group = {name: (hits, count) for name, hits, count in each if count}
        return cls(
            classes=trial.classes,
            n_scored=len(y),
            by_class=np.array([np.bincount(*pair, size) for pair in pairs], dtype=float),
            confusion=confusion,
            loss=metrics.total_log_loss(trial.chances[scored], weights),
            seconds=dict(trial.seconds),
            group_name=groups.kind if groups else "",
            by_group=by_group,
        )

    def add(self, other: "Tally") -> "Tally":
        """Take in the counts of another, whose classes start with ours."""
        if more := len(other.classes) - len(self.classes):
            self.classes, self.by_class = other.classes, np.pad(self.by_class, [(0, 0), (0, more)])
        if self.confusion is None or other.confusion is None:
            self.confusion = None
        else:
            ours = np.pad(self.confusion, (0, more)) if more else self.confusion
            self.confusion = ours + other.confusion
        self.n_scored += other.n_scored
        self.by_class += other.by_class
        self.loss += other.loss
        self.seconds = {key: total + other.seconds[key] for key, total in self.seconds.items()}
        for name, (right, count) in other.by_group.items():
            right_before, count_before = self.by_group.get(name, (0, 0))
            self.by_group[name] = (right_before + right, count_before + count)
        return self

    @property
    def weight(self) -> float:
        """The weight of all the cases."""
        return float(self.by_class[1].sum())

    def scores(self) -> dict[str, float]:
        """The metrics of a Result. Some case must have weight."""
        return metrics.label_scores(*self.by_class) | {"log_loss": self.loss / self.weight}

    def result(self, classifier: str, data: str, evaluator: str, split: Sequence[str]) -> Result:
        """The Result. `split` is the name of the split, and what it speaks for."""
        return Result(
            classifier=classifier,
            data=data,
            evaluator=evaluator,
            n_scored=self.n_scored,
            metrics=self.scores(),
            seconds=self.seconds,
            classes=self.classes,
            confusion=self.confusion,
            split=split[0],
            speaks_for=split[1],
            baseline=float(self.by_class[1].max()) / self.weight,
            per_class=metrics.class_scores(self.classes, *self.by_class),
            group_name=self.group_name,
            per_group={
                name: {"accuracy": right / count, "count": float(count)}
                for name, (right, count) in self.by_group.items()
            },
        )


class Resamples:
    """The scores of each of several trials, and their summed counts."""

    def __init__(self) -> None:
        self._total: Tally | None = None
        self._scores: list[dict[str, float]] = []
        self._each: list[dict[str, float]] = []

    def add(self, trial: Trial) -> None:
        """Score one more."""
        tally = Tally.of(trial)
        self._scores.append(scores := tally.scores())
        self._each.append(scores | {f"{key}_seconds": s for key, s in trial.seconds.items()})
        self._total = self._total.add(tally) if self._total else tally

    def result(self, classifier: str, data: str, evaluator: str, split: Sequence[str]) -> Result:
        """Mean scores and times, and summed counts."""
        assert self._total
        count = len(self._scores)
        return attrs.evolve(
            self._total.result(classifier, data, evaluator, split),
            metrics={key: sum(s[key] for s in self._scores) / count for key in self._scores[0]},
            seconds={key: total / count for key, total in self._total.seconds.items()},
            resamples=self._each if count > 1 else [],
        )

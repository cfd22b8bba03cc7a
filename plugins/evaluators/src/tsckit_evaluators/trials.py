"""One fit and its predictions, and the Result of one or more of them."""

import time
from collections.abc import Sequence

import attrs
import numpy as np

import tsckit
from tsckit import Batch, Classifier, Predictions, Result
from tsckit.data import UNLABELLED, Array, Codes, Floats
from tsckit.toolkit import quote_list
from tsckit_evaluators import metrics

_MOST_CELLS = 2**20  # of the probabilities that are asked for at once


@attrs.frozen(eq=False)
class Trial:
    """Predictions for the cases of `test`, coded as the sorted `classes`.

    `chances` are the probabilities of the true classes. `proba` has all the others too, and so
    is kept only for a sink.
    """

    test: Batch
    classes: tuple[str, ...]
    predicted: Codes
    chances: Floats
    proba: Floats | None
    seconds: dict[str, float]

    @property
    def y(self) -> Codes:
        """The true codes."""
        return tsckit.recode(self.test.y, self.test.schema.classes, self.classes)[0]

    def predictions(self, classifier: int, resample: int | None = None) -> Predictions:
        """What a sink is told."""
        return Predictions(
            classifier=classifier,
            ids=self.test.ids,
            classes=self.classes,
            y=self.y,
            predicted=self.predicted,
            proba=self.proba,
            resample=resample,
        )


@attrs.frozen(eq=False)
class TrialScores:
    """A trial's scores, without its predictions."""

    classes: tuple[str, ...]
    n_scored: int
    confusion: Array | None
    scores: dict[str, float]
    seconds: dict[str, float]


def run_trial(model: Classifier, train: Batch, test: Batch, *, keep_proba: bool) -> Trial:
    """Fit the model and predict the test cases."""
    classes = tuple(sorted({*train.schema.classes, *test.schema.classes}))
    started = time.perf_counter()
    model.fit(train)
    fitted = time.perf_counter()
    y = tsckit.recode(test.y, test.schema.classes, classes)[0]
    codes, chances = np.empty(len(test), np.int32), np.empty(len(test))
    proba = np.empty((len(test), len(classes))) if keep_proba else None
    step = max(1, _MOST_CELLS // len(classes))
    for start in range(0, len(test), step):
        rows = slice(start, start + step)
        codes[rows], found = model.classify(test.take(rows), classes)
        chances[rows] = found[np.arange(len(found)), y[rows]]
        if proba is not None:
            proba[rows] = found
    seconds = {"fit": fitted - started, "predict": time.perf_counter() - fitted}
    return Trial(test, classes, codes, chances, proba, seconds)


def score_trial(trial: Trial) -> TrialScores:
    """Score the labelled cases."""
    scored = trial.test.y != UNLABELLED
    y = trial.y[scored]
    weights = None if trial.test.weights is None else trial.test.weights[scored]
    predicted, confusion = trial.predicted[scored], None
    if len(trial.classes) <= metrics.MOST_CLASSES_IN_A_MATRIX:
        confusion = metrics.confusion_matrix(y, predicted, len(trial.classes), weights)
    scores = metrics.label_scores(y, predicted, weights)
    scores["log_loss"] = metrics.log_loss(trial.chances[scored], weights)
    return TrialScores(trial.classes, len(y), confusion, scores, trial.seconds)


def result_of(scored: Sequence[TrialScores], classifier: str, data: str, evaluator: str) -> Result:
    """Mean scores and times, and summed counts."""
    first = scored[0]
    each = [t.scores | {f"{key}_seconds": s for key, s in t.seconds.items()} for t in scored]
    matrices = [t.confusion for t in scored if t.confusion is not None]
    return Result(
        classifier=classifier,
        data=data,
        evaluator=evaluator,
        n_scored=sum(t.n_scored for t in scored),
        metrics={key: sum(t.scores[key] for t in scored) / len(scored) for key in first.scores},
        seconds={key: sum(t.seconds[key] for t in scored) / len(scored) for key in first.seconds},
        classes=first.classes,
        confusion=np.sum(matrices, axis=0) if matrices else None,
        resamples=each if len(scored) > 1 else [],
    )


def report_unseen_classes(train: Batch, test: Batch) -> None:
    """Tell the user of test classes that no classifier could have learnt."""
    learnt = set(_present(train))
    if unseen := [label for label in _present(test) if label not in learnt]:
        tsckit.notify(
            f"the test class {quote_list(unseen)} is not in the training data, "
            f"which has {quote_list(sorted(learnt))}: counted wrong"
        )


def _present(batch: Batch) -> list[str]:
    return [batch.schema.classes[code] for code in np.flatnonzero(np.bincount(batch.y + 1)[1:])]

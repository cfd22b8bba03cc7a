"""One fit and its predictions."""

import time
from collections.abc import Sequence

import attrs
import numpy as np

import tsckit
from tsckit import Batch, Classifier, Predictions, Sink
from tsckit.data import UNLABELLED, Codes, Floats
from tsckit.toolkit import judge, quote_list
from tsckit_evaluators.probabilities import Probabilities, empty_probabilities, pieces


@attrs.frozen(eq=False)
class Trial:
    """The true and the predicted class of each case of `test`, coded as `classes`.

    `chances` are the probabilities of the true classes. `proba` has all the others too, and so
    is kept only for a sink that needs it.
    """

    test: Batch
    classes: tuple[str, ...]
    y: Codes
    predicted: Codes
    chances: Floats
    proba: Probabilities | None
    seconds: dict[str, float]

    def tell(self, sink: Sink | None, classifier: int, resample: int | None = None) -> None:
        """Pass the predictions to the sink, if there is one."""
        if sink is None:
            return
        ids, starts_at, ends_at = self.test.ids, self.test.starts_at, self.test.ends_at
        for rows in pieces(len(self.y), 1 if self.proba is None else len(self.classes)):
            made = Predictions(
                classifier=classifier,
                ids=ids[rows],
                classes=self.classes,
                y=self.y[rows],
                predicted=self.predicted[rows],
                proba=None if self.proba is None else self.proba[rows],
                resample=resample,
                starts_at=None if starts_at is None else starts_at[rows],
                ends_at=None if ends_at is None else ends_at[rows],
            )
            sink(made)


def needs_proba(sink: Sink | None) -> bool:
    """Whether to keep every probability, of which there are cases x classes."""
    return sink is not None and getattr(sink, "needs_proba", True)


def run_trial(model: Classifier, train: Batch, test: Batch, *, keep_proba: bool) -> Trial:
    """Fit the model and predict the test cases."""
    classes = tuple(sorted({*train.schema.classes, *test.schema.classes}))
    started = time.perf_counter()
    model.fit(train)
    seconds = {"fit": time.perf_counter() - started}
    trial = predict_trial(model, test, classes, keep_proba=keep_proba)
    return attrs.evolve(trial, seconds=seconds | trial.seconds)


def predict_trial(
    model: Classifier, test: Batch, classes: tuple[str, ...], *, keep_proba: bool
) -> Trial:
    """Predict the test cases. `classes` must include theirs and the model's."""
    y = tsckit.recode(test.y, test.schema.classes, classes)[0]
    codes, chances = np.empty(len(test), np.int32), np.empty(len(test))
    proba = empty_probabilities(len(test), len(classes)) if keep_proba else None
    every, seconds = pieces(len(test), len(classes)), 0.0
    for rows in every:
        started = time.perf_counter()
        codes[rows], found = _classify(model, test.take(rows) if every[1:] else test, classes)
        seconds += time.perf_counter() - started
        chances[rows] = found[np.arange(len(found)), y[rows]]
        if proba is not None:
            proba[rows] = found
    return Trial(test, classes, y, codes, chances, proba, {"predict": seconds})


def _classify(model: Classifier, cases: Batch, classes: tuple[str, ...]) -> tuple[Codes, Floats]:
    """As `classify`, but an unlabelled window that is too empty gets -1, as in `tsc predict`."""
    if not (cases.schema.window and model.schema_.window and (bare := cases.y == UNLABELLED).any()):
        return model.classify(cases, classes)
    codes, proba = np.empty(len(cases), np.int32), np.zeros((len(cases), len(classes)))
    codes[~bare], proba[~bare] = model.classify(cases.take(~bare), classes)
    own_codes, own_proba, _ = judge(model, cases.take(bare))
    codes[bare] = tsckit.recode(own_codes, model.schema_.classes, classes)[0]
    proba[np.ix_(bare, list(map(classes.index, model.schema_.classes)))] = own_proba
    return codes, proba


def report_unseen_classes(learnt: Sequence[str], tested: Sequence[str]) -> None:
    """Tell the user of test classes that no classifier could have learnt."""
    known = set(learnt)
    if unseen := [label for label in tested if label not in known]:
        tsckit.notify(
            f"the test class {quote_list(unseen)} is not in the training data, "
            f"which has {quote_list(sorted(learnt))}: counted wrong"
        )


def present_classes(batch: Batch) -> list[str]:
    """The classes that some case has."""
    return [batch.schema.classes[code] for code in np.flatnonzero(np.bincount(batch.y + 1)[1:])]

"""The further promises of an online classifier."""

from typing import cast

import numpy as np

from tsckit.base.online import OnlineClassifier
from tsckit.checks.promises import Promises, require_same
from tsckit.checks.samples import LABELS, fresh, reloaded, sample, unseen
from tsckit.data.batch import Array, Floats

PROMISES = Promises()


def _stream() -> tuple[Floats, Array]:
    return sample(seed=4, rows=90, noise=2.0)


def _learner(classifier: OnlineClassifier) -> OnlineClassifier:
    return cast(OnlineClassifier, fresh(classifier))


@PROMISES.add("Make _learn treat a batch exactly as it treats its rows one after another.")
def learning_is_independent_of_batch_size(classifier: OnlineClassifier) -> None:
    """partial_fit learns the same from one batch as from its rows in turn."""
    X, y = _stream()
    whole, stepwise = _learner(classifier).partial_fit(X, y), _learner(classifier)
    for row in range(len(X)):
        stepwise.partial_fit(X[row : row + 1], y[row : row + 1])
    require_same(
        whole.predict_proba(unseen()), stepwise.predict_proba(unseen()), "row by row", 1e-9
    )


@PROMISES.add("In _test_then_train, predict each row and then learn it, or delete the override.")
def test_then_train_equals_the_plain_loop(classifier: OnlineClassifier) -> None:
    """test_then_train equals predict and then partial_fit on each row."""
    X, y = _stream()
    fused, looped = _learner(classifier), _learner(classifier)
    answers = fused.test_then_train(X, y, classes=LABELS)
    expected = [LABELS[0]]
    for row in range(len(X)):
        if row:
            expected.append(looped.predict(X[row : row + 1])[0])
        looped.partial_fit(X[row : row + 1], y[row : row + 1], classes=LABELS)
    require_same(expected, answers, "from the loop to test_then_train")
    require_same(looped.predict_proba(unseen()), fused.predict_proba(unseen()), "afterwards", 1e-9)


@PROMISES.add("In _test_then_train, read a row's label only after predicting that row.")
def test_then_train_never_sees_a_label_early(classifier: OnlineClassifier) -> None:
    """Changing a label changes no prediction up to and including its row."""
    X, y = _stream()
    answers = _learner(classifier).test_then_train(X, y, classes=LABELS)
    for row in (0, 1, 2, 4, 7, 12, 45):
        for label in LABELS:
            changed = np.concatenate([y[:row], np.full(len(y) - row, label)])
            theirs = _learner(classifier).test_then_train(X, changed, classes=LABELS)
            when = f"with the labels changed from row {row} on"
            require_same(answers[: row + 1], theirs[: row + 1], when)


@PROMISES.add("Save everything that _learn updates, not only what prediction needs.")
def a_loaded_learner_carries_on(classifier: OnlineClassifier) -> None:
    """A learner that is saved and loaded midway ends as an unbroken one does."""
    X, y = _stream()
    unbroken = _learner(classifier).partial_fit(X[:40], y[:40])
    resumed = cast(OnlineClassifier, reloaded(unbroken))
    first, second = (
        m.partial_fit(X[40:], y[40:]).predict_proba(unseen()) for m in (unbroken, resumed)
    )
    require_same(first, second, "after resuming")

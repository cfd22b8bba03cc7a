"""The further checks of an online classifier."""

from collections.abc import Callable

import numpy as np

from tsckit.base.online import OnlineClassifier
from tsckit.checks.samples import LABELS, Models, copies, reloaded, stream, unseen
from tsckit.checks.suite import Suite, require_same

CHECKS = Suite()


@CHECKS.add("Make _learn treat a batch exactly as it treats its rows one after another.")
def learning_is_independent_of_batch_size(models: Models[OnlineClassifier]) -> None:
    """partial_fit learns the same from one batch as from its rows in turn."""
    X, y = stream()
    whole, stepwise = models.fresh().partial_fit(X, y), models.fresh()
    for row in range(len(X)):
        stepwise.partial_fit(X[row : row + 1], y[row : row + 1])
    require_same(
        whole.predict_proba(unseen()), stepwise.predict_proba(unseen()), "row by row", 1e-9
    )


@CHECKS.add("In _test_then_train, predict each row and then learn it, or delete the override.")
def test_then_train_equals_the_plain_loop(models: Models[OnlineClassifier]) -> None:
    """test_then_train equals predict and then partial_fit on each row."""
    X, y = stream()
    fused, looped = models.fresh(), models.fresh()
    answers = fused.test_then_train(X, y, classes=LABELS)
    expected = [LABELS[0]]
    for row in range(len(X)):
        if row:
            expected.append(looped.predict(X[row : row + 1])[0])
        looped.partial_fit(X[row : row + 1], y[row : row + 1], classes=LABELS)
    require_same(expected, answers, "from the loop to test_then_train")
    require_same(looped.predict_proba(unseen()), fused.predict_proba(unseen()), "afterwards", 1e-9)


@CHECKS.add("In _test_then_train, read a row's label only after predicting that row.")
def test_then_train_never_sees_a_label_early(models: Models[OnlineClassifier]) -> None:
    """Changing a label changes no prediction up to and including its row."""
    X, y = stream()
    answers = models.fresh().test_then_train(X, y, classes=LABELS)
    for row in (0, 1, 2, 4, 7, 12, 45, 199):  # a tree first tries to split after row 199
        rows = X[: row + 30]
        for label in LABELS:
            changed = np.concatenate([y[:row], np.full(len(rows) - row, label)])
            theirs = models.fresh().test_then_train(rows, changed, classes=LABELS)
            when = f"with the labels changed from row {row} on"
            require_same(answers[: row + 1], theirs[: row + 1], when)


@CHECKS.add("In _test_then_train, change nothing at a row whose label is -1.")
def an_unlabelled_row_is_only_predicted(models: Models[OnlineClassifier]) -> None:
    """Rows without a label change no other prediction. Late labels rely on this."""
    X, y = stream()
    labels = np.full(2 * len(y), None)
    labels[1::2] = y
    plain = models.fresh().test_then_train(X, y, classes=LABELS)
    twice = models.fresh().test_then_train(np.repeat(X, 2, axis=0), labels, classes=LABELS)
    for answers in (twice[::2], twice[1::2]):
        require_same(plain, answers, "when each row comes first without its label")


@CHECKS.add("Save everything that _learn updates, not only what prediction needs.")
def a_loaded_learner_carries_on(models: Models[OnlineClassifier]) -> None:
    """A learner that is saved and loaded midway ends as an unbroken one does."""
    _require_carrying_on(models, lambda learner: {"resuming": reloaded(learner)})


@CHECKS.add("Pickle everything that _learn updates, and share none of it with a deep copy.")
def a_copied_learner_carries_on(models: Models[OnlineClassifier]) -> None:
    """A learner that is pickled or deep copied midway ends as the original does."""
    _require_carrying_on(models, copies)


def _require_carrying_on(
    models: Models[OnlineClassifier],
    duplicate: Callable[[OnlineClassifier], dict[str, OnlineClassifier]],
) -> None:
    """The break comes after a tree's first split, and before its second."""
    X, y = stream(600)
    original = models.fresh().partial_fit(X[:250], y[:250])
    others = duplicate(original)
    expected = original.partial_fit(X[250:], y[250:]).predict_proba(unseen())
    for how, other in others.items():
        answer = other.partial_fit(X[250:], y[250:]).predict_proba(unseen())
        require_same(expected, answer, f"after {how}")

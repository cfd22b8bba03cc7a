"""Start-up, and the batch evaluators beside scikit-learn's and aeon's on the same classifier."""

import logging
import sys
import tempfile
from functools import partial

import numpy as np
from aeon.benchmarking.resampling import stratified_resample_data
from sklearn import metrics, model_selection

import tsckit
from benchmarks.harness import TSC, Row, best_command, best_time
from tsckit.scaffold.classifier import Example as Centroid


def start_up():
    imports = "import numpy, attrs, pluggy, click"
    baseline, _ = best_command([sys.executable, "-c", imports], repeats=10)
    for argument in ("list-plugins", "--help"):
        seconds, peak = best_command([*TSC, argument], repeats=10)
        yield Row(f"tsc {argument}", seconds, imports, baseline, 0.5, peak)


def their_scores(y, proba):
    classes = np.unique(y)
    predicted = classes[proba.argmax(axis=1)]
    for score in (
        metrics.accuracy_score,
        metrics.balanced_accuracy_score,
        metrics.cohen_kappa_score,
        metrics.confusion_matrix,
    ):
        score(y, predicted)
    metrics.f1_score(y, predicted, average="macro")
    metrics.log_loss(y, proba)


def evaluators(rows):
    """A cheap classifier on both sides, so that the evaluator's own cost shows."""
    random = np.random.default_rng(0)
    X, y = random.normal(size=(rows, 1, 24)), np.resize(["walk", "run", "sit"], rows)
    train, test = (X[: rows // 2], y[: rows // 2]), (X[rows // 2 :], y[rows // 2 :])

    def holdout(X_train, y_train, X_test, y_test):
        their_scores(y_test, Centroid().fit(X_train, y_train).predict_proba(X_test))

    def cv():
        their_scores(
            y, model_selection.cross_val_predict(Centroid(), X, y, cv=5, method="predict_proba")
        )

    def resample():
        for number in range(10):
            holdout(*stratified_resample_data(*train, *test, number))

    for using, data, held_out, peer, theirs in [
        ("holdout", train, test, "scikit-learn", lambda: holdout(*train, *test)),
        ("cv", (X, y), None, "scikit-learn", cv),
        ("resample:10", train, test, "aeon, scikit-learn", resample),
    ]:
        ours = partial(tsckit.evaluate, Centroid(), data, test=held_out, using=using)
        yield Row(
            f"{using}, nearest centroid, {rows:,} cases", best_time(ours), peer, best_time(theirs)
        )


def grouped(count):
    """The same classifier on cases of 30 people."""
    random = np.random.default_rng(0)
    X, y = random.normal(size=(count, 1, 24)), np.resize(["walk", "run", "sit"], count)
    groups, splitter = random.integers(30, size=count), model_selection.StratifiedGroupKFold()

    def theirs():
        options = {"groups": groups, "cv": splitter, "method": "predict_proba"}
        their_scores(y, model_selection.cross_val_predict(Centroid(), X, y, **options))

    ours = partial(tsckit.evaluate, Centroid(), (X, y), groups=groups)
    name = f"cv by groups, nearest centroid, {count:,} cases"
    yield Row(name, best_time(ours), "scikit-learn", best_time(theirs))


def plotting(count):
    with tempfile.TemporaryDirectory() as folder:
        command = [*TSC, "plot", f"pump:1,rows={count}", "-o", f"{folder}/a.png"]
        seconds, peak = best_command(command, repeats=2)
    yield Row(f"tsc plot, {count:,} generated rows", seconds, peak_bytes=peak)


def rows(quick):
    logging.getLogger("tsckit").setLevel(logging.ERROR)
    yield from start_up()
    for size in (60, 3000) if quick else (60, 3000, 30_000):
        yield from evaluators(size)
        yield from grouped(size)
    yield from plotting(10**6 if quick else 10**7)

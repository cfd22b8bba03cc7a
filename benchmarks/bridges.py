"""Another library's classifier inside `tsckit.evaluate`, beside that library's own evaluation.

The same classifier does the work on both sides, so the aim is to be level.
"""

import logging
from functools import partial

import numpy as np
import river.evaluate
import river.metrics
from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier
from river import linear_model, preprocessing
from sklearn import model_selection
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tsckit
from benchmarks.harness import Row, best_time

LEVEL = 0.9


def cases(count, length):
    y = np.arange(count) % 2 == 0
    return np.random.default_rng(0).normal(size=(count, length)) + y[:, None] / 4, y


def compared(work, ours, peer, theirs):
    ours(), theirs()  # the first call imports and compiles
    return Row(work, best_time(ours, 0.5), peer, best_time(theirs, 0.5), LEVEL)


def scikit_learn_pipeline(count):
    X, y = cases(count, 100)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    scoring = ["accuracy", "balanced_accuracy", "f1_macro", "neg_log_loss"]
    return compared(
        f"cv of a scikit-learn pipeline, {count:,} cases",
        partial(tsckit.evaluate, model, (X, y), using="cv"),
        "cross_validate",
        partial(model_selection.cross_validate, model, X, y, scoring=scoring),
    )


def aeon_neighbours(count):
    X, y = cases(100 + count, 100)
    train, test = (X[:100, None], y[:100]), (X[100:, None], y[100:])
    model = KNeighborsTimeSeriesClassifier(distance="euclidean")

    def theirs():
        return model.clone().fit(*train).score(*test)

    ours = partial(tsckit.evaluate, model, train, test)
    return compared(f"holdout of aeon's 1-NN, {count:,} test cases", ours, "aeon", theirs)


def river_pipeline(count):
    X, y = cases(count, 10)
    stream = [(dict(enumerate(x)), label) for x, label in zip(X.tolist(), y.tolist(), strict=True)]
    model = preprocessing.StandardScaler() | linear_model.LogisticRegression()

    def theirs():
        river.evaluate.progressive_val_score(stream, model.clone(), river.metrics.Accuracy())

    ours = partial(tsckit.evaluate, model, stream)
    return compared(f"prequential of a river pipeline, {count:,} rows", ours, "river", theirs)


def rows(quick):
    logging.getLogger("tsckit").setLevel(logging.ERROR)
    for measure, sizes in [
        (scikit_learn_pipeline, (60, 3000, 30_000)),
        (aeon_neighbours, (20, 200, 2000)),
        (river_pipeline, (200, 5000, 50_000)),
    ]:
        yield from map(measure, sizes[: 2 if quick else None])

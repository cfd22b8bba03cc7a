"""The baseline, and the scores by class and by group."""

import json

import numpy as np
import pytest
from sklearn import metrics
from sklearn.dummy import DummyClassifier

import tsckit
from tests.toys import Majority, Nearest
from tsckit.results import ResultsFolder


def check_classes(result, made, weights=None):
    y, predicted = (
        np.concatenate([np.array([*p.classes, "no answer"])[getattr(p, key)] for p in made])
        for key in ("y", "predicted")
    )
    labels = sorted({*y, *predicted} - {"no answer"})
    precision, recall, _, count = metrics.precision_recall_fscore_support(
        y, predicted, labels=labels, sample_weight=weights, zero_division=np.nan
    )
    assert sorted(result.per_class) == labels
    for key, theirs in {"recall": recall, "precision": precision, "count": count}.items():
        np.testing.assert_allclose([result.per_class[label][key] for label in labels], theirs)
    return y, predicted


@pytest.mark.parametrize("using", ["cv", "holdout", "resample:3"])
@pytest.mark.parametrize("weighted", [False, True])
def test_they_equal_scikit_learns(using, weighted):
    class Weighing(Nearest):
        takes = tsckit.Input("series", weights=True)

    random = np.random.default_rng(0)
    X, y = random.normal(size=(120, 4)), random.choice(list("abc"), 120, p=[0.6, 0.3, 0.1])
    groups, weights = random.integers(9, size=120), random.uniform(size=120) ** weighted
    made = []
    result = tsckit.evaluate(
        Weighing(), (X, y, weights), groups=groups, using=using, sink=made.append
    )
    rows = np.concatenate([p.ids for p in made])
    groups, weights = groups[rows], weights[rows]
    y, predicted = check_classes(result, made, weights)
    dummy = DummyClassifier().fit(y, y, weights)
    assert result.baseline == pytest.approx(dummy.score(y, y, weights))
    theirs = {
        str(g): metrics.accuracy_score(y, predicted, sample_weight=weights * (groups == g))
        for g in set(groups)
    }
    assert {g: row["accuracy"] for g, row in result.per_group.items()} == pytest.approx(theirs)
    assert theirs[result.worst_group] == pytest.approx(min(theirs.values()))
    assert theirs[result.best_group] == pytest.approx(max(theirs.values()))


def test_a_stream_counts_the_first_row_that_has_no_answer():
    y, made = np.random.default_rng(0).choice(list("abc"), 200), []
    result = tsckit.evaluate(Majority(), (np.zeros((200, 1)), y), sink=made.append)
    check_classes(result, made)
    assert "recall" in tsckit.format_results([result])


def test_they_are_printed_and_kept(tmp_path):
    X, y = np.array([[0, 0, 5, 5, 0, 0.1, 0.2, 5]]).T, list("aabbaabb")
    cases = tsckit.as_batch(X, y, groups=list("ppppqqqq"))[0]
    result = tsckit.evaluate(Nearest(), cases, out=tmp_path)
    lines = [" ".join(line.split()) for line in tsckit.format_results([result]).splitlines()]
    assert {
        "Split: 2 folds of whole groups. It speaks for a new group.",
        "majority baseline 0.5000",
        "worst group (q) 0.7500",
        "best group (p) 1.0000",
        "class count recall precision predicted as a b",
        "a 4 1.0000 0.8000 4 0",
        "b 4 0.7500 1.0000 1 3",
    } <= set(lines)
    folder = ResultsFolder(tmp_path)
    kept = folder.cell(folder.slots()[0].key).result.to_json()
    assert kept == json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert (kept["worst_group"], kept["per_class"]["b"]["recall"]) == ("q", 0.75)


def test_of_many_classes_only_the_worst_are_printed():
    X, y = np.arange(40.0)[:, None] // 2, np.arange(40) // 2
    result = tsckit.evaluate(Nearest(), (X, y), test=(X % 19, y))
    table = tsckit.format_results([result]).split("\n\n")[-1].splitlines()
    assert (len(table), table[1].split()) == (14, ["19", "2", "0.0000", "-"])
    assert "the other 8" in table[-1]

"""Memory does not grow with cases x classes, and a label that names each case is refused."""

import tracemalloc

import numpy as np
import pytest
from sklearn import metrics

import tsckit
from tsckit.results import ResultsFolder

X = np.random.default_rng(0).normal(size=(15_000, 2))


def test_scores_of_many_classes_need_no_matrix(tmp_path):
    y = np.arange(len(X)) % 1000
    train, test = (X + y[:, None], y), (X[::-1] + y[:, None], y)
    tracemalloc.start()
    result = tsckit.evaluate("nb", train, test=test, predictions=tmp_path / "p.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * 1000 * 8 / 2
    assert result.confusion is None
    model = tsckit.classifier("nb").fit(*train)
    predicted = model.predict(test[0])
    assert result.metrics["kappa"] == pytest.approx(metrics.cohen_kappa_score(y, predicted))
    chances = model.predict_proba(test[0])[np.arange(len(y)), y].clip(np.finfo(float).eps)
    assert result.metrics["log_loss"] == pytest.approx(-np.log(chances).mean())


@pytest.mark.parametrize("using", ["cv:2", "cv:2,split=time"])
def test_a_results_folder_gets_every_probability_without_their_matrix(tmp_path, using):
    y = np.arange(len(X)) % 1000
    tracemalloc.start()
    result = tsckit.evaluate("nb", (X + y[:, None], y), using=using, out=tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * 1000 * 8 / 2
    folder, ids, chances = ResultsFolder(tmp_path), [], []
    for made in folder.cell(folder.slots()[0].key).predictions():
        ids += made.ids.tolist()
        chances += made.proba[np.arange(len(made.y)), made.y].tolist()
    assert ids == list(range(len(X) - result.n_scored, len(X)))
    loss = -np.log(np.clip(chances, np.finfo(float).eps, 1)).mean()
    assert result.metrics["log_loss"] == pytest.approx(loss)


@pytest.mark.parametrize("using", ["cv", "holdout", "resample"])
def test_a_label_that_names_each_case_is_refused(using):
    with pytest.raises(tsckit.DataError, match=r"15,000 classes in 15,000 cases.* like an id"):
        tsckit.evaluate("rboss", (X.repeat(10, axis=1), np.arange(len(X))), using=using)

"""Constant columns, the ends of the range of numbers, and weights far below 1."""

import numpy as np
import pytest

import tsckit
from tests.online.streams import as_stream, blobs
from tsckit_online import HoeffdingTree, NaiveBayes


@pytest.fixture(params=["ht", "eager ht", "nb", "hat", "arf:trees=3,max_features=1.0"])
def model(request):
    if request.param == "eager ht":
        return HoeffdingTree(grace_period=20, delta=0.1, tau=0.2)
    return tsckit.classifier(request.param)


def clouds(rows=200, features=3):
    y = np.arange(rows) % 2
    return np.random.default_rng(0).normal(size=(rows, features)) + 5 * y[:, None], y


@pytest.mark.parametrize(("seen", "new"), [(1, 2), (0, 1e-9), (np.nan, 3), (7, 1e200)])
def test_a_column_that_was_constant_or_empty_changes_no_answer(model, seen, new):
    X, y = blobs(400)
    X[y == 0, 0] = 0  # constant in one class only, which is evidence
    plain = model.clone().fit(X, y)
    model.fit(np.insert(X, 2, seen, axis=1), y)
    later = np.insert(X, 2, new, axis=1)
    assert (model.predict(later) == plain.predict(X)).all()
    found, expected = model.predict_proba(later), plain.predict_proba(X)
    rough = model.name == "arf"  # its probabilities come from rough logarithms
    np.testing.assert_allclose(found, expected, atol=1e-3 if rough else 1e-12)


def test_classes_ruled_out_by_different_columns_compete_on_the_others():
    X, y = clouds(features=4)
    later = X.copy()
    X[y == 0, 0], X[y == 1, 1] = 0.5, 0.5
    found = NaiveBayes().fit(X, y).predict_proba(later)
    np.testing.assert_allclose(found, NaiveBayes().fit(X[:, 2:], y).predict_proba(X[:, 2:]))


@pytest.mark.parametrize("scale", [1e-305, 1e-170, 1e-150, 1e-80, 1e80, 1e150, 1e160, 1e307])
def test_the_scale_of_the_values_does_not_matter(model, scale):
    X, y = clouds(600, 6)
    assert model.clone().fit(X[:400] * scale, y[:400]).score(X[400:] * scale, y[400:]) > 0.95
    X, y = blobs(300)
    scales = [scale, 1, 1 / scale if 1e-300 < scale < 1e300 else 1, scale]
    found = NaiveBayes().fit(X * scales, y).predict_proba(X * scales)
    np.testing.assert_allclose(found, NaiveBayes().fit(X, y).predict_proba(X), atol=1e-9)


def test_one_huge_value_spoils_no_other_class():
    X, y = blobs(300, spread=0.1)
    X[np.argmax(y == 2), 0] = np.finfo(float).max
    assert NaiveBayes().fit(X, y).score(X[y < 2], y[y < 2]) == 1


@pytest.mark.parametrize("weight", [0.5, 1.01 / 600, 1 / 600, 1e-9, 1e-300])
def test_equal_weights_below_1_are_no_weights(model, weight):
    X, y = blobs(600)
    X[:, 3] = (y + (X[:, 3] > 0)) % 3
    plain, batch = model.clone(), as_stream(X, y, {3: 3}, np.full(600, weight))
    expected = plain.test_then_train(batch.replace(weights=None))
    resamples = model.name in ("hat", "arf")  # then rounding may break a tie, or move a split
    assert (model.test_then_train(batch) != expected).sum() <= resamples
    found, expected = model.predict_proba(batch), plain.predict_proba(batch)
    np.testing.assert_allclose(found, expected, atol=1e-3 if resamples else 1e-9)


@pytest.mark.parametrize("kind", ["random", "rising", "one heavy", "by class"])
def test_every_route_learns_the_same_from_small_weights(model, kind, tmp_path):
    X, y = clouds()
    weights = {
        "random": np.random.default_rng(0).random(200) / 500,
        "rising": 0.97 ** np.arange(200)[::-1] / 100,
        "one heavy": np.where(np.arange(200) == 4, 1, 0.002),
        "by class": np.where(y, 1e-4, 9e-4),
    }[kind]
    whole = model.clone().fit(X, y, weights)
    resampled = (model.name, kind) == ("hat", "one heavy")  # which makes that row heavier still
    assert whole.score(X, y) > (0.9 if resampled else 0.95)
    for rows in np.split(np.arange(200), [1, 2, 9, 150]):
        tsckit.save(model.partial_fit(X[rows], y[rows], None, weights[rows]), tmp_path / "model")
        model = tsckit.load(tmp_path / "model")
    np.testing.assert_array_equal(model.predict_proba(X), whole.predict_proba(X))

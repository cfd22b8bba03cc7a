"""The approximations and bounds must never change a decision, on any instruction set."""

import numpy as np
import pytest

from tests.online import reference, reference_drift
from tests.online.streams import CPU_LEVELS, as_stream, awkward, blobs, drifting
from tsckit_online import AdaptiveRandomForest, HoeffdingAdaptiveTree, HoeffdingTree, NaiveBayes


def eager_settings(seed):
    random = np.random.default_rng([seed, 1])
    leaf = str(random.choice(["mc", "nb", "adaptive", "adaptive"]))
    return {
        "leaf": leaf,
        "grace_period": int(random.choice([15, 40])),
        "delta": float(random.choice([0.01, 0.5, 0.9])),
        "tau": float(random.choice([0, 0.1, 0.3])),
        "criterion": str(random.choice(["info_gain", "gini"])),
        "min_branch_fraction": float(random.choice([0, 0.01, 0.3])),
        "split_points": int(random.choice([1, 4, 10])),
        "binary_splits": random.random() < 0.3,
        "nb_threshold": int(random.choice([0, 30])),
        "preprune": random.random() < 0.8,
        "remove_poor_features": leaf == "mc" and random.random() < 0.7,
    }


def run_on_every_level(monkeypatch, model, batch, expected):
    outcomes = []
    for level in CPU_LEVELS:
        monkeypatch.setenv("TSCKIT_CPU", level)
        model = model.clone()
        assert model.test_then_train_codes(batch).tolist() == expected
        proba = model.predict_proba(batch)
        assert (proba.argmax(axis=1) == model.classify(batch)[0]).all()
        outcomes.append((proba.tobytes(), model.get_state()["tape"].tobytes()))
    assert len(set(outcomes)) == 1
    return model


@pytest.mark.parametrize("seed", range(40))
def test_naive_bayes(monkeypatch, seed):
    batch = awkward(seed, rows=250)
    expected = reference.run(reference.Bayes(batch.schema.nominal), batch)
    run_on_every_level(monkeypatch, NaiveBayes(), batch, expected)


@pytest.mark.parametrize("seed", range(80))
def test_tree(monkeypatch, seed):
    batch, settings = awkward(seed), eager_settings(seed)
    plain = reference.Tree(batch.schema.nominal, settings)
    expected = reference.run(plain, batch)
    model = run_on_every_level(monkeypatch, HoeffdingTree(**settings), batch, expected)
    assert model.size.nodes == plain.n_nodes


def offered(kind, settings):
    return {key: value for key, value in settings.items() if key in kind().get_params()}


@pytest.mark.parametrize("seed", range(24))
def test_adaptive_tree(monkeypatch, seed):
    batch = drifting(seed, rows=1500)
    settings = offered(HoeffdingAdaptiveTree, eager_settings(seed))
    settings["grace_period"] *= 1 if seed % 2 else 12  # so that some alternates are compared
    plain = reference_drift.AdaptiveTree(batch.schema.nominal, settings)
    expected = reference.run(plain, batch)
    model = run_on_every_level(monkeypatch, HoeffdingAdaptiveTree(**settings), batch, expected)
    assert model.size.nodes == reference_drift.count_nodes(plain.root)
    assert model.drift_rows().tolist() == sorted(plain.drifts)


@pytest.mark.parametrize("seed", range(16))
def test_forest(monkeypatch, seed):
    batch = drifting(seed, rows=600)
    model = AdaptiveRandomForest(
        **offered(AdaptiveRandomForest, eager_settings(seed)),
        trees=2,
        max_features=1 + seed % 5 * 2,
        poisson_mean=[1, 6][seed % 2],
        warning_delta=0.5 if seed % 4 else None,
        drift_delta=0.05,
        weighted_votes=seed % 3 > 0,
        random_state=seed,
    ).set_params(binary_splits=seed % 7 > 0, grace_period=50)
    plain = reference_drift.Forest(batch.schema, model.get_params(), reference.Unit())
    expected = np.array(reference.run(plain, batch))
    answers = model.clone().test_then_train_codes(batch)
    assert (expected.max(axis=1) - expected[np.arange(len(batch)), answers]).max() < 1e-3
    model = run_on_every_level(monkeypatch, model, batch, answers.tolist())
    assert model.size.nodes == sum(member.tree.n_nodes for member in plain.members)
    assert model.drift_rows().tolist() == sorted(plain.drifts)
    assert model.warning_rows().tolist() == sorted(plain.warnings)
    some = batch.take(slice(50))
    expected = list(map(plain.predict, some.X.tolist()))
    np.testing.assert_allclose(model.predict_proba(some), expected, atol=1e-3)


@pytest.mark.parametrize("scale", [1e-31, 1e-27, 1e25, 1e27, 1e-158, 1e-170, 1e160])
def test_products_at_the_edge_of_overflow_and_underflow(monkeypatch, scale):
    X, y = blobs(300, 12, spread=3)
    X[:, : 1 if scale < 1e-100 else None] *= scale
    batch = as_stream(X, y)
    run_on_every_level(monkeypatch, NaiveBayes(), batch, reference.run(reference.Bayes({}), batch))


def test_near_ties_are_settled_exactly(monkeypatch):
    X, y = blobs(400, 10, classes=2)
    X, y = np.repeat(X, 2, axis=0), np.tile([0, 1], 400)  # both classes see every row
    X[1::2] += np.random.default_rng(0).normal(0, 1e-7, (400, 10))
    batch = as_stream(X, y)
    run_on_every_level(monkeypatch, NaiveBayes(), batch, reference.run(reference.Bayes({}), batch))


@pytest.mark.parametrize("seed", range(12))
def test_lagging_costs_change_no_answer(monkeypatch, seed):
    """Long enough for Naive Bayes to let variances lag, with classes hard to tell apart."""
    random = np.random.default_rng(seed)
    rows, features = 30_000, random.choice([1, 3, 10, 30])
    X = random.standard_t(random.choice([2, 30]), (rows, features)) * 10.0 ** random.integers(-3, 3)
    X[rows // 2 :] *= random.choice([1, 0.1, 3])
    X[: rows * 2 // 3, 1:2] = random.choice([0, np.nan])  # no spread until late
    X[random.random(X.shape) < random.choice([0, 0.2])] = np.nan
    batch = as_stream(X, random.choice(3, rows, p=[0.5, 0.499, 0.001]))
    eager = NaiveBayes()  # weighted rows get no lag
    expected = eager.test_then_train_codes(batch, sample_weight=np.ones(rows)).tolist()
    model = run_on_every_level(monkeypatch, NaiveBayes(), batch, expected)
    for other in (model, NaiveBayes().fit(batch)):
        np.testing.assert_array_equal(other.predict_proba(batch), eager.predict_proba(batch))


@pytest.mark.parametrize("seed", range(10))
def test_probabilities(seed):
    batch = awkward(seed, rows=200)
    plain = reference.Bayes(batch.schema.nominal)
    reference.run(plain, batch)
    proba = NaiveBayes().fit(batch).predict_proba(batch)
    for row, found in zip(batch.X.tolist(), proba, strict=True):
        scores = np.array(plain.log_votes(row))
        odds = np.exp(scores - scores.max()) if scores.max() > -np.inf else np.array(plain.weights)
        np.testing.assert_allclose(found, odds / odds.sum(), atol=1e-9)

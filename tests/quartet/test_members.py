"""The ridge head against real refits, the tiled matrices against NumPy, and the trees."""

import numpy as np
import pytest

import tsckit
from tests.quartet import reference
from tests.quartet.cases import batch, small, waves
from tests.quartet.test_features import features
from tsckit.toolkit import CancelToken, WorkerPool
from tsckit_quartet import classifiers
from tsckit_quartet.features.views import Views
from tsckit_quartet.fitting import calibration, matrices, ridge
from tsckit_quartet.fitting.cases import Cases
from tsckit_quartet.fitting.workers import Workers
from tsckit_quartet.kernel import _kernels
from tsckit_quartet.model.members import softmax


@pytest.fixture
def workers():
    with WorkerPool(2) as pool, tsckit.progress("") as bar:
        yield Workers(pool, bar)


@pytest.fixture
def calibrations(monkeypatch):
    """The left-out scores of each head that is fitted, with the factor that it chose."""
    seen = []

    def sharpness(scores, guess):
        seen.append((scores, calibration.sharpness(scores, guess)))
        return seen[-1][1]

    monkeypatch.setattr(ridge, "sharpness", sharpness)
    return seen


def plain_features(model, data):
    """The head's scaled features of its training cases."""
    views = Views(model.ensemble_.scaler.scale(data, slice(None)))
    return np.hstack(
        [
            reference.scaled_features(
                features(part, views[part.view]).astype(float), part.rule == _kernels.SPARSE
            )
            for part in model.ensemble_.members[0].transforms
        ]
    )


def penalty_of(Z):
    return ridge.PENALTY * ((Z - Z.mean(axis=0)) ** 2).sum() / len(Z)


@pytest.mark.parametrize("groups", [None, np.arange(36) % 7, np.arange(36) ** 2 // 200])
def test_scores_and_left_out_scores_equal_real_refits(groups, calibrations):
    data = batch(*waves(36, 2, 24, noise=1), groups=groups)
    model = small("mrhydra", biases=84, groups=1).fit(data)
    ((left_out, factor),) = calibrations
    Z, ones = plain_features(model, data), np.ones(36)
    scores = reference.ridge(Z, data.y, ones, penalty_of(Z), 3)(Z)
    np.testing.assert_allclose(model.predict_proba(data), softmax(factor * scores), atol=1e-4)
    units = np.arange(36) if groups is None else groups
    for unit in (0, 3):
        out = units == unit
        refit = reference.ridge(Z[~out], data.y[~out], ones[~out], penalty_of(Z), 3)
        np.testing.assert_allclose(left_out.answers[out], refit(Z[out]), atol=1e-3)


@pytest.mark.parametrize("in_chunks", [False, True])
def test_the_head_solves_the_weighted_problem(in_chunks, calibrations, monkeypatch):
    monkeypatch.setattr(classifiers, "_MOST_EQUATIONS", 100 if in_chunks else 1000)
    X, y = waves(150, 1, 24, noise=1)
    weights = np.random.default_rng(0).uniform(0.1, 3, 150)
    weights /= (np.bincount(y, weights) / 50)[y]
    data = batch(X, y, weights=weights, groups=np.arange(150) // 10)
    model = small("minirocket", biases=84).fit(data)
    ((left_out, factor),) = calibrations
    (part,) = model.ensemble_.members[0].transforms
    Z = features(part, model.ensemble_.scaler.scale(data, slice(None))).astype(float)
    Z -= np.average(Z, 0, weights)
    Z /= np.sqrt(np.average(Z**2, 0, weights)).clip(1e-9)
    scores = reference.ridge(Z, y, weights, penalty_of(Z), 3)(Z)
    np.testing.assert_allclose(model.predict_proba(X), softmax(factor * scores), atol=3e-3)
    # In chunks, a fifth of the groups are left out together; otherwise each is in turn.
    rows = left_out.cases.rows if in_chunks else np.arange(10)
    assert np.unique(np.bincount(rows // 10)).tolist() in ([0, 10], [10])
    rest = np.setdiff1d(np.arange(150), rows)
    refit = reference.ridge(Z[rest], y[rest], weights[rest], penalty_of(Z), 3)
    np.testing.assert_allclose(left_out.answers[: len(rows)], refit(Z[rows]), atol=0.02)


def test_the_sharpness_recovers_a_known_factor():
    random = np.random.default_rng(0)
    scores = random.normal(size=(20_000, 4))
    y = (softmax(2.5 * scores).cumsum(axis=1) < random.random((20_000, 1))).sum(axis=1)
    cases = Cases.of(batch(np.zeros((len(y), 1, 1)), y), np.ones(4))
    for guess in (0.05, 300):
        found = calibration.sharpness(calibration.LeftOut(cases, scores), guess)
        assert found == pytest.approx(2.5, rel=0.03)


def test_the_sharpness_stays_finite_when_no_case_is_wrong():
    y = np.arange(18) % 2
    cases = Cases.of(batch(np.zeros((18, 1, 1)), y), np.ones(2))
    factor = calibration.sharpness(calibration.LeftOut(cases, np.eye(2)[y]), 4)
    assert softmax(factor * np.eye(2))[0, 0] == pytest.approx(1 - 1 / 20, abs=1e-3)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("size", "depth"), [(1, 1), (5, 9000), (17, 1), (700, 300)])
def test_tiled_matrices_equal_numpy(size, depth, order, workers):
    rows = np.random.default_rng(0).normal(size=(size, depth)).astype(np.float32, order=order)
    wanted = rows.astype(float) @ rows.T / depth + np.eye(size)
    square = np.eye(size, dtype=np.float32)
    matrices.add_square(rows, square, workers, 1 / depth)
    np.testing.assert_allclose(square, np.tril(wanted), atol=1e-5)
    assert matrices.factorise(square, workers)
    root = matrices.inverse_root(square, workers)
    np.testing.assert_allclose(root @ root.T @ wanted, np.eye(size), atol=1e-4)
    np.testing.assert_allclose(matrices.solve(square, wanted[:2]), np.eye(size)[:2], atol=1e-4)
    assert not matrices.factorise(-square, workers)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("size", "depth"), [(1, 1), (5, 9001), (33, 2), (700, 301)])
def test_rounded_products_are_close_for_rows_of_any_size(size, depth, order, workers, monkeypatch):
    random = np.random.default_rng(0)
    rows = random.normal(size=(size, depth)) * 10.0 ** random.integers(-8, 12, (size, 1))
    rows[1:2], rows[2:3], rows[3:4], rows[4:5, 1:] = 0, 7, -7, 0  # the least and largest sums
    rows, found = rows.astype(np.float32, order=order), set()
    wanted = rows.astype(float) @ rows.T
    for level in ("baseline", "avx2", "avx512"):
        monkeypatch.setenv("TSCKIT_CPU", level)
        square = np.zeros((size, size), np.float32)
        matrices.add_feature_square(rows, square, workers)
        found.add(np.tril(square).tobytes())
    lengths = np.sqrt(wanted.diagonal())
    assert (np.tril(abs(square - wanted)) <= 5e-4 * np.outer(lengths, lengths)).all()
    assert len(found) == 1


def grow(X, y, draws, count=1):
    table = np.ascontiguousarray(np.float32(X).reshape(len(X), -1, 16).transpose(1, 0, 2))
    uniforms = np.random.default_rng(0).random(_kernels.UNIFORM_COUNT, np.float32)
    rows = np.argsort(y).astype(np.int32)
    trees = [(rows, seed, (seed + 0.5) / count) for seed in range(count)]
    return _kernels.grow_trees(table, np.int32(y), uniforms, draws, trees, CancelToken())


def walk(nodes, x):
    at = 0
    while nodes[at, 0] >= 0:
        at += nodes[at, 1] + (x[nodes[at, 0]] > nodes[at, 2:].view(np.float32)[0])
    return nodes[at, 1]


def test_a_tree_splits_until_its_leaves_are_pure_and_votes_as_a_plain_walk_does():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200, 48)).astype(np.float32), random.integers(5, size=200)
    X[:, :32] = 7  # a node must draw again when nothing that it drew varies
    (nodes,) = grow(X[:152], y[:152], draws=1)
    walked = [walk(nodes, x) for x in X]
    assert walked[:152] == y[:152].tolist()
    votes, table = np.zeros((200, 5)), np.pad(X, [(0, 8), (0, 0)]).T.copy()
    _kernels.add_votes(table, nodes, np.int32([0]), votes)
    assert (votes == np.eye(5)[walked]).all()


@pytest.mark.parametrize("seed", range(10))
def test_a_node_takes_the_split_of_least_entropy(seed):
    random = np.random.default_rng(seed)
    X, y = random.random((300, 32)) < random.random(32), random.integers(4, size=300)

    def entropy(labels):
        counts = np.unique(labels, return_counts=True)[1]
        return -(counts * np.log2(counts / len(labels))).sum()

    costs = [entropy(y[column]) + entropy(y[~column]) for column in X.T]
    assert costs[grow(X, y, draws=2)[0][0, 0]] == pytest.approx(min(costs), abs=0.03)


def test_equally_good_features_are_chosen_equally_often():
    y = np.arange(6) % 2
    roots = [nodes[0, 0] for nodes in grow(np.tile(y[:, None], 32), y, draws=2, count=1600)]
    assert np.bincount(roots) == pytest.approx(50, abs=30)


def test_cases_that_nothing_tells_apart_share_the_trees():
    leaves = [nodes[0, 1] for nodes in grow(np.zeros((10, 16)), np.arange(10) // 7, 1, count=50)]
    assert np.bincount(leaves).tolist() == [35, 15]

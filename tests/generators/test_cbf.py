import numpy as np
import pytest

import tsckit
from tsckit_generators import CBF


def class_means(X, labels, order):
    return np.array([X[labels == label].mean(axis=0) for label in order])


def test_the_mean_series_are_those_of_saitos_definition():
    steps, expected = np.arange(1, 129), np.zeros((3, 128))
    for a in range(16, 33):
        for b in range(a + 32, a + 97):
            rise = (steps - a) / (b - a)
            expected += np.array([rise * 0 + 6, 6 * rise, 6 - 6 * rise]) * (
                (a <= steps) & (steps <= b)
            )
    batch = CBF(n=30_000).read()
    found = class_means(batch.X[:, 0], batch.labels, ["cylinder", "bell", "funnel"])
    np.testing.assert_allclose(found, expected / (17 * 65), atol=0.12)
    assert batch.X[:, 0, :15].std() == pytest.approx(1, abs=0.01)
    assert batch.X[batch.y == 0, 0, 40].std() == pytest.approx(2**0.5, abs=0.04)


def test_the_series_do_not_depend_on_the_batch_size_or_the_count():
    whole = CBF(n=40, length=50).read()
    pieces = tsckit.concatenate(list(CBF(n=20, length=50).batches(7)))
    assert whole.X.shape == (40, 1, 50)
    np.testing.assert_array_equal(pieces.X, whole.X[:20])


def test_seeds_and_splits_share_no_series():
    sources = [CBF(), CBF().test_split(), CBF(seed=1), CBF(seed=1).test_split()]
    firsts = np.concatenate([source.read().X[:, 0, 0] for source in sources])
    assert len(set(firsts)) == 240
    assert sources[1].test_split() is None
    assert tsckit.source(sources[1].spec).read().X.tolist() == sources[1].read().X.tolist()

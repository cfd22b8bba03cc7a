import pickle

import numpy as np
import pytest

from tests.boss import reference
from tests.boss.cases import archive, waves
from tsckit_boss import BOSS, Member
from tsckit_boss.boss import retain
from tsckit_boss.members import windows


@pytest.mark.parametrize(
    ("length", "expected"),
    [
        (4, [4]),
        (9, [4, 6, 8]),
        (10, [10]),
        (15, [10, 11, 12, 13, 14, 15]),
        (24, [10, 12, 14, 16, 18, 20, 22, 24]),
        (40, list(range(10, 41, 3))),
    ],
)
def test_the_grid_of_windows(length, expected):
    assert list(windows(length)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_the_ensemble_equals_the_reference(seed):
    (X, y), (test, _) = waves(14, 26, seed, noise=1), waves(9, 26, seed + 10, noise=1)
    expected = reference.boss(X[:, 0], y, windows(26))
    model = BOSS().fit(X, y)
    assert {(m.window, m.word_length, m.norm): m.correct for m in model.members_} == {
        key: member.correct() for key, member in expected.items()
    }
    votes = [np.eye(3)[member.predict(test[:, 0])] for member in expected.values()]
    np.testing.assert_allclose(model.predict_proba(test), np.mean(votes, axis=0))
    left_out = [np.eye(3)[y[member.neighbours()]] for member in expected.values()]
    np.testing.assert_allclose(model.train_estimate(), np.mean(left_out, axis=0))


def test_a_full_ensemble_takes_only_the_better_and_evicts_the_earliest_worst():
    scores = [95, 95, 99, 95, 96, 91, 100]
    candidates = [Member(0, 10 + i, 8, True, 0, n, 100, 1) for i, n in enumerate(scores)]
    assert [m.window for m in retain(candidates[:5], most=3)] == [11, 12, 14]
    assert [m.correct for m in retain(candidates)] == [95, 95, 99, 95, 96, 100]


def test_no_more_than_500_members_are_kept():
    X, y = np.repeat([[0.0], [1], [0], [1]], 1600, axis=1), [0, 1, 0, 1]
    assert len(BOSS().fit(X, y).members_) == 500


def test_each_channel_has_its_own_members():
    X, y = waves(15, 30, channels=2, noise=1)
    together = BOSS().fit(X, y).members_
    for channel in range(2):
        alone = BOSS().fit(X[:, channel], y).members_
        assert [m[1:] for m in together if m.channel == channel] == [m[1:] for m in alone]


@pytest.mark.parametrize(
    ("name", "members", "right"),
    [
        ("ItalyPowerDemand", 4, 935),
        ("ECG200", 41, 87),
        ("SonyAIBORobotSurface1", 11, 380),
        ("ArrowHead", 34, 145),
    ],
)
def test_the_check_values_of_the_archive(shared_data, name, members, right):
    model = BOSS().fit(*archive(shared_data, name, "TRAIN"))
    X, y = archive(shared_data, name, "TEST")
    assert (len(model.members_), (model.predict(X) == y).sum()) == (members, right)
    if name == "ItalyPowerDemand":
        found = [(m.window, m.word_length, m.norm, m.correct) for m in model.members_]
        assert found == [(w, 8, False, n) for w, n in {14: 59, 16: 61, 18: 64, 20: 60}.items()]


def test_bags_kept_from_the_fit_vote_as_rebuilt_ones_do():
    model, (X, _) = BOSS(n_jobs=2).fit(*waves(40, 90, noise=2)), waves(60, 90, seed=1, noise=2)
    rebuilt = pickle.loads(pickle.dumps(model))
    assert model.predict_proba(X).tolist() == rebuilt.predict_proba(X).tolist()

import collections

import numpy as np
import pytest

from tests.boss import reference
from tests.boss.cases import waves
from tsckit_boss import RBOSS, Member
from tsckit_boss.kernel._surrogate import observe
from tsckit_boss.members import pool_size
from tsckit_boss.sampling import choose_queries, in_proportion
from tsckit_boss.search.selection import Candidates, GuidedCandidates

X, Y = waves(30, 120, noise=1.5)


def test_the_vote_equals_the_reference_on_each_subsample():
    model, test = RBOSS(ensemble_size=12, max_ensemble_size=5).fit(X, Y), waves(6, 120, 1)[0]
    votes, left_out = np.zeros((6, 3)), np.zeros((30, 3))
    for number, member in enumerate(model.members_):
        rows = list(model.bags(number))
        expected = reference.Member(X[rows, 0], Y[rows], *member[1:4])
        assert (len(rows), member.correct) == (21, expected.correct())
        votes += (expected.correct() / 21) ** 4 * np.eye(3)[expected.predict(test[:, 0])]
        left_out[rows] += member.accuracy**4 * np.eye(3)[Y[rows][expected.neighbours()]]
    left_out[~left_out.any(axis=1)] = 1
    for found, totals in [(model.predict_proba(test), votes), (model.train_estimate(), left_out)]:
        np.testing.assert_allclose(found, totals / totals.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("guided", [False, True])
def test_the_filter_keeps_the_best_of_exactly_k_candidates(guided):
    every = RBOSS(guided_selection=guided, filter_by_accuracy=False).fit(X, Y).members_
    kept = RBOSS(guided_selection=guided).fit(X, Y).members_
    assert len({member[1:4] for member in every}) == 250
    assert set(kept) <= set(every)
    assert sorted(m.correct for m in kept) == sorted(m.correct for m in every)[-50:]


def test_the_search_ends_with_the_pool():
    model = RBOSS(filter_by_accuracy=False).fit(X[:, :, :24], Y)
    assert len({member[1:4] for member in model.members_}) == pool_size(24) == 80


@pytest.mark.parametrize("channels", [3, 30])
def test_channels_take_turns(channels):
    model = RBOSS(ensemble_size=100, filter_by_accuracy=False).fit(*waves(channels=channels))
    counts = collections.Counter(member.channel for member in model.members_)
    assert [counts[c] for c in range(channels)] == np.bincount(np.arange(100) % channels).tolist()


def test_weights_can_be_turned_off():
    assert set(RBOSS(use_weights=False).fit(X, Y).weights_) == {1}


def test_members_that_got_nothing_right_still_vote():
    model = RBOSS().fit(X[:3], Y[:3])
    assert {member.correct for member in model.members_} == {0}
    assert model.predict(X[:3]).tolist() == Y[:3].tolist()


@pytest.mark.parametrize(
    ("settings", "size"),
    [
        ({"train_proportion": 0.5}, 15),
        ({"train_proportion": None}, 30),
        ({"train_proportion": 0.01}, 2),
        ({"max_train_instances": 10}, 10),
        ({"max_train_instances": 25}, 21),
        ({"max_train_instances": np.int64(25), "train_proportion": 1}, 25),
    ],
)
def test_the_smaller_sample_size_wins(settings, size):
    assert len(RBOSS(ensemble_size=3, **settings).fit(X, Y).bags(0)) == size


def test_the_fast_estimate_scores_500_cases_against_all():
    series, y = waves(800, 12, noise=1)
    model = RBOSS(ensemble_size=1, fast_train_estimate=True).fit(series, y)
    (member,), rows = model.members_, np.array(list(model.bags(0)))
    expected = reference.Member(series[rows, 0], y[rows], *member[1:4])
    queries = choose_queries(y.astype(np.int32), 560, member.seed, 500)
    right = y[rows][expected.neighbours()] == y[rows]
    assert (member.correct, member.scored, len(set(queries))) == (right[queries].sum(), 500, 500)


def test_classes_take_turns_as_queries_but_keep_their_shares_as_cases():
    labels = np.repeat([0, 1, 2], [900, 99, 1]).astype(np.int32)
    assert np.bincount(labels[choose_queries(labels, 1000, 0, 101)]).tolist() == [50, 50, 1]
    assert np.bincount(labels[in_proportion(labels, 101, 0)]).tolist() == [90, 10, 1]


def test_the_seed_decides_the_model():
    first, again, other = (RBOSS(random_state=seed).fit(X, Y).members_ for seed in (1, 1, 2))
    assert first == again != other


def test_the_surrogate_is_an_exact_gaussian_process():
    x, seen, values = np.linspace(0, 3, 12), [2, 7, 7, 11], np.array([1.0, -1, -0.8, 0.5])
    prior = np.exp(-((x[:, None] - x) ** 2))
    mean, covariance = np.zeros(12), prior.copy()
    observe(mean, covariance, seen, values, 0.1)
    gain = prior[:, seen] @ np.linalg.inv(prior[np.ix_(seen, seen)] + 0.1 * np.eye(4))
    np.testing.assert_allclose(mean, gain @ values)
    np.testing.assert_allclose(np.tril(covariance), np.tril(prior - gain @ prior[seen]), atol=1e-12)


def test_guidance_finds_a_peak_inside_the_grid():
    def share_near_peak(pool):
        picked = []
        for _ in range(10):
            for recipe in pool.take(20):
                accuracy = 0.5 + 0.4 * np.exp(-(((recipe[1] - 200) / 80) ** 2))
                pool.learn(Member(*recipe, round(200 * accuracy), 200, 1))
                picked.append(recipe[1])
        return np.mean(abs(np.array(picked) - 200) < 60)

    assert share_near_peak(GuidedCandidates(0, 700, 1)) > 2 * share_near_peak(Candidates(0, 700, 1))


@pytest.mark.parametrize("limit", [None, "8MB"])
def test_tied_weights_pick_the_class_that_the_probabilities_do(limit):
    model = RBOSS(ensemble_size=40, max_ensemble_size=30, memory_limit=limit)
    model.fit(*waves(12, 400, noise=9))
    model.ensemble_.weights = [0.1, 0.2, 0.3] * 10  # whose sums depend on their order
    X, _ = waves(300, 400, seed=1, noise=9)
    proba = model.predict_proba(X)
    assert np.isclose(*np.sort(proba)[:, -2:].T).any()
    assert model.predict(X).tolist() == proba.argmax(axis=1).tolist()

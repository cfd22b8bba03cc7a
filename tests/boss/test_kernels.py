import os
import signal
import threading
import time

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from tests.boss import reference
from tsckit.toolkit import Cancelled, CancelToken
from tsckit_boss.kernel._kernels import Matcher, Workspace, sample_rows


def spikes(rng, shape):
    return rng.normal(size=shape) * np.where(rng.random(shape) < 0.05, 1e9, 1)


def padded(rng, shape):
    return rng.normal(size=shape) * (np.arange(shape[1]) < rng.integers(0, shape[1], (shape[0], 1)))


KINDS = {
    "noise": lambda rng, shape: rng.normal(size=shape),
    "walk": lambda rng, shape: rng.normal(size=shape).cumsum(axis=1),
    "smooth": lambda rng, shape: np.sin(np.arange(shape[1]) * rng.random((shape[0], 1)) / 5),
    "steps": lambda rng, shape: (rng.random(shape) < 0.1).cumsum(axis=1).astype(float),
    "offset": lambda rng, shape: rng.normal(size=shape) + 1e4,
    "tiny": lambda rng, shape: rng.normal(size=shape) * 1e-9,
    "flat": lambda rng, shape: np.ones(shape) * rng.integers(0, 3, (shape[0], 1)),
    "spikes": spikes,
    "padded": padded,
}


def workspace(series, labels=None, size=None, token=None):
    labels = np.arange(len(series)) % 3 if labels is None else labels
    keeps_words, size = size is None, size or len(series)
    return Workspace(
        series[:, None], labels.astype("i4"), size, 4, keeps_words, token or CancelToken()
    )


def assert_matches_reference(series, queries, window, word_length, norm, size=None):
    labels = np.arange(len(series)) % 3
    space = workspace(series, labels, size)
    settings_ = (0, window, word_length, norm, 7)
    bags = space.build_bags(*settings_)
    expected = reference.Member(series[bags.rows], labels[bags.rows], window, word_length, norm)
    np.testing.assert_allclose(bags.breakpoints, expected.limits, rtol=1e-12)
    assert sorted(zip(*bags.unpack(), strict=True)) == sorted(
        (word, case, count) for case, bag in enumerate(expected.bags) for word, count in bag.items()
    )
    rows, neighbours = space.leave_one_out(*settings_)
    assert neighbours.tolist() == rows[expected.neighbours()].tolist()
    correct, bag_bytes = space.score_member(*settings_)
    assert correct == expected.correct()
    assert bags.nbytes == bag_bytes

    matcher = Matcher(queries[:, None], len(rows), CancelToken())
    for case, query in enumerate(queries):
        spelt = reference.words(query, window, norm, expected.limits)
        assert matcher.words(bags, case).tolist() == spelt.tolist()
        distances = expected.distances(reference.bag(spelt))
        assert matcher.distances(bags, case).tolist() == distances.tolist()
    votes = np.zeros((len(queries), 3))
    matcher.vote([bags], [0.5], labels.astype(np.int32), votes)
    assert votes.tolist() == (np.eye(3)[expected.predict(queries)] / 2).tolist()


@pytest.fixture(params=["baseline", "avx2", "best"])
def every_cpu(request, monkeypatch):
    monkeypatch.setenv("TSCKIT_CPU", request.param)


def test_the_reference_gives_the_check_values():
    found = reference.features(np.array([0.0, 1, 3, 2, 5, 4, 4, 1, 0, 2]), 8, False)[0]
    expected = [4.1876, 0, -1.6853, -0.7241, 0.5433, 0.1383, -0.4085, 0.4475]
    np.testing.assert_allclose(found, expected, atol=5e-5)


@settings(max_examples=250, deadline=None, derandomize=True, database=None)
@given(
    kind=st.sampled_from(sorted(KINDS)),
    cases=st.integers(2, 40),
    length=st.integers(4, 70),
    word_length=st.sampled_from([8, 10, 12, 14, 16]),
    norm=st.booleans(),
    data=st.data(),
)
def test_a_member_equals_the_reference(kind, cases, length, word_length, norm, data):
    series = KINDS[kind](np.random.default_rng([cases, length]), (cases + 3, length))
    window, size = data.draw(st.integers(4, length)), data.draw(st.integers(2, cases))
    assert_matches_reference(series[:cases], series[cases:], window, word_length, norm, size)


@pytest.mark.usefixtures("every_cpu")
@pytest.mark.parametrize(
    ("kind", "shape", "window", "word_length", "norm"),
    [
        ("noise", (200, 40), 10, 8, True),  # rare words beside common ones
        ("walk", (70, 130), 25, 16, False),  # the longest words
        ("padded", (37, 90), 13, 12, False),
        ("noise", (6, 5000), 4, 8, True),  # scores beyond 16 bits
        ("walk", (12, 12000), 4, 10, False),  # more binning values than a 16-bit counter holds
    ],
)
def test_larger_members_equal_the_reference(kind, shape, window, word_length, norm):
    series = KINDS[kind](np.random.default_rng(1), shape)
    assert_matches_reference(series[2:], series[:2], window, word_length, norm)


@pytest.mark.parametrize("factor", [2.0**-1000, 2.0**1000])
def test_extreme_units_change_nothing(factor):
    series = KINDS["walk"](np.random.default_rng(2), (10, 60))
    usual, scaled = (
        workspace(x).build_bags(0, 20, 16, False, 0) for x in (series, series * factor)
    )
    np.testing.assert_array_equal(usual.unpack(), scaled.unpack())


@pytest.mark.usefixtures("every_cpu")
@pytest.mark.parametrize(("kind", "cases"), [*((kind, 90) for kind in KINDS), ("walk", 150)])
def test_a_window_keeps_its_best_word_length_and_the_shorter_on_a_tie(kind, cases):
    space = workspace(KINDS[kind](np.random.default_rng(3), (cases, 80)))
    for window in range(4, 81, 4):
        found = space.score_window(0, window, 0)
        assert [norm for norm, *_ in found] == [False, True]
        for norm, word_length, correct, bag_bytes in found:
            scores = {n: space.score_member(0, window, n, norm, 0) for n in (8, 10, 12, 14, 16)}
            assert word_length == max(scores, key=lambda n: scores[n][0])
            assert correct == scores[word_length][0]
            assert bag_bytes >= scores[word_length][1]


@pytest.mark.usefixtures("every_cpu")
@pytest.mark.parametrize("kind", ["smooth", "padded", "steps"])
@pytest.mark.parametrize("window", [5, 21])
def test_members_of_one_window_vote_on_many_cases_as_the_reference_does(kind, window):
    series = KINDS[kind](np.random.default_rng(8), (60, 40))
    train, labels = series[:12], np.arange(12, dtype=np.int32)
    space, members, expected = workspace(train, labels, 9), [], np.zeros((60, 12))
    weights = 2.0 ** np.arange(12)  # more members than can share one transform
    for seed, weight in enumerate(weights):
        settings_ = (window, 8 + seed % 5 * 2, seed % 2)
        members.append(bags := space.build_bags(0, *settings_, seed))
        found = reference.Member(train[bags.rows], labels[bags.rows], *settings_).predict(series)
        expected[np.arange(60), found] += weight
    votes = np.zeros_like(expected)
    Matcher(series[:, None], 9, CancelToken()).vote(members, weights, labels, votes)
    assert votes.tolist() == expected.tolist()


def test_scoring_stops_only_when_the_bar_is_out_of_reach():
    space = workspace(KINDS["walk"](np.random.default_rng(4), (30, 50)))
    correct, _ = space.score_member(0, 12, 8, True, 0)
    assert space.score_member(0, 12, 8, True, 0, correct)[0] == correct
    assert space.score_member(0, 12, 8, True, 0, correct + 1)[0] == -1


def test_samples_are_uniform_without_repeats():
    labels = (np.arange(20) % 10).astype(np.int32)
    samples = np.array([sample_rows(labels, 5, seed) for seed in range(4000)])
    assert all(len(set(sample)) == 5 for sample in samples)
    np.testing.assert_allclose(np.bincount(samples.ravel()), 1000, rtol=0.12)


def test_a_sample_holds_two_classes_whenever_the_data_does():
    labels = (np.arange(5000) == 77).astype(np.int32)
    assert all(77 in sample_rows(labels, 2, seed) for seed in range(20))


def test_a_cancelled_token_stops_the_work():
    token = CancelToken()
    space = workspace(np.zeros((5, 30)), token=token)
    token.cancel()
    with pytest.raises(Cancelled):
        space.score_window(0, 10, 0)


def test_a_deadline_reaches_the_middle_of_a_kernel():
    token = CancelToken()
    space = workspace(np.random.default_rng(5).normal(size=(150_000, 12)), token=token)
    started = time.monotonic()
    token.cancel_after(0.1)
    with pytest.raises(Cancelled):
        space.score_window(0, 4, 0)
    assert time.monotonic() - started >= 0.1


def test_ctrl_c_reaches_the_middle_of_a_kernel():
    space = workspace(np.random.default_rng(5).normal(size=(150_000, 12)))  # takes many seconds
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    started = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        space.score_window(0, 4, 0)
    assert time.process_time() - started < 2


@pytest.mark.parametrize("settings_", [(1, 10, 8), (0, 3, 8), (0, 31, 8), (0, 10, 18), (0, 10, 9)])
def test_settings_out_of_range_are_refused(settings_):
    with pytest.raises(ValueError, match="out of range"):
        workspace(np.zeros((5, 30))).score_member(*settings_, True, 0)


def test_scoring_that_outlasts_its_patience_is_cut_short():
    space = workspace(KINDS["walk"](np.random.default_rng(4), (100, 50)))
    assert space.score_member(0, 12, 8, True, 0, most_seconds=0)[0] == -1
    assert space.score_member(0, 12, 8, True, 0)[0] > 0


@pytest.mark.usefixtures("every_cpu")
def test_many_series_are_scored_in_tiles_as_they_are_matched_one_by_one():
    series = KINDS["walk"](np.random.default_rng(6), (1100, 200))
    space, matcher = workspace(series), Matcher(series[:, None], 1100, CancelToken())
    bags, (_, neighbours) = space.build_bags(0, 10, 8, 1, 0), space.leave_one_out(0, 10, 8, 1, 0)
    table = np.array([matcher.distances(bags, case) for case in range(1100)], dtype=float)
    np.fill_diagonal(table, np.inf)
    assert neighbours.tolist() == table.argmin(axis=1).tolist()


@pytest.mark.usefixtures("every_cpu")
def test_a_neighbour_is_never_a_case_that_the_fold_may_not_learn_from():
    rng, labels = np.random.default_rng(7), np.arange(70, dtype=np.int32) % 3
    series = KINDS["walk"](rng, (70, 40))
    tested = 1 << rng.integers(0, 16, 70)
    barred = tested | rng.integers(0, 2**16, 70) | 1  # so the first fold has no neighbours
    folds = np.column_stack([tested, barred]).astype(np.uint16)
    space = Workspace(series[:, None], labels, 70, 4, False, CancelToken(), folds)
    member = reference.Member(series, labels, 12, 8, True)
    table = np.array([member.distances(bag) for bag in member.bags])
    table[tested[:, None] & barred != 0] = np.inf
    rows, neighbours = space.leave_one_out(0, 12, 8, True, 0)
    assert rows.tolist() == np.flatnonzero(tested != 1).tolist() != list(range(70))
    assert neighbours.tolist() == table[rows].argmin(axis=1).tolist()
    assert space.score_member(0, 12, 8, True, 0)[0] == (labels[rows] == labels[neighbours]).sum()

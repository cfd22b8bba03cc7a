import itertools

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats

from tsckit_experiments.reporting import ranking


def test_holm_on_a_worked_example():
    adjusted = ranking.holm(np.array([0.01, 0.04, 0.03, 0.005, 0.6, 0.7]))
    assert adjusted == pytest.approx([0.05, 0.12, 0.12, 0.03, 1, 1])


@given(st.integers(0, 2**32 - 1), st.integers(1, 9), st.integers(1, 6))
def test_ranks_share_ties_as_scipys_do(seed, rows, columns):
    merits = np.random.default_rng(seed).integers(0, 4, (rows, columns)).astype(float)
    assert ranking.mean_ranks(merits) == pytest.approx(stats.rankdata(-merits, axis=1).mean(0))


@pytest.mark.parametrize("levels", [6, 10**6])
@pytest.mark.parametrize("n", [3, 5, 8, 10, 13, 14, 60])
def test_p_values_are_scipys_with_and_without_ties(n, levels):
    counts = np.random.default_rng(n).integers(0, levels, (n, 2))
    gaps = counts[:, 0] - counts[:, 1]
    [test] = ranking.pair_tests(counts / 10**6)  # whose differences tie only after rounding
    assert test.p == pytest.approx(stats.wilcoxon(gaps).pvalue)
    assert test[2:5] == (sum(gaps > 0), sum(gaps == 0), sum(gaps < 0))


@pytest.mark.parametrize("n", [9, 40])
def test_equal_classifiers_do_not_differ(n):
    assert ranking.pair_tests(np.ones((n, 2)))[0][2:] == (0, n, 0, 1, 1, 0)


@given(st.sets(st.sampled_from(list(itertools.combinations(range(6), 2)))))
def test_cliques_are_the_maximal_runs_with_no_difference(differ):
    pairs = itertools.combinations(range(6), 2)
    tests = [
        ranking.PairTest(a, b, 0, 0, 0, 0, 0.01 if (a, b) in differ else 0.5, 1) for a, b in pairs
    ]
    runs = [
        (first, last)
        for first, last in itertools.combinations(range(6), 2)
        if not any(first <= a and b <= last for a, b in differ)
    ]
    maximal = [r for r in runs if not any(o != r and o[0] <= r[0] and r[1] <= o[1] for o in runs)]
    assert ranking.cliques(tests, 6, 0.05) == maximal


@pytest.mark.parametrize("k", [2, 3, 5])
def test_the_fewest_data_sets_are_just_enough_for_a_clean_sweep(k):
    def least_p(n):
        merits = np.outer(np.arange(1, n + 1), np.arange(k, 0, -1.0))
        return min(test.adjusted_p for test in ranking.pair_tests(merits))

    fewest = ranking.fewest_data_sets(k * (k - 1) // 2, 0.05)
    assert least_p(fewest) <= 0.05 < least_p(fewest - 1)

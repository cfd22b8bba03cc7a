"""The sentence on who leads is checked, claim by claim, against SciPy."""

import itertools
import re

import numpy as np
import pytest
from scipy import stats

from tsckit_experiments import Comparison
from tsckit_experiments.reporting.pairing import OK, Observation, Pairing, Repeat
from tsckit_experiments.reporting.ranked_table import RankedTable
from tsckit_experiments.reporting.verdict import verdict

NAMES = "ABCDE"


def said(counts, sign=1, focus=None):
    """The verdict on scores of counts / 1000, data sets x classifiers."""
    names, data_sets = [*NAMES[: len(counts[0])]], [f"d{i}" for i in range(len(counts))]
    pairings = {
        (c, d): Pairing({Repeat(d, 0): Observation((c, d), None, OK, {"score": count / 1000})})
        for d, row in zip(data_sets, counts, strict=True)
        for c, count in zip(names, row, strict=True)
    }
    comparison = Comparison("cv", names, data_sets, pairings)
    return verdict(RankedTable(comparison, "score", 0.05, lower_is_better=sign < 0, focus=focus))


def holms(merits, pairs):
    p = {pair: stats.wilcoxon(*merits[:, pair].T).pvalue for pair in pairs}
    least, adjusted = 0, {}
    for i, pair in enumerate(sorted(p, key=p.get)):
        adjusted[frozenset(pair)] = least = min(1, max(least, p[pair] * (len(p) - i)))
    return adjusted


@pytest.mark.parametrize("seed", range(40))
def test_every_claim_is_true(seed):
    chance = np.random.default_rng(seed)
    k, sign = chance.integers(2, 6), chance.choice([1, -1])
    counts = 500 + chance.integers(-40, 40, (chance.integers(14, 40), k))
    counts += chance.integers(0, 40, k)
    merits, focus = sign * counts, int(chance.integers(k)) if seed % 2 else None
    ranks = stats.rankdata(-merits, axis=1).mean(axis=0)
    me = ranks.argmin() if focus is None else focus
    rival, *others = (i for i in np.argsort(ranks, kind="stable") if i != me)
    text = said(counts, sign, None if focus is None else NAMES[focus])

    place = 1 + sum(ranks < ranks[me])
    standing = "(leads|shares the lead)" if place == 1 else f"(is in|shares) place {place} of {k}"
    assert re.match(f"{NAMES[me]} {standing} .*a mean rank of {ranks[me]:.2f}", text)
    assert ("shares" in text) == (sum(ranks == ranks[me]) > 1)
    mean, size, side = re.search(rf"is (\S+), (\S+) (\w+) that of {NAMES[rival]}", text).groups()
    gap = (counts[:, me] - counts[:, rival]).mean() / 1000
    assert float(mean) == pytest.approx(counts[:, me].mean() / 1000, abs=6e-5)
    assert float(size) * {"above": 1, "below": -1}[side] == pytest.approx(gap, abs=6e-5)
    gaps = merits[:, me] - merits[:, rival]
    assert f"wins {sum(gaps > 0)}, ties {sum(gaps == 0)} and loses {sum(gaps < 0)}." in text

    pairs = [it for it in itertools.combinations(range(k), 2) if focus is None or me in it]
    p = holms(merits, pairs)
    assert float(re.search(r"p = (\S+),", text)[1]) == pytest.approx(
        p[frozenset((me, rival))], 0.01
    )
    assert ("That difference is not significant" in text) == (p[frozenset((me, rival))] > 0.05)
    for other in [rival, *others] if others else []:
        ahead = stats.wilcoxon(*merits[:, [me, other]].T, alternative="greater").pvalue < 0.5
        claim = "better than" if ahead else "worse than"
        claim = claim if p[frozenset((me, other))] <= 0.05 else "different from"
        assert re.search(rf"significantly {claim} [^;]*\b{NAMES[other]}\b", text)


def test_a_leader_by_rank_can_lose_the_test_and_the_mean():
    counts = [[501, 500]] * 51 + [[400, 500]] * 49
    assert stats.wilcoxon(*np.transpose(counts), alternative="less").pvalue < 0.001
    text = said(counts)
    assert text.startswith(
        "A leads over 100 data sets, with a mean rank of 1.49, ahead of B (1.51)."
    )
    assert "0.0485 below that of B" in text
    assert "significant, in favour of B" in text


def test_few_data_sets_and_ties():
    assert said([[700, 900]]) == (
        "B leads on d0, ahead of A. Its mean score is 0.9000, 0.2000 above that of A. "
        "There is no test, which needs at least 3 data sets."
    )
    assert said([[700]]) == "A alone is scored, with a mean score of 0.7000 on d0."
    tied = said([[700, 700, 100]] * 4)
    assert tied.startswith("A shares the lead with B over 4 data sets")
    assert "equal to that of B" in tied
    assert "fewer than 7 data sets" in tied

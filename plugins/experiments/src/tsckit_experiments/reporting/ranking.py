"""Ranks, and which of their differences are significant."""

import itertools
import math
import re
from typing import NamedTuple

import numpy as np

from tsckit import ParameterError, notify
from tsckit.data import Floats
from tsckit_experiments.reporting.pairing import DECIMALS

_MOST_GAPS_ENUMERATED = 13
_MERIT = re.compile(r"(window_|fading_)?((balanced_)?accuracy|macro_f1|kappa(_temporal|_m)?)")
_OWN_COSTS = ("log_loss", "fit_seconds", "predict_seconds", "test_then_train_seconds")
_COST = re.compile(r".*(loss|error|seconds|bytes)")
_INVERTED = re.compile(r"(^|_)(neg|negative|minus|inverse|per)_")


class PairTest(NamedTuple):
    """Two columns compared over the data sets; wins and losses are those of the first.

    `favours` is 1 if the signed ranks lean to the first, -1 if to the second, and else 0.
    """

    first: int
    second: int
    wins: int
    ties: int
    losses: int
    p: float
    adjusted_p: float
    favours: int


def lower_is_better(score: str, better: str | None = None) -> bool:
    """Whether a score is a cost: as the user says, or as its name leaves in no doubt."""
    if better is not None:
        return better == "lower"
    if _MERIT.fullmatch(score):
        return False
    if _COST.fullmatch(score) and not _INVERTED.search(score):
        if score not in _OWN_COSTS:
            notify(
                f"taking a lower {score} as better, by its name; `--better higher` reverses that"
            )
        return True
    raise ParameterError(
        f"it is not known whether a higher or a lower {score!r} is better: "
        "add `--better higher` or `--better lower`"
    )


def mean_ranks(signed_means: Floats) -> Floats:
    """Each column's mean rank over the rows. The highest merit is 1, and ties share their ranks."""
    return np.asarray(_ranks(-signed_means).mean(axis=0))


def _ranks(values: Floats) -> Floats:
    """Ranks along the last axis, from 1 for the least."""
    mine, theirs = values[..., None], values[..., None, :]
    return np.asarray((theirs < mine).sum(axis=-1) + ((theirs == mine).sum(axis=-1) + 1) / 2)


def pair_tests(signed_means: Floats, focus: int | None = None) -> list[PairTest]:
    """Two-sided Wilcoxon signed-rank tests, with Holm's correction over those that are made.

    They are of all pairs of columns, or of the one in focus against each of the others.
    """
    columns = range(signed_means.shape[1])
    pairs = list(itertools.combinations(columns, 2))
    if focus is not None:
        pairs = [(focus, other) for other in columns if other != focus]
    gaps = [(signed_means[:, a] - signed_means[:, b]).round(DECIMALS) for a, b in pairs]
    p, leanings = zip(*map(_wilcoxon, gaps), strict=True)
    adjusted = holm(np.array(p)).tolist()
    return [
        PairTest(a, b, int(sum(gap > 0)), int(sum(gap == 0)), int(sum(gap < 0)), raw, held, sign)
        for (a, b), gap, raw, held, sign in zip(pairs, gaps, p, adjusted, leanings, strict=True)
    ]


def _wilcoxon(gaps: Floats) -> tuple[float, int]:
    """The p-value, and the sign of the sum of the signed ranks."""
    unequal = gaps[gaps != 0]
    if len(gaps) > _MOST_GAPS_ENUMERATED and gaps.any():
        from scipy import stats

        total = np.sign(unequal) @ stats.rankdata(abs(unequal))
        return float(stats.wilcoxon(gaps).pvalue), int(np.sign(total))
    # SciPy tries every pattern of signs here too, but takes half a second a pair if there are ties.
    ranks = _ranks(abs(unequal))
    total = np.sign(unequal) @ ranks
    signs = 1 - 2 * (np.arange(2 ** len(unequal))[:, None] >> np.arange(len(unequal)) & 1)
    return float(np.mean(abs(signs @ ranks) >= abs(total))), int(np.sign(total))


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment: the i-th smallest of m values is multiplied by m - i."""
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted


def cliques(tests: list[PairTest], n: int, alpha: float) -> list[tuple[int, int]]:
    """The longest runs (first, last) of columns, sorted by rank, in which no pair differs."""
    differ = {(test.first, test.second) for test in tests if test.adjusted_p <= alpha}
    runs: list[tuple[int, int]] = []
    for first in range(n):
        last = first
        while last + 1 < n and all((i, last + 1) not in differ for i in range(first, last + 1)):
            last += 1
        if last > first and not (runs and runs[-1][1] >= last):
            runs.append((first, last))
    return runs


def fewest_data_sets(n_tests: int, alpha: float) -> int:
    """How many data sets exact tests need before even a clean sweep is significant."""
    return math.ceil(math.log2(2 * n_tests / alpha))

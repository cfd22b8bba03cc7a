"""What left-out cases decide: each member's vote, and how sharp probabilities are."""

from typing import NamedTuple

import numpy as np

from tsckit.data import Floats
from tsckit_quartet.fitting.cases import Cases
from tsckit_quartet.model.members import SHARPEST, softmax

_SOFTEST = 0.01
_MOST_STEPS, _TOLERANCE = 40, 1e-2
_ASSUMED_ERRORS = 3  # added to each member's, so that a few cases cannot decide the vote
_TRUSTED_CASES = 200  # with this many, a fitted power counts as much as the usual one


class LeftOut(NamedTuple):
    """Cases x classes: the answers that some cases got from a model that had not seen them."""

    cases: Cases
    answers: Floats


def sharpness(scores: LeftOut, guess: float) -> float:
    """The factor of the scores whose softmax has the least cross-entropy; `guess` if no scores.

    The targets are softened, or the factor would run away whenever no case is wrong.
    """
    cases, answers = scores
    count, classes = answers.shape
    if not count or classes < 2:
        return guess
    doubt, shares = 1 / (count + 2), cases.weights / cases.weights.sum()
    true = answers[np.arange(count), cases.y]
    wanted = shares @ ((1 - doubt) * true + doubt * (answers.sum(axis=1) - true) / (classes - 1))
    factor = guess
    for _ in range(_MOST_STEPS):
        weighted = softmax(factor * answers) * answers
        means = np.einsum("ij->i", weighted)
        curvature = shares @ (np.einsum("ij,ij->i", weighted, answers) - means**2)
        newton = factor - (shares @ means - wanted) / max(curvature, 1e-12)
        last, factor = factor, min(max(newton, factor / 2, _SOFTEST), 2 * factor, SHARPEST)
        if abs(factor - last) < _TOLERANCE * last:
            break
    return float(factor)


def vote_shares(usual: Floats, members: list[LeftOut]) -> Floats:
    """Each member's usual share of the vote, divided by its errors."""
    errors = [
        cases.weights @ (answers.argmax(axis=1) != cases.y) + _ASSUMED_ERRORS
        for cases, answers in members
    ]
    shares: Floats = usual / errors
    return shares / float(shares.sum())


def vote_power(usual: float, votes: LeftOut) -> float:
    """The power of the members' mean, from its logarithms.

    A few left-out cases give too low a power, so it leans on the usual one. With groups it does
    not, since a new group may be much harder than that power assumes.
    """
    count = len(votes.cases)
    trust = count / (count + _TRUSTED_CASES) if votes.cases.groups is None else 1
    return float(usual * (sharpness(votes, usual) / usual) ** trust)

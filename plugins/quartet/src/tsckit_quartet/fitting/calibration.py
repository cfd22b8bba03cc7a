"""Makes probabilities as sharp as the answers to left-out cases deserve."""

from typing import NamedTuple

import numpy as np

from tsckit.data import Floats
from tsckit_quartet.fitting.cases import Cases
from tsckit_quartet.model.members import softmax

_SOFTEST, _SHARPEST = 0.01, 1000.0
_MOST_STEPS, _TOLERANCE = 40, 1e-2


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
        last, factor = factor, min(max(newton, factor / 2, _SOFTEST), 2 * factor, _SHARPEST)
        if abs(factor - last) < _TOLERANCE * last:
            break
    return float(factor)

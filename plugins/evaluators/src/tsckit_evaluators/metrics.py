"""Scores of a set of predictions."""

import math
from collections.abc import Sequence

import numpy as np

from tsckit.data import Array, Codes, Floats

# A probability of 0 counts as this, as in scikit-learn, so that log loss stays finite.
_LEAST_PROBABILITY = np.finfo(np.float64).eps
MOST_CLASSES_IN_A_MATRIX = 500


def confusion_matrix(y: Codes, predicted: Codes, n_classes: int, weights: Floats | None) -> Array:
    """Counts, or total weights, by true class and then predicted class."""
    cells = y.astype(np.intp) * n_classes + predicted
    return np.bincount(cells, weights, n_classes**2).reshape(n_classes, n_classes)


def kappa(accuracy: float, baseline: float) -> float:
    """The share of a baseline's errors that is avoided; NaN if it makes none."""
    return (accuracy - baseline) / (1 - baseline) if baseline < 1 else math.nan


def label_scores(right: Floats, true: Floats, answered: Floats) -> dict[str, float]:
    """Accuracy, balanced accuracy, macro F1 and Cohen's kappa.

    For each class: the cases that were right, those that have it, and those that were given it.
    """
    total = true.sum()
    accuracy = float(right.sum() / total)
    occurs, mentioned = true > 0, true + answered > 0
    return {
        "accuracy": accuracy,
        "balanced_accuracy": float(np.mean(right[occurs] / true[occurs])),
        "macro_f1": float(np.mean(2 * right[mentioned] / (true + answered)[mentioned])),
        "kappa": kappa(accuracy, float((true / total) @ (answered / total))),
    }


def class_scores(
    classes: Sequence[str], right: Floats, true: Floats, answered: Floats
) -> dict[str, dict[str, float]]:
    """Recall, precision and count of each class that occurs or is predicted."""
    each = zip(classes, right.tolist(), true.tolist(), answered.tolist(), strict=False)
    return {
        label: {
            "recall": hits / count if count else math.nan,
            "precision": hits / given if given else math.nan,
            "count": count,
        }
        for label, hits, count, given in each
        if count or given
    }


def total_log_loss(chances: Floats, weights: Floats | None) -> float:
    """The summed negative natural logarithms of the probabilities given to the true classes."""
    losses = 0.0 - np.log(np.maximum(chances, _LEAST_PROBABILITY))
    return float((losses if weights is None else losses * weights).sum())

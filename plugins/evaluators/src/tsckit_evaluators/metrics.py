"""Scores of a set of predictions."""

import math

import numpy as np

from tsckit.data import Array, Codes, Floats

# A probability of 0 counts as this, as in scikit-learn, so that log loss stays finite.
_LEAST_PROBABILITY = np.finfo(np.float64).eps


def confusion_matrix(y: Codes, predicted: Codes, n_classes: int, weights: Floats | None) -> Array:
    """Counts, or total weights, by true class and then predicted class."""
    cells = y.astype(np.intp) * n_classes + predicted
    return np.bincount(cells, weights, n_classes**2).reshape(n_classes, n_classes)


def kappa(accuracy: float, baseline: float) -> float:
    """The share of a baseline's errors that is avoided; NaN if it makes none."""
    return (accuracy - baseline) / (1 - baseline) if baseline < 1 else math.nan


def confusion_scores(confusion: Array) -> dict[str, float]:
    """Accuracy, balanced accuracy, macro F1 and Cohen's kappa."""
    total = confusion.sum()
    right, true, predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    accuracy = float(right.sum() / total)
    occurs, mentioned = true > 0, true + predicted > 0
    return {
        "accuracy": accuracy,
        "balanced_accuracy": float(np.mean(right[occurs] / true[occurs])),
        "macro_f1": float(np.mean(2 * right[mentioned] / (true + predicted)[mentioned])),
        "kappa": kappa(accuracy, float((true / total) @ (predicted / total))),
    }


def log_loss(y: Codes, proba: Floats, weights: Floats | None) -> float:
    """The mean negative natural logarithm of the true class's probability."""
    chances = np.maximum(proba[np.arange(len(y)), y], _LEAST_PROBABILITY)
    return float(np.average(0.0 - np.log(chances), weights=weights))

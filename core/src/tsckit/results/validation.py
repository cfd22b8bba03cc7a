"""A checksum shows only that a file is as it was written, so readers check its content too."""

import numbers
from typing import Any

import attrs
import numpy as np

from tsckit.base.result import Predictions, Result
from tsckit.data.batch import UNLABELLED, Array

_OF_A_CLASS = {"recall", "precision", "count"}
_OF_A_GROUP = {"accuracy", "count"}


def require(condition: object, what: str) -> None:
    """Raise the ValueError that readers report as damage."""
    if not condition:
        raise ValueError(f"it has no valid {what}")


def are_texts(values: Any) -> bool:
    """Whether a value is a list or tuple of texts."""
    return isinstance(values, list | tuple) and all(isinstance(it, str) for it in values)


def check_part(record: dict[str, Any]) -> None:
    """Check the record of a classifier, source or evaluator."""
    texts = [record[key] for key in ("name", "distribution", "version", "code")]
    names = [*record["params"].keys(), *record["libraries"].keys()]
    require(are_texts(texts + names), "record of its parts")


def checked_result(fields: dict[str, Any]) -> Result:
    """The Result with those fields, with its scores as floats and its arrays as arrays."""
    given = Result(**fields)
    require(are_texts([given.classifier, given.data, given.evaluator]), "names")
    require(are_texts(given.classes), "classes")
    require(isinstance(given.n_scored, numbers.Real) and not abs(given.n_scored) > 2**63, "count")
    require("accuracy" in given.metrics, "accuracy")
    require(are_texts([given.split, given.speaks_for, given.group_name]), "split")
    baselines = {"baseline": given.baseline, "no_change": given.no_change}
    _scores({name: value for name, value in baselines.items() if value is not None})
    for table, keys in ((given.per_class, _OF_A_CLASS), (given.per_group, _OF_A_GROUP)):
        whole = all(_scores(row).keys() >= keys for row in table.values())
        require(whole and are_texts([*table]), "scores by class or group")
    confusion = None if given.confusion is None else _numbers(given.confusion, 2, "confusion")
    if confusion is not None:
        square = confusion.shape == (len(given.classes) or len(confusion),) * 2
        require(square and np.isfinite(confusion).all() and (confusion >= 0).all(), "confusion")
    require(not given.cost_curves or given.cost_curves.keys() >= {"rows", "scored"}, "curves")
    points = [(int(row), int(width)) for row, width in map(_rows, given.drift_points)]
    return attrs.evolve(
        given,
        metrics=_scores(given.metrics),
        seconds=_scores(given.seconds),
        classes=tuple(given.classes),
        confusion=confusion,
        curves=_curves(given.curves),
        cost_curves=_curves(given.cost_curves),
        drifts=None if given.drifts is None else _rows(given.drifts),
        drift_points=points,
        resamples=[*map(_scores, given.resamples)],
    )


def check_predictions(made: Predictions) -> None:
    """Check that each case has an id, codes that are classes, and any probabilities."""
    require(are_texts(made.classes) and isinstance(made.resample, numbers.Integral | None), "names")
    require(made.ids.ndim == 1 and made.ids.shape == made.y.shape == made.predicted.shape, "ids")
    for codes in (made.y, made.predicted):
        require(((codes >= UNLABELLED) & (codes < len(made.classes))).all(), "classes")
    if made.proba is not None:
        cases, classes = _numbers(made.proba, 2, "probabilities").shape
        fits = cases == len(made.y) and classes <= len(made.classes)
        require(fits and isinstance(made.proba, np.ndarray), "probabilities")


def _curves(given: dict[str, Any]) -> dict[str, Array]:
    require(are_texts([*given]), "names")
    curves = {name: _numbers(values, 1, "curves") for name, values in given.items()}
    if "rows" in curves:
        n_points = len(_rows(curves["rows"], "curves"))
        require(all(len(values) == n_points for values in curves.values()), "curves")
    return curves


def _rows(values: Any, what: str = "drifts") -> Array:
    rows = _numbers(values, 1, what)
    require(np.isfinite(rows).all() and (rows >= 0).all(), what)
    return rows


def _scores(scores: dict[str, Any]) -> dict[str, float]:
    real = all(isinstance(value, numbers.Real | np.bool_) for value in scores.values())
    require(real and are_texts([*scores]), "scores")
    return {name: float(value) for name, value in scores.items()}


def _numbers(values: Any, dimensions: int, what: str) -> Array:
    array = np.asarray(values)
    require(array.ndim == dimensions and array.dtype.kind in "biuf", what)
    return array

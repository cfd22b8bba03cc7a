"""Class labels of any type, and the text by which they are matched."""

import math
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from tsckit.data.batch import Array, Codes
from tsckit.errors import DataError

_FEWEST_ROWS_OF_A_REGRESSION = 10
_FIRST_FEW = 4096


def label_text(label: object) -> str:
    """The text of a label. `1` and `1.0` are one number, so they share one text."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)


def object_array(items: Sequence[object]) -> Array:
    """A 1-D object array, even of tuples."""
    return np.fromiter(items, dtype=object, count=len(items))


def encode_labels(y: Any) -> tuple[Codes, Array]:
    """Codes (-1 for None), and the distinct labels that they index."""
    labels = label_array(y)
    if labels.dtype == object:
        items = labels.tolist()
        distinct = object_array([label for label in dict.fromkeys(items) if label is not None])
        index = {label: code for code, label in enumerate(distinct)} | {None: -1}
        codes = np.fromiter(map(index.__getitem__, items), dtype=np.int32, count=len(items))
    else:
        distinct, codes = _unique(labels)
    _refuse_non_classes(distinct.tolist(), len(labels))
    return codes, distinct


def _unique(labels: Array) -> tuple[Array, Codes]:
    whole = labels.dtype.kind in "iu" and len(labels)
    if whole and 0 <= labels.min() <= (top := int(labels.max())) < 4096:
        # Small numbers need no sort. If the first few show them all, they are their own codes.
        present = np.bincount(labels[:_FIRST_FEW].astype(np.intp), minlength=top + 1) > 0
        if present.all():
            return np.arange(top + 1, dtype=labels.dtype), labels.astype(np.int32)
        present = np.bincount(labels.astype(np.intp, copy=False)) > 0
        codes = (np.cumsum(present, dtype=np.int32) - 1).take(labels)
        return np.flatnonzero(present).astype(labels.dtype), codes
    distinct = np.unique(labels)
    return distinct, np.searchsorted(distinct, labels).astype(np.int32)


def label_array(y: Any) -> Array:
    """Labels as a 1-D array, each keeping its type."""
    if isinstance(y, list | tuple):
        kinds = set(map(type, y))
        if kinds == {tuple} or (len(kinds) > 1 and not kinds <= {int, float}):
            return object_array(y)
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        theirs = sys.modules.get("sklearn.exceptions")
        message = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(message, theirs.DataConversionWarning if theirs else UserWarning, 2)
        return labels[:, 0]
    if labels.ndim != 1:
        raise DataError(f"y should be a 1d array of labels, not of shape {labels.shape}")
    return labels


def _refuse_non_classes(distinct: list[Any], rows: int) -> None:
    fractional = False
    for label in distinct:
        if is_missing(label) or (isinstance(label, float) and math.isinf(label)):
            raise DataError(
                f"y contains {label}, which is not a class; None marks an unlabelled row"
            )
        fractional |= isinstance(label, float) and not label.is_integer()
    if fractional and rows >= _FEWEST_ROWS_OF_A_REGRESSION and len(distinct) > rows / 2:
        raise DataError("Unknown label type: y looks continuous, like a regression target")
    if len(set(map(label_text, distinct))) < len(distinct):
        raise DataError("y has different labels that read the same, such as 1 and '1'")


def is_missing(value: object) -> bool:
    """Whether a cell is None, NaN, pandas' NA or NumPy's masked."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "MaskedConstant")


def sorted_order(labels: Array) -> Array:
    """The positions that sort labels; by their text if they cannot be compared."""
    try:
        return np.argsort(labels, kind="stable")
    except TypeError:
        return np.argsort([label_text(label) for label in labels], kind="stable")

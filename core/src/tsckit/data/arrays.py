"""Turns what people pass as `X` and `y` into a Batch."""

import datetime
from typing import Any

import attrs
import numpy as np

from tsckit.data.batch import UNLABELLED, Array, Batch, Codes, Floats, Schema, unmasked
from tsckit.data.frames import (
    collected,
    has_case_and_time_index,
    indexed_cases,
    note_other_order,
    shows_instants,
    with_none_for_gaps,
    without_times,
)
from tsckit.data.labels import encode_labels, is_missing, label_array, label_text, object_array
from tsckit.errors import DataError
from tsckit.terminal.notices import notify

_TIMES = (datetime.date, datetime.time, datetime.timedelta)

_NO_NAMES = Schema()


def as_batch(
    X: Any, y: Any = None, sample_weight: Any = None, *, series: bool = False, groups: Any = None
) -> tuple[Batch, Array]:
    """A Batch, and the labels as given that its codes index.

    `X` is a Batch, an array, a DataFrame, or a list of series of any lengths. `y`,
    `sample_weight` and `groups`, if given, replace those of a Batch. A MultiIndex gives each row's
    case and time if `y` has fewer labels than there are rows, or if `series` says so.
    """
    batch = X if isinstance(X, Batch) else _unlabelled_batch(X, y, series)
    if sample_weight is not None:
        batch = batch.replace(weights=sample_weight)
    if groups is not None:
        note_other_order(X, "groups", groups)
        batch = with_groups(batch, groups)
    if batch.weights is not None:
        valid = np.isfinite(batch.weights) & (batch.weights >= 0)
        if not valid.all():
            row = int(valid.argmin())
            raise DataError(f"{batch.row_name(row)} has the weight {batch.weights[row]}")
    if y is None:
        return batch, _labels_of(batch.schema)
    if not isinstance(X, Batch) and batch.X.ndim == 3 and batch.X.shape[1] > batch.X.shape[2]:
        notify(
            f"X is read as {batch.X.shape[1]} channels of length {batch.X.shape[2]}; "
            "if time comes before the channels, pass np.swapaxes(X, 1, 2)"
        )
    for name, values in (("y", y), ("sample_weight", sample_weight)):
        note_other_order(X, name, values)
    codes, labels = encode_labels(unmasked(with_none_for_gaps(y), None))
    texts = tuple(map(label_text, labels))
    schema = attrs.evolve(batch.schema, classes=texts, declared=0, labels=tuple(labels))
    return batch.replace(y=codes, schema=schema), labels


def with_groups(batch: Batch, groups: Any) -> Batch:
    """The cases with a group for each, named after the pandas or polars column if it is one."""
    name = getattr(groups, "name", None)
    schema = attrs.evolve(batch.schema, group_name=name if isinstance(name, str) else "")
    if isinstance(groups, list | tuple) and len(set(map(type, groups)) - {str}) > 0:
        groups = object_array(groups)  # NumPy would make text of NaN, and rows of tuples
    return batch.replace(groups=unmasked(groups, None), schema=schema)


def _labels_of(schema: Schema) -> Array:
    """The values that the classes had in memory, or else their text."""
    if not schema.labels:
        return object_array(schema.classes)
    values = {label_text(label): label for label in schema.labels if not isinstance(label, str)}
    if not values.keys().isdisjoint(schema.classes):
        return label_array([values.get(text, text) for text in schema.classes])
    return object_array(schema.classes)


def _unlabelled_batch(X: Any, y: Any, series: bool) -> Batch:
    if type(X) is np.ndarray and X.dtype.kind == "f" and X.ndim in (2, 3):  # the usual, at once
        return Batch(X, np.full(len(X), UNLABELLED, dtype=np.int32), _NO_NAMES)
    if hasattr(X, "toarray"):
        raise DataError("sparse input is not supported: pass X.toarray()")
    lengths = None
    nominal: dict[int, tuple[str, ...]] = {}
    instants = shows_instants(X := collected(X))
    X = without_times(X)
    indexed = has_case_and_time_index(X) and (series or (y is not None and len(y) < len(X)))
    array = _as_array(indexed_cases(X) if indexed else X)
    if array.ndim == 2 and array.dtype == object and array.size and np.ndim(array[0, 0]):
        array, lengths = _pad([_channels(row) for row in array])  # a series in each cell
    elif array.ndim == 1 and array.dtype == object and len(array) and np.ndim(array[0]):
        array, lengths = _pad([_numbers(_as_array(case)) for case in array])
    elif array.ndim not in (2, 3):
        raise DataError(
            f"X has shape {array.shape}, but must be rows x features or cases x channels x length. "
            "Reshape your data: one case is [x], and one feature is x.reshape(-1, 1)"
        )
    elif array.ndim == 2 and array.dtype.kind in "OUT":
        array, nominal = _typed_columns(array)
    names = tuple(getattr(X, "columns", ()))
    if not all(isinstance(name, str) for name in names) or len(set(names)) != array.shape[1]:
        names = ()
    codes = np.full(len(array), UNLABELLED, dtype=np.int32)
    schema = Schema(columns=names, nominal=nominal, instants=instants and array.ndim == 2)
    return Batch(_numbers(array), codes, schema, lengths=lengths)


def _as_array(X: Any) -> Array:
    if not isinstance(X, list | tuple):
        return np.asarray(unmasked(X))
    if any(issubclass(kind, np.ndarray) and kind is not np.ndarray for kind in set(map(type, X))):
        X = list(map(unmasked, X))
    try:
        array = np.asarray(X)
    except ValueError:  # cases of different lengths
        return object_array(X)
    # NumPy would turn the numbers of a mixed row into text.
    return np.asarray(X, dtype=object) if array.dtype.kind == "U" else array


def _numbers(array: Array) -> Floats:
    if array.dtype.kind == "c":
        raise DataError("Complex data not supported")
    try:
        return np.ascontiguousarray(array, dtype=np.float64)
    except ValueError as error:
        raise DataError(f"series must be numbers, with one length per case: {error}") from error


def _channels(cells: Array) -> Floats:
    return _numbers(_as_array([_as_array(cell) for cell in cells]))


def _pad(cases: list[Floats]) -> tuple[Floats, Codes]:
    cases = [np.atleast_2d(case) for case in cases]
    for row, case in enumerate(cases):
        if case.shape[:-1] != (len(cases[0]),):
            raise DataError(
                f"case {row} (counting from 0) has shape {case.shape}, "
                f"but must be {len(cases[0])} channels x length like the first"
            )
    lengths = np.array([case.shape[1] for case in cases], dtype=np.int32)
    X = np.full((len(cases), len(cases[0]), lengths.max()), np.nan)
    for padded, case in zip(X, cases, strict=True):
        padded[:, : case.shape[1]] = case
    return X, lengths


def _typed_columns(table: Array) -> tuple[Floats, dict[int, tuple[str, ...]]]:
    """Columns of text become nominal, coded by first appearance."""
    X = np.empty(table.shape)
    nominal = {}
    for column in range(table.shape[1]):
        cells = table[:, column].tolist()
        kinds = set(map(type, cells))
        if table.dtype != object and _fills_as_numbers(X[:, column], cells):
            continue
        if any(issubclass(kind, str) for kind in kinds):
            X[:, column], nominal[column] = _code_texts(cells, column)
        elif any(issubclass(kind, _TIMES) for kind in kinds):
            raise DataError(f"column {column} (counting from 0) holds dates or times: leave it out")
        elif kinds <= {int, float, bool}:
            X[:, column] = cells
        else:
            try:
                X[:, column] = [np.nan if is_missing(cell) else float(cell) for cell in cells]
            except (TypeError, ValueError):  # categories such as intervals, bytes or enums
                if not all(kind.__hash__ for kind in kinds):
                    raise
                texts = [None if is_missing(cell) else str(cell) for cell in cells]
                X[:, column], nominal[column] = _code_texts(texts, column)
    return X, nominal


def _fills_as_numbers(column: Floats, cells: list[str]) -> bool:
    try:
        column[:] = [float(cell) for cell in cells]
    except ValueError:
        return False
    return True


def _code_texts(cells: list[Any], column: int) -> tuple[list[float], tuple[str, ...]]:
    distinct = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    if not all(isinstance(cell, str) for cell in distinct):
        row = next(row for row, cell in enumerate(cells) if isinstance(cell, str))
        raise DataError(
            f"column {column} mixes numbers and text: row {row} (counting from 0) is {cells[row]!r}"
        )
    index = {text: float(code) for code, text in enumerate(distinct)}
    return [index.get(cell, np.nan) for cell in cells], tuple(map(str, distinct))

"""Matches data from one source to the schema of another: columns by name, codes by text."""

import collections
import operator
import re
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from tsckit.data.batch import Batch, Codes, Floats, Schema
from tsckit.data.labels import label_text
from tsckit.data.texts import Texts
from tsckit.errors import DataError, quote_list
from tsckit.specs import format_value
from tsckit.terminal.notices import notify

_DIGITS = re.compile(r"\d+")


def recode(
    codes: Codes, theirs: tuple[str, ...], ours: tuple[str, ...]
) -> tuple[Codes, tuple[str, ...]]:
    """Translate codes into `ours`, extended by the texts that it lacks. -1 stays -1."""
    if one_begins_the_other(theirs, ours):
        return codes, max(ours, theirs, key=len)
    index = {text: code for code, text in enumerate(ours)}
    table = [index.setdefault(text, len(index)) for text in theirs]
    return np.array([*table, -1], dtype=np.int32).take(codes), tuple(index)


def one_begins_the_other(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether the shorter of two lists of names is the start of the longer."""
    if type(first) is type(second) is tuple:
        return first[: len(second)] == second[: len(first)]
    return first is second or all(map(operator.eq, first, second))


def match_columns(batch: Batch, schema: Schema, *, time_steps: bool = False) -> Batch:
    """Put named columns in the schema's order. Unnamed ones are taken by position.

    With `time_steps` the columns are the points of a series, which changes two things: names that
    have nothing in common (other dates) are taken in order, and more numbers are a longer series.
    """
    ours, theirs = schema.columns, batch.schema.columns
    if not ours or not theirs or ours == theirs:
        return batch
    position = {name: index for index, name in enumerate(theirs)}
    missing = [name for name in ours if name not in position]
    extra = sorted(position.keys() - set(ours), key=position.__getitem__)
    if time_steps and len(missing) == len(ours):
        notify("no column has a name seen in training, so they are taken as time steps in order")
        return batch.replace(schema=attrs.evolve(batch.schema, columns=()))
    surplus = [name for name in extra if time_steps and position[name] not in batch.schema.nominal]
    if missing:
        instead = f"; it has {quote_list(extra)}, which training did not" if extra else ""
        raise DataError(
            f"the data lacks the column {quote_list(missing)}, "
            f"and has {len(theirs)} where training had {len(ours)}{instead}"
        )
    if surplus:
        raise DataError(
            f"the data has the further column {quote_list(surplus)}: "
            f"its series have length {len(theirs)}, and those in training had {len(ours)}"
        )
    if extra:
        notify(f"ignoring the column {quote_list(extra)}, which the training data did not have")
    order = [position[name] for name in ours]
    values = batch.schema.nominal
    nominal = {new: values[old] for new, old in enumerate(order) if old in values}
    matched = attrs.evolve(batch.schema, columns=ours, nominal=nominal)
    return batch.replace(X=batch.X[:, order], schema=matched)


def match_nominal(batch: Batch, schema: Schema) -> Batch:
    """Recode a table's nominal columns to the schema's values. New values get further codes."""
    theirs = batch.schema.nominal
    if theirs is schema.nominal or not (theirs or schema.nominal):
        return batch
    X = batch.X
    for column in theirs.keys() - schema.nominal.keys():
        if not np.isnan(X[:, column]).all():
            raise DataError(
                f"column {schema.column_name(column)} holds text such as "
                f"{quote_list(theirs[column], 3)}, but held only numbers, or nothing, in training"
            )
    nominal: dict[int, Any] = {}
    for column, ours in schema.nominal.items():
        if column in theirs and one_begins_the_other(theirs[column], ours):
            nominal[column] = max(ours, theirs[column], key=len)
            continue
        codes, texts = _as_codes(batch, column, ours)
        if texts is ours:
            nominal[column] = ours
            continue
        codes, added = _translate(codes, texts, known := schema.indexed_texts(column))
        nominal[column] = known.plus(added) if added else ours
        X = X.copy() if X is batch.X else X
        X[:, column] = np.where(codes < 0, np.nan, codes)
    return batch.replace(X=X, schema=attrs.evolve(batch.schema, nominal=nominal))


def _translate(codes: Codes, theirs: Sequence[str], ours: Texts) -> tuple[Codes, list[str]]:
    """Our codes, and the texts that need new ones. The cost follows the rows, not the texts."""
    few = len(theirs) <= len(codes)
    used, places = (np.arange(-1, len(theirs)), codes + 1) if few else np.unique(codes, False, True)
    table = np.array([ours.code(theirs[code]) if code >= 0 else -1 for code in used.tolist()])
    unknown = places[((table < 0) & (used >= 0))[places]]
    new = list(dict.fromkeys(unknown.tolist()))  # in the order of the rows, whatever the batches
    table[new] = len(ours) + np.arange(len(new))
    return table[places], [theirs[code] for code in used[new].tolist()]


def _as_codes(batch: Batch, column: int, ours: Sequence[str]) -> tuple[Codes, Sequence[str]]:
    """Read a column that is nominal in the model, though it may have come as numbers."""
    values: Floats = batch.X[:, column]
    present = ~np.isnan(values)
    codes = np.full(len(values), -1, dtype=np.int32)
    texts: Sequence[str] | None = batch.schema.nominal.get(column)
    if texts is None and batch.schema.columns:
        numbers, codes[present] = np.unique(values[present], return_inverse=True)
        return codes, tuple(map(label_text, numbers.tolist()))
    texts = ours if texts is None else texts  # a plain array holds the model's own codes
    given = values[present]
    if not ((given >= 0) & (given < len(texts)) & (given == np.floor(given))).all():
        raise DataError(
            f"column {batch.schema.column_name(column)} is nominal: give its values as text, "
            f"or as codes from 0 to {len(texts) - 1}"
        )
    codes[present] = given
    return codes, texts


def as_series(batch: Batch) -> Batch:
    """View a numeric table as univariate series."""
    if batch.cases.ndim == 3:
        return batch
    for column, values in batch.schema.nominal.items():
        raise DataError(
            f"series must be numbers, but column {batch.schema.column_name(column)} "
            f"holds text such as {quote_list(values, 3)}"
        )
    return batch.replace(X=batch.X[:, None, :], schema=attrs.evolve(batch.schema, columns=()))


def refuse_columns_beside_steps(names: tuple[str, ...], owner: str) -> None:
    """A few columns such as `rpm` beside s0, s1, s2, s3 can be features, but not in a series."""
    forms = _DIGITS.sub("0", "\0".join(names)).lower().split("\0")
    counts = collections.Counter(forms)
    beside = [name for name, form in zip(names, forms, strict=False) if "0" not in form]
    form, steps = counts.most_common(1)[0]
    if beside and steps >= max(4, len(beside)):
        raise DataError(
            f"{owner} would take the column {quote_list(beside)} for a point of the series, beside "
            f"steps such as {names[forms.index(form)]!r}; leave it out, in a file with "
            f"ignore={format_value(beside)}"
        )

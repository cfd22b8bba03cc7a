"""Joins cases that come from different sources."""

import attrs

from tsckit.data.alignment import (
    as_series,
    match_columns,
    match_nominal,
    one_begins_the_other,
    recode,
)
from tsckit.data.batch import Batch, concatenate


def join(first: Batch, second: Batch, *, time_steps: bool = False) -> Batch:
    """Append cases from another source, matching columns by name, and values and labels by text.

    With `time_steps` a table's columns are the points of a series, so a wider one is longer.
    """
    as_steps = time_steps and first.cases.ndim == 2
    other_length = first.cases.shape[1] != second.cases.shape[1] and one_begins_the_other(
        first.schema.columns, second.schema.columns
    )
    if first.cases.ndim != second.cases.ndim or (as_steps and other_length):
        first, second = as_series(first), as_series(second)
    second = match_nominal(match_columns(second, first.schema, time_steps=as_steps), first.schema)
    y, classes = recode(second.y, second.schema.classes, first.schema.classes)
    schema = attrs.evolve(
        first.schema,
        classes=classes,
        nominal={column: tuple(texts) for column, texts in second.schema.nominal.items()},
        labels=(*first.schema.labels, *second.schema.labels),
    )
    return concatenate([first, second.replace(y=y, schema=schema, start=first.start + len(first))])

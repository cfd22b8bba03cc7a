"""Joins cases that come from different sources."""

import attrs

from tsckit.data.alignment import as_series, match_columns, match_nominal, recode
from tsckit.data.batch import Batch, concatenate


def join(first: Batch, second: Batch) -> Batch:
    """Append cases from another source, matching columns by name, and values and labels by text."""
    if first.X.ndim != second.X.ndim:
        first, second = as_series(first), as_series(second)
    second = match_nominal(match_columns(second, first.schema), first.schema)
    y, classes = recode(second.y, second.schema.classes, first.schema.classes)
    schema = attrs.evolve(first.schema, classes=classes, nominal=second.schema.nominal)
    second = second.replace(y=y, schema=schema, start=first.start + len(first))
    if first.X.ndim == 2 and first.X.shape[1] != second.X.shape[1]:
        first, second = as_series(first), as_series(second)
    return concatenate([first, second])

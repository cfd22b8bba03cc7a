"""What sets a pandas or polars DataFrame apart from an array. Neither library is imported."""

import re
from typing import Any

import numpy as np

from tsckit.data.batch import Schema
from tsckit.discovery.registry import installed
from tsckit.errors import quote_list
from tsckit.terminal.notices import notify

_TIME_TYPE = re.compile("date|time|duration|period", re.IGNORECASE)
_FIRST_ROWS = 20
_MOST_CHANNELS = 64


def collected(X: Any) -> Any:
    """A lazy frame's rows; anything else as it is."""
    return X.collect() if hasattr(type(X), "collect") else X


def without_times(X: Any) -> Any:
    """A frame without its columns of dates and times, which a file's reader leaves out too."""
    if not hasattr(X, "columns") or not hasattr(X, "dtypes"):
        return X
    kinds = {kind for kind in set(X.dtypes) if _TIME_TYPE.match(str(kind))}
    times = [
        name for name, kind in zip(X.columns, X.dtypes, strict=True) if kinds and kind in kinds
    ]
    if not times:
        return X
    notify(f"leaving out the column {quote_list(times)}, which holds dates or times")
    return X[[name for name in X.columns if name not in times]]


def shows_instants(X: Any) -> bool:
    """Whether a frame has a rising time beside a few columns that are not numbered as steps."""
    if not hasattr(type(X), "columns") or len(X) < _FIRST_ROWS or len(X.columns) > _MOST_CHANNELS:
        return False
    names = list(X.columns)
    if 2 * sum(any(map(str.isdigit, str(name))) for name in names) >= len(names):
        return False
    clocks = [X[name] for name in names if str(name).lower() in ("time", "timestamp", "datetime")]
    if _TIME_TYPE.match(str(getattr(getattr(X, "index", None), "dtype", ""))):
        clocks.append(X.index)
    firsts = (np.asarray(clock)[:_FIRST_ROWS] for clock in clocks)
    plain = (times for times in firsts if times.ndim == 1 and times.dtype.kind in "iufmM")
    return any((times[1:] >= times[:-1]).all() and times[-1] > times[0] for times in plain)


def note_other_order(X: Any, name: str, values: Any) -> None:
    """Tell the user if pandas would pair these values with the rows in another way than we do."""
    ours, theirs = (getattr(item, "index", None) for item in (X, values))
    if not (hasattr(ours, "equals") and hasattr(theirs, "equals")):
        return
    assert ours is not None
    assert theirs is not None
    if has_case_and_time_index(X) and len(theirs) < len(ours):
        ours = ours.droplevel(-1).unique()
        where = "X.index.droplevel(-1).unique()"
    else:
        where = "X.index"
    if len(ours) == len(theirs) and not ours.equals(theirs) and set(ours) == set(theirs):
        notify(
            f"{name} has the index of X in another order, but they are paired by position; "
            f"to pair them by index, pass {name}.loc[{where}]"
        )


def with_none_for_gaps(y: Any) -> Any:
    """A Series with empty cells as a list with None there, which NumPy would turn into NaN."""
    if getattr(y, "hasnans", False):
        return y.astype(object).where(y.notna(), None).tolist()
    return y.to_list() if hasattr(y, "has_nulls") and y.has_nulls() else y


def read_as_table(X: Any, trained_on: Schema) -> Any:
    """A frame read as the table was that a model learnt from, if there was one; else `X`."""
    if (
        trained_on.layout
        and hasattr(type(X), "columns")
        and "file" in installed().of_kind("source")
    ):
        source = installed().find("source", "file").load()(path=collected(X))
        return source.expecting(trained_on).read()
    return X


def has_case_and_time_index(X: Any) -> bool:
    """Whether this is a pandas frame with a MultiIndex, as aeon and sktime keep series."""
    return hasattr(type(X), "columns") and getattr(getattr(X, "index", None), "nlevels", 1) > 1


def indexed_cases(X: Any) -> list[Any]:
    """The cases of such a frame in their order, each as channels x time. Time is the last level."""
    last = X.index.nlevels - 1
    groups = X.groupby(level=list(range(last)) if last > 1 else 0, sort=False, dropna=False)
    return [rows.sort_index(level=last, kind="stable").to_numpy().T for _, rows in groups]

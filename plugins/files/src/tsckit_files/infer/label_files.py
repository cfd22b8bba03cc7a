"""Finds the Layout of a table of labels that goes by id, row for row, or by interval."""

import contextlib

import numpy as np

from tsckit import DataError
from tsckit_files.infer.groups import is_group_name
from tsckit_files.infer.header import Header
from tsckit_files.infer.names import (
    ID_NAMES,
    ID_SUFFIX,
    INDEX_NAMES,
    LABEL_NAMES,
    OUTCOME_NAMES,
    role_key,
)
from tsckit_files.infer.recordings import time_unit
from tsckit_files.layout import Layout
from tsckit_files.settings import AUTO, Settings
from tsckit_files.text.numbers import numbers_in

LABELS = [*LABEL_NAMES, OUTCOME_NAMES | {"y"}]
RECORDINGS = [{"recording", "file", "filename", "record"}, *ID_NAMES]
_UNITS = ("", "time", "timestamp", "row", "index", "idx", "sample", "sec", "seconds")
STARTS = {word + unit for word in ("start", "begin", "from", "onset") for unit in _UNITS} | {
    "tstart"
}
ENDS = {word + unit for word in ("end", "stop", "to", "until", "offset") for unit in _UNITS} | {
    "tend"
}


def group_columns(header: Header, settings: Settings) -> tuple[int, ...]:
    """The columns of a table of labels that give the group. The data may have them instead."""
    if settings.group == AUTO:
        return tuple(n for n in header.free if is_group_name(header.names[n]))[:1]
    with contextlib.suppress(DataError):
        return tuple(header.require_all(settings.group_columns, "group"))
    return ()


def has_intervals(rows: list[list[str]]) -> bool:
    """Whether a table's header names a start and an end."""
    keys = set(map(role_key, rows[0])) if rows else set()
    return bool(keys & STARTS and keys & ENDS)


def label_file_layout(rows: list[list[str]], settings: Settings, owner: str) -> Layout:
    """Its label, id and groups. If it lists intervals, the values are their start and end.

    `time_given` then says that they cannot be row numbers, and `time_unit` is 0 if it is not known.
    """
    if not rows:
        raise DataError(f"{owner} has no rows")
    named = _is_header(rows, settings)
    header = Header(rows[0] if named else [str(n + 1) for n in range(len(rows[0]))], owner)
    label, ends = header.given(settings.label, "label"), []
    if has_intervals(rows):
        ends = [header.usual([names], "interval", header.free) for names in (STARTS, ENDS)]
    bounds = tuple(column for column in map(header.take, ends) if column is not None)
    if label is None:
        label = header.take(header.usual(LABELS, "label", header.free))
    case = header.find(None if settings.id in (AUTO, None) else str(settings.id)) if named else None
    if case is None:
        case = header.usual(RECORDINGS, "id", header.free)
    groups = group_columns(header, settings)
    if case is None:
        case = next((n for n in header.free if ID_SUFFIX.fullmatch(header.names[n])), None)
    body = rows[named:]
    if case is None and named and len(header.free) > (label is None):
        first = next(iter(header.free))
        unique = len({row[first] for row in body if len(row) > first}) == len(body)
        case = (
            first
            if (bounds or unique) and header.role_keys.get(first) not in INDEX_NAMES and not groups
            else None
        )
    header.take(case)
    others = [n for n in header.free if n not in groups and header.names[n]]
    if label is None and len(others) != 1:
        choices = ", ".join(f"label={header.names[n]}" for n in list(header.free)[:12])
        raise DataError(
            f"{owner} has several columns that could be the label. Add one of {choices}"
        )
    numbers = numbers_in([row[n] for n in bounds for row in body if len(row) > n])
    unit = time_unit(header.names[bounds[0]], np.fmin.reduce(numbers), 0) if len(numbers) else 0
    timely = unit or (numbers % 1 > 0).any()
    return Layout(
        names=tuple(header.names),
        named=named,
        label=others[0] if label is None else label,
        id=case,
        groups=groups,
        values=bounds,
        by_row=any(
            role_key(header.names[n]).endswith(("row", "index", "idx", "sample")) for n in bounds
        ),
        time_given=bool(timely) or any("time" in role_key(header.names[n]) for n in bounds),
        time_unit=unit,
        first_line=int(named),
    )


def _is_header(rows: list[list[str]], settings: Settings) -> bool:
    """A wrong guess cannot pass in silence, since the rows then fail to match in number."""
    first, keys = rows[0], set(map(role_key, rows[0]))
    if first[0] == "" or has_intervals(rows):
        return True
    words = np.isnan(numbers_in(first))
    columns = [[row[n] for row in rows[1:] if len(row) > n] for n in range(len(first))]
    if not words.all() or any(map(list.__contains__, columns, first)):
        return False
    if settings.label in first or any(keys & names for names in (*LABELS, *RECORDINGS)):
        return True
    numeric = any(not np.isnan(numbers_in(cells[:20])).any() for cells in columns if cells)
    return numeric or any(2 * len(set(cells)) <= len(cells) for cells in columns if cells)

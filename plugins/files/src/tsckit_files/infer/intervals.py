"""Finds the columns of a table of labels that say where each interval starts and ends."""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tsckit_files.errors import BadCell
from tsckit_files.infer.names import TIME_NAMES, role_key
from tsckit_files.infer.recordings import time_unit
from tsckit_files.settings import AUTO, Settings
from tsckit_files.text.numbers import numbers_in
from tsckit_files.text.times import looks_like_time, read_times

_ROW = "row|index|idx|sample|frame"
_KIND = rf"t|time|timestamp|datetime|ts|sec|seconds|ms|at|{_ROW}"
_START = re.compile(rf"({_KIND})?(start|started|begin|from|onset)({_KIND})?|first({_ROW})")
_END = re.compile(rf"({_KIND})?(end|ended|stop|finish|to|until|offset)({_KIND})?|last({_ROW})")
_DURATION = re.compile(r"(duration|dur|length)(sec|seconds|ms|rows|samples)?")
_PAIRS = [("t0", "t1"), ("t1", "t2"), ("tmin", "tmax"), ("xmin", "xmax"), ("startdate", "enddate")]


class IntervalColumns(NamedTuple):
    """Without an end or a duration, an interval lasts until the next one starts."""

    start: int
    end: int | None = None
    duration: int | None = None
    dates: tuple[int, ...] = ()  # of the start and the end, if those are times of day
    named: bool = True  # the first row is a header
    by_row: bool = False  # the bounds are row numbers, even if the data has times
    timely: bool = False  # the bounds cannot be row numbers
    mixed: bool = False  # the names give units that cannot be set against each other
    unit: float = 0  # the seconds in a number of the bounds, if that is known
    duration_unit: float = 0


def interval_columns(rows: list[list[str]], settings: Settings) -> IntervalColumns | None:
    """None unless the table lists intervals."""
    if not rows:
        return None
    keys = list(map(role_key, rows[0]))
    start, end, duration = (
        next((n for n, key in enumerate(keys) if pattern.fullmatch(key)), None)
        for pattern in (_START, _END, _DURATION)
    )
    if start is not None and end is not None:
        return _with_units(IntervalColumns(start, end), rows)
    if (
        not settings.recordings
        and isinstance(settings.path, str | Path)
        and Path(settings.path).is_dir()
    ):
        return None  # the table may say more about each file than its label
    if start is not None and (duration is not None or settings.recordings):
        return _with_units(IntervalColumns(start, duration=duration), rows)
    for pair in _PAIRS:
        if set(pair) <= set(keys):
            return _with_units(IntervalColumns(keys.index(pair[0]), keys.index(pair[1])), rows)
    timed = len(keys) == 2 and keys[0] in TIME_NAMES[0]
    if timed and settings.recordings and _changes_each_row(rows[1:]):
        return _with_units(IntervalColumns(0), rows)
    may_be_bare = settings.recordings or settings.label == AUTO
    for column in range(len(keys) - 1 if len(keys) > 2 and may_be_bare else 0):
        if _follow_in_turn(rows, column, settings.dayfirst):
            return _with_units(IntervalColumns(column, column + 1, named=False), rows)
    return None


def _with_units(found: IntervalColumns, rows: list[list[str]]) -> IntervalColumns:
    names = rows[0] if found.named else [""] * len(rows[0])
    keys, body = list(map(role_key, names)), rows[found.named :]
    used = [n for n in (found.start, found.end, found.duration) if n is not None]
    numbers = {n: numbers_in([row[n] for row in body if len(row) > n]) for n in used}
    bounds = [n for n in used if n != found.duration]
    least = min(np.fmin.reduce(numbers[n], initial=np.inf) for n in bounds)
    units = {time_unit(names[n], least, 0) for n in bounds} - {0}
    lasting = 0 if found.duration is None else time_unit(names[found.duration], 0, 0)
    timely = bool(units or lasting) or any("time" in keys[n] for n in bounds)
    by_row = any(re.search(_ROW, keys[n]) for n in used)
    timely |= not by_row and keys[found.start] == "onset"
    fractional = any((np.floor(it) < it).any() for it in numbers.values())
    dates = [keys.index(key) for key in ("date", "startdate", "enddate") if key in keys]
    return found._replace(
        dates=(dates[0], dates[-1]) if dates and found.start not in dates else (),
        by_row=by_row,
        timely=timely or fractional,
        mixed=len(units) > 1 or (by_row and timely),
        unit=max(units, default=0),
        duration_unit=lasting,
    )


def _changes_each_row(rows: list[list[str]]) -> bool:
    """Labels that go row for row with a recording would last."""
    return len(rows) > 1 and all(a[-1] != b[-1] for a, b in itertools.pairwise(rows))


def _follow_in_turn(rows: list[list[str]], column: int, dayfirst: bool | None) -> bool:
    """Whether two columns without names rise as start, end, start, end, in each recording."""
    texts = [text for row in rows for text in row[column : column + 2]]
    try:
        worded = looks_like_time(texts[0])
        bounds = read_times(texts, dayfirst) if worded else numbers_in(texts)
    except BadCell:
        return False
    if len(texts) != 2 * len(rows) or not (bounds[::2] < bounds[1::2]).all():
        return False
    owners = np.array([row[0] if column and len(row) > 3 else "" for row in rows])
    same = owners[1:] == owners[:-1]
    return bool((bounds[2::2] >= bounds[1:-1:2])[same].all())

"""Finds the Layout of a table of labels that goes by id, row for row, or by interval."""

import contextlib
import itertools

import numpy as np

from tsckit import DataError
from tsckit_files.infer.groups import is_group_name
from tsckit_files.infer.header import Header
from tsckit_files.infer.intervals import IntervalColumns, interval_columns
from tsckit_files.infer.names import (
    ID_NAMES,
    ID_SUFFIX,
    INDEX_NAMES,
    LABEL_NAMES,
    NOTE_NAMES,
    OUTCOME_NAMES,
    role_key,
)
from tsckit_files.layout import Layout
from tsckit_files.settings import AUTO, Settings
from tsckit_files.text.numbers import numbers_in

LABELS = [*LABEL_NAMES, OUTCOME_NAMES | {"y"}]
RECORDINGS = [{"recording", "file", "filename", "record"}, *ID_NAMES]
# In a table of intervals, these name the label too.
ANNOTATIONS = [
    {"annotation", "event", "eventtype", "trialtype", "behavior", "behaviour", "stage", "action"},
    {"type", "category", "tag", "name", "text"},
]


def group_columns(header: Header, settings: Settings) -> tuple[int, ...]:
    """The columns of a table of labels that give the group. The data may have them instead."""
    if settings.group == AUTO:
        return tuple(n for n in header.free if is_group_name(header.names[n]))[:1]
    with contextlib.suppress(DataError):
        return tuple(header.require_all(settings.group_columns, "group"))
    return ()


def has_intervals(rows: list[list[str]], settings: Settings) -> bool:
    """Whether a table of labels lists intervals."""
    return interval_columns(without_comments(rows), settings) is not None


def without_comments(rows: list[list[str]]) -> list[list[str]]:
    """The rows after any first lines such as `# made by hand`."""
    return list(itertools.dropwhile(lambda row: row[0].startswith("# "), rows))


def label_file_layout(
    rows: list[list[str]], intervals: IntervalColumns | None, settings: Settings, owner: str
) -> Layout:
    """Its label, id and groups."""
    if not rows:
        raise DataError(f"{owner} has no rows")
    named = intervals.named if intervals else _is_header(rows, settings)
    header = Header(rows[0] if named else [str(n + 1) for n in range(len(rows[0]))], owner)
    label = header.given(settings.label, "label")
    for column in (*intervals[:3], *intervals.dates) if intervals else ():
        header.take(column)
    if label is None:
        label = header.take(header.usual(LABELS, "label", header.free))
    case = header.find(None if settings.id in (AUTO, None) else str(settings.id)) if named else None
    groups = group_columns(header, settings)
    if case is None:
        case = _find_id(header, rows[named:], intervals, label is None, guess=not groups)
        case = case if named or intervals else None
    header.take(case)
    others = [n for n in header.free if n not in groups and header.names[n]]
    if label is None and intervals and len(others) > 1:
        label = header.usual(ANNOTATIONS, "label", others)
        others = [n for n in others if header.role_keys.get(n) not in NOTE_NAMES | {"duration"}]
    if label is None and not others:
        raise DataError(f"{owner} has no column of labels. Add one called label")
    if label is None and len(others) > 1:
        choices = ", ".join(f"label={header.names[n]}" for n in others[:12])
        raise DataError(
            f"{owner} has several columns that could be the label. Add one of {choices}"
        )
    return Layout(
        names=tuple(header.names),
        named=named,
        label=others[0] if label is None else label,
        id=case,
        groups=groups,
        first_line=int(named),
    )


def _find_id(
    header: Header,
    rows: list[list[str]],
    intervals: IntervalColumns | None,
    needs_label: bool,
    guess: bool,
) -> int | None:
    """The column that is named as one of ids, or else a first one that could hold them."""
    case = header.usual(RECORDINGS, "id", header.free)
    if case is None:
        case = next((n for n in header.free if ID_SUFFIX.fullmatch(header.names[n])), None)
    if case is not None or not guess or len(header.free) <= needs_label:
        return case
    first = next(iter(header.free))
    key = header.role_keys.get(first)
    if intervals:
        fits = first < intervals.start and key not in NOTE_NAMES.union(*ANNOTATIONS)
    else:
        fits = len({row[first] for row in rows if len(row) > first}) == len(rows)
    return first if fits and key not in INDEX_NAMES else None


def _is_header(rows: list[list[str]], settings: Settings) -> bool:
    """A wrong guess cannot pass in silence, since the rows then fail to match in number."""
    first, keys = rows[0], set(map(role_key, rows[0]))
    if first[0] == "":
        return True
    words = np.isnan(numbers_in(first))
    columns = [[row[n] for row in rows[1:] if len(row) > n] for n in range(len(first))]
    if not words.all() or any(map(list.__contains__, columns, first)):
        return False
    if settings.label in first or any(keys & names for names in (*LABELS, *RECORDINGS)):
        return True
    numeric = any(not np.isnan(numbers_in(cells[:20])).any() for cells in columns if cells)
    return numeric or any(2 * len(set(cells)) <= len(cells) for cells in columns if cells)

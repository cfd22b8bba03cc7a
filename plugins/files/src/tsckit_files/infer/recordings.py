"""Tells a recording from a table of cases, and finds the roles that differ in one."""

import re

import numpy as np

from tsckit_files.infer import keys
from tsckit_files.infer.evidence import count, rises, steps
from tsckit_files.infer.label import can_be_classes, named_label
from tsckit_files.infer.names import (
    CLOCK_NAME,
    GROUP_NAME,
    INDEX_NAMES,
    OUTCOME_NAMES,
    USUAL_NAMES,
    main_series,
    role_key,
)
from tsckit_files.infer.roles import Roles
from tsckit_files.infer.sample import Content, Sample
from tsckit_files.infer.values import COUNTING
from tsckit_files.settings import AUTO

SHORTEST_RUN = 5  # a label that lasts fewer rows is more likely a slip
MOST_CHANNELS = 64
MOST_UNNAMED_CHANNELS = 12
NUMBERED_CHANNEL = re.compile(
    r"(ch|chan|channel|sensor|axis|acc|accel|gyro|emg|eeg|ecg|mic|adc|ai|temp)[ _]?\d+",
    re.IGNORECASE,
)
RECORDING_NAME = re.compile(r"(recording|trial|take|file|device|node)(name|no|nr|num|number)?")
STAMP_NAME = re.compile(rf"ts|stamp|unix.*|{CLOCK_NAME.pattern}")
TIME_UNITS = {
    r"ms|msec|millis|milliseconds?": 1e-3,
    r"[uµμ]s|usec|micros|microseconds?": 1e-6,
    r"ns|nanos|nanoseconds?": 1e-9,
    r"min|mins|minutes?": 60.0,
    r"h|hours?": 3600.0,
}


def find_keys(roles: Roles) -> None:
    """The label, the id and the time of rows that are known to be a recording's."""
    sample, header = roles.sample, roles.header
    series = may_be_steps(roles.names) if roles.named else len(roles.names) > MOST_CHANNELS
    if series and roles.settings.layout is None and not roles.features:
        raise roles.ask(
            "the columns could be the steps of a series",
            "layout=wide to cut the series in each row",
            "layout=long if they are channels",
        )
    if roles.is_open("label"):
        named_label(roles, one_case=True)
    keys.named_id(roles, one_case=False)
    notes = roles.spare(Content.WORDS, Content.NOTHING)
    roles.leave_out(list(filter(header.holds_notes, notes)), "notes")
    case = roles.of["id"]
    if case is not None and roles.settings.id == AUTO and roles.trained.get("id") is None:
        first = sample.keys(case)[: keys.FIRST_ROWS]
        clocks = [n for n, key in header.role_keys.items() if CLOCK_NAME.fullmatch(key)]
        at_once = any(len(set(sample.cells(n)[:2])) == 1 for n in clocks)  # devices take turns
        unique = len(set(first.tolist())) == len(first) > 1
        counts = unique and not at_once and (sample.has_numbers(case) or sample.is_unique(case))
        if counts or header.role_keys.get(case) in INDEX_NAMES:
            roles.of["id"] = None
            roles.left_out.setdefault("ids", []).append(case)
    keys.find_time(roles, one_case=True)
    if roles.is_open("time"):
        _find_uneven_time(roles)
    roles.long = True
    if roles.is_open("label") and not roles.features:
        _guess_label(roles)
    keys.find_date_and_channel(roles)
    if roles.is_open("id") and roles.of["channel"] is None:
        _find_recording(roles)


def _find_uneven_time(roles: Roles) -> None:
    """Times since 1970 may come in bursts, or from a coarse clock."""
    for column in roles.spare(Content.NUMBERS):
        first = roles.sample.numbers[: keys.FIRST_ROWS, column]
        named = STAMP_NAME.fullmatch(roles.header.role_keys.get(column, ""))
        since_1970 = time_unit("", np.fmax.reduce(first), unknown=0)
        if named and since_1970 and len(roles.header.free) > 1:
            roles.assign("time", column, guessed=True)
            return


def _find_recording(roles: Roles) -> None:
    """A column names recordings if it is called so, or if it is one of groups that take turns."""
    sample = roles.sample
    for column in roles.spare(Content.NUMBERS, Content.WORDS):
        name, first = roles.header.role_keys.get(column, ""), sample.keys(column)[: keys.FIRST_ROWS]
        worded = sample.content[column] is Content.WORDS
        takes_turns = 2 * np.count_nonzero(np.diff(first)) > len(first) >= 2 * count(first)
        whole = not (first % 1).any() and first.min() >= 0 and len(roles.header.free) > 1
        turning = GROUP_NAME.fullmatch(name) or (name == "sensor" and worded)
        if whole and (RECORDING_NAME.fullmatch(name) or (turning and takes_turns)):
            roles.assign("id", column, guessed=True)
            return


def names_time_or_id(name: str) -> bool:
    """Whether a column is named as one that says when a row was measured, or whose it is."""
    key = role_key(name)
    return key in USUAL_NAMES or any(it.fullmatch(key) for it in (STAMP_NAME, RECORDING_NAME))


def may_be_steps(names: list[str]) -> bool:
    """Whether many names are numbered alike, and not as channels are."""
    numbered = [names[n] for n in main_series(names)]
    return len(numbered) >= 16 and not NUMBERED_CHANNEL.fullmatch(numbered[0])


def _guess_label(roles: Roles) -> None:
    """A column that is named as an outcome, or the one of words, or a last one of few codes."""
    sample, spare, settings = roles.sample, roles.spare(), roles.settings
    if len(roles.header.free) < 2 or not spare or settings.labels is not None:
        return
    if settings.expected is not None and roles.fits_channels():
        return
    outcomes = [n for n in spare if roles.header.role_keys.get(n) in OUTCOME_NAMES]
    sample.settle_empty(outcomes or spare)
    likely = [n for n in outcomes if can_be_classes(sample, n)]
    if likely and settings.labelled:
        name = roles.option(likely[0])
        raise roles.ask(
            f"the file's path or its column {roles.names[likely[0]]!r} could give the label",
            f"label={name} for the column",
            f"ignore={name} for the path",
        )
    if settings.labelled:
        return
    last = spare[-1]
    words = [n for n in roles.spare(Content.WORDS) if not roles.names_a_key(n)]
    codes = [last] * (sample.stands_out(last) and not roles.names_a_key(last))
    for columns in (words, codes):
        likely = likely or [n for n in columns if _lasts(sample, n) and can_be_classes(sample, n)]
    if len(likely) > 1:
        choices = (f"label={roles.option(n)}" for n in likely)
        raise roles.ask("several columns could be the label", *choices)
    roles.assign("label", likely[0] if likely else None, guessed=True)


def _lasts(sample: Sample, column: int) -> bool:
    """Whether a column keeps each value for a run of rows."""
    return bool((abs(np.diff(sample.keys(column))) > 0).sum() <= sample.size / SHORTEST_RUN)


def shows_instants(roles: Roles, chosen: list[int]) -> bool:
    """Whether the first rows have a rising time, or one label and each lies close to the last."""
    sample, label, time = roles.sample, roles.of["label"], roles.of["time"]
    if roles.long or roles.settings.layout == "wide" or sample.size < keys.FIRST_ROWS:
        return False
    if len(chosen) > (MOST_CHANNELS if roles.named else MOST_UNNAMED_CHANNELS):
        return False
    names = [roles.names[n] for n in chosen]
    if roles.named and main_series(names) and not all(map(NUMBERED_CHANNEL.fullmatch, names)):
        return False
    counters = roles.left_out.get(COUNTING, [])
    clocks = [n for n in counters if CLOCK_NAME.fullmatch(roles.header.role_keys.get(n, ""))]
    for column in clocks if time is None else [time]:
        if rises(steps(sample.keys(column)[: keys.FIRST_ROWS]), ties=1):
            return True
    labels = [] if label is None else sample.cells(label)[: keys.FIRST_ROWS]
    rows = sample.numbers[: keys.FIRST_ROWS, [n for n in chosen if n not in roles.nominal]]
    if len(set(labels)) != 1 or not (spread := rows.var(axis=0) > 0).any():
        return False
    # The ratio is 2 for rows that are independent.
    ratios = (np.diff(rows[:, spread], axis=0) ** 2).mean(axis=0) / rows[:, spread].var(axis=0)
    return bool(np.median(ratios) < 1)


def time_unit(name: str, first: float, unknown: float = 1.0) -> float:
    """The seconds in a unit of time: by the column's name, or the size of a time since 1970."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower())
    for pattern, seconds in TIME_UNITS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            return seconds
    unknown = unknown if {"s", "sec", "secs", "seconds"}.isdisjoint(words) else 1.0
    return next((unit for unit in (1, 1e-3, 1e-6, 1e-9) if 1e9 <= first * unit < 4e9), unknown)

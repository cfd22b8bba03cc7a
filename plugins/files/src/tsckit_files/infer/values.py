"""Chooses, orders and types the columns that hold a table's values."""

import re

import numpy as np

from tsckit import DataError
from tsckit_files.infer.evidence import (
    count,
    is_constant_per,
    is_regular,
    never_repeats,
    rises,
    steps,
)
from tsckit_files.infer.keys import FIRST_ROWS, MAX_KEY_COLUMNS
from tsckit_files.infer.names import (
    CLOCK_NAME,
    COUNTER_NAME,
    FEATURE_NAME,
    channel_columns,
    main_series,
    positions_in_time,
)
from tsckit_files.infer.roles import Roles
from tsckit_files.infer.sample import Content, Floats
from tsckit_files.text.numbers import read_any_number
from tsckit_files.text.times import looks_like_time

MIN_RISING = 8  # rows; fewer rise by chance too often
COUNTING = "counts or rises; see keep="
NUMBER_IN_TEXT = re.compile(r"(?<![\w.])(?<!\w-)\d+\.\d+(?![.\d])")


def refuse_mixed_text(roles: Roles) -> None:
    """Measurements with text around them are neither categories nor ids."""
    mixed = []
    for column in roles.spare(Content.WORDS):
        texts = roles.sample.texts(column)[:FIRST_ROWS]
        units = {text.lstrip("-0123456789") if text[0] in "-0123456789" else "" for text in texts}
        has_unit = len(units) == 1 and units.pop().isalpha()
        varied = len(set(texts)) > max(2, 0.7 * len(texts))
        mixed += [column] * (varied and (has_unit or all(map(NUMBER_IN_TEXT.search, texts))))
    if not mixed:
        return
    doubt = f"{roles.sample.texts(mixed[0])[0]!r} mixes text and a number. Remove the text"
    if len(mixed) == len(roles.header.free):
        raise DataError(f"{roles.owner}: {doubt}")
    columns = ",".join(map(roles.option, mixed))
    listed = f"[{columns}]" if len(mixed) > 1 else columns
    raise roles.ask(doubt, f"ignore={listed} to go without such columns")


def leave_out_counters(roles: Roles, declared: bool = False) -> None:
    """A column that only names, counts or rises is not a value. The first is the id.

    One that may be a sorted feature stays if the file has `declared` it a value.
    """
    sample, names, free = roles.sample, roles.names, list(roles.header.free)
    if not free or roles.fits_model() or (roles.features and not roles.is_open("id")):
        return
    series = main_series([names[n] for n in free]) if roles.named else []
    if roles.named and len(free) > 3 and positions_in_time([names[n] for n in free[1:]]):
        series = series or list(range(1, len(free)))
    series = [] if roles.long or len(series) < 3 else series
    spare = set(roles.spare(Content.NUMBERS, Content.WORDS)) - {free[n] for n in series}
    if not roles.named and len(free) > MAX_KEY_COLUMNS:
        spare &= {free[0]}
    if roles.settings.id is None:
        spare -= {free[0]}
    if roles.settings.time is None:
        spare &= {free[0]} if roles.header.role_keys.get(free[0]) != "time" else set()
    # Nearly every column is cleared by its first rows, which costs little.
    first = np.diff(np.nan_to_num(sample.numbers[:FIRST_ROWS]), axis=0)
    turns = np.minimum((first > 0).sum(axis=0), (first < 0).sum(axis=0))
    suspects = [
        n
        for n in sorted(spare)
        if (turns[n] <= 2 and first[:, n].any())
        or _is_clock_name(roles, n)
        or (not sample.fractional[n] and sample.is_unique(n))
    ]
    case = roles.of["id"] if roles.long else None
    suspects = [n for n in suspects if sample.partial or _counts(roles, n, series, None, case)]
    far = sample.far([*suspects, case] if suspects and case is not None else suspects)
    found = [n for n in suspects if _counts(roles, n, series, far, case)]
    found = sorted({*found, *(n for n in spare if roles.settings.agreed.get(names[n]) is False)})
    for column in [n for n in found if roles.named and FEATURE_NAME.fullmatch(names[n])]:
        if sample.has_numbers(column) and not series:
            found.remove(column)
            roles.notices.append(f"{names[column]!r} only rises, but is named as a value")
    if len(found) == len(free) - (roles.is_open("label") and not (roles.long or roles.named)):
        found = found[:1] if len(found) > 1 else []
    found = [n for n in found if not _may_be_sorted(roles, n, declared)]
    ids = [
        n
        for n in found
        if not sample.fractional[n] and (_is_counter_name(roles, n) or not _is_clock_name(roles, n))
    ]
    if ids and roles.is_open("id") and not roles.long and sample.is_unique(ids[0]):
        roles.assign("id", ids[0], guessed=True)
    roles.leave_out([column for column in found if column in roles.header.free], COUNTING)


def _may_be_sorted(roles: Roles, column: int, declared: bool) -> bool:
    """Whether fractions rise in uneven steps. Unless `declared`, the user is asked."""
    sample, name = roles.sample, roles.option(column)
    regular = _is_clock_name(roles, column) or is_regular(steps(sample.keys(column)))
    if not sample.fractional[column] or regular or roles.long or roles.features:
        return False
    doubt = f"column {roles.names[column]!r} only rises, as a time or a sorted feature would"
    if not declared:
        raise roles.ask(doubt, f"ignore={name} to leave it out", f"keep={name} to learn from it")
    roles.notices.append(f"{doubt} (see ignore=)")
    return True


def _is_counter_name(roles: Roles, column: int) -> bool:
    return bool(COUNTER_NAME.fullmatch(roles.header.role_keys.get(column, "")))


def _is_clock_name(roles: Roles, column: int) -> bool:
    key = roles.header.role_keys.get(column, "")
    return bool(CLOCK_NAME.fullmatch(key)) and not (
        key == "date" and roles.sample.fractional[column]
    )


def _counts(
    roles: Roles, column: int, series: list[int], far: dict[int, Floats] | None, case: int | None
) -> bool:
    """Whether a column names or counts the rows. Without `far`, whether it still might."""
    sample, keys = roles.sample, roles.header.role_keys
    values = sample.keys(column) if far is None else far[column]
    ids = None if case is None else sample.keys(case) if far is None else far[case]
    first = column == next(iter(roles.header.free))
    labelled = roles.of["label"] is not None or roles.settings.label is None
    unique, rows = count(values) == len(values), len(values)
    if not sample.has_numbers(column):
        other = labelled or sample.content[-1] is Content.WORDS or sample.is_whole(-1)
        few = 3 if first and other and (series or not roles.named) else 10 if other else 30
        return unique and rows >= few and sample.content[column] is Content.WORDS
    moves = steps(values, ids)
    if _is_clock_name(roles, column) and keys[column] != "t":
        in_runs = rises(moves, 0.1, 0.5) and is_regular(moves[moves > 0])
        waiting = far is None and not moves.any()
        return waiting or (rows >= 6 and (in_runs or rises(moves, 0, 1 - 4 / rows)))
    if rises(moves) and len(moves) >= MIN_RISING - 1:
        # In a series, a value may well climb; a clock there also has regular steps.
        spread = 0.6 if roles.of["time"] is None else 0.01
        return not roles.long or sample.is_whole(column) or is_regular(moves, spread)
    ticks = np.flatnonzero(moves)  # a coarse clock moves on after equal numbers of rows
    if not roles.long and len(ticks) >= 10 and rises(moves, ties=1):
        return is_regular(np.diff(ticks), 0.25) and is_regular(moves[ticks], 0.01)
    if first and rows >= 5 and rises(moves, ties=0) and is_regular(moves, 0.01):
        return True
    if roles.long or not (unique and sample.is_whole(column) and values.min() >= 0):
        return False
    if _is_counter_name(roles, column):
        return rises(moves) or rows >= 30 or bool(series)
    if first and not roles.named and sample.width > 4 and sample.stands_out(column):
        return rows >= 30 or (rows > 2 and (labelled or sample.content[-1] is Content.WORDS))
    return never_repeats(values) or (bool(series) and rows >= (3 if first else MIN_RISING))


def choose_values(roles: Roles) -> tuple[list[int], bool]:
    """The columns that are left, in order, and whether they are the steps of a series."""
    sample, names, settings = roles.sample, roles.names, roles.settings
    roles.leave_out(roles.spare(Content.TIMES), "dates or times")
    by_channel = _by_channel(roles)
    if roles.features:
        _follow_model(roles)
    elif by_channel:
        beside = sorted(roles.header.free.keys() - by_channel)
        roles.leave_out(beside, "not part of the series; see layout=stream")
    elif roles.named and not roles.long and settings.layout != "stream" and not roles.fits_model():
        _leave_out_details(roles)
    if by_channel:
        return by_channel, True
    positions = None
    if roles.named and not roles.long:
        positions = positions_in_time([names[n] for n in roles.header.free], settings.dayfirst)
    if positions is None:
        sample.settle_empty([n for n in roles.spare() if roles.named or roles.long])
        reach = max(map(len, sample.rows))  # a header may name more than the rows hold
        reach = 0 if roles.long else reach - 1 if reach < sample.width else reach
        roles.leave_out([n for n in roles.spare(Content.NOTHING) if n >= reach], "empty")
    if roles.long:
        roles.leave_out(roles.spare(Content.WORDS), "text")
        roles.leave_out(_details_of_cases(roles), "the same throughout each case; see keep=")
    values = list(roles.header.free)
    if not values or all(sample.content[n] is Content.TIMES for n in values):
        raise DataError(f"{roles.owner} has no columns of values")
    for column in values:
        names[column] = names[column] or f"column {column + 1}"
    roles.nominal |= set() if roles.long else _nominal(roles, values)
    if (
        positions
        and settings.layout != "stream"
        and _is_misordered(positions, [names[n] for n in values])
    ):
        values = [values[index] for index in np.argsort(positions, kind="stable")]
        roles.notices.append(
            f"ordering the columns from {names[values[0]]!r} to {names[values[-1]]!r}"
        )
    return values, positions is not None


def _nominal(roles: Roles, values: list[int]) -> set[int]:
    if (expected := roles.settings.expected) is not None and roles.features:
        known = {roles.trained["values"][position] for position in expected.nominal}
        return {n for n in values if roles.names[n] in known}
    return {n for n in values if roles.sample.content[n] is Content.WORDS}


def _by_channel(roles: Roles) -> list[int]:
    """The columns in order, if they are named by channel and step. An earlier table stays one."""
    if roles.long or not roles.named or roles.settings.layout == "stream" or roles.nominal:
        return []
    if roles.features and "channels" not in roles.trained:
        return []
    free = list(roles.header.free)
    found = channel_columns([roles.names[n] for n in free])
    columns = [free[place] for places in found.values() for place in places]
    if any(roles.sample.content[n] is Content.WORDS for n in columns):
        return []
    if not roles.features and roles.kept.intersection(free) - set(columns):
        return []
    roles.channels = tuple(found)
    return columns


def _leave_out_details(roles: Roles) -> None:
    """Columns beside the steps of a series are no part of it, unless the steps may be features."""
    names, free = roles.names, list(roles.header.free)
    series = {free[n] for n in main_series([names[n] for n in free])}
    beside = [n for n in roles.spare() if n not in series] if series else []
    if beside and len(series) < 32 and FEATURE_NAME.fullmatch(names[min(series)]):
        roles.notices.append(f"{names[beside[0]]!r} is a value too (see ignore=)")
    else:
        roles.leave_out(beside, "not part of the series; see keep=")


def _details_of_cases(roles: Roles) -> list[int]:
    """Whole numbers that differ between the cases of a long table, but never within one."""
    sample, case = roles.sample, roles.of["id"]
    if case is None or roles.settings.recordings:
        return []
    ids = sample.keys(case)
    whole = [n for n in roles.spare() if sample.is_whole(n)]
    fixed = [n for n in whole if is_constant_per(ids, sample.keys(n))]
    far = sample.far([case, *fixed] if fixed else [])
    fixed = [n for n in fixed if count(far[n]) > 1 and is_constant_per(far[case], far[n])]
    return [n for n in fixed if 3 * count(far[case]) <= np.isfinite(far[n]).sum()]


def _follow_model(roles: Roles) -> None:
    """Spell names as in training, and leave out new columns unless they lengthen a series."""
    names, first, unused = roles.names, roles.trained["values"][0], set(roles.trained["columns"])
    for column, name in roles.features.items():
        names[column] = name
    new = [
        n for n in roles.spare() if names[n] in unused or not positions_in_time([first, names[n]])
    ]
    roles.leave_out(new, "the model was not trained on it")


def _is_misordered(positions: list[float], names: list[str]) -> bool:
    """Steps that start again, as weeks do at New Year, are in a valid order already."""
    if positions == sorted(positions):
        return False
    dated = looks_like_time(names[0]) and read_any_number(names[0]) is None
    falls = int((np.diff(positions) < 0).sum())
    even = is_regular(np.diff(np.sort(positions)), 0.01)
    if dated or falls == len(names) - 1 > 1:
        return True
    if falls == 1 and positions[-1] < positions[0]:
        return even and names == sorted(names) and len(names) > 2
    return even or names == sorted(names)

"""What the data suggests where names say nothing, and when it is too ambiguous to go on."""

import re

import numpy as np

from tsckit import DataError
from tsckit_files.infer.names import CHANNEL_NAMES, positions_in_time, role_key
from tsckit_files.infer.roles import Roles
from tsckit_files.infer.sample import Content, Sample
from tsckit_files.text.times import is_clock

FEATURE_NAME = re.compile(r"[abcfvxyz]|\D+\d+|value", re.IGNORECASE)


def _is_series(roles: Roles, columns: list[int]) -> bool:
    """Whether columns are named as the steps of one series."""
    ends = columns if len(columns) < 8 else columns[:4] + columns[-4:]
    return roles.named and positions_in_time([roles.names[n] for n in ends]) is not None


def is_id(roles: Roles, free: list[int], sample: Sample, labelled: bool) -> bool:
    """Whether the first of the free columns names the rows."""
    first, rest = free[0], free[1:]
    if not rest or not sample.is_unique(first) or _is_series(roles, free[:3]):
        return False
    if sample.is_counter(first) and not (
        roles.named and FEATURE_NAME.fullmatch(roles.names[first])
    ):
        return True
    before_series = sample.size > 2 and len(rest) > 2 and _is_series(roles, rest[:3])
    if sample.content[first] is not Content.WORDS:
        if roles.named:
            return before_series and sample.is_whole(first)
        # A few different whole numbers may be classes, or a feature at the start of a pipe.
        not_label = labelled or sample.content[rest[-1]] is Content.WORDS
        enough = sample.size >= 30 or (sample.complete and sample.size > 2 and not_label)
        return enough and len(rest) > 2 and sample.stands_out(first)
    if before_series or sample.size >= 30:
        return True
    return sample.size >= (10 if roles.named else 3) and (
        labelled or sample.can_be_classes(rest[-1])
    )


def is_final_id(roles: Roles, free: list[int], sample: Sample) -> bool:
    """Whether the last of the free columns, after a series, numbers the rows."""
    last = free[-1]
    if sample.size < 8 or not sample.is_whole(last) or not sample.is_unique(last):
        return False
    return len(free) > 3 and _is_series(roles, free[-4:-1]) and not _is_series(roles, free[-2:])


def is_time_of_day(sample: Sample, column: int) -> bool:
    """Whether a column holds times without dates."""
    return sample.content[column] is Content.TIMES and is_clock(sample.texts(column)[0])


def rises_evenly(sample: Sample, column: int) -> bool:
    """Whether a column rises in equal steps."""
    steps = np.diff(sample.numbers[:, column])
    return len(steps) >= 4 and steps[0] > 0 and bool(np.allclose(steps, steps[0], 0.01, 0))


def find_label(
    roles: Roles, free: list[int], spare: set[int], sample: Sample, owner: str, training: bool
) -> int | None:
    """The last of the free columns if it looks like classes, or else perhaps one of words."""
    first, last = free[0], free[-1]
    # Whole numbers that continue a series, or might, need more than being few.
    doubtful = _is_series(roles, free[-3:]) or not training

    def fits(column: int) -> bool:
        if column not in spare or not sample.can_be_classes(column):
            return False
        if sample.content[column] is Content.WORDS:
            return True
        if roles.long and not _is_constant_per_case(roles.id, column, sample):
            return False
        return not doubtful or sample.stands_out(column)

    if roles.named:
        # A live stream may start with rows whose labels are not known yet.
        awaited = sample.content[last] is Content.NOTHING and sample.size < 10 and training
        if fits(last) or (awaited and not sample.complete and not doubtful):
            return last
        words = [column for column in free if sample.content[column] is Content.WORDS]
        if roles.long and len(words) == 1 and not tells_rows_apart(roles, words[0], sample):
            return words[0] if fits(words[0]) else None
        before_series = first in words and _is_series(roles, free[1:])
        return first if before_series and fits(first) else None
    ends = [column for column in (first, last) if fits(column)]
    if len(ends) == 2 and sample.content[last] is Content.WORDS:
        return last
    if len(ends) == 2 and sample.content[first] is Content.WORDS and not sample.stands_out(last):
        return first
    if len(ends) == 2:
        raise DataError(
            f"{owner} has no header, and both its first and its last column could be the label. "
            "Add label=first, label=last or label=none"
        )
    return ends[0] if ends else None


def _is_constant_per_case(case: int | None, column: int, sample: Sample) -> bool:
    ids = [""] * sample.size if case is None else sample.cells(case)
    pairs = {pair for pair in zip(ids, sample.cells(column), strict=True) if pair[1]}
    return len(pairs) == len({name for name, _ in pairs})


def _are_unique_together(columns: list[int | None], sample: Sample) -> bool:
    cells = [sample.cells(column) for column in columns if column is not None]
    return len(set(zip(*cells, strict=True))) == sample.size


def tells_rows_apart(roles: Roles, column: int, sample: Sample) -> bool:
    """Whether rows share a case and a time, and differ in this column."""
    keys = [roles.id, roles.time]
    if roles.time is None or _are_unique_together(keys, sample):
        return False
    return sample.distinct(column) > 1 and not _is_constant_per_case(roles.id, column, sample)


def refuse_hidden_series(roles: Roles, free: list[int], sample: Sample, owner: str) -> None:
    """Stop at what looks like a long table whose id or time column has an unusual name."""
    label, names = roles.label, roles.names
    if roles.id is not None and not sample.is_unique(roles.id) and _is_series(roles, free[1:]):
        _refuse_channel_rows(names[free[0]], owner)
    if label is None or sample.size < 12 or not free or _is_series(roles, free):
        return

    def groups_rows(column: int) -> bool:
        few = 3 * sample.distinct(column) <= sample.size
        return few and _is_constant_per_case(column, label, sample)

    if roles.id is not None:
        if roles.time is None and groups_rows(roles.id):
            raise DataError(
                f"{owner}: the ids in column {names[roles.id]!r} repeat, but no column is named "
                "as the time. Name it with time=, add layout=long if the rows of each case are in "
                "order, or add layout=stream if each row stands alone"
            )
        return
    for column in free[: 1 if roles.time is None else 20]:
        time = _time_within(column, roles, free, sample) if groups_rows(column) else None
        if time is not None:
            raise DataError(
                f"{owner}: each value in column {names[column]!r} has one label and several times. "
                f"Add id={names[column]},time={names[time]} if it names series, or layout=stream "
                "if each row stands alone"
            )


def _refuse_channel_rows(name: str, owner: str) -> None:
    if role_key(name) in CHANNEL_NAMES[0]:
        raise DataError(
            f"{owner} seems to have a row for each {name} of a case. Give multivariate series as a "
            "long table (id, time, and a column for each channel), or add layout=stream"
        )


def _time_within(case: int, roles: Roles, free: list[int], sample: Sample) -> int | None:
    """The column that would be the time if `case` were the id, when the signs are strong."""
    time = free[1] if roles.time is None and len(free) > 2 else roles.time
    if time is None or sample.content[time] is Content.WORDS or sample.fractional[case]:
        return None
    shared = 2 * sample.distinct(time) <= sample.size  # by the cases
    telling = 1 < sample.distinct(roles.label or 0) < sample.distinct(case)
    named = roles.time is not None
    strong = shared + telling + named >= 2 and sample.distinct(case) > 1
    return time if strong and _are_unique_together([case, time], sample) else None


def refuse_regression(roles: Roles, sample: Sample, owner: str, chosen: bool) -> None:
    """Stop at a label column of measurements, unless the user chose it."""
    label = roles.label
    if label is None or chosen or not sample.fractional[label] or roles.long:
        return
    if sample.distinct(label) > max(10, sample.size // 2):
        name = roles.names[label]
        raise DataError(
            f"{owner}: column {name!r} holds measurements such as {sample.texts(label)[0]}, not "
            f"classes. Name the label column with label= (label={name} if they are classes)"
        )


def outside_the_series(names: list[str]) -> list[str]:
    """The few names that stand beside a long run of numbered ones."""
    middle = names[len(names) // 2]
    if len(names) < 12 or positions_in_time([middle, middle]) is None:
        return []
    ends = names[:5] + names[-5:]
    strangers = [name for name in ends if positions_in_time([middle, name]) is None]
    return strangers if len(strangers) < 5 else []

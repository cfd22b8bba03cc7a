"""Finds the label: a column of few values that repeat."""

import numpy as np

from tsckit_files.infer import evidence
from tsckit_files.infer.names import (
    ID_SUFFIX,
    LABEL_NAMES,
    NOTE_NAMES,
    OUTCOME_NAMES,
    USUAL_NAMES,
    positions_in_time,
)
from tsckit_files.infer.roles import Roles
from tsckit_files.infer.sample import Content, Sample

MAX_GUESSED_CLASSES = 100


def can_be_classes(sample: Sample, column: int) -> bool:
    """Whether a column holds words that repeat, or few whole numbers."""
    distinct, values = sample.distinct(column), sample.numbers[:, column]
    if sample.content[column] is Content.WORDS:
        mark = distinct == 1 and not any(map(str.isalnum, sample.texts(column)[0]))  # such as ->
        return not mark and (sample.size < 6 or _repeats(sample, column))
    if not sample.is_whole(column) or distinct > MAX_GUESSED_CLASSES:
        return False
    sample.wait()
    if distinct <= max(2, sample.size // 2):
        return True
    narrow = np.fmax.reduce(values) - np.fmin.reduce(values) < MAX_GUESSED_CLASSES
    counts = sample.size >= 5 and (np.diff(values) == 1).all()
    return narrow and not counts and distinct < max(sample.size, 8) and sample.stands_out(column)


def _repeats(sample: Sample, column: int) -> bool:
    if not sample.is_unique(column):
        return True
    values = sample.far([column])[column]
    return evidence.count(values) < len(values)


def named_label(roles: Roles, one_case: bool) -> None:
    """Take a column with a usual name, if its content agrees and no other competes."""
    sample, spare, keys = roles.sample, roles.spare(), roles.header.role_keys
    column = roles.header.usual(LABEL_NAMES, "label", spare)
    if column is None:
        return
    name = roles.names[column]
    if one_case and keys[column] == "target" and evidence.count(sample.numbers[:, column]) > 1:
        return  # a set point that moves
    outcomes = [n for n in spare if keys.get(n) in OUTCOME_NAMES]
    last = spare[-1]
    other_role = keys.get(last) in USUAL_NAMES | NOTE_NAMES or ID_SUFFIX.fullmatch(
        roles.names[last]
    )
    numeric = sample.has_numbers(column)
    like_codes = not numeric or (sample.is_whole(column) and np.nanmin(sample.keys(column)) <= 2)
    binary = not like_codes and set(sample.texts(last)) == {"0", "1"}
    if numeric and (binary or sample.content[last] is Content.WORDS) and not other_role:
        outcomes.append(last)
    # `class` and `target` also name features, such as a cabin class or a set point.
    rivals = [n for n in outcomes if keys[column] in ("class", "target") and n != column]
    rivals = [n for n in rivals if n > column or not like_codes]
    rival = next((n for n in rivals[::-1] if can_be_classes(sample, n)), None)
    if sample.fractional[column]:
        sample.wait()
    many = evidence.count(sample.numbers[:, column]) > max(10, sample.size // 2)
    if sample.fractional[column] and many:
        doubt = f"holds measurements such as {sample.texts(column)[0]}, not classes"
    elif sample.size >= 20 and not _repeats(sample, column):
        doubt = "has another value in each row, as classes do not"
    elif rival is not None:
        choices = (f"label={roles.option(n)}" for n in (column, rival))
        raise roles.ask(f"{name!r} or {roles.names[rival]!r} could be the label", *choices)
    else:
        roles.assign("label", column)
        return
    if spare[-1] == column or not can_be_classes(sample, spare[-1]):
        chosen = f"label={roles.option(column)} if they are classes"
        raise roles.ask(f"column {name!r} {doubt}", chosen, "label=none, or name another column")


def guess_label(roles: Roles, tell: bool = False) -> None:
    """Take the last column if it can be classes, or else the one other that is likely."""
    sample = roles.sample
    free = [n for n in roles.header.free if sample.content[n] is not Content.TIMES]
    if not roles.is_open("label") or len(free) < 2 or roles.fits_model():
        return
    if roles.settings.labelled:
        return
    training = roles.settings.expected is None
    if training and free[-1] not in roles.kept:
        sample.settle_empty(free[-1:])
    words = [n for n in free if sample.content[n] is Content.WORDS]
    column = (_with_header if roles.named else _without_header)(roles, free, words)
    roles.assign("label", column, guessed=True)
    if column is None and training and tell:
        sample.wait()
        example = f"label={roles.option(words[0])}" if words else "label="
        roles.notices.append(f"no column looks like the label (if one is, add {example})")


def _fits(roles: Roles, column: int, free: list[int]) -> bool:
    sample, case = roles.sample, roles.of["id"]
    if column in roles.kept or not can_be_classes(sample, column):
        return False
    if sample.content[column] is Content.WORDS:
        return True
    ids = np.zeros(sample.size) if case is None else sample.keys(case)
    if roles.long and not evidence.is_constant_per(ids, sample.keys(column)):
        return False
    # Whole numbers that continue a series, or might, need more than being few.
    in_series = roles.named and positions_in_time([roles.names[n] for n in free[-3:]])
    return not (in_series or roles.settings.expected) or sample.stands_out(column)


def _with_header(roles: Roles, free: list[int], words: list[int]) -> int | None:
    outcomes = [n for n in free if roles.header.role_keys.get(n) in OUTCOME_NAMES]
    last = free[-1]
    if _fits(roles, last, free):
        rivals = [n for n in outcomes if n in words and last not in outcomes and last not in words]
        if rivals and _fits(roles, rivals[0], free):
            choices = (f"label={roles.option(n)}" for n in (rivals[0], last))
            raise roles.ask("two columns could be the label", *choices)
        return last
    first_of_series = positions_in_time([roles.names[n] for n in free[1:]]) and free[0] in words
    likely = words if roles.long else free[:1] if first_of_series else outcomes
    return likely[0] if len(likely) == 1 and _fits(roles, likely[0], free) else None


def _without_header(roles: Roles, free: list[int], words: list[int]) -> int | None:
    first, last = free[0], free[-1]
    ends = [column for column in (first, last) if _fits(roles, column, free)]
    if last in ends and last in words:
        return last
    if first in ends and first in words and not (last in ends and roles.sample.stands_out(last)):
        return first
    if len(ends) == 2:
        doubt = "there is no header, and both the first and the last column could be the label"
        raise roles.ask(doubt, "label=first, label=last or label=none")
    if ends == [first] and words:
        choices = (f"label={column + 1}" for column in (words[0], first))
        raise roles.ask("there is no header, and two columns could be the label", *choices)
    return ends[0] if ends else None

"""Finds the columns that say which case, time and channel a row belongs to."""

import numpy as np

from tsckit import DataError
from tsckit_files.infer import evidence
from tsckit_files.infer.evidence import count, is_constant_per, rises, steps
from tsckit_files.infer.names import (
    CHANNEL_NAMES,
    CLOCK_NAME,
    DAY_NAMES,
    ID_NAMES,
    ID_SUFFIX,
    INDEX_NAMES,
    TIME_NAMES,
    main_series,
)
from tsckit_files.infer.roles import Roles
from tsckit_files.infer.sample import Content, Floats
from tsckit_files.text.times import is_clock

FIRST_ROWS = 20  # a pipe is never judged on fewer
MAX_KEY_COLUMNS = 20  # an id or time with an unusual name is sought among the first so many


class HiddenSeries(DataError):
    """Asks whether a table whose columns have unusual names is a long one."""


def named_id(roles: Roles, one_case: bool) -> None:
    """An id has no fractions or signs. Further ids are left out."""
    sample, header, label = roles.sample, roles.header, roles.of["label"]

    def agrees(column: int) -> bool:
        if sample.fractional[column] or (sample.numbers[:, column] < 0).sum() > 1:
            return False
        if one_case and sample.has_numbers(column) and (steps(sample.keys(column)) < 0).any():
            return False  # within one case, an id stays or counts
        if not sample.numbers[:, column].any() and (sample.far([column])[column] % 1 > 0).any():
            return False  # a reading that starts at rest
        if header.role_keys[column] not in ID_NAMES[-1] or label is None:
            return True
        return _has_one_label_each(roles, column)  # else it is a category

    spare = [column for column in roles.spare() if column in header.role_keys]
    usual = set().union(*ID_NAMES, INDEX_NAMES)
    ids = [n for n in spare if header.role_keys[n] in usual or ID_SUFFIX.fullmatch(roles.names[n])]
    ids = [n for n in ids if (roles.names[n] or n == 0) and agrees(n)]
    ids.sort(key=lambda column: header.role_keys[column] in INDEX_NAMES)
    if ids and roles.is_open("id") and not one_case:
        best = header.usual(ID_NAMES, "id", ids)
        roles.assign("id", ids[0] if best is None else best)
    if roles.settings.id is not None:
        roles.leave_out([column for column in ids if column in header.free], "ids")


def _has_one_label_each(roles: Roles, column: int) -> bool:
    sample, label = roles.sample, roles.of["label"]
    if label is None or not is_constant_per(sample.keys(column), sample.keys(label)):
        return False
    sample.wait()
    return sample.is_unique(column) or is_constant_per(*sample.far([column, label]).values())


def find_time(roles: Roles, one_case: bool) -> None:
    """A time holds dates, or has a name for one and rises within each case."""
    sample, case, keys = roles.sample, roles.of["id"], roles.header.role_keys
    ids = np.zeros(sample.size) if case is None else sample.keys(case)
    grouped = case is not None and count(ids) < sample.size

    def agrees(column: int, usual: bool) -> bool:
        values = sample.numbers[:, column]
        if not sample.has_numbers(column) or (usual and (grouped or sample.size < 3)):
            return usual or sample.content[column] is Content.TIMES
        if usual:
            first = steps(values[:FIRST_ROWS])
            restarts = rises(first, 0.34) and evidence.is_regular(first[first > 0])
            if restarts or rises(first, 0.1, 1) or values[0] > 1e9 or not first.any():
                return True
            sample.wait()  # shuffled rows still have evenly spaced times
            return sample.is_unique(column) and evidence.is_regular(np.diff(np.sort(values)), 0.01)
        if grouped and keys[column] == "hour" and not DAY_NAMES.isdisjoint(keys.values()):
            return True
        if grouped:  # in order within each case, or else on a grid that the cases share
            shared = 2 * count(values) <= count(ids, values) == sample.size
            return shared or rises(steps(values, ids), 0.1, 0.8)
        if case is not None and not one_case:  # the first of many cases, in order of time
            return count(values) == 1 < sample.size
        return one_case and rises(steps(values), ties=0) and evidence.is_regular(steps(values))

    spare = [column for column in roles.spare() if column in keys]
    dated = roles.spare(Content.TIMES)
    if roles.is_open("time"):
        usual = [n for n in spare if any(keys[n] in names for names in TIME_NAMES)]
        column = roles.header.usual(TIME_NAMES, "time", [n for n in usual if agrees(n, True)])
        if column is None and usual:
            roles.notices.append(f"{roles.names[usual[0]]!r} does not rise, so it is not the time")
        roles.assign("time", column)
    if roles.is_open("time") and (case is not None or one_case):
        clocks = (n for n in spare if CLOCK_NAME.fullmatch(keys[n]) and n not in dated)
        likely = [*dated, *(n for n in clocks if agrees(n, False))]
        if likely and len(likely) < len(roles.header.free):  # the finest; a date may go with it
            roles.assign("time", max(likely, key=sample.distinct), guessed=grouped or one_case)


def is_long(roles: Roles) -> bool:
    """A table is long if it has an id and a time, and ids repeat."""
    sample, case, time = roles.sample, roles.of["id"], roles.of["time"]
    if roles.settings.layout is not None:
        return roles.settings.layout == "long"
    if "long" in roles.trained and 0 < len(roles.features) == len(roles.trained["values"]):
        return bool(roles.trained["long"])
    if case is None or time is None or roles.header.role_keys.get(case) in INDEX_NAMES:
        return False
    if sample.distinct(case) < len(sample.texts(case)):
        return True
    sample.wait()
    if 2 * sample.distinct(case) <= sample.size:  # only the first row of each case names it
        return True
    if sample.is_unique(time):
        return False
    ids = sample.far([case])[case]  # rows may be in order of time, with many cases
    unseen = len(ids) == sample.size and not sample.complete and sample.distinct(time) == 1
    return unseen or count(ids) < np.isfinite(ids).sum()


def find_date_and_channel(roles: Roles) -> None:
    """A date orders rows before the time does. A channel tells apart rows of one time."""
    sample, case, time = roles.sample, roles.of["id"], roles.of["time"]
    keys, spare = roles.header.role_keys, roles.spare()
    ids = np.zeros(sample.size) if case is None else sample.keys(case)
    times = np.zeros(sample.size) if time is None else sample.keys(time)
    if time is not None:
        timed = roles.spare(Content.TIMES)
        dated = [n for n in timed if not is_clock(sample.texts(n)[0])]
        days = dated + [n for n in spare if keys.get(n) in DAY_NAMES and sample.is_whole(n)]
        hours = [n for n in spare if keys.get(n) == "hour" or n in timed]
        hours = [n for n in hours if n not in dated]
        is_day = keys.get(time) in DAY_NAMES
        if sample.content[time] is Content.TIMES:
            is_day = ":" not in sample.texts(time)[0]
        if is_day and hours:
            roles.assign("date", time)
            roles.assign("time", hours[0])
        elif days and (sample.has_numbers(time) or is_clock(sample.cells(time)[0])):
            roles.assign("date", days[0])
        if (date := roles.of["date"]) is not None:
            times = sample.keys(roles.of["time"] or 0) + np.pi * sample.keys(date)
    if not roles.is_open("channel") or len(roles.header.free) < 2:
        return
    named = roles.header.usual(CHANNEL_NAMES, "channel", roles.spare())
    words = roles.spare(Content.WORDS)
    if named is None and not words:
        return
    moments = np.unique(ids + 1j * times, return_inverse=True)[1].astype(float)
    for column in words if named is None else [named]:
        values = sample.keys(column)
        apart = count(moments) < count(moments, values) and not sample.fractional[column]
        if apart and time is not None:
            apart = count(moments, values) >= 0.9 * sample.size and count(values) <= 100
        if (column == named and column in words) or (apart and time is not None):
            roles.assign("channel", column, guessed=column != named)
            return


def find_channel_of_rows(roles: Roles) -> None:
    """Where ids repeat and the other columns are steps, each row is one channel of its case."""
    case, free = roles.of["id"], list(roles.header.free)
    if case is None or not roles.is_open("channel") or roles.settings.layout == "stream":
        return
    channel = roles.header.usual(CHANNEL_NAMES, "channel", roles.spare())
    if channel is None or roles.sample.is_unique(case) or roles.sample.fractional[channel]:
        return
    if main_series([roles.names[n] for n in free if n != channel]):
        roles.assign("channel", channel, guessed=True)


def refuse_hidden_series(roles: Roles) -> None:
    """Stop at what looks like a long table whose id or time column has an unusual name."""
    sample, names, free = roles.sample, roles.names, list(roles.header.free)
    if roles.long or roles.features or roles.settings.layout or roles.fits_model():
        return
    case, time, label = (roles.of[role] for role in ("id", "time", "label"))
    alone = "layout=stream if each row stands alone"
    if roles.of["channel"] is not None:
        return
    if len(main_series([names[n] for n in free])) > 3 if roles.named else len(free) > 8:
        return
    labels = np.zeros(sample.size) if label is None else sample.keys(label)
    columns = free[:MAX_KEY_COLUMNS]
    cases = [n for n in (case, *columns) if n is not None and not sample.fractional[n]]
    cases = [n for n in cases if is_constant_per(sample.keys(n), labels)]
    times = [n for n in columns if sample.content[n] is not Content.WORDS]
    pairs = [
        (c, t)
        for c in cases
        for t in (times if time is None else [time])
        if c != t and set(columns) - {c, t} and _may_be_keys(sample.keys(c), sample.keys(t))
    ]
    roles.doubtful = bool(pairs) and not sample.complete
    far = sample.far(sorted({n for pair in pairs for n in (*pair, label) if n is not None}))
    for c, t in pairs:
        cases_seen, rows = count(far[c]), len(far[c])
        known = np.zeros(rows) if label is None else far[label]
        if not (1 < cases_seen <= rows / 3 and _may_be_keys(far[c], far[t])):
            continue
        shared, telling = 2 * count(far[t]) <= rows, 1 < count(known) < cases_seen
        in_order = t == time or rises(steps(far[t], far[c]), ties=0)
        if shared + telling + in_order >= 2 and is_constant_per(far[c], known):
            doubt = f"each value in column {names[c]!r} has one label and several times"
            series = f"id={roles.option(c)},time={roles.option(t)} if it names series"
            raise HiddenSeries(*roles.ask(doubt, series, alone).args)
    if (
        case is None
        or case in roles.groups
        or time is not None
        or 3 * sample.distinct(case) > sample.size
    ):
        return
    if _has_one_label_each(roles, case):
        doubt = f"the ids in column {names[case]!r} repeat, but no column is the time"
        raise roles.ask(doubt, "layout=long if the rows of each case are in order", alone)


def _may_be_keys(case: Floats, time: Floats) -> bool:
    """Whether two columns name each row together, and the second could be a time."""
    rows = len(case)
    if count(case, time) < rows:
        return False
    return 2 * count(time) <= rows or (3 * count(case) <= rows and rises(steps(time, case)))

"""Finds the label, id and time of a table, and whether it is long."""

from tsckit_files import guesses
from tsckit_files.names import (
    CHANNEL_NAMES,
    ID_NAMES,
    ID_SUFFIX,
    LABEL_NAMES,
    LONG_TIME_NAMES,
    NOTE_NAMES,
    ROW_NUMBER_NAMES,
    TIME_NAMES,
)
from tsckit_files.roles import ROLES, Draft, Roles
from tsckit_files.sample import Content
from tsckit_files.settings import AUTO
from tsckit_files.values import choose_values


def find_roles(draft: Draft, one_case: bool = False) -> Roles:
    """Ask, in turn, the user's options, the model, the usual names and the data.

    `one_case` says that the table is a single series.
    """
    roles, header, settings = draft.roles, draft.header, draft.settings
    for ignored in header.require_all(settings.ignore, "ignore"):
        header.take(ignored)
    for role in ROLES:
        setattr(roles, role, header.given(getattr(settings, role), role))
    roles.nominal = set(header.require_all(settings.nominal, "nominal"))
    spare = set(draft.spare())
    for role in ROLES:
        if draft.is_open(role) and (column := header.find(draft.trained.get(role))) in spare:
            draft.assign(role, column)
    if draft.is_open("label"):
        draft.assign("label", header.usual(LABEL_NAMES, "label", draft.spare()))
    if draft.is_open("time"):
        draft.assign("time", header.usual(TIME_NAMES, "time", draft.spare()))
    if draft.is_open("id") and not one_case:
        draft.assign("id", _find_id(draft))
    elif draft.is_open("id"):
        named = header.usual(ID_NAMES, "id", draft.spare())
        draft.ignore([] if named is None else [named], "since the file's name is the id")
    _drop_asides(draft)
    roles.long = one_case or _is_long(draft)
    if roles.long:
        _find_time(draft, one_case)
    if draft.is_open("label") and not one_case:
        _guess_label(draft)
    if not roles.long and settings.layout is None and not draft.features:
        guesses.refuse_hidden_series(roles, list(header.free), draft.sample, draft.owner)
    choose_values(draft)
    guesses.refuse_regression(
        roles, draft.sample, draft.owner, settings.label != AUTO or bool(draft.features)
    )
    return roles


def _id_like(draft: Draft) -> list[int]:
    keys, names, spare = draft.header.role_keys, draft.roles.names, set(draft.spare())
    columns = [column for column in keys if column in spare]
    counters = [
        column
        for column in columns
        if keys[column] in ROW_NUMBER_NAMES
        and (column == 0 or names[column])
        and not draft.sample.fractional[column]
        and draft.sample.is_unique(column)
    ]
    return [column for column in columns if ID_SUFFIX.fullmatch(names[column])] + counters


def _find_id(draft: Draft) -> int | None:
    spare = draft.spare()
    column = draft.header.usual(ID_NAMES, "id", spare)
    if column is None:
        column = next(iter(_id_like(draft)), None)
    free = list(draft.header.free)
    if column is not None or not spare or len(free) == draft.trained.get("length"):
        return column
    labelled = draft.roles.label is not None or draft.settings.label is None
    if spare[0] == free[0] and guesses.is_id(draft.roles, free, draft.sample, labelled):
        draft.assign("id", free[0], "it names each row")
    elif spare[-1] == free[-1] and guesses.is_final_id(draft.roles, free, draft.sample):
        draft.assign("id", free[-1], "it names each row")
    return draft.roles.id


def _drop_asides(draft: Draft) -> None:
    keys, content = draft.header.role_keys, draft.sample.content
    draft.ignore(_id_like(draft), "which holds ids or row numbers")
    notes = [n for n in draft.spare() if keys.get(n) in NOTE_NAMES]
    draft.ignore([n for n in notes if content[n] is not Content.NUMBERS], "which holds notes")


def _is_long(draft: Draft) -> bool:
    roles, layout = draft.roles, draft.settings.layout
    if layout is not None:
        return layout == "long"
    if "long" in draft.trained and 0 < len(draft.features) == len(draft.trained["values"]):
        return bool(draft.trained["long"])
    time = _time_column(draft) if roles.time is None else roles.time
    if roles.id is None or time is None:
        return False
    if draft.sample.distinct(roles.id) < len(draft.sample.texts(roles.id)):
        return True
    if draft.sample.is_unique(time) or draft.sample.complete:
        return False
    ids = draft.probe(roles.id)  # rows may be in order of time, with many cases
    return len(set(ids)) < len(ids) if ids else draft.sample.distinct(time) == 1


def _time_column(draft: Draft) -> int | None:
    if draft.settings.time != AUTO:
        return None
    spare = draft.spare()
    dated = [column for column in spare if draft.sample.content[column] is Content.TIMES]
    column = draft.header.usual(LONG_TIME_NAMES, "time", spare)
    return dated[0] if column is None and len(dated) == 1 else column


def _find_time(draft: Draft, one_case: bool) -> None:
    roles, spare = draft.roles, draft.spare()
    if roles.time is None:
        draft.assign("time", _time_column(draft))
    unfound = one_case and draft.is_open("time") and len(spare) > 1
    if unfound and guesses.rises_evenly(draft.sample, spare[0]):
        draft.assign("time", spare[0], "it rises in equal steps")
    dated = [n for n in draft.spare() if draft.sample.content[n] is Content.TIMES]
    if dated and roles.time is not None and guesses.is_time_of_day(draft.sample, roles.time):
        draft.assign("date", dated[0])
    if draft.is_open("channel"):
        column = draft.header.usual(CHANNEL_NAMES, "channel", draft.spare())
        if column is not None and draft.sample.fractional[column]:
            column = None  # a measurement that happens to be called "signal"
        draft.assign("channel", column if len(draft.header.free) > 1 else None)


def _guess_label(draft: Draft) -> None:
    free = [n for n in draft.header.free if draft.sample.content[n] is not Content.TIMES]
    if len(free) < 2 or (not draft.roles.long and len(free) == draft.trained.get("length")):
        return
    training = draft.settings.expected is None
    spare = set(draft.spare())
    column = guesses.find_label(draft.roles, free, spare, draft.sample, draft.owner, training)
    if column is not None:
        place = {free[0]: "first", free[-1]: "last"}.get(column, "the only text")
        draft.assign("label", column, f"it is {place} and looks like classes")
    elif training:
        words = [n for n in free if draft.sample.content[n] is Content.WORDS]
        example = f", such as label={draft.roles.names[words[0]]}" if words else ""
        draft.roles.notices.append(
            f"no column looks like the label; if one is, name it with label={example}"
        )

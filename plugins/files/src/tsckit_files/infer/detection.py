"""Finds the label, id and time of a table, and whether it is long."""

from tsckit_files.infer import guesses
from tsckit_files.infer.decimal_mark import decimal_mark
from tsckit_files.infer.names import (
    CHANNEL_NAMES,
    ID_NAMES,
    ID_SUFFIX,
    LABEL_NAMES,
    LONG_TIME_NAMES,
    NOTE_NAMES,
    ROW_NUMBER_NAMES,
    TIME_NAMES,
)
from tsckit_files.infer.roles import ROLES, RoleFinder
from tsckit_files.infer.sample import Content
from tsckit_files.infer.values import choose_values
from tsckit_files.layout import Layout
from tsckit_files.settings import AUTO


def find_layout(
    finder: RoleFinder, separator: str, one_case: bool, declared_types: bool = False
) -> Layout:
    """Give each column its role.

    `one_case` says that the table is a single series, and `declared_types` that its later rows
    hold what its first rows do.
    """
    _find_roles(finder, one_case)
    roles, sample, settings = finder.roles, finder.sample, finder.settings
    certain = declared_types or settings.nominal or settings.expected or sample.complete
    words = frozenset(n for n in roles.nominal if sample.content[n] is Content.WORDS)
    return Layout(
        names=tuple(roles.names),
        named=roles.named,
        long=roles.long,
        label=roles.label,
        id=roles.id,
        time=roles.time,
        date=roles.date,
        channel=roles.channel,
        values=tuple(roles.values),
        steps=roles.steps,
        nominal=frozenset(roles.nominal),
        unconfirmed=frozenset() if certain else words,
        blank=frozenset(roles.blank),
        mark=decimal_mark(roles, sample, settings, separator, finder.owner),
        numeric_time=roles.time is not None and sample.has_numbers(roles.time),
        dayfirst=settings.dayfirst,
        separator=separator,
        notices=tuple(roles.notices),
    )


def _find_roles(finder: RoleFinder, one_case: bool) -> None:
    """Ask, in turn, the user's options, the model, the usual names and the data."""
    roles, header, settings = finder.roles, finder.header, finder.settings
    for ignored in header.require_all(settings.ignore, "ignore"):
        header.take(ignored)
    for role in ROLES:
        setattr(roles, role, header.given(getattr(settings, role), role))
    roles.nominal = set(header.require_all(settings.nominal, "nominal"))
    spare = set(finder.spare())
    for role in ROLES:
        if finder.is_open(role) and (column := header.find(finder.trained.get(role))) in spare:
            finder.assign(role, column)
    if finder.is_open("label"):
        finder.assign("label", header.usual(LABEL_NAMES, "label", finder.spare()))
    if finder.is_open("time"):
        finder.assign("time", header.usual(TIME_NAMES, "time", finder.spare()))
    if finder.is_open("id") and not one_case:
        finder.assign("id", _find_id(finder))
    elif finder.is_open("id"):
        named = header.usual(ID_NAMES, "id", finder.spare())
        finder.ignore([] if named is None else [named], "since the file's name is the id")
    _drop_asides(finder)
    roles.long = one_case or _is_long(finder)
    if roles.long:
        _find_time(finder, one_case)
    if finder.is_open("label") and not one_case:
        _guess_label(finder)
    if not roles.long and settings.layout is None and not finder.features:
        guesses.refuse_hidden_series(roles, list(header.free), finder.sample, finder.owner)
    choose_values(finder)
    guesses.refuse_regression(
        roles, finder.sample, finder.owner, settings.label != AUTO or bool(finder.features)
    )


def _id_like(finder: RoleFinder) -> list[int]:
    keys, names, spare = finder.header.role_keys, finder.roles.names, set(finder.spare())
    columns = [column for column in keys if column in spare]
    counters = [
        column
        for column in columns
        if keys[column] in ROW_NUMBER_NAMES
        and (column == 0 or names[column])
        and not finder.sample.fractional[column]
        and finder.sample.is_unique(column)
    ]
    return [column for column in columns if ID_SUFFIX.fullmatch(names[column])] + counters


def _find_id(finder: RoleFinder) -> int | None:
    spare = finder.spare()
    column = finder.header.usual(ID_NAMES, "id", spare)
    if column is None:
        column = next(iter(_id_like(finder)), None)
    free = list(finder.header.free)
    if column is not None or not spare or len(free) == finder.trained.get("length"):
        return column
    labelled = finder.roles.label is not None or finder.settings.label is None
    if spare[0] == free[0] and guesses.is_id(finder.roles, free, finder.sample, labelled):
        finder.assign("id", free[0], "it names each row")
    elif spare[-1] == free[-1] and guesses.is_final_id(finder.roles, free, finder.sample):
        finder.assign("id", free[-1], "it names each row")
    return finder.roles.id


def _drop_asides(finder: RoleFinder) -> None:
    keys, content = finder.header.role_keys, finder.sample.content
    finder.ignore(_id_like(finder), "which holds ids or row numbers")
    notes = [n for n in finder.spare() if keys.get(n) in NOTE_NAMES]
    finder.ignore([n for n in notes if content[n] is not Content.NUMBERS], "which holds notes")


def _is_long(finder: RoleFinder) -> bool:
    roles, layout = finder.roles, finder.settings.layout
    if layout is not None:
        return layout == "long"
    if "long" in finder.trained and 0 < len(finder.features) == len(finder.trained["values"]):
        return bool(finder.trained["long"])
    time = _time_column(finder) if roles.time is None else roles.time
    if roles.id is None or time is None:
        return False
    if finder.sample.distinct(roles.id) < len(finder.sample.texts(roles.id)):
        return True
    if finder.sample.is_unique(time) or finder.sample.complete:
        return False
    ids = finder.probe(roles.id)  # rows may be in order of time, with many cases
    return len(set(ids)) < len(ids) if ids else finder.sample.distinct(time) == 1


def _time_column(finder: RoleFinder) -> int | None:
    if finder.settings.time != AUTO:
        return None
    spare = finder.spare()
    dated = [column for column in spare if finder.sample.content[column] is Content.TIMES]
    column = finder.header.usual(LONG_TIME_NAMES, "time", spare)
    return dated[0] if column is None and len(dated) == 1 else column


def _find_time(finder: RoleFinder, one_case: bool) -> None:
    roles, spare = finder.roles, finder.spare()
    if roles.time is None:
        finder.assign("time", _time_column(finder))
    unfound = one_case and finder.is_open("time") and len(spare) > 1
    if unfound and guesses.rises_evenly(finder.sample, spare[0]):
        finder.assign("time", spare[0], "it rises in equal steps")
    dated = [n for n in finder.spare() if finder.sample.content[n] is Content.TIMES]
    if dated and roles.time is not None and guesses.is_time_of_day(finder.sample, roles.time):
        finder.assign("date", dated[0])
    if finder.is_open("channel"):
        column = finder.header.usual(CHANNEL_NAMES, "channel", finder.spare())
        if column is not None and finder.sample.fractional[column]:
            column = None  # a measurement that happens to be called "signal"
        finder.assign("channel", column if len(finder.header.free) > 1 else None)


def _guess_label(finder: RoleFinder) -> None:
    free = [n for n in finder.header.free if finder.sample.content[n] is not Content.TIMES]
    if len(free) < 2 or (not finder.roles.long and len(free) == finder.trained.get("length")):
        return
    training = finder.settings.expected is None
    spare = set(finder.spare())
    column = guesses.find_label(finder.roles, free, spare, finder.sample, finder.owner, training)
    if column is not None:
        place = {free[0]: "first", free[-1]: "last"}.get(column, "the only text")
        finder.assign("label", column, f"it is {place} and looks like classes")
    elif training:
        words = [n for n in free if finder.sample.content[n] is Content.WORDS]
        example = f", such as label={finder.roles.names[words[0]]}" if words else ""
        finder.roles.notices.append(
            f"no column looks like the label; if one is, name it with label={example}"
        )

"""Applies the rules in turn: the options, the model, usual names, and then the content alone."""

from collections.abc import Collection

import numpy as np

from tsckit import DataError
from tsckit_files.infer import groups, keys, recordings, values
from tsckit_files.infer.decimal_mark import find_mark
from tsckit_files.infer.evidence import are_spreadsheet_days, rises, steps
from tsckit_files.infer.label import guess_label, named_label
from tsckit_files.infer.names import main_series
from tsckit_files.infer.roles import Roles
from tsckit_files.infer.sample import Content
from tsckit_files.layout import Layout
from tsckit_files.settings import AUTO, MARKS
from tsckit_files.text.times import DAY, looks_like_time


def find_layout(
    roles: Roles, separator: str, one_case: bool, aside: Collection[int] = ()
) -> Layout:
    """`one_case` says that the table is a single series. Columns `aside` are never values."""
    sample, settings = roles.sample, roles.settings
    if recording := settings.recordings:
        recordings.find_keys(roles)
        groups.find_group(roles)
        if not roles.features:
            values.refuse_mixed_text(roles)
        values.leave_out_counters(roles)
    else:
        _find_roles(roles, one_case)
    roles.leave_out([column for column in roles.spare() if column in aside], "not values")
    chosen, are_steps = values.choose_values(roles)
    _refuse_unused_options(roles)
    time = roles.of["time"]
    # A float cannot tell apart the nanoseconds since 1970, so those are read as text.
    numeric_time = time is not None and sample.has_numbers(time)
    unit = 1.0
    if time is not None and numeric_time:
        times = sample.numbers[:, time]
        unnamed = DAY if are_spreadsheet_days(times[~np.isnan(times)]) else 1.0
        unit = recordings.time_unit(roles.names[time], np.nanmax(times), unnamed)
        numeric_time = bool(sample.numbers[0, time] < 1e9) or len(sample.texts(time)[0]) < 19
    numeric = [n for n in chosen if n not in roles.nominal]
    numeric += [time] if roles.long and time is not None and numeric_time else []
    words = frozenset(n for n in roles.nominal if sample.content[n] is Content.WORDS)
    return Layout(
        names=tuple(roles.names),
        named=roles.named,
        long=roles.long,
        recording=recording,
        instants=recordings.shows_instants(roles, chosen),
        groups=tuple(roles.groups),
        channels=roles.channels,
        doubtful=roles.doubtful,
        time_unit=unit,
        shortest_run=0 if settings.layout or settings.expected else recordings.SHORTEST_RUN,
        **roles.of,  # type: ignore[arg-type]
        values=tuple(chosen),
        steps=are_steps,
        nominal=frozenset(roles.nominal),
        unconfirmed=frozenset() if settings.expected or sample.complete else words - roles.kept,
        blank=frozenset(roles.blank),
        mark=MARKS.get(settings.decimal or "")
        or find_mark(map(sample.texts, numeric), separator, roles.owner),
        numeric_time=numeric_time,
        time_given=settings.time != AUTO,
        dayfirst=settings.dayfirst,
        classes=settings.expected.classes if settings.expected else (),
        votes=_votes(roles, chosen) if one_case else {},
        separator=separator,
        notices=tuple(roles.said()),
    )


def _find_roles(roles: Roles, one_case: bool) -> None:
    settings, header = roles.settings, roles.header
    if roles.is_open("label"):
        named_label(roles, one_case)
    keys.named_id(roles, one_case)
    notes = roles.spare(Content.WORDS, Content.NOTHING)
    roles.leave_out(list(filter(header.holds_notes, notes)), "notes")
    keys.find_time(roles, one_case)
    roles.long = one_case or keys.is_long(roles)
    if roles.long:
        keys.find_date_and_channel(roles)
    else:
        keys.find_channel_of_rows(roles)
    if not roles.long and (time := roles.of["time"]) is not None and settings.time == AUTO:
        roles.left_out["the time; see keep="] = [time]
    case = roles.of["id"]
    plain = roles.long or roles.features or roles.of["channel"] is not None
    if case is not None and not (plain or roles.sample.is_unique(case) or roles.names_a_key(case)):
        roles.notices += [f"taking {roles.names[case]!r} as the id (see id=)"] * (
            settings.id == AUTO
        )
    if not roles.features:
        values.refuse_mixed_text(roles)
    if roles.named and not one_case:
        guess_label(roles)
        keys.refuse_hidden_series(roles)
    groups.find_group(roles)
    values.leave_out_counters(roles)
    if not one_case:  # a row number may have stood where the label usually does
        guess_label(roles, tell=True)
    if not roles.named:
        keys.refuse_hidden_series(roles)


def _refuse_unused_options(roles: Roles) -> None:
    settings = roles.settings
    dated = Content.TIMES in roles.sample.content or any(map(looks_like_time, roles.names[:5]))
    by_row = roles.of["channel"] is not None and not roles.long
    stepped = by_row and main_series([roles.names[n] for n in roles.header.free])
    for unused, why in (
        (
            by_row and (roles.of["id"] is None or not stepped),
            "channel= needs a long table, or an id and a series in each row",
        ),
        (roles.long and settings.nominal, "nominal= does not apply, as a series holds numbers"),
        (settings.dayfirst is not None and not dated, "dayfirst= does not apply without dates"),
    ):
        if unused:
            raise DataError(f"{roles.owner}: {why}")


def _votes(roles: Roles, chosen: list[int]) -> dict[str, bool | None]:
    """For the other files of a folder: True for a value, False for none, None if unclear."""
    sample, time = roles.sample, roles.of["time"]
    votes: dict[int, bool | None] = {}
    for column in chosen:
        moves = steps(sample.numbers[:, column])
        votes[column] = None if sample.size < values.MIN_RISING and rises(moves) else True
    guessed = [*roles.left_out.get(values.COUNTING, ()), *roles.left_out.get("empty", ())]
    if (label := roles.of["label"]) is not None and roles.header.role_keys.get(label) == "target":
        guessed.append(label)
    if time is not None and roles.notices and np.isfinite(sample.numbers[0, time]):
        guessed.append(time)
    return {roles.names[n]: vote for n, vote in (votes | dict.fromkeys(guessed, False)).items()}

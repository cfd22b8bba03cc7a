"""Chooses, orders and types the columns that hold a table's values."""

from tsckit import DataError
from tsckit.toolkit import quote_list
from tsckit_files import guesses
from tsckit_files.names import (
    positions_in_time,
)
from tsckit_files.roles import Draft
from tsckit_files.sample import Content, Sample
from tsckit_files.settings import AUTO


def choose_values(draft: Draft) -> None:
    """Settle the columns that are left once the roles are known."""
    roles, content = draft.roles, draft.sample.content
    dated = [column for column in draft.spare() if content[column] is Content.TIMES]
    draft.ignore(dated, "which holds dates or times")
    if roles.time is not None and not roles.long and draft.settings.time == AUTO:
        draft.ignore([roles.time], "since times are not features; time=none keeps it")
    if draft.features:
        _follow_model(draft)
    if roles.long:
        _choose_channels(draft)
    roles.values = list(draft.header.free)
    if not roles.values:
        raise DataError(f"{draft.owner} has no columns of values")
    for column in roles.values:
        roles.names[column] = roles.names[column] or f"column {column + 1}"
    if not roles.long:
        _order_in_time(draft)
        _find_nominal(draft)


def _follow_model(draft: Draft) -> None:
    """Spell names as in training, and leave out new columns unless they lengthen a series."""
    names, known = draft.roles.names, draft.trained["values"]
    for column, name in draft.features.items():
        names[column] = name
    unused = set(draft.trained["columns"])
    new = [
        n
        for n in draft.spare()
        if names[n] in unused or positions_in_time([known[0], names[n]]) is None
    ]
    draft.ignore(new, "which the model was not trained on")


def _choose_channels(draft: Draft) -> None:
    roles, content = draft.roles, draft.sample.content
    words = [column for column in draft.spare() if content[column] is Content.WORDS]
    paired = draft.is_open("channel") and len(words) == 1 and len(draft.header.free) == 2
    if paired and guesses.tells_rows_apart(roles, words[0], draft.sample):
        draft.assign("channel", words.pop(), "it tells apart rows of one case and time")
    draft.ignore(words, "since a series holds only numbers")
    if draft.sample.complete and len(draft.header.free) > 1:
        draft.ignore([n for n in draft.spare() if content[n] is Content.NOTHING], "being empty")


def _order_in_time(draft: Draft) -> None:
    roles = draft.roles
    names = [roles.names[column] for column in roles.values]
    if not roles.named:
        return
    positions = positions_in_time(names, draft.settings.dayfirst)
    roles.steps = positions is not None
    if positions is None:
        if strangers := guesses.outside_the_series(names):
            roles.notices.append(
                f"the column {quote_list(strangers)} is read as a value beside the numbered "
                "ones; ignore= leaves it out"
            )
    elif positions != sorted(positions) and draft.settings.layout != "stream":
        order = sorted(range(len(names)), key=positions.__getitem__)
        roles.values = [roles.values[index] for index in order]
        roles.notices.append(
            f"putting the columns in order, from {names[order[0]]!r} to {names[order[-1]]!r}"
        )


def _find_nominal(draft: Draft) -> None:
    roles, expected = draft.roles, draft.settings.expected
    if expected is not None and draft.features:
        known = draft.trained["values"]
        names = {known[position] for position in expected.nominal}
        roles.nominal |= {n for n in roles.values if roles.names[n] in names}
        return
    for column in roles.values:
        content = draft.sample.content[column]
        if content is Content.NOTHING and not roles.steps and not draft.sample.complete:
            later = [[text] for text in draft.probe(column)[:100]]
            content = Sample(later, 1, False).content[0]
        if content is Content.WORDS:
            roles.nominal.add(column)

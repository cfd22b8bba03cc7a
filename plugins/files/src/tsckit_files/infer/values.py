"""Chooses, orders and types the columns that hold a table's values."""

from tsckit import DataError
from tsckit.toolkit import quote_list
from tsckit_files.infer import guesses
from tsckit_files.infer.names import (
    positions_in_time,
)
from tsckit_files.infer.roles import RoleFinder
from tsckit_files.infer.sample import Content, Sample
from tsckit_files.settings import AUTO


def choose_values(finder: RoleFinder) -> None:
    """Settle the columns that are left once the roles are known."""
    roles, content = finder.roles, finder.sample.content
    dated = [column for column in finder.spare() if content[column] is Content.TIMES]
    finder.ignore(dated, "which holds dates or times")
    if roles.time is not None and not roles.long and finder.settings.time == AUTO:
        finder.ignore([roles.time], "since times are not features; time=none keeps it")
    if finder.features:
        _follow_model(finder)
    if roles.long:
        _choose_channels(finder)
    roles.values = list(finder.header.free)
    if not roles.values:
        raise DataError(f"{finder.owner} has no columns of values")
    for column in roles.values:
        roles.names[column] = roles.names[column] or f"column {column + 1}"
    if not roles.long:
        _order_in_time(finder)
        _find_nominal(finder)


def _follow_model(finder: RoleFinder) -> None:
    """Spell names as in training, and leave out new columns unless they lengthen a series."""
    names, known = finder.roles.names, finder.trained["values"]
    for column, name in finder.features.items():
        names[column] = name
    unused = set(finder.trained["columns"])
    new = [
        n
        for n in finder.spare()
        if names[n] in unused or positions_in_time([known[0], names[n]]) is None
    ]
    finder.ignore(new, "which the model was not trained on")


def _choose_channels(finder: RoleFinder) -> None:
    roles, content = finder.roles, finder.sample.content
    words = [column for column in finder.spare() if content[column] is Content.WORDS]
    paired = finder.is_open("channel") and len(words) == 1 and len(finder.header.free) == 2
    if paired and guesses.tells_rows_apart(roles, words[0], finder.sample):
        finder.assign("channel", words.pop(), "it tells apart rows of one case and time")
    finder.ignore(words, "since a series holds only numbers")
    if finder.sample.complete and len(finder.header.free) > 1:
        finder.ignore([n for n in finder.spare() if content[n] is Content.NOTHING], "being empty")


def _order_in_time(finder: RoleFinder) -> None:
    roles = finder.roles
    names = [roles.names[column] for column in roles.values]
    if not roles.named:
        return
    positions = positions_in_time(names, finder.settings.dayfirst)
    roles.steps = positions is not None
    if positions is None:
        if strangers := guesses.outside_the_series(names):
            roles.notices.append(
                f"the column {quote_list(strangers)} is read as a value beside the numbered "
                "ones; ignore= leaves it out"
            )
    elif positions != sorted(positions) and finder.settings.layout != "stream":
        order = sorted(range(len(names)), key=positions.__getitem__)
        roles.values = [roles.values[index] for index in order]
        roles.notices.append(
            f"putting the columns in order, from {names[order[0]]!r} to {names[order[-1]]!r}"
        )


def _find_nominal(finder: RoleFinder) -> None:
    roles, expected = finder.roles, finder.settings.expected
    if expected is not None and finder.features:
        known = finder.trained["values"]
        names = {known[position] for position in expected.nominal}
        roles.nominal |= {n for n in roles.values if roles.names[n] in names}
        return
    for column in roles.values:
        content = finder.sample.content[column]
        if content is Content.NOTHING and not roles.steps and not finder.sample.complete:
            later = [[text] for text in finder.probe(column)[:100]]
            content = Sample(later, 1, False).content[0]
        if content is Content.WORDS:
            roles.nominal.add(column)

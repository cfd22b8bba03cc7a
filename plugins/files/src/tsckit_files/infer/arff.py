"""Finds the label, the id and the values among the attributes that an ARFF file declares."""

import contextlib
import re
from collections.abc import Callable

import attrs

from tsckit import DataError
from tsckit.toolkit import quote_list
from tsckit_files.infer.groups import is_group_name
from tsckit_files.infer.header import Header
from tsckit_files.infer.keys import FIRST_ROWS
from tsckit_files.infer.names import (
    CLOCK_NAME,
    COUNTER_NAME,
    ID_NAMES,
    ID_SUFFIX,
    LABEL_NAMES,
    main_series,
    role_key,
)
from tsckit_files.infer.recordings import may_be_steps
from tsckit_files.infer.roles import Roles
from tsckit_files.infer.sample import Sample, TooFewRows, tell_of_waiting
from tsckit_files.infer.values import MIN_RISING, leave_out_counters
from tsckit_files.layout import Layout
from tsckit_files.settings import AUTO, Settings
from tsckit_files.text.lines import Text

COUNTING_NAME = re.compile(f"{CLOCK_NAME.pattern}|{COUNTER_NAME.pattern}")


def arff_layout(
    owner: str,
    names: list[str],
    types: list[str],
    settings: Settings,
    has_fractions: Callable[[int], bool],
) -> Layout:
    """The Layout of the rows that follow @data, given each attribute's name and type."""
    header = Header(names, owner)
    for column in header.require_all(settings.ignore, "ignore"):
        header.take(column)
    header.given(settings.time, "time")
    label, case = header.given(settings.label, "label"), header.given(settings.id, "id")
    kept = header.require_all(settings.keep, "keep")
    features = {*kept, *(header.find(name) for name in settings.trained.get("values", ()))}
    groups = header.require_all(settings.group_columns, "group")
    notices: list[str] = []
    if settings.id == AUTO:
        case = _find_id(header, types, settings, features)
        measured = case is not None and types[case] == "numeric" and has_fractions(case)
        case = None if measured else header.take(case)
    if settings.label == AUTO:
        label = header.take(_find_label(header, types, settings, features, notices))
    if settings.group == AUTO and settings.expected is None:
        spare = [n for n in header.free if n not in features and types[n] != "relational"]
        groups = [n for n in spare if is_group_name(names[n]) and not has_fractions(n)][:1]
        notices += [f"taking {names[n]!r} as the group (see group=)" for n in groups]
    elif (known := header.find(settings.trained.get("group"))) is not None and not groups:
        groups = [known]
    for column in groups:
        header.take(column)
    if dates := [column for column in header.free if types[column] == "date"]:
        notices.append(f"ignoring the dates in {quote_list(header.names[n] for n in dates)}")
    values = [column for column in header.free if column not in dates]
    relational = [column for column in values if types[column] == "relational"]
    if not values or (relational and len(values) > 1):
        raise DataError(
            f"{owner} must have either plain attributes or one relational attribute as "
            f"values, but has {quote_list(header.names[n] for n in values) or 'none'}. See ignore="
        )
    if settings.window and not settings.layout and may_be_steps([names[n] for n in values]):
        raise DataError(
            f"{owner}: the attributes could be the steps of a series. Add layout=wide to cut the "
            "series in each row, or layout=stream if they are channels"
        )
    as_nominal = header.require_all(settings.nominal, "nominal")
    return Layout(
        names=tuple(names),
        named=True,
        series=bool(relational),
        label=label,
        id=case,
        groups=tuple(groups),
        values=tuple(values),
        nominal=frozenset(as_nominal).union(n for n in values if types[n] in ("nominal", "string")),
        mark=".",
        notices=tuple(notices),
    )


def leave_out_arff_counters(
    layout: Layout, sample: Callable[[], Sample | None], settings: Settings, text: Text
) -> Layout:
    """The same without the attributes that only count or rise, by the rule for other tables.

    `sample` gives the rows that have come, unless they are sparse.
    """
    names, trained = layout.names, settings.trained
    if settings.expected is not None:
        unused = set(trained.get("columns", ())).difference(trained.get("values", ()))
        kept = tuple(n for n in layout.values if names[n] not in unused)
        return attrs.evolve(layout, values=kept or layout.values)
    suspects = set(layout.values) - layout.nominal
    if text.live:  # rows are kept waiting only for an attribute that is named like a clock
        suspects = {n for n in suspects if COUNTING_NAME.fullmatch(role_key(names[n]))}
    steps = len(main_series([names[n] for n in layout.values]))
    if layout.series or steps == len(layout.values) or not suspects:
        return layout
    told = False
    while (rows := sample()) is not None:
        if rows.size < MIN_RISING and not rows.partial:
            break
        if rows.size >= FIRST_ROWS or not rows.partial:
            with contextlib.suppress(TooFewRows):
                roles = Roles(list(names), rows, settings, text.name)
                return _without_counters(layout, roles, suspects)
            if not told:
                tell_of_waiting(text, rows)
            told = True
        text.read_ahead()
    return layout


def _without_counters(layout: Layout, roles: Roles, suspects: set[int]) -> Layout:
    roles.header.free = dict.fromkeys(layout.values)
    roles.of |= {"label": layout.label, "id": layout.id}
    roles.kept |= set(layout.values) - suspects
    roles.long = roles.settings.recordings
    leave_out_counters(roles, declared=True)
    notices = (*layout.notices, *roles.said())
    return attrs.evolve(layout, values=tuple(roles.header.free), id=roles.of["id"], notices=notices)


def _find_id(
    header: Header, types: list[str], settings: Settings, features: set[int | None]
) -> int | None:
    spare = [n for n in header.free if n not in features and types[n] != "relational"]
    column = header.find(settings.trained.get("id"))
    if column not in spare:
        column = header.usual(ID_NAMES[:2], "id", spare)
    if column is None:
        plain = (n for n in spare if types[n] != "nominal" and n in header.role_keys)
        column = next((n for n in plain if ID_SUFFIX.fullmatch(header.names[n])), None)
    return column


def _find_label(
    header: Header,
    types: list[str],
    settings: Settings,
    features: set[int | None],
    notices: list[str],
) -> int | None:
    spare = [n for n in header.free if n not in features and types[n] != "relational"]
    if (column := header.find(settings.trained.get("label"))) in spare:
        return column
    texts = [n for n in spare if types[n] in ("nominal", "string")]
    last = len(types) - 1
    if last in texts and any(header.role_keys.get(last) in names for names in LABEL_NAMES):
        return last
    if (
        column := header.usual(LABEL_NAMES, "label", spare if last not in texts else texts)
    ) is not None:
        return column
    if last in texts:
        return last
    if len(texts) == 1:
        notices.append(
            f"taking {header.names[texts[0]]!r}, the only nominal attribute, as the label"
        )
        return texts[0]
    if settings.expected is None:
        notices.append("no attribute looks like the label; if one is, name it with label=")
    return None

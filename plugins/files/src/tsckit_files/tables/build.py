"""Plans how to read a table, of text or in a frame, once its columns have roles."""

import math
from collections.abc import Callable
from pathlib import PurePath

from tsckit.toolkit import quote_list
from tsckit_files._native.numbers import plain_numbers
from tsckit_files.errors import BadCell
from tsckit_files.infer.names import SUMMARIES
from tsckit_files.infer.roles import Roles
from tsckit_files.infer.sample import Content, Sample
from tsckit_files.settings import MARKS, Settings
from tsckit_files.tables.cases import TOTAL_ROW, RowCases
from tsckit_files.tables.columns import Coder, Column, Kind, MetaColumn, Table
from tsckit_files.tables.long import LongCases
from tsckit_files.text.numbers import NumberReader, find_mark


def decimal_mark(
    roles: Roles, sample: Sample, settings: Settings, separator: str, name: str
) -> str | None:
    """The decimal mark, if the user or the numeric columns give one."""
    if settings.decimal:
        return MARKS[settings.decimal]
    numeric = [column for column in roles.values if column not in roles.nominal]
    if roles.long and roles.time is not None and sample.has_numbers(roles.time):
        numeric.append(roles.time)
    return find_mark(map(sample.texts, numeric), separator, name)


def table_cases(
    table: Table, roles: Roles, sample: Sample, settings: Settings, mark: str | None
) -> RowCases | LongCases:
    """The cases of a table."""
    names = roles.names
    advice = "" if roles.long or roles.steps else ". If the column holds categories, add nominal="
    number = NumberReader(mark, advice)
    columns = [Column(name, Kind.SKIP) for name in names]
    for column in roles.blank:
        columns[column] = Column(str(column + 1), Kind.CODE, ~MetaColumn.BLANK)
    nominal = {}
    guessed = _guessed_nominal(roles, sample, settings)
    for slot, column in enumerate(roles.values):
        if column in roles.nominal and not roles.long:
            nominal[slot] = Coder(prepare=_refuse_measurement if column in guessed else str)
            columns[column] = Column(names[column], Kind.CODE, slot, nominal[slot])
        else:
            columns[column] = Column(names[column], Kind.NUMBER, slot, number)
    coders = {}
    coded = {MetaColumn.LABEL: roles.label}
    if roles.long:
        coded |= {
            MetaColumn.CASE: roles.id,
            MetaColumn.DATE: roles.date,
            MetaColumn.CHANNEL: roles.channel,
        }
        if roles.time is not None:
            kind = Kind.NUMBER if sample.has_numbers(roles.time) else Kind.TEXT
            columns[roles.time] = Column(names[roles.time], kind, ~MetaColumn.TIME, number)
    elif roles.id is not None:
        columns[roles.id] = Column(names[roles.id], Kind.TEXT)
    for meta, role in coded.items():
        if role is not None:
            prepare: Callable[[str], str] = _refuse_total if meta == MetaColumn.CASE else str
            coders[meta] = Coder(
                prepare=prepare, categories=meta in (MetaColumn.LABEL, MetaColumn.CHANNEL)
            )
            columns[role] = Column(names[role], Kind.CODE, ~meta, coders[meta])
    values = tuple(names[column] for column in roles.values)
    layout, facts = roles.layout(), _facts(roles)
    if roles.long:
        only = PurePath(table.name).name.partition(".")[0]
        return LongCases(
            table, columns, coders, values, layout, facts, roles.notices, settings.dayfirst, only
        )
    features = values if roles.named else ()
    labels = coders.get(MetaColumn.LABEL)
    return RowCases(
        table,
        columns,
        labels,
        layout,
        facts,
        features,
        nominal,
        roles.notices,
        may_have_totals=True,
    )


def _guessed_nominal(roles: Roles, sample: Sample, settings: Settings) -> set[int]:
    """The columns that only their first rows, which may be few, make nominal."""
    if settings.nominal or settings.expected or sample.complete:
        return set()
    return {column for column in roles.nominal if sample.content[column] is Content.WORDS}


def is_measurement(text: str) -> bool:
    """Whether a text is a number with a fraction, which is never taken for a category."""
    number = float(plain_numbers([text.replace(",", ".")])[0])
    return math.isfinite(number) and not number.is_integer()


def _refuse_measurement(text: str) -> str:
    if is_measurement(text):
        raise BadCell(
            f"{text!r} is a number, but the first rows have words in this column. "
            "Correct them, or add nominal= if it holds categories"
        )
    return text


def _refuse_total(text: str) -> str:
    if text in SUMMARIES:
        raise BadCell(f"this {TOTAL_ROW}")
    return text


def _facts(roles: Roles) -> dict[str, str]:
    facts = {
        "layout": "long: one time step per row"
        if roles.long
        else "wide or stream: one case per row"
    }
    facts |= {"label column": "none"}
    facts |= {f"{role} column": repr(name) for role, name in roles.role_names().items()}
    used = {
        *roles.values,
        *roles.blank,
        roles.label,
        roles.id,
        roles.time,
        roles.date,
        roles.channel,
    }
    if ignored := [name for column, name in enumerate(roles.names) if column not in used]:
        facts["ignored columns"] = quote_list(ignored, 12)
    return facts

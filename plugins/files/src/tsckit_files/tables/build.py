"""Plans how to read each column of a table, of text or in a frame, from its Layout."""

from collections.abc import Callable, Iterable
from pathlib import PurePath

from tsckit import DataError
from tsckit.toolkit import quote_list
from tsckit_files._native.clocks import TimeSplitter
from tsckit_files.errors import BadCell
from tsckit_files.layout import Layout
from tsckit_files.tables.cases import TOTAL_ROW, RowCases
from tsckit_files.tables.clock import Clock
from tsckit_files.tables.columns import Coder, Column, Kind, MetaColumn, Table, with_groups
from tsckit_files.tables.long import LongCases
from tsckit_files.tables.recordings import Recordings
from tsckit_files.tables.scanning import SeriesSyntax, TextTable
from tsckit_files.text.dialect import Dialect
from tsckit_files.text.lines import Text
from tsckit_files.text.names import SUMMARIES
from tsckit_files.text.numbers import (
    NumberReader,
    is_measurement,
    refuse_error_value,
    ucr_label,
    whole_spelling,
)


def table_cases(table: Table, layout: Layout) -> RowCases | LongCases | Recordings:
    """The cases of a table."""
    names, live = layout.names, isinstance(table, TextTable) and table.text.live
    keyed = layout.long or layout.channel is not None
    advice = "" if layout.long or layout.steps else ". If the column holds categories, add nominal="
    number = NumberReader(layout.mark, advice)
    columns = [Column("", Kind.SKIP)] * len(names)
    nominal, coders = _plan_values(layout, columns, number), _plan_codes(layout, columns, keyed)
    clock = None
    if layout.long and layout.time is not None and not (layout.numeric_time or layout.recording):
        times = TimeSplitter()
        columns[layout.time] = Column(names[layout.time], Kind.TIME, ~MetaColumn.DAY, times=times)
    elif layout.long and layout.time is not None:
        kind = Kind.NUMBER if layout.numeric_time else Kind.TEXT
        columns[layout.time] = Column(names[layout.time], kind, ~MetaColumn.TIME, number)
    elif layout.id is not None and not keyed:
        columns[layout.id] = Column(names[layout.id], Kind.TEXT)
    elif layout.instants and layout.time is not None:
        columns[layout.time], clock = Column(names[layout.time], Kind.TEXT), Clock(layout)
    values = tuple(names[column] for column in layout.values)
    saved, facts, notices = layout.saved(), _facts(layout), list(layout.notices)
    features = values if layout.named else ()
    table = with_groups(table, columns, layout)
    if layout.recording and layout.channel is None:
        return Recordings(table, columns, coders, features, saved, facts, notices, layout, live)
    if layout.recording:
        raise DataError(
            f"{table.name} has a row for each {names[layout.channel or 0]} at each time, but "
            "windows are cut from a column for each channel. Give it those, "
            f"or add id={(layout.channel or 0) + 1} if that column names recordings"
        )
    if keyed:
        only = PurePath(table.name).name.partition(".")[0]
        return LongCases(table, columns, coders, values, saved, facts, notices, layout, only)
    labels = coders.get(MetaColumn.LABEL)
    return RowCases(
        table,
        columns,
        labels,
        saved,
        facts,
        features,
        nominal,
        notices,
        may_have_totals=True,
        group_name=layout.group_name,
        id_is_group=layout.id in layout.groups,
        channels=layout.channels,
        instants=layout.instants,
        clock=clock,
    )


def _plan_values(layout: Layout, columns: list[Column], number: NumberReader) -> dict[int, Coder]:
    """Plan the columns of values and the blank ones. Gives the Coder of each nominal feature."""
    for column in layout.blank:
        columns[column] = Column(str(column + 1), Kind.CODE, ~MetaColumn.BLANK)
    nominal = {}
    for slot, column in enumerate(layout.values):
        if column in layout.nominal and not layout.long:
            nominal[slot] = Coder(
                prepare=_refuse_measurement if column in layout.unconfirmed else refuse_error_value
            )
            columns[column] = Column(layout.names[column], Kind.CODE, slot, nominal[slot])
        else:
            columns[column] = Column(layout.names[column], Kind.NUMBER, slot, number)
    return nominal


def _plan_codes(layout: Layout, columns: list[Column], keyed: bool) -> dict[MetaColumn, Coder]:
    """Plan the label and, if several rows make a case, the columns that say where each belongs."""
    coders, coded = {}, {MetaColumn.LABEL: layout.label}
    if keyed:
        coded |= {
            MetaColumn.CASE: layout.id,
            MetaColumn.DATE: layout.date,
            MetaColumn.CHANNEL: layout.channel,
        }
    for meta, role in coded.items():
        if role is not None:
            prepare: Callable[[str], str] = _refuse_total if meta == MetaColumn.CASE else str
            if meta == MetaColumn.LABEL:
                prepare = label_speller(layout.classes)
            coders[meta] = Coder(
                prepare=prepare, categories=meta in (MetaColumn.LABEL, MetaColumn.CHANNEL)
            )
            columns[role] = Column(layout.names[role], Kind.CODE, ~meta, coders[meta])
    return coders


def series_cases(text: Text, layout: Layout) -> RowCases:
    """Rows of any length, each a label, unless there are none, and then a series."""
    columns = [Column("", Kind.SERIES, 0, NumberReader(layout.mark))]
    prepare = ucr_label if layout.ucr else label_speller(layout.classes)
    labels = None if layout.label is None else Coder(prepare=prepare)
    if labels:
        columns.insert(0, Column("1", Kind.CODE, ~MetaColumn.LABEL, labels))
    dialect = Dialect(layout.separator, layout.mark or ".")
    table = TextTable(text, dialect, series=SeriesSyntax(layout.separator))
    facts = {"layout": "one series per row", "label column": "the first" if labels else "none"}
    return RowCases(table, columns, labels, {}, facts, notices=list(layout.notices), padded=True)


def label_speller(classes: Iterable[str]) -> Callable[[str], str]:
    """Gives `1` and `1.0` one spelling: that of the model's `classes`, or else the first seen."""
    known = set(classes)
    spellings = {whole_spelling(text): text for text in sorted(known, reverse=True)}

    def spell(text: str) -> str:
        if text in known:
            return text
        return spellings.setdefault(whole_spelling(refuse_error_value(text)), text)

    return spell


def _refuse_measurement(text: str) -> str:
    if is_measurement(text):
        raise BadCell(
            f"{text!r} is a number, but the first rows have words in this column. "
            "Correct them, or add nominal= if it holds categories"
        )
    return refuse_error_value(text)


def _refuse_total(text: str) -> str:
    if text in SUMMARIES:
        raise BadCell(f"this {TOTAL_ROW}")
    return text if text.isalnum() else refuse_error_value(text)


def _facts(layout: Layout) -> dict[str, str]:
    facts = {
        "layout": "long: one time step per row"
        if layout.long
        else "wide or stream: one case per row"
    }
    if layout.recording or layout.instants:
        facts["layout"] = "recording: one instant per row"
    facts |= {"label column": "none"}
    facts |= {f"{role} column": repr(name) for role, name in layout.role_names().items()}
    used = {
        *layout.values,
        *layout.blank,
        *layout.groups,
        layout.label,
        layout.id,
        layout.time,
        layout.date,
        layout.channel,
    }
    if ignored := [name for column, name in enumerate(layout.names) if column not in used]:
        facts["ignored columns"] = quote_list(ignored, 12)
    return facts

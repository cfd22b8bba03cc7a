"""CSV and its relatives, UCR text among them: any separator, with or without a header."""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager

from tsckit_files import infer
from tsckit_files.errors import BadRow
from tsckit_files.layout import Layout
from tsckit_files.settings import SEPARATORS, Settings
from tsckit_files.tables.build import series_cases, table_cases
from tsckit_files.tables.cases import TOTAL_ROW, Cases
from tsckit_files.tables.columns import Column, Kind
from tsckit_files.tables.scanning import TextTable
from tsckit_files.text.cells import split_line
from tsckit_files.text.dialect import Dialect
from tsckit_files.text.lines import Text
from tsckit_files.text.names import TOTALS
from tsckit_files.text.numbers import MARK_NAMES

PROBED_ROWS = 200_000
Reopen = Callable[[], AbstractContextManager[Text]]


def delimited_cases(
    text: Text, settings: Settings, reopen: Reopen | None, one_case: bool = False
) -> Cases:
    """The cases of a delimited text. `reopen` gives it afresh, unless it is a pipe."""
    _skip(text, settings.skip)
    probe = functools.partial(_probe, reopen, settings.skip)
    layout = infer.delimited_layout(text, settings, probe, one_case)
    _skip(text, layout.first_line)
    cases: Cases
    if layout.series:
        cases = series_cases(text, layout)
    else:
        dialect = Dialect(layout.separator, layout.mark or ".")
        required = _required_cells(layout, text.live or settings.expected is not None)
        check = functools.partial(_refuse_totals, layout)
        cases = table_cases(TextTable(text, dialect, required, check_last_row=check), layout)
    if layout.long and text.live and not text.ended:
        cases.notices.append("a long table is read to its end first; layout=stream takes each row")
    cases.facts = _facts(layout) | cases.facts
    return cases


def _skip(text: Text, lines: int) -> None:
    for _ in range(lines):
        if text.pop_line() is None:
            return


def _facts(layout: Layout) -> dict[str, str]:
    facts = {
        "format": "UCR text" if layout.ucr else "delimited text",
        "separator": next(name for name, mark in SEPARATORS.items() if mark == layout.separator),
        "header": "yes" if layout.header else "no",
    }
    if layout.skipped:
        facts["skipped rows"] = ", ".join(layout.skipped)
    if not layout.ucr:
        facts["decimal mark"] = MARK_NAMES[layout.mark or "."]
    return facts


def _probe(
    reopen: Reopen | None, skip: int, separator: str, first_line: int, width: int, column: int
) -> list[str]:
    """The cells of a column that are not empty, far beyond the head; none from a pipe."""
    if reopen is None:
        return []
    columns = [Column("", Kind.SKIP)] * width
    columns[column] = Column("", Kind.TEXT)
    texts: list[str] = []
    with reopen() as text:
        _skip(text, skip + first_line)
        table = TextTable(text, Dialect(separator), required=0)
        for count, rows in enumerate(table.rows(columns, PROBED_ROWS // 4), 1):
            texts += filter(None, rows.texts)
            if count == 4:
                break
    return texts


def _required_cells(layout: Layout, label_is_optional: bool) -> int:
    """A row may leave out the end of a series, or a last label that is not known yet."""
    needed = [layout.id, layout.time, layout.date, layout.channel]
    if not (layout.steps and not layout.long):
        needed.append(max(layout.values))
    if layout.label is not None and layout.label > max(layout.values):
        needed.append(max(layout.values) if label_is_optional else layout.label)
    else:
        needed.append(layout.label)
    return 1 + max((column for column in needed if column is not None), default=0)


def _refuse_totals(layout: Layout, last_row: str) -> None:
    """Stop at a cell like "Total" in the last row, unless earlier rows have it too."""
    for column, cell in enumerate(split_line(last_row, layout.separator)[: len(layout.names)]):
        if cell in TOTALS and (column, cell) not in layout.ordinary_totals:
            raise BadRow(TOTAL_ROW)

"""CSV and its relatives, UCR text among them: any separator, with or without a header."""

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from tsckit import DataError
from tsckit_files import infer
from tsckit_files.errors import BadRow
from tsckit_files.layout import Layout
from tsckit_files.settings import SEPARATORS, Settings
from tsckit_files.tables.build import series_cases, table_cases
from tsckit_files.tables.cases import TOTAL_ROW, Cases
from tsckit_files.tables.columns import look_ahead
from tsckit_files.tables.scanning import TextTable
from tsckit_files.text.cells import split_line, split_rows
from tsckit_files.text.dialect import Dialect
from tsckit_files.text.lines import Text
from tsckit_files.text.names import TOTALS
from tsckit_files.text.numbers import MARK_NAMES

Reopen = Callable[[], AbstractContextManager[Text]]


def delimited_cases(
    text: Text, settings: Settings, reopen: Reopen | None, one_case: bool = False
) -> Cases:
    """The cases of a delimited text. `reopen` gives it afresh, unless it is a pipe."""
    _skip(text, settings.skip)
    probe = functools.partial(_probe, text, reopen, settings.skip)
    layout = infer.delimited_layout(text, settings, probe, one_case)
    hint = _first_lines(text, layout)
    _skip(text, layout.first_line)
    cases: Cases
    if layout.series:
        cases = series_cases(text, layout)
    else:
        dialect = Dialect(layout.separator, layout.mark or ".")
        required = _required_cells(layout, text.live or settings.expected is not None)
        check = functools.partial(_refuse_totals, layout)
        table = TextTable(text, dialect, required, check_last_row=check, hint=hint)
        cases = table_cases(table, layout)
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


def _first_lines(text: Text, layout: Layout) -> str:
    """For a fault in the first rows, where the layout itself may have been misjudged."""
    try:
        rows = split_rows(text.peek(1 << 14), layout.separator, text.name, 4)
    except DataError:
        return ""
    rows = [(n, end, [cell.partition("\n")[0] for cell in row]) for n, end, row in rows]
    shown = "".join(f"\n  {text.line + n}: {' | '.join(row[:12])[:100]}" for n, _, row in rows)
    return (
        f"\nThe first {text.row_word}s were split like this:{shown}\nskip= passes over "
        f"{text.row_word}s, header= says if the first names the columns, and ignore= drops a column"
    )


def _probe(
    first: Text, reopen: Reopen | None, skip: int, dialect: Dialect, first_line: int, width: int
) -> infer.Probe | None:
    """Reads a file afresh. A pipe cannot be."""
    if reopen is None:
        return None

    def probe(wanted: dict[int, bool]) -> Any:
        with reopen() as text:
            text.drop_row_ends(first.row_end)
            _skip(text, skip + first_line)
            return look_ahead(TextTable(text, dialect, required=0), width, wanted)

    return probe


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

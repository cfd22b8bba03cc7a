"""CSV and its relatives, UCR text among them: any separator, with or without a header."""

import contextlib
import functools
import io
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import attrs

from tsckit import Batch, DataError
from tsckit_files import infer
from tsckit_files.errors import BadRow
from tsckit_files.layout import Layout
from tsckit_files.settings import SEPARATORS, Settings
from tsckit_files.tables.build import series_cases, table_cases
from tsckit_files.tables.cases import TOTAL_ROW, Cases
from tsckit_files.tables.columns import FAR_ROWS, look_ahead
from tsckit_files.tables.long import LongCases
from tsckit_files.tables.scanning import TextTable
from tsckit_files.text.cells import split_line, split_rows
from tsckit_files.text.dialect import Dialect
from tsckit_files.text.lines import Reopen, Text
from tsckit_files.text.names import TOTALS
from tsckit_files.text.numbers import MARK_NAMES

LETTERS = re.compile("[A-Za-z]{3}")


def delimited_cases(
    text: Text, settings: Settings, reopen: Reopen | None, one_case: bool = False
) -> Cases:
    """The cases of a delimited text. `reopen` gives it afresh, unless it is a pipe."""
    _skip(text, settings.skip)
    probe = functools.partial(_probe, text, reopen, settings.skip)
    layout = _find_layout(text, settings, probe, one_case)
    hint = functools.partial(_first_lines, text.peek(1 << 14), text.line, text, layout)
    if watched := text.live and layout.doubtful:
        text.keep_copy()
    _skip(text, layout.first_line)
    cases = cases_below_header(text, layout, text.live or settings.expected is not None, hint)
    if isinstance(cases, LongCases) and text.live and settings.expected and layout.id is not None:
        cases.in_turn = True
    elif isinstance(cases, LongCases) and text.live and not text.ended:
        cases.notices.append("a long table is read to its end first; layout=stream takes each row")
    cases.facts = _facts(layout) | cases.facts
    return Watched(cases, cases.facts, cases.notices, text, settings) if watched else cases


def cases_below_header(
    text: Text, layout: Layout, label_is_optional: bool = False, hint: Callable[[], str] = str
) -> Cases:
    """The cases of the rows that remain in a text."""
    if layout.series:
        return series_cases(text, layout)

    def refuse_totals(last_row: str) -> None:
        if has_totals(layout, last_row):
            raise BadRow(TOTAL_ROW)

    dialect = Dialect(layout.separator, layout.mark or ".")
    required = _required_cells(layout, label_is_optional)
    table = TextTable(text, dialect, required, check_last_row=refuse_totals, hint=hint)
    table.counts_gaps = layout.recording or (layout.long and layout.id is None)
    table.keeps_text = layout.recording and layout.numeric_time
    return table_cases(table, layout)


def _find_layout(text: Text, settings: Settings, probe: Any, one_case: bool) -> Layout:
    """The files of a folder share a Layout if they have one header, over rows written alike."""
    if settings.layouts is None:
        return infer.delimited_layout(text, settings, probe, one_case)
    start = infer.start_of_table(text.head(1, 4).encode())
    if (layout := settings.layouts.get(start)) is None:
        layout = infer.delimited_layout(text, settings, probe, one_case)
        if (
            not layout.double_spaced
            and layout.first_line == layout.header
            and (layout.mark or layout.separator == ",")  # else a later file may show the mark
            and not (text.row_end or layout.series)
        ):
            settings.layouts[start] = layout
    return layout


@attrs.define
class Watched:
    """The cases of a pipe, whose rows are looked at again as a file's would be, as they grow."""

    cases: Cases
    facts: dict[str, str]
    notices: list[str]
    text: Text
    settings: Settings

    def batches(self, size: int) -> Iterator[Batch]:
        """Read the cases, until the rows so far show that the table is a long one."""
        count, due = 0, infer.SAMPLE_ROWS
        for batch in self.cases.batches(size):
            if (count := count + len(batch)) > due:
                self._look_again(last=count >= FAR_ROWS)
                due = min(count + count // 2, FAR_ROWS - 1)
            yield batch
        self._look_again(last=True)

    def _look_again(self, last: bool) -> None:
        if self.text.copy is None:
            return
        content, name = b"".join(self.text.copy), self.text.name
        self.text.copy = None if last else [content]

        def reopen() -> AbstractContextManager[Text]:
            return contextlib.nullcontext(Text(io.BytesIO(content), name, False, "utf-8"))

        with reopen() as text:
            try:
                probe = functools.partial(_probe, text, reopen, 0)
                layout = infer.delimited_layout(text, self.settings, probe, one_case=False)
            except infer.HiddenSeries:
                raise
            except DataError:
                return  # a bad line, which the pipe skips
        self.text.copy = self.text.copy if layout.doubtful else None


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


def _first_lines(head: str, line: int, text: Text, layout: Layout) -> str:
    """For a fault in the first rows, where the layout itself may have been misjudged."""
    try:
        rows = split_rows(head, layout.separator, text.name, 4)
    except DataError:
        return ""
    rows = [(n, end, [cell.partition("\n")[0] for cell in row]) for n, end, row in rows]
    shown = "".join(f"\n  {line + n}: {' | '.join(row[:12])[:100]}" for n, _, row in rows)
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
    needed = [layout.id, layout.time, layout.date, layout.channel, *layout.groups]
    if not (layout.steps and not layout.long):
        needed.append(max(layout.values))
    if layout.label is not None and layout.label > max(layout.values):
        needed.append(max(layout.values) if label_is_optional else layout.label)
    else:
        needed.append(layout.label)
    return 1 + max((column for column in needed if column is not None), default=0)


def has_totals(layout: Layout, last_row: str) -> bool:
    """Whether the last row has a cell like "Total" that earlier rows do not have."""
    if not LETTERS.search(last_row):
        return False
    cells = enumerate(split_line(last_row, layout.separator)[: len(layout.names)])
    return any(cell in TOTALS and (n, cell) not in layout.ordinary_totals for n, cell in cells)

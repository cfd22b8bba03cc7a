"""Drives the row scanner over text, and puts a place on what it refuses."""

import bisect
import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import cast

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import DataError
from tsckit_files._native.memo import Memo
from tsckit_files._native.picking import plain_cells
from tsckit_files._native.rows import RowScanner
from tsckit_files._native.series import SeriesReader
from tsckit_files.errors import BadCell, BadRow
from tsckit_files.limits import MAX_PIPED_QUOTE_BYTES, MAX_QUOTED_BYTES
from tsckit_files.tables.columns import (
    BATCH_VALUES,
    WHOLE_VALUES,
    Column,
    Kind,
    MetaColumn,
    Rows,
    feature_count,
    meta_count,
)
from tsckit_files.tables.feed import BadLines, NewTexts
from tsckit_files.text.cells import split_line
from tsckit_files.text.dialect import Dialect
from tsckit_files.text.lines import Text


@attrs.frozen
class SeriesSyntax:
    """How the values inside a SERIES column are written."""

    separator: str
    between_channels: str = ""
    channels: int = 0  # as a header declares; 0 takes the count from the first row


@attrs.define
class TextTable:
    """The rows that remain in a text."""

    text: Text
    dialect: Dialect
    required: int | None = None  # cells that each row must have; None for all
    series: SeriesSyntax | None = None
    check_last_row: Callable[[str], None] | None = None  # may raise BadRow
    hint: Callable[[], str] = str  # added to the message for a fault in the first rows
    counts_gaps: bool = False
    keeps_text: bool = False  # so that a few cells can be had as they were written

    @property
    def name(self) -> str:
        """The input's name in messages."""
        return self.text.name

    def place(self, line: float) -> str:
        """A row's position in the user's terms."""
        return f"{self.text.row_word} {int(line)}"

    def rows(self, columns: list[Column], size: int) -> Iterator[Rows]:
        """Read the table, at most `size` rows at a time, and from a pipe as they arrive."""
        memos = {(c.kind, c.convert): c for c in columns}
        shared = {key: self._memo(column) for key, column in memos.items()}
        series = None
        for column in memos.values():
            if column.kind == Kind.SERIES and self.series:
                syntax, memo = self.series, shared[column.kind, column.convert]
                series = SeriesReader(
                    syntax.separator,
                    syntax.between_channels,
                    self.dialect.mark,
                    memo,
                    syntax.channels,
                )
        scanner = RowScanner(
            [(c.kind, c.slot, c.times or shared[c.kind, c.convert]) for c in columns],
            len(columns) if self.required is None else self.required,
            self.dialect,
            self.text.line,
            series,
        )
        scanner.places = self.keeps_text or self.counts_gaps
        new_texts = NewTexts([(c, shared[c.kind, c.convert]) for c in columns if self.text.live])
        line, early = 0, self.text.line + 3
        try:
            for rows in self._scan(scanner, series, columns, size, new_texts):
                line = int(rows.meta[MetaColumn.LINE, -1])
                new_texts.settle()
                yield rows
        except (BadRow, BadCell) as error:
            fault = self._fault(error, scanner, series, columns)
            hint = self.hint() if scanner.line < early else ""
            raise DataError(f"{self.name}, {fault}{hint}") from None
        try:
            if self.check_last_row:
                self.check_last_row(scanner.last_row.decode())
        except BadRow as error:
            raise DataError(f"{self.name}, {self.place(line)} {error}") from None

    def _memo(self, column: Column) -> Memo:
        dialect = self.dialect

        def convert(cell: str) -> float:
            if cell.isalnum() and cell.isascii():
                return column.convert(cell)
            text = dialect.unquote(cell)
            # Only ARFF tells a quoted question mark from a missing value.
            if (cell if dialect.arff else text) == "?":
                return math.nan
            return column.convert(text)

        return Memo(convert, only_missing=column.kind != Kind.CODE)

    def _fault(
        self,
        error: Exception,
        scanner: RowScanner,
        series: SeriesReader | None,
        columns: list[Column],
    ) -> str:
        if isinstance(error, BadRow):
            return f"{self.place(scanner.line)} {error}"
        column = columns[scanner.column]
        where = f", column {column.name}" if column.name else ""
        if series and column.kind == Kind.SERIES:
            where = f", value {series.position + 1}"
        return f"{self.place(scanner.line)}{where}: {error}"

    def _batch_rows(self, size: int, width: int) -> int:
        most = BATCH_VALUES // (width + 4)
        if size >= WHOLE_VALUES:  # one batch, with some room to spare, need not be copied again
            most = max(most, min(self.text.likely_lines() * 5 // 4, WHOLE_VALUES // (width + 4)))
        return max(1, min(size, most))

    def _scan(
        self,
        scanner: RowScanner,
        series: SeriesReader | None,
        columns: list[Column],
        size: int,
        new_texts: NewTexts,
    ) -> Iterator[Rows]:
        width, height, good = feature_count(columns), meta_count(columns), 0
        size = self._batch_rows(size, width)
        bad_lines = BadLines(self.name) if self.text.live else None

        quoted = MAX_QUOTED_BYTES if bad_lines is None else MAX_PIPED_QUOTE_BYTES

        blocks: list[tuple[int, bytes]] = []  # of the rows that are being read, by their ends

        def empty() -> Rows:
            return Rows(np.empty((size, width)), np.empty((height, size)), [])

        def finished() -> Rows:
            texts, scanner.texts = scanner.texts, []
            joined = "".join(texts)
            if '"' in joined or "'" in joined or not joined.isascii():
                texts = list(map(self.dialect.unquote, texts))
            X = rows.X[:count] if 2 * count > size else rows.X[:count].copy()
            meta = rows.meta[:, :count].copy() if self.text.live else rows.meta[:, :count]
            found = series.take() if series else None
            cells = functools.partial(_cells, blocks.copy(), self.dialect) if blocks else None
            del blocks[:-1]
            return Rows(X, meta, texts, scanner.weighted, found, rows.lost, cells=cells)

        def skip(error: Exception) -> int:
            """The next row after a line that cannot be read, if the text is a pipe."""
            if bad_lines is None:
                raise error
            row, read = scanner.row, good + scanner.row - len(rows.lost)
            fault = self._fault(error, scanner, series, columns)
            new_texts.forget(rows, row)
            if series:
                series.keep(row - len(rows.lost))
            return row + self._skip(fault, scanner, columns, rows, bad_lines, read)

        rows, count = empty(), 0
        for block in itertools.chain(self.text.blocks(), [None]):
            if block:
                scanner.feed(block)
                blocks += [(scanner.fed, scanner.block)] * self.keeps_text
            full = True
            while full:
                count, full = _scan_on(scanner, rows, count, 0 if block is None else quoted, skip)
                if full or (count and (block is None or not self.text.ready())):
                    good += count - len(rows.lost)
                    yield finished()
                    rows, count = empty() if block is not None or full else rows, 0
        if bad_lines:
            bad_lines.finish(good)

    def _skip(
        self,
        fault: str,
        scanner: RowScanner,
        columns: list[Column],
        rows: Rows,
        bad_lines: BadLines,
        read: int,
    ) -> bool:
        """Pass over a pipe's bad line. Whether it counts as a row, which is then missing."""
        number, row = scanner.line, scanner.row
        line = scanner.drop_line().decode()
        del scanner.texts[row:]
        cells = {self.dialect.unquote(cell.strip()) for cell in line.split(self.dialect.separator)}
        names = {c.name for c in columns if c.kind <= Kind.CODE and c.slot >= 0}
        is_row = number > 1  # the first line was cut
        if (names and names <= cells) or (self.series and line.startswith("@")):
            fault, is_row = f"{self.place(number)} repeats the header", False
        elif known := self.text.fault_in(line):
            fault, is_row = f"{self.place(number)} {known[0]}", is_row and known[1]
        bad_lines.add(fault, line, read, is_row=is_row)
        if is_row:
            rows.X[row] = rows.meta[MetaColumn.LABEL :, row] = np.nan
            rows.lost.append(row)
            scanner.texts += [""] * any(column.kind == Kind.TEXT for column in columns)
        return is_row


def _cells(
    blocks: list[tuple[int, bytes]], dialect: Dialect, offsets: NDArray[np.float64], column: int
) -> list[str]:
    """A column's text in the rows that start at those rising offsets."""
    texts: list[str] = []
    while (done := len(texts)) < len(offsets):
        end, block = blocks[bisect.bisect(blocks, float(offsets[done]), key=lambda it: it[0])]
        starts = offsets[done : offsets.searchsorted(end)].astype(np.int64) + (len(block) - end)
        texts += _cells_in_block(block, starts, dialect.separator, column)
    return texts


def _cells_in_block(
    block: bytes, starts: NDArray[np.int64], separator: str, column: int
) -> list[str]:
    """Only rows with quotes, or with runs of spaces between their cells, need splitting whole."""

    def by_splitting(start: int) -> str:
        line = block[start : block.index(b"\n", start)].decode()
        return "".join(split_line(line, separator)[column : column + 1]).strip()

    if separator == " ":
        return [by_splitting(start) for start in starts]
    found = plain_cells(block, starts, separator.encode(), column)
    if None not in found:
        return cast("list[str]", found)
    return [by_splitting(starts[row]) if text is None else text for row, text in enumerate(found)]


def _scan_on(
    scanner: RowScanner, rows: Rows, row: int, quoted: int, skip: Callable[[Exception], int]
) -> tuple[int, bool]:
    """Scan from a row on, past what `skip` allows. An open quote may hold `quoted` bytes."""
    while True:
        try:
            row, full = scanner.scan(rows.X, rows.meta, row)
        except (BadRow, BadCell) as error:
            row = skip(error)
            continue
        if full or scanner.unread <= quoted:
            return row, full
        row = skip(BadRow("opens a quote that is not closed"))

"""Drives the row scanner over text, and puts a place on what it refuses."""

import math
from collections.abc import Callable, Iterator

import attrs
import numpy as np

from tsckit import DataError
from tsckit_files._native.memo import Memo
from tsckit_files._native.rows import RowScanner
from tsckit_files._native.series import SeriesReader
from tsckit_files.errors import BadCell, BadRow
from tsckit_files.limits import MAX_QUOTED_BYTES
from tsckit_files.tables.columns import BATCH_VALUES, Column, Kind, MetaColumn, Rows, feature_count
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
    hint: str = ""  # added to the message for a fault in the first rows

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
            [(c.kind, c.slot, shared[c.kind, c.convert]) for c in columns],
            len(columns) if self.required is None else self.required,
            self.dialect,
            self.text.line,
            series,
        )
        width = feature_count(columns)
        line, early = 0, self.text.line + 3
        try:
            for rows in self._scan(scanner, series, width, min(size, BATCH_VALUES // (width + 4))):
                line = int(rows.meta[MetaColumn.LINE, -1])
                yield rows
        except BadRow as error:
            hint = self.hint * (scanner.line < early)
            raise DataError(f"{self.name}, {self.place(scanner.line)} {error}{hint}") from None
        except BadCell as error:
            column = columns[scanner.column]
            where = f", column {column.name}" if column.name else ""
            if series and column.kind == Kind.SERIES:
                where = f", value {series.position + 1}"
            fault = f"{where}: {error}" + self.hint * (scanner.line < early)
            raise DataError(f"{self.name}, {self.place(scanner.line)}{fault}") from None
        try:
            if self.check_last_row:
                self.check_last_row(scanner.last_row.decode())
        except BadRow as error:
            raise DataError(f"{self.name}, {self.place(line)} {error}") from None

    def _memo(self, column: Column) -> Memo:
        dialect = self.dialect

        def convert(cell: str) -> float:
            text = dialect.unquote(cell)
            # Only ARFF tells a quoted question mark from a missing value.
            if (cell if dialect.arff else text) == "?":
                return math.nan
            return column.convert(text)

        return Memo(convert, only_missing=column.kind != Kind.CODE)

    def _scan(
        self, scanner: RowScanner, series: SeriesReader | None, width: int, size: int
    ) -> Iterator[Rows]:
        def empty() -> Rows:
            return Rows(
                np.empty((max(size, 1), width)), np.empty((len(MetaColumn), max(size, 1))), []
            )

        def finished() -> Rows:
            texts, scanner.texts = scanner.texts, []
            joined = "".join(texts)
            if '"' in joined or "'" in joined or not joined.isascii():
                texts = list(map(self.dialect.unquote, texts))
            X = rows.X[:count] if 2 * count > size else rows.X[:count].copy()
            found = series.take() if series else None
            return Rows(X, rows.meta[:, :count], texts, scanner.weighted, found)

        rows, count = empty(), 0
        for block in self.text.blocks():
            if block:
                scanner.feed(block)
            full = True
            while full:
                count, full = scanner.scan(rows.X, rows.meta, count)
                if full or (count and not self.text.ready()):
                    yield finished()
                    rows, count = empty(), 0
            if scanner.unread > MAX_QUOTED_BYTES:
                break
        if scanner.unread:
            raise BadRow("opens a quote that is not closed")
        if count:
            yield finished()

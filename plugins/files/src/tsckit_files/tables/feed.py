"""Passes over the lines of a pipe that cannot be read, which a file would be refused for."""

import attrs
import numpy as np

from tsckit import DataError, notify
from tsckit_files._native.memo import Memo
from tsckit_files.tables.columns import Coder, Column, Rows

SHOWN = 3
LEAST_ROWS = 50  # a device may well start with some lines of its own


@attrs.define
class BadLines:
    """Tells of the first few, then of each tenfold count, and stops if most rows are bad."""

    name: str
    headers: int = 0
    unreadable: int = 0
    _first: str = ""

    def add(self, fault: str, line: str, rows: int, *, is_row: bool) -> None:
        """Count one, after so many good `rows`. `fault` starts with its place."""
        self.headers += not is_row
        self.unreadable += is_row
        count = self.headers + self.unreadable
        self._first = self._first or fault * is_row
        if count <= SHOWN:
            notify(f"{self.name}, {fault}. Skipping it: {line[:100]!r}")
        elif str(count).rstrip("0") == "1":
            notify(f"{self.name}: {count:,} lines have been skipped so far")
        if self.unreadable >= LEAST_ROWS:
            self._refuse_most(rows)

    def finish(self, rows: int) -> None:
        """Give the count at the end of the pipe."""
        self._refuse_most(rows)
        if count := self.headers + self.unreadable:
            notify(
                f"{self.name}: skipped {count:,} line(s), "
                f"of which {self.unreadable:,} unreadable row(s)"
            )

    def _refuse_most(self, rows: int) -> None:
        if self.unreadable > rows:
            raise DataError(
                f"{self.name}: most rows are unreadable ({self.unreadable:,} of "
                f"{self.unreadable + rows:,}). The first: {self._first}"
            )


class NewTexts:
    """Keeps a label or an id that only a bad line had from becoming one of the data's."""

    def __init__(self, columns: list[tuple[Column, Memo]]) -> None:
        self._coded = [(c.slot, c.convert, m) for c, m in columns if isinstance(c.convert, Coder)]
        self.settle()

    def settle(self) -> None:
        """Note that all the texts so far are of good rows."""
        self._counts = [len(coder.codes) for _, coder, _ in self._coded]

    def forget(self, rows: Rows, row: int) -> None:
        """Forget the texts that first came in this row of the batch that is being read."""
        for count, (slot, coder, memo) in zip(self._counts, self._coded, strict=True):
            codes = rows.X[:row, slot] if slot >= 0 else rows.meta[~slot, :row]
            if (good := int(np.fmax.reduce(codes + 1, initial=count))) < len(coder.codes):
                coder.keep(good)
                memo.clear()

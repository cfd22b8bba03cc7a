"""Gives cases or rows the labels of a second file: by id, row for row, or by interval."""

import collections
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import Batch, DataError, notify, toolkit
from tsckit.toolkit import quote_list
from tsckit_files.readers.formats import read_small_table
from tsckit_files.readers.intervals import Intervals, Scale
from tsckit_files.readers.label_file import LabelFile, without_suffix
from tsckit_files.settings import Settings
from tsckit_files.tables.cases import Cases
from tsckit_files.tables.recordings import as_batches, blocks_of
from tsckit_files.text.numbers import whole_spelling

Codes = NDArray[np.int32]


def labelled(
    read: Callable[[Settings], Cases],
    settings: Settings,
    name: str,
    path: Path | None = None,
    rows: list[list[str]] | None = None,
) -> Cases:
    """What `read` gives, with the labels of the table that `path` or labels= names, if any."""
    path = path or settings.labels_path
    if path is None:
        return read(settings)
    table = LabelFile(path, rows or read_small_table(path, settings), settings)
    cases = read(table.for_data(settings))
    return Labelled(cases, table, name, strict=settings.expected is None)


@attrs.define
class Labelled:
    """An input with the labels of a LabelFile in place of its own."""

    cases: Cases
    table: LabelFile
    name: str
    strict: bool  # each case must have a label
    facts: dict[str, str] = attrs.field(init=False)
    notices: list[str] = attrs.field(init=False)
    _count: int = attrs.field(init=False, default=0)
    _numbers: collections.Counter[Any] = attrs.field(init=False, factory=collections.Counter)
    _used: set[str] = attrs.field(init=False, factory=set)

    def __attrs_post_init__(self) -> None:
        self.facts = self.cases.facts | {"labels": f"from {self.table.path}"}
        self.notices = self.cases.notices

    def batches(self, size: int) -> Iterator[Batch]:
        """Read the cases, at most `size` at a time."""
        if self.table.intervals:
            yield from as_batches(self.blocks(), size)
            return
        for batch in self.cases.batches(size):
            rows = self._rows(batch.given_ids, len(batch))
            y, groups = self._at(rows, batch.groups)
            yield batch.replace(y=y, groups=groups, schema=self.table.schema(batch.schema))
        self._finish()

    def blocks(self) -> Iterator["toolkit.Rows"]:
        """Read the rows for cutting."""
        intervals = None
        for block in blocks_of(self.cases):
            count = len(block.values)
            names = np.broadcast_to(np.array(block.recording, object), count)
            if not count:
                y, groups = None, None
            elif self.table.intervals:
                intervals = intervals or Intervals(self.table, self.table.intervals, block)
                y, groups = self._by_interval(intervals, block, names)
            else:
                named = np.ndim(block.recording) or block.recording != 0
                y, groups = self._at(self._rows(names if named else None, count), block.group)
            yield attrs.evolve(block, y=y, group=groups, schema=self.table.schema(block.schema))
        if intervals:
            intervals.refuse_row_numbers(max(self._numbers.values()))
        self._finish()

    def _at(self, rows: NDArray[np.intp], groups: Any) -> tuple[Codes, Any]:
        table = self.table
        y = np.where(rows < 0, -1, table.y[rows]).astype(np.int32)
        return y, groups if table.groups is None else np.append(table.groups, np.array(None))[rows]

    def _rows(self, ids: Any, count: int) -> NDArray[np.intp]:
        """The table's row for each case, or -1. A table that names each id once goes by id."""
        table = self.table
        if ids is None or not table.rows_of or len(table.rows_of) < len(table.y) / 2:
            self._count += count
            if self._count > len(table.y):
                raise self._mismatch("more")
            in_turn = np.arange(self._count - count, self._count)
            if ids is not None and table.rows_of:
                self._refuse_other_order(ids, in_turn)
            return in_turn
        found = {}
        for name in dict.fromkeys(ids.tolist()):
            rows = self._listed(name)
            if len({table.y[row] for row in rows}) > 1:
                raise DataError(f"{table.path} gives conflicting labels for {name!r}")
            if not rows and self.strict:
                raise DataError(f"{table.path} has no label for {name!r}")
            found[name] = rows[0] if rows else -1
        return np.fromiter(map(found.__getitem__, ids.tolist()), np.intp, count)

    def _refuse_other_order(self, ids: Any, rows: NDArray[np.intp]) -> None:
        table, names = self.table, ids.astype(str)
        for place in np.flatnonzero(table.ids[rows] != names).tolist():
            if (name := str(names[place])) in table.rows_of:
                raise DataError(
                    f"{table.path} goes row for row with {self.name}, but row {rows[place] + 1:,} "
                    f"is of {table.ids[rows[place]]!r} in it and of {name!r} in the data"
                )

    def _listed(self, name: Any) -> list[int]:
        """The table's rows for a recording, which it may call by its file's name or path."""
        rows_of, text = self.table.rows_of, PurePath(self.name).name if name == 0 else str(name)
        text = str(name) if str(name) in rows_of else text
        keys = [text] if text in rows_of else []
        if not keys and (self.table.intervals or "folder" in self.facts["format"]):
            stem = without_suffix(text) if name == 0 else text
            keys = self.table.by_ending.get(stem, [])
        keys = keys or [key for key in (whole_spelling(text), f"{text}.0") if key in rows_of]
        self._used.update(keys)
        return [row for key in keys for row in rows_of[key]]

    def _by_interval(self, intervals: Intervals, block: Any, names: Any) -> tuple[Codes, Any]:
        rows, owners, table = np.full(len(names), -1), np.full(len(names), -1), self.table
        for name, own in _rows_by_recording(block).items():
            another = self._numbers and name not in self._numbers
            if another and not table.rows_of and intervals.scale is not Scale.DATES:
                raise DataError(
                    f"{self.name} has several recordings, so {table.path} needs a column "
                    "called recording, which says whose each interval is"
                )
            places = intervals.places(block, own, name, self._numbers[name])
            every = not table.rows_of or (name == 0 and intervals.are_numbered)
            listed = list(range(len(table.y))) if every else self._listed(name)
            self._numbers[name] += len(own)
            rows[own], owners[own] = intervals.find(places, listed), listed[0] if listed else -1
        self._count += int((rows >= 0).sum())
        return self._at(rows, None)[0], self._at(owners, block.group)[1]

    def _finish(self) -> None:
        table = self.table
        if table.intervals and not self._count:
            advice = "Write its times as the data does"
            if table.rows_of and not self._used:
                column = table.layout.names[table.layout.id or 0]
                advice = f"Its column {column!r} names none of the data's recordings"
            raise DataError(f"no interval of {table.path} covers a row of {self.name}. {advice}")
        if table.intervals and 2 * self._count < (rows := self._numbers.total()):
            notify(f"the intervals of {table.path} label only {self._count:,} of {rows:,} rows")
        if not table.intervals and 0 < self._count < len(table.y):
            raise self._mismatch(f"{self._count:,}")
        if self._used and (unused := sorted(table.rows_of.keys() - self._used)):
            notify(f"{table.path} lists {quote_list(unused)}, which {self.name} does not have")

    def _mismatch(self, count: str) -> DataError:
        return DataError(
            f"{self.table.path} has {len(self.table.y):,} rows of labels, but {self.name} has "
            f"{count} rows or cases. They must match row for row, or by a named column of ids"
        )


def _rows_by_recording(block: "toolkit.Rows") -> dict[Any, NDArray[np.intp]]:
    if not np.ndim(block.recording):
        return {block.recording: np.arange(len(block.values))}
    places = collections.defaultdict(list)
    for place, name in enumerate(np.asarray(block.recording).tolist()):
        places[name].append(place)
    return {name: np.array(own) for name, own in places.items()}

"""Gives cases or rows the labels of a second file: by id, row for row, or by interval."""

import collections
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import Batch, DataError, Schema, notify, toolkit
from tsckit.toolkit import quote_list
from tsckit.units import parse_rate
from tsckit_files import infer
from tsckit_files.errors import BadCell
from tsckit_files.readers.formats import read_small_table
from tsckit_files.settings import AUTO, Settings
from tsckit_files.tables.build import label_speller
from tsckit_files.tables.cases import Cases, label_codes
from tsckit_files.tables.columns import Coder, joined_groups
from tsckit_files.tables.recordings import as_batches, blocks_of
from tsckit_files.text.numbers import numbers_in, whole_spelling
from tsckit_files.text.times import read_times, zone_offset

Codes = NDArray[np.int32]
SLACK = 4e-7  # seconds since 1970 are rounded by this much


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


class LabelFile:
    """The columns of a table of labels."""

    def __init__(self, path: Path, rows: list[list[str]], settings: Settings) -> None:
        self.path, self.dayfirst = path, settings.dayfirst
        self.rate = None if settings.rate is None else parse_rate(settings.rate)
        self.layout = layout = infer.label_file_layout(rows, settings, str(path))
        self._rows = rows[layout.first_line :]
        coder = Coder(prepare=label_speller(settings.expected.classes if settings.expected else ()))
        try:
            texts = self.column(layout.label)
            self.y = label_codes(np.array([coder(text * (text != "?")) for text in texts], float))
        except BadCell as error:
            raise DataError(f"{path}: {error}") from None
        self.classes = coder.texts
        self.groups = (
            joined_groups(list(map(self.column, layout.groups))) if layout.groups else None
        )
        self.rows_of: dict[str, list[int]] = collections.defaultdict(list)
        names = [] if layout.id is None else self.column(layout.id)
        self.ids = np.array([name.replace("\\", "/") for name in names], object)
        for row, name in enumerate(self.ids.tolist()):
            self.rows_of[name].append(row)

    def column(self, place: int | None) -> list[str]:
        """A column's cell in each row."""
        return [row[place] if place is not None and place < len(row) else "" for row in self._rows]

    def for_data(self, settings: Settings) -> Settings:
        """The settings without the options that this table has used."""
        data = settings.varied(label=AUTO, **{"group": AUTO} if self.layout.groups else {})
        data.labelled = True
        data.uncut |= bool(self.layout.values)
        return data

    def schema(self, schema: Schema) -> Schema:
        """The data's schema with these classes."""
        group_name = schema.group_name
        if self.groups is not None:
            group_name = self.layout.group_name if self.layout.named else "group"
        return attrs.evolve(schema, classes=self.classes, declared=0, group_name=group_name)

    def bounds(self, dated: bool) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The intervals' starts and ends: numbers, or seconds since 1970 if they are `dated`."""
        texts = [text for place in self.layout.values for text in self.column(place)]
        if not dated:
            bounds = numbers_in(texts) * (self.layout.time_unit or 1)
        else:
            try:
                bounds = read_times(["1970-01-01", *texts], self.dayfirst)[1:]
            except BadCell as error:
                raise DataError(f"{self.path}: {error}. Write it as 2024-03-01 08:00:00") from None
        return self.paired(bounds)

    def paired(
        self, bounds: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The starts, which come first, and the ends."""
        starts, ends = np.split(bounds, 2)
        if (odd := ~(starts <= ends)).any():
            row = self._rows[odd.argmax()]
            raise DataError(f"{self.path} has the row {','.join(row)!r}, which is no interval")
        return starts, ends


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
        if self.table.layout.values:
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
            elif self.table.layout.values:
                intervals = intervals or Intervals(self.table, block)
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
        if not keys and (self.table.layout.values or "folder" in self.facts["format"]):
            stem = _without_suffix(text) if name == 0 else text
            keys = [key for key in rows_of if f"/{_without_suffix(key)}".endswith(f"/{stem}")]
        keys = keys or [key for key in (whole_spelling(text), f"{text}.0") if key in rows_of]
        self._used.update(keys)
        return [row for key in keys for row in rows_of[key]]

    def _by_interval(self, intervals: "Intervals", block: Any, names: Any) -> tuple[Codes, Any]:
        rows, owners = np.full(len(names), -1), np.full(len(names), -1)
        for name in (
            dict.fromkeys(names.tolist()) if np.ndim(block.recording) else [block.recording]
        ):
            own = (
                np.flatnonzero(names == name) if np.ndim(block.recording) else np.arange(len(names))
            )
            if (
                not self.table.rows_of
                and self._numbers
                and name not in self._numbers
                and not intervals.dated
            ):
                raise DataError(
                    f"{self.name} has several recordings, so {self.table.path} needs a column "
                    "called recording, which says whose each interval is"
                )
            listed = self._listed(name) if self.table.rows_of else list(range(len(self.table.y)))
            places = intervals.places(block, own, self._numbers[name])
            self._numbers[name] += len(own)
            rows[own], owners[own] = intervals.find(places, listed), listed[0] if listed else -1
        self._count += int((rows >= 0).sum())
        return self._at(rows, None)[0], self._at(owners, block.group)[1]

    def _finish(self) -> None:
        table = self.table
        if table.layout.values and not self._count:
            raise DataError(
                f"no interval of {table.path} covers a row of {self.name}. "
                "Write its times as the data does"
            )
        if table.layout.values and 2 * self._count < (rows := self._numbers.total()):
            notify(f"the intervals of {table.path} label only {self._count:,} of {rows:,} rows")
        if not table.layout.values and 0 < self._count < len(table.y):
            raise self._mismatch(f"{self._count:,}")
        if self._used and (unused := sorted(table.rows_of.keys() - self._used)):
            notify(f"{table.path} lists {quote_list(unused)}, which {self.name} does not have")

    def _mismatch(self, count: str) -> DataError:
        return DataError(
            f"{self.table.path} has {len(self.table.y):,} rows of labels, but {self.name} has "
            f"{count} rows or cases. They must match row for row, or by a named column of ids"
        )


class Intervals:
    """Where the intervals lie: on the data's times, or else on its row numbers from 0."""

    def __init__(self, table: LabelFile, first: Any) -> None:
        self._table = table
        worded = bool(np.isnan(numbers_in(table.column(table.layout.values[0])[:1])).any())
        self.dated = worded and first.times is not None and first.times.dtype.kind == "M"
        self._as_written = worded and not self.dated
        layout, timed = table.layout, first.times is not None
        self._by_row = not worded and layout.by_row
        if not (worded or layout.time_given):
            self._by_row |= first.times.dtype.kind == "M" if timed else not first.rate
        if not (timed or self._by_row) and (worded or not (first.rate or table.rate)):
            raise DataError(
                f"{table.path} has times, but the data has none: give row numbers in columns "
                "called start_row and end_row" + ", or state the data's rate=" * (not worded)
            )
        if worded and first.written:
            self._refuse_one_zone(str(first.written(np.zeros(1, np.intp))[0]))
        self._starts = self._ends = np.zeros(len(table.y))
        if not self._as_written:
            self._starts, self._ends = table.bounds(self.dated)
        self._latest = -np.inf
        if not (worded or self._by_row or table.layout.time_given):
            self._by_row = self._ends.max() < self.places(first, np.zeros(1, np.intp), 0)[0] / 1e3

    def _refuse_one_zone(self, theirs: str) -> None:
        ours = self._table.column(self._table.layout.values[0])[0]
        if {zone_offset(ours), zone_offset(theirs)} == {None, True}:
            raise DataError(
                f"{self._table.path} has the time {ours!r} and the data has {theirs!r}. "
                "Give the time zone in both, or in neither"
            )

    def places(self, block: Any, own: NDArray[np.intp], before: int) -> NDArray[np.float64]:
        """Some rows of a block, on the scale of the intervals."""
        if self._by_row or block.times is None:
            rate = None if self._by_row else block.rate or self._table.rate
            return (before + np.arange(len(own))) / (rate or 1)
        seconds = toolkit.as_seconds(block.times[own])
        if self.dated or (block.times.dtype.kind == "M" and not self._as_written):
            return seconds
        written = list(block.written(own)) if block.written else None
        if not self._as_written:
            numbers = numbers_in(written) if written else seconds
            known_unit = np.isfinite(numbers) & bool(self._table.layout.time_unit)
            return np.where(known_unit, seconds, numbers)
        bounds = [text for place in self._table.layout.values for text in self._table.column(place)]
        try:
            seconds = read_times(
                [*bounds, *(text or bounds[0] for text in written or ())], self._table.dayfirst
            )
        except BadCell as error:
            raise DataError(
                f"{self._table.path} must write times as the data does: {error}"
            ) from None
        self._starts, self._ends = self._table.paired(seconds[: len(bounds)])
        return seconds[len(bounds) :]

    def refuse_row_numbers(self, rows: int) -> None:
        """Stop if what was taken for times fits the number of rows, and not the times."""
        last, layout = self._ends.max(), self._table.layout
        if (
            self._by_row
            or self.dated
            or self._as_written
            or layout.time_given
            or (self._ends % 1).any()
        ):
            return
        if last <= rows and (last > 1.5 * self._latest or 0.9 * rows <= last < self._latest / 1.5):
            raise DataError(
                f"the intervals of {self._table.path} could be times or row numbers. Call its "
                "columns start_time and end_time, or start_row and end_row"
            )

    def find(self, places: NDArray[np.float64], listed: list[int]) -> NDArray[np.intp]:
        """The interval of each place, or -1. Where one ends as the next starts, the next has it."""
        self._latest = np.fmax(self._latest, np.fmax.reduce(places))
        order = np.array(listed, np.intp)[np.argsort(self._starts[listed], kind="stable")]
        starts, ends, y = (
            self._starts[order] - SLACK,
            self._ends[order] + SLACK,
            self._table.y[order],
        )
        found = np.full(len(places), -1)
        near = (ends >= np.fmin.reduce(places)) & (starts <= np.fmax.reduce(places))
        by_place = np.argsort(places, kind="stable")
        ordered = places[by_place]
        for n in np.flatnonzero(near).tolist():
            rows = by_place[
                ordered.searchsorted(starts[n]) : ordered.searchsorted(ends[n], "right")
            ]
            taken = rows[(found[rows] >= 0) & (places[rows] > starts[n] + 2 * SLACK)]
            if len(clash := taken[self._table.y[found[taken]] != y[n]]):
                rows_of_table = sorted(1 + int(row) for row in (found[clash[0]], order[n]))
                raise DataError(
                    "{}: intervals {} and {} overlap, and have different labels".format(
                        self._table.path, *rows_of_table
                    )
                )
            found[rows] = order[n]
        return found


def _without_suffix(name: str) -> str:
    stem, _, suffix = name.removesuffix(".gz").rpartition(".")
    return stem if stem and infer.is_data_file(stem, f".{suffix}") else name.removesuffix(".gz")

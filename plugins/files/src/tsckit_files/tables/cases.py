"""Builds Batches from tables in which each row is a case."""

from collections.abc import Iterator, Mapping
from typing import Any, Protocol

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import Batch, DataError, Schema
from tsckit.data import series_lengths
from tsckit_files.limits import MAX_GROWTH, grows_too_much
from tsckit_files.tables.clock import Clock
from tsckit_files.tables.columns import Coder, Column, Kind, MetaColumn, Rows, Table
from tsckit_files.text.lines import Text
from tsckit_files.text.names import SUMMARIES
from tsckit_files.text.numbers import numbers_in

TOTAL_ROW = "is a row of totals, not a case. Delete it"


class Cases(Protocol):
    """An input whose layout is known, and which can be read once."""

    facts: dict[str, str]  # for `tsc describe`
    notices: list[str]

    def batches(self, size: int) -> Iterator[Batch]:
        """Read the cases, at most `size` at a time."""


def label_codes(values: NDArray[np.float64]) -> NDArray[np.int32]:
    """Codes as the core wants them: -1 in place of NaN."""
    return np.fmax(values, -1, out=np.empty(len(values), np.int32), casting="unsafe")


def refuse_padding(name: str, values: int, cells: int) -> None:
    """Stop before one very long series makes a huge array of all the others."""
    if grows_too_much(8 * values, 8 * cells):
        raise DataError(
            f"{name}: padding all series to the longest would make them over {MAX_GROWTH} times "
            "as large, which is the limit. Shorten the longest"
        )


@attrs.define
class RowCases:
    """A table with features or a series in each row."""

    table: Table
    columns: list[Column]
    labels: Coder | None
    saved_layout: dict[str, Any]  # see `Layout.saved`
    facts: dict[str, str]
    names: tuple[str, ...] = ()
    nominal: Mapping[int, Coder] = attrs.field(factory=dict)
    notices: list[str] = attrs.field(factory=list)
    padded: bool = False  # missing values at the end of a series are padding
    ragged: bool = False
    may_have_totals: bool = False
    text: Text | None = None  # if sparse rows from it will all be held at once
    group_name: str = ""
    id_is_group: bool = False
    channels: tuple[str, ...] = ()  # whose steps the features are
    instants: bool = False
    clock: Clock | None = None  # if the rows have times, as their text unless they have ids
    _seen: NDArray[np.int64] = attrs.field(init=False, factory=lambda: np.zeros(3, np.int64))

    def batches(self, size: int) -> Iterator[Batch]:
        """Read the cases, at most `size` at a time."""
        has_ids = Kind.TEXT in {column.kind for column in self.columns} and not self.clock
        schema, held, count, lost = None, 0, 0, False
        for rows in self.table.rows(self.columns, size):
            lost |= bool(rows.lost)  # from then on, only ids can give the rows their numbers
            ids = np.delete(np.arange(count, count + len(rows.X)), rows.lost) if lost else None
            count += len(rows.X)
            if not len((rows := rows.readable()).X):
                continue
            self._refuse_second_header(rows)
            held += rows.X.nbytes
            if self.text and grows_too_much(self.text.size, held):
                raise DataError(
                    f"{self.table.name}: with their zeros, the sparse rows would take over "
                    f"{MAX_GROWTH} times the file's size, which is the limit for data that is "
                    "held at once. An online learner under prequential reads them in turn"
                )
            X, lengths = (rows.X, None) if rows.series is None else self._series(*rows.series)
            y = (
                label_codes(rows.meta[MetaColumn.LABEL])
                if self.labels
                else np.full(len(X), -1, np.int32)
            )
            latest = self._schema()
            schema = schema if latest == schema else latest  # the core spots an unchanged one
            assert schema is not None
            weights = rows.meta[MetaColumn.WEIGHT] if rows.weighted else None
            ids = self._ids(rows) if has_ids else ids
            X = X.reshape(len(X), len(self.channels), -1) if self.channels else X
            times = self.clock.for_batch(self.clock.seconds(rows.texts)) if self.clock else None
            groups = ids if self.id_is_group else rows.groups
            yield Batch(X, y, schema, ids, weights, lengths, groups=groups, times=times)

    def _refuse_second_header(self, rows: Rows) -> None:
        """The scanner stops at a name among numbers, but not if the names are numbers too."""
        code = self.labels.codes.get(self.saved_layout.get("label", "")) if self.labels else -1
        if not (self.may_have_totals and self.names) or code is None:
            return
        if not self.labels and len(self.nominal) < len(self.names):
            return
        header = numbers_in(list(self.names))
        for slot, coder in self.nominal.items():
            header[slot] = coder.codes.get(self.names[slot], -1)
        again = np.equal(rows.X, header).all(axis=1)
        if self.labels:
            again &= rows.meta[MetaColumn.LABEL] == code
        if again.any():
            place = self.table.place(rows.meta[MetaColumn.LINE, again.argmax()])
            raise DataError(f"{self.table.name}, {place} repeats the header. Delete it")

    def _schema(self) -> Schema:
        return Schema(
            columns=self.channels or self.names,
            group_name=self.group_name,
            instants=self.instants,
            nominal={position: coder.texts for position, coder in self.nominal.items()},
            classes=self.labels.texts if self.labels else (),
            declared=self.labels.declared if self.labels else 0,
            ragged=self.ragged,
            layout={"file": self.saved_layout},
        )

    def _ids(self, rows: Rows) -> NDArray[np.object_]:
        if self.may_have_totals and not SUMMARIES.isdisjoint(rows.texts):
            row = next(row for row, text in enumerate(rows.texts) if text in SUMMARIES)
            place = self.table.place(rows.meta[MetaColumn.LINE, row])
            raise DataError(f"{self.table.name}, {place} {TOTAL_ROW}")
        return np.array(rows.texts, dtype=object)

    def _series(
        self, values: NDArray[np.float64], counts: NDArray[np.int64]
    ) -> tuple[NDArray[np.float64], NDArray[np.int32] | None]:
        longest = int(counts.max())
        self._seen += (len(values), counts.size, max(longest - self._seen[2], 0))
        refuse_padding(self.table.name, int(self._seen[0]), int(self._seen[1] * self._seen[2]))
        if len(values) == counts.size * longest:
            X = values.reshape(*counts.shape, longest)
        else:
            X = np.full((*counts.shape, longest), np.nan)
            X[np.arange(longest) < counts[:, :, None]] = values
        lengths = counts.max(axis=1).astype(np.int32)
        if self.padded:
            lengths = series_lengths(Batch(X, lengths, Schema()))
            X = X[:, :, : max(int(lengths.max()), 1)]
        if "length" not in self.saved_layout:
            self.saved_layout = self.saved_layout | {"length": int(lengths[0])}
        self.ragged |= bool((lengths != self.saved_layout["length"]).any())
        if self.ragged:
            self.saved_layout = self.saved_layout | {"length": None}
        return X, lengths if self.ragged or np.isnan(X[:, :, -1]).any() else None

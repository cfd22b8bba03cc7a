"""Writes CSV files that are safe to open in a spreadsheet."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsckit import Batch
from tsckit.data import series_lengths
from tsckit.toolkit import as_seconds, csv_cell
from tsckit_files import infer
from tsckit_files.text.dialect import Dialect
from tsckit_files.text.names import SUMMARIES
from tsckit_files.text.numbers import ERROR_VALUE, is_measurement, whole_spelling
from tsckit_files.writers.base import Writer, ends_missing, id_heads


class CsvWriter(Writer):
    """One case in each row if that loses nothing, and else one time step in each row."""

    title = "CSV"
    missing = b""

    def __init__(self, first: Batch, output: str) -> None:
        super().__init__(first, output)
        self._long = self.channels > 1 or ends_missing(first) is not None
        # Steps that we name ourselves, beside nothing but the label, can only read as values.
        plain = not (self._long or self.has_ids or self.schema.columns or self.schema.nominal)
        self._timed = self.rank == 2 and first.times is not None
        self._tried = (plain and self.width > 2) or self._timed or first.schema.instants
        name = first.schema.group_name
        own = infer.is_group_name(name) and name not in first.schema.columns
        self._group = [name if own else "group_id"] * (first.groups is not None)

    def accept(self, batch: Batch) -> None:
        """Also check that the columns keep their roles and types."""
        known = len(self._labels)
        super().accept(batch)
        self._refuse_weights(batch)
        classes = batch.schema.classes
        if len(classes) > known and len(set(map(whole_spelling, classes))) < len(classes):
            raise self.refusal("two classes that are one number, such as 1 and 1.0", "ARFF")
        if self._long and (
            len(set(batch.ids.tolist()) - {""}) < len(batch) or not series_lengths(batch).all()
        ):
            raise self.refusal("multivariate series that are empty or share an id", ".ts")
        if not (self._long or self.has_ids) and batch.y.min() < 0:
            empty = np.isnan(batch.X.reshape(len(batch), -1)).all(axis=1) & (batch.y < 0)
            if empty.any():
                raise self.refusal(f"{batch.row_name(int(empty.argmax()))}, which is empty", "ARFF")
        if not self._tried:
            self._try_reading(batch, self._value_names(), "ARFF")
        self._tried = True

    def _value_names(self) -> list[str]:
        if not self._long:
            return list(self._names("t"))
        return list(self.schema.columns or (f"channel{n}" for n in range(1, self.channels + 1)))

    def header(self) -> bytes:
        """The column names."""
        ids, times = ["id"] * (self._long or self.has_ids), ["time"] * (self._long or self._timed)
        names = [*ids, *self._group, *times, *self._value_names(), "label"]
        return (",".join(map(self._spell, names)) + "\n").encode()

    def rows(self, batch: Batch) -> bytes:
        """Any id, group and time, the values and the label."""
        tails = self._label_parts(batch)
        heads = (
            id_heads(batch, self._spell_id) if self._long or self.has_ids else [b""] * len(batch)
        )
        if self._group and batch.groups is not None:
            texts = ("" if group is None else str(group) for group in batch.groups.tolist())
            heads = _followed_by(heads, map(functools.cache(self._spell), texts))
        if self._timed and batch.times is not None:
            heads = _followed_by(heads, _time_cells(batch.times))
        if not self._long:
            return self._render(batch.X, heads, tails)
        case, step = np.nonzero(np.arange(self.width) < series_lengths(batch)[:, None])
        ends = np.array([heads, tails], dtype=object)[:, case]
        times = (step / (batch.schema.rate or 1)).round(12)
        return self._render(np.column_stack([times, batch.X[case, :, step]]), *ends.tolist())

    def _spell(self, text: str) -> str:
        cell = csv_cell(text)
        if Dialect().unquote(cell) != text or "\r" in text or "\0" in text:
            raise self.refusal(f"the text {text!r} exactly", "ARFF")
        return cell

    def _spell_id(self, text: str) -> str:
        if text in SUMMARIES or (self._long and text == "?"):
            raise self.refusal(f"the id {text!r}, which would not read as a case", "ARFF")
        return self._spell(text)

    def spell_label(self, text: str) -> str:
        """Any text that a spreadsheet shows as it is."""
        if text in ("", "?") or ERROR_VALUE.fullmatch(text):
            raise self.refusal(f"the text {text!r}, which would not read as a value", "ARFF")
        return self._spell(text)

    def spell_value(self, text: str, column: int) -> str:
        """Categories are spelt as labels are."""
        if is_measurement(text):
            name = self.schema.column_name(column)
            raise self.refusal(f"the number {text} in the nominal column {name}", "ARFF")
        return self.spell_label(text)

    def around_label(self, spelt: str | None) -> str:
        """An unknown label is an empty cell."""
        return f",{spelt or ''}\n"


def _followed_by(heads: list[bytes], cells: Iterable[str]) -> list[bytes]:
    return [b"%b%b," % (head, cell.encode()) for head, cell in zip(heads, cells, strict=True)]


def _time_cells(times: NDArray[Any]) -> list[str]:
    """Dates in ISO 8601, and other times in seconds. An unknown time is an empty cell."""
    dated = times.dtype.kind == "M"
    cells = (
        np.datetime_as_string(times).tolist() if dated else map(repr, as_seconds(times).tolist())
    )
    return ["" if cell in ("NaT", "nan") else cell for cell in cells]

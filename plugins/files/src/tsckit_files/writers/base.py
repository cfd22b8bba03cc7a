"""What the writers of all formats share."""

import abc
import io
import re
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from tsckit import Batch, DataError, notify
from tsckit.data import series_lengths
from tsckit.toolkit import quote_list
from tsckit_files._native.render import render_rows
from tsckit_files.readers.formats import open_reader
from tsckit_files.source import FileSource
from tsckit_files.text.names import SUMMARIES

TRIAL_VALUES = 1 << 13


class Writer(abc.ABC):
    """Gets every batch through `accept` before it is asked for that batch's `rows`."""

    title: ClassVar[str]
    missing: ClassVar[bytes]
    separator: ClassVar[bytes] = b","
    between_channels: ClassVar[bytes] = b""
    header_comes_last: ClassVar[bool] = False

    def __init__(self, first: Batch, output: str) -> None:
        self.output = output
        self.name = re.sub(r"\W", "_", PurePath(output).name.partition(".")[0]).strip("_") or "data"
        self.schema = first.schema
        self.rank, self.width = first.X.ndim, first.X.shape[-1]
        self.channels = first.X.shape[1] if self.rank == 3 else 1
        self.has_ids = first.given_ids is not None
        self.only_in_csv = ["groups"] * (first.groups is not None)
        self.only_in_csv += ["times"] * (self.rank == 2 and first.times is not None)
        self._labels: list[str] = []
        self._words: dict[int, list[bytes]] = {}
        self._tails = np.empty(0, object)
        if not first.X.size:
            raise self.refusal("cases without values")

    def refusal(self, what: str, instead: str = "") -> DataError:
        """The error for something that would not read back the same."""
        return DataError(f"{self.title} cannot hold {what}" + f"; use {instead}" * bool(instead))

    def accept(self, batch: Batch) -> None:
        """Check that the format can hold a batch, and spell its new labels and categories."""
        self.schema = batch.schema
        self._labels += map(self.spell_label, batch.schema.classes[len(self._labels) :])
        for column, texts in batch.schema.nominal.items():
            words = self._words.setdefault(column, [])
            words += (self.spell_value(text, column).encode() for text in texts[len(words) :])
        if len(self._tails) != len(self._labels) + 1:
            spelt = [self.around_label(label) for label in [*self._labels, None]]
            self._tails = np.array([text.encode() for text in spelt], dtype=object)

    @abc.abstractmethod
    def header(self) -> bytes:
        """What stands before the rows."""

    @abc.abstractmethod
    def rows(self, batch: Batch) -> bytes:
        """The lines for some cases."""

    @abc.abstractmethod
    def spell_label(self, text: str) -> str:
        """A label as it is written."""

    @abc.abstractmethod
    def around_label(self, spelt: str | None) -> str:
        """A label, or the lack of one, with what joins it to its row."""

    def spell_value(self, text: str, column: int) -> str:
        """A category as it is written."""
        raise self.refusal(f"the nominal column {self.schema.column_name(column)}", "ARFF")

    def _render(
        self,
        X: NDArray[np.float64],
        heads: list[bytes],
        tails: list[bytes],
        lengths: NDArray[np.int32] | None = None,
    ) -> bytes:
        stated = np.full(len(X), X.shape[-1]) if lengths is None else lengths
        return render_rows(
            X if X.ndim == 3 else X[:, None],
            stated.astype(np.int64),
            heads,
            tails,
            separator=self.separator,
            between_channels=self.between_channels,
            missing=self.missing,
            words=[self._words.get(n) for n in range(X.shape[1])] if self._words else None,
        )

    def _label_parts(self, batch: Batch) -> list[bytes]:
        parts: list[bytes] = self._tails[batch.y].tolist()
        return parts

    def _refuse_weights(self, batch: Batch) -> None:
        if batch.weights is not None and (batch.weights != 1).any():
            raise self.refusal("the weights of rows", "ARFF")

    def _refuse_missing_ends(self, batch: Batch) -> None:
        if (row := ends_missing(batch)) is not None:
            raise self.refusal(
                f"the missing value at the end of {batch.row_name(row)}, as it reads as padding",
                ".ts",
            )

    def _tell_what_is_dropped(self, ids: bool = True, names: bool = True) -> None:
        kind = "channel names" if self.rank == 3 else "column names"
        dropped = ["ids"] * (ids and self.has_ids) + [kind] * bool(names and self.schema.columns)
        dropped += self.only_in_csv
        if dropped:
            notify(f"{self.title} has no place for the {' or the '.join(dropped)}; CSV keeps them")

    def _names(self, prefix: str) -> Sequence[str]:
        """The names of the values in a row."""
        named = self.rank == 2 and self.schema.columns
        return named or [f"{prefix}{step}" for step in range(1, self.width + 1)]

    def _try_reading(self, batch: Batch, names: Sequence[str], instead: str) -> None:
        """Read the first rows back, since the roles of columns depend on their names and looks."""
        trial = batch.take(slice(max(60, TRIAL_VALUES // batch.X[0].size)))
        if batch.X.ndim == 3 and self.channels > 1:
            trial = batch.take(slice(3))
        stream = io.BufferedReader(io.BytesIO(self.header() + self.rows(trial)))
        try:
            cases = open_reader(stream, "the copy", FileSource(path="-"), None, one_case=False)
            found = next(cases.batches(len(trial))).schema
        except DataError as error:
            raise self.refusal(f"this data so that it reads back ({error})", instead) from None
        read = set(found.columns)
        if lost := [name for name in names if name not in read]:
            raise self.refusal(
                f"the column {quote_list(lost)} as values: it would read as an id, time or label",
                "ARFF"
                if instead == "ARFF" and "id" not in map(str.lower, lost)
                else "another name",
            )
        nominal = {found.columns[column] for column in found.nominal}
        if retyped := [names[n] for n in self.schema.nominal if names[n] not in nominal]:
            raise self.refusal(
                f"the nominal column {quote_list(retyped)}, whose values would read as numbers",
                instead,
            )


def ends_missing(batch: Batch) -> int | None:
    """The first case whose stated length is more than its values show."""
    if batch.lengths is None:
        return None
    differs = series_lengths(batch.replace(lengths=None)) != batch.lengths
    return int(differs.argmax()) if differs.any() else None


def id_heads(batch: Batch, spell: Callable[[str], str], end: bytes = b"") -> list[bytes]:
    """The id cell that starts each row."""
    ids = list(map(str, batch.ids.tolist()))
    if not "".join(ids).isalnum() or not all(ids) or not SUMMARIES.isdisjoint(ids):
        ids = list(map(spell, ids))
    return [text.encode() + b"," + end for text in ids]

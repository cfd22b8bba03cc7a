"""Saves a prequential run as it goes, and makes sure that it resumes on the same rows."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from tsckit import Batch, Schema, StateError
from tsckit.data import Array
from tsckit.toolkit import Checkpoint, PathLike, fingerprint
from tsckit_evaluators.stream_run import StreamRun


class Outdated(Exception):
    """The saved rows are now read in another way. The checkpoint is ready for a run from row 0."""


class _RowDigest:
    """A quick checksum of a stream's rows that does not depend on how they were batched."""

    def __init__(self) -> None:
        self.n_rows = self._labels = self._numbers = 0

    def add(self, batch: Batch) -> None:
        values = batch.X.reshape(len(batch), -1).view(np.uint64)
        # Odd factors make the sum depend on where each value stands. Overflow wraps around.
        per_row: Array = values @ np.arange(1, 2 * values.shape[1], 2, dtype=np.uint64)
        per_row += np.asarray(1.0 if batch.weights is None else batch.weights).view(np.uint64)
        per_row ^= per_row >> np.uint64(32)
        first, self.n_rows = self.n_rows, self.n_rows + len(batch)
        total = per_row @ np.arange(2 * first + 1, 2 * self.n_rows, 2, dtype=np.uint64)
        self._numbers = (self._numbers + int(total)) % 2**64
        self._labels = zlib.crc32(batch.y.data, self._labels)

    @property
    def value(self) -> str:
        return f"{self._numbers:x}-{self._labels:x}"


class StreamCheckpoint:
    """A checkpoint file, which need not exist yet. Show it every row with `witness`.

    Attributes:
        saved_rows: The number of rows that the file covered at the start.
    """

    def __init__(self, path: PathLike, settings: Mapping[str, Any], title: str) -> None:
        self._file = Checkpoint(path, "prequential checkpoint")
        self._settings, self._title = fingerprint(dict(settings)), title
        self._digest = _RowDigest()
        self.saved_rows = 0
        self._limited_schemas: list[Schema] = []
        with self._file.verifying():
            self._saved = self._file.read()
            if self._saved is None:
                return
            self.saved_rows = int(self._saved["run"]["rows"])
            self._saved_classes = tuple(self._saved["run"]["classes"])
            self._saved_digest = self._saved["digest"]
            if self._saved["settings"] != self._settings:
                raise self._foreign("other classifiers or settings")

    def restore(self, run: StreamRun) -> None:
        """Bring a new run to where the file stands."""
        with self._file.verifying():
            run.set_state(self._saved["run"], str(self._file.path))
        self._saved, self._limited_schemas = None, run.limited_schemas()

    def witness(self, batch: Batch) -> None:
        """Take note of rows. A batch must end where the saved rows do. May raise Outdated."""
        self._digest.add(batch)
        if self._digest.n_rows != self.saved_rows:
            return
        with self._file.verifying():
            classes = zip(batch.schema.classes, self._saved_classes, strict=False)
            if self._digest.value != self._saved_digest or any(a != b for a, b in classes):
                raise self._foreign(
                    f"other data: its {self.saved_rows:,} rows are not the first of {self._title}"
                )
        # Its kind decides the memory that even an empty column takes, and so what fits in a limit.
        for schema in self._limited_schemas:
            if late := batch.schema.nominal.keys() - schema.nominal.keys():
                self.saved_rows, self._digest = 0, _RowDigest()
                raise Outdated(f"column {batch.schema.column_name(min(late))} has gained text")

    def require_caught_up(self) -> None:
        """Call it at the end of the stream."""
        with self._file.verifying():
            if self._digest.n_rows < self.saved_rows:
                raise self._foreign(
                    f"{self.saved_rows:,} rows, but {self._title} has only {self._digest.n_rows:,}"
                )

    @property
    def due(self) -> bool:
        """Whether it is time to save again."""
        return self._file.due

    def save(self, run: StreamRun) -> None:
        """Save, unless that would lose progress or the run was stopped within a batch."""
        if self._digest.n_rows == run.n_rows > self.saved_rows:
            identity = {"settings": self._settings, "digest": self._digest.value}
            self._file.write(identity | {"run": run.get_state()})

    def _foreign(self, what: str) -> StateError:
        return StateError(f"the checkpoint {self._file.path} is from a run on {what}")

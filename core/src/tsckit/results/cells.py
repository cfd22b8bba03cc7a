"""The file of one cell: one classifier, on one data set, under one evaluator.

It is a run of frames, each a length (8 bytes, little-endian) and then saved state. Frames of
predictions are written as they are made, so that they need no memory; the last is the record.
"""

import contextlib
import os
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import attrs
import numpy as np

from tsckit.base.result import Predictions, Result
from tsckit.data.batch import Array
from tsckit.errors import StateError
from tsckit.results.provenance import software_versions
from tsckit.results.validation import check_part, check_predictions, checked_result, require
from tsckit.storage.atomic import PathLike, atomic_write
from tsckit.storage.container import MALFORMED, parse_state, state_blocks
from tsckit.terminal.reprs import repr_of

_LENGTH = struct.Struct("<Q")


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Cell:
    """A cell's record. It has either a result or an error.

    Attributes:
        path: Its file.
        key: The hash of everything that decides the result.
        classifier: Its `name`, `distribution`, `version`, `code`, `libraries`, `params` and more.
        data: The `fingerprint`, and the like record of the `train` and any `test` source.
        evaluator: The like record of the evaluator.
        seed: The classifier's `random_state`.
        versions: Those of Python, the core and the loaded libraries, where the cell ran.
        result: The scores, timings, confusion matrix and curves.
        error: Why there is no result.
    """

    path: Path
    key: str
    classifier: dict[str, Any]
    data: dict[str, Any]
    evaluator: dict[str, Any]
    seed: int | str | None
    versions: dict[str, str]
    result: Result | None
    error: str | None

    def __repr__(self) -> str:
        return repr_of(self, "key error" if self.result is None else "key result")

    def predictions(self) -> Iterator[Predictions]:
        """Each case's prediction, in the batches in which they were made."""
        with self.path.open("rb") as file, _refusing_malformed(self.path):
            for span in _spans(file, self.path)[:-1]:
                yield _unpacked(_read_frame(file, span, self.path, "predictions"))


class CellWriter:
    """The sink for a cell's predictions. End with `finish`."""

    def __init__(self, file: BinaryIO, header: Mapping[str, Any]) -> None:
        self._file, self._header = file, header
        self._frames = 0

    def __call__(self, made: Predictions) -> None:
        """Write some predictions."""
        self._write("predictions", _packed(made))

    def finish(self, result: Result | None, error: str | None = None) -> None:
        """Write the record of a result, or of the error that left none."""
        fields = result and attrs.asdict(result, recurse=False)
        outcome = {"result": fields, "error": error, "frames": self._frames}
        self._write("result", {**self._header, "versions": software_versions(), **outcome})

    def _write(self, kind: str, state: Any) -> None:
        blocks = state_blocks(kind, state)
        self._file.writelines([_LENGTH.pack(sum(map(len, blocks))), *blocks])
        self._frames += 1


@contextlib.contextmanager
def write_cell(path: PathLike, header: Mapping[str, Any]) -> Iterator[CellWriter]:
    """Write a cell atomically. No wait for the disk: checksums reveal what a power cut spoils."""
    with atomic_write(path, sync=False) as file:
        yield CellWriter(file, header)


def read_cell(path: Path, *, verify_predictions: bool = False) -> Cell:
    """Read a cell's record. Raises StateError if the file is damaged."""
    with path.open("rb") as file, _refusing_malformed(path):
        *earlier, last = _spans(file, path)
        record = _read_frame(file, last, path, "result")
        if record.pop("frames") != len(earlier):
            raise ValueError("some predictions are missing")
        for span in earlier if verify_predictions else ():
            _unpacked(_read_frame(file, span, path, "predictions"))
        result = record.pop("result")
        cell = Cell(path=path, result=None if result is None else checked_result(result), **record)
        require(isinstance(cell.error, str) if result is None else cell.error is None, "outcome")
        require(isinstance(cell.key, str) and isinstance(cell.versions, dict), "header")
        for part in (cell.classifier, cell.evaluator, cell.data["train"]):
            check_part(part)
        return cell


@contextlib.contextmanager
def _refusing_malformed(path: Path) -> Iterator[None]:
    try:
        yield
    except StateError:
        raise
    except MALFORMED as error:
        raise StateError(f"{path} is damaged: {error}") from error


def _spans(file: BinaryIO, path: Path) -> list[tuple[int, int]]:
    """The start and length of each frame."""
    size, start = os.fstat(file.fileno()).st_size, 0
    spans: list[tuple[int, int]] = []
    while start < size or not spans:
        file.seek(start)
        (length,) = _LENGTH.unpack(file.read(_LENGTH.size).ljust(_LENGTH.size, b"\xff"))
        start += _LENGTH.size + length
        if start > size or not length:
            raise StateError(f"{path} is damaged: it is cut short or altered")
        spans.append((start - length, length))
    return spans


def _read_frame(file: BinaryIO, span: tuple[int, int], path: Path, kind: str) -> Any:
    file.seek(span[0])
    return parse_state(np.frombuffer(file.read(span[1]), np.uint8), path, kind)


def _packed(made: Predictions) -> dict[str, Any]:
    """Row numbers shrink to the first of them, and codes to the smallest type that holds them."""
    code_type = np.min_scalar_type(-1 - len(made.classes))
    return {
        "ids": int(made.ids[0]) if _counts_up(made.ids) else np.asarray(made.ids),
        "classes": tuple(made.classes),
        "y": made.y.astype(code_type),
        "predicted": made.predicted.astype(code_type),
        "proba": made.proba,
        "resample": made.resample,
    }


def _counts_up(ids: Array) -> bool:
    return ids.dtype.kind == "i" and len(ids) > 0 and bool((np.diff(ids) == 1).all())


def _unpacked(frame: dict[str, Any]) -> Predictions:
    ids, y, predicted = (frame.pop(key) for key in ("ids", "y", "predicted"))
    require(y.dtype.kind == predicted.dtype.kind == "i", "classes")
    made = Predictions(
        classifier=0,
        ids=np.arange(ids, ids + len(y)) if isinstance(ids, int) else ids,
        y=y.astype(np.int32),
        predicted=predicted.astype(np.int32),
        **frame,
    )
    check_predictions(made)
    return made

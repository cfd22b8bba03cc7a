"""Holds the probabilities of cases x classes, in a temporary file if they are many."""

import tempfile
import weakref
from typing import Any

import numpy as np

from tsckit.data import Floats

_MOST_IN_A_PIECE = 2**20
_MOST_IN_MEMORY = 2**22


def pieces(n_cases: int, n_classes: int) -> list[slice]:
    """Runs of cases whose probabilities are few enough to handle at once."""
    step = max(1, _MOST_IN_A_PIECE // n_classes)
    return [slice(start, start + step) for start in range(0, n_cases, step)]


class OnDisk:
    """An array whose rows are read and written by index. Between uses, none of it is mapped."""

    def __init__(self, n_cases: int, n_classes: int) -> None:
        self._shape = n_cases, n_classes
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with this object)
        weakref.finalize(self, self._file.close)
        # Written out now, since a full disk is an OSError here but a crash in a mapping.
        for rows in pieces(n_cases, n_classes):
            self._file.write(bytes(8 * n_classes * len(range(n_cases)[rows])))
        self._file.flush()

    def __getitem__(self, rows: Any) -> Floats:
        return np.array(np.memmap(self._file, float, "r", shape=self._shape)[rows])

    def __setitem__(self, rows: Any, values: Floats) -> None:
        np.memmap(self._file, float, "r+", shape=self._shape)[rows] = values


Probabilities = Floats | OnDisk


def empty_probabilities(n_cases: int, n_classes: int) -> Probabilities:
    """Room for them, to be filled and read in `pieces`."""
    if n_cases * n_classes > _MOST_IN_MEMORY:
        return OnDisk(n_cases, n_classes)
    return np.empty((n_cases, n_classes))

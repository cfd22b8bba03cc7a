"""Windows that overlap, held as the rows that they share."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tsckit.config.resources import SURELY_FREE, free_memory
from tsckit.errors import LimitError
from tsckit.units import format_size


@attrs.frozen(eq=False)
class Overlapping:
    """Stands for an array of cases x channels x length. Indexing copies only the cases picked.

    Attributes:
        values: Channels x rows. Some rows may be in no window.
        offsets: Where in those rows each window starts.
        length: The rows in a window.
    """

    values: NDArray[np.float64]
    offsets: NDArray[np.intp]
    length: int
    ndim = 3

    @property
    def shape(self) -> tuple[int, int, int]:
        """Cases, channels and length."""
        return len(self.offsets), len(self.values), self.length

    @property
    def nbytes(self) -> int:
        """The memory of the rows from the first window to the last, which other parts may share."""
        rows = int(np.ptp(self.offsets)) + self.length if len(self) else 0
        return 8 * rows * len(self.values) + self.offsets.nbytes

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, cases: Any) -> NDArray[np.float64]:
        offsets = self.offsets[cases]
        size = 8 * offsets.size * math.prod(self.shape[1:])
        if size > SURELY_FREE and size > (free := free_memory()):
            raise LimitError(
                f"a copy of {offsets.size:,} windows needs {format_size(size)} of memory, "
                f"but only {format_size(free)} is free: use a longer step="
            )
        every = sliding_window_view(self.values, self.length, axis=1).transpose(1, 0, 2)
        return np.ascontiguousarray(every[offsets])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)

    def part(self, cases: Any) -> "Overlapping":
        """Some of the windows, without a copy."""
        return Overlapping(self.values, self.offsets[cases], self.length)

    def not_finite(self) -> NDArray[np.intp]:
        """The positions of the windows that hold NaN or an infinity."""
        if np.isfinite([self.values.min(), self.values.max()]).all():  # which takes no memory
            return self.offsets[:0]
        rows = np.flatnonzero(~np.isfinite(self.values).all(axis=0))
        before, within = (rows.searchsorted(self.offsets + reach) for reach in (0, self.length))
        return np.flatnonzero(within > before)

    def replaced(self, cases: NDArray[np.intp], X: NDArray[np.float64]) -> "Overlapping":
        """These windows, with other values for some, which then have rows of their own."""
        offsets = self.offsets.copy()
        offsets[cases] = self.values.shape[1] + self.length * np.arange(len(cases))
        return Overlapping(np.concatenate([self.values, *X], axis=1), offsets, self.length)

    @classmethod
    def joined(cls, parts: Sequence["Overlapping"]) -> "Overlapping":
        """Windows of one length, in order. Rows that several parts share are kept once."""
        shared = {id(part.values): part.values for part in parts}
        widths = [values.shape[1] for values in shared.values()]
        shifts = dict(zip(shared, np.cumsum(widths) - widths, strict=True))
        offsets = np.concatenate([part.offsets + shifts[id(part.values)] for part in parts])
        return cls(np.concatenate(list(shared.values()), axis=1), offsets, parts[0].length)

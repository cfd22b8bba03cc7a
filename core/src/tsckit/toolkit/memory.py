"""What a memory limit must allow for before a classifier's own work starts."""

from typing import Any

import numpy as np

from tsckit.data.batch import Batch
from tsckit.data.overlapping import Overlapping


def conversion_bytes(given: Any, data: Batch, ragged: bool) -> int:
    """The memory that it took to turn the caller's `X` into `data`, which may be `ragged`."""
    given = given.cases if isinstance(given, Batch) else given
    if isinstance(data.cases, Overlapping):  # windows with gaps are copied, filled and appended
        shared = isinstance(given, Overlapping) and given.values is data.cases.values
        clean = shared and np.isfinite(data.cases.values.sum())
        return 0 if clean else data.cases.values.nbytes * (1 if shared else 4)
    size = data.X.nbytes
    if isinstance(given, np.ndarray) and given.dtype.kind in "biuf":
        if np.may_share_memory(given, data.X):
            return 0
        if given.size == data.X.size and not ragged and not np.isnan(given.max()):
            return size  # only its type or its layout changed
        size = max(size, 8 * given.size)
    elif ragged and not hasattr(given, "columns"):
        size = max(size, 8 * len(given) * max(map(np.size, given)))  # padded to the longest
    return size * (7 if ragged else 4)

"""Small helpers for arrays: cutting work into blocks, and checking what a file holds."""

import math
from typing import Any

import numpy as np

from tsckit.data import Array
from tsckit_quartet.kernel._kernels import LANES

_LARGEST = float(np.finfo(np.float32).max)
LARGEST_DOUBLE = float(np.finfo(np.float64).max)


def slices(count: int, step: int, start: int = 0) -> list[slice]:
    """Cut the positions from `start` to `count` into runs of `step`."""
    return [slice(first, min(first + step, count)) for first in range(start, count, step)]


def even_slices(count: int, most: int) -> list[slice]:
    """Cut the positions into the fewest runs of about `most` or less, in whole vectors."""
    parts = max(1, -(-count // most))
    return slices(count, max(LANES, round_up(-(-count // parts), LANES)))


def round_up(count: int, step: int) -> int:
    """The least multiple of `step` that is not below `count`."""
    return -(-count // step) * step


def aligned_zeros(*shape: int) -> Array:
    """float32 zeros that start at the start of a cache line, as whole vectors should."""
    memory = np.zeros(math.prod(shape) + LANES, np.float32)
    skipped = -memory.__array_interface__["data"][0] // 4 % LANES
    return memory[skipped : skipped - LANES].reshape(shape)


def feature_table(features: int, cases: int) -> Array:
    """Features x cases, with the cases rounded up to whole vectors."""
    columns = round_up(cases, LANES)
    # With an odd number of vectors in a row, a column does not crowd into a few cache sets.
    return aligned_zeros(features, columns | LANES)[:, :columns]


def require(condition: Any, fault: str) -> None:
    """Raise the ValueError that marks saved state as invalid."""
    if not condition:
        raise ValueError(fault)


def require_array(
    name: str,
    array: Any,
    dtype: type,
    shape: tuple[int | None, ...],
    low: float = -_LARGEST,
    high: float = _LARGEST,
) -> None:
    """Raise ValueError unless a kernel can use the array. None in the shape is any size but 0."""
    require(
        isinstance(array, np.ndarray)
        and array.dtype == dtype
        and array.flags.c_contiguous
        and array.size
        and array.ndim == len(shape)
        and all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True)),
        f"its {name} have the wrong type or shape",
    )
    require(low <= array.min() and array.max() <= high, f"its {name} are out of range")

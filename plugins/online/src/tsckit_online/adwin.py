"""The public detector of drift."""

from typing import Any, overload

import numpy as np

from tsckit import DataError, define, param, rules
from tsckit.data import Array
from tsckit_online._engine import Detector

_LARGEST = 1e100  # beyond it, sums of squares could overflow


@define
class ADWIN:
    """Keeps a window of recent values, and cuts off its older part when that has another mean.

    Bifet and Gavalda (2007), with the cuts of MOA. The test assumes values that span a range of
    about 1, such as errors of 0 or 1. One change usually gives several cuts in succession.
    """

    name = "ADWIN"

    delta: float = param(
        0.002, "The accepted chance of a false cut at each look.", rules.real(above=0, below=1)
    )
    clock: int = param(32, "Look for a cut once in so many values.", rules.integer(1, 2**31 - 1))

    def __attrs_post_init__(self) -> None:
        self._detector = Detector()

    def __repr__(self) -> str:
        return f"ADWIN(delta={self.delta!r}, clock={self.clock!r})"

    @property
    def width(self) -> int:
        """The number of values in the window."""
        return self._detector.summary()[0]

    @property
    def mean(self) -> float:
        """The mean of the window; NaN while it is empty."""
        return self._detector.summary()[1]

    @property
    def variance(self) -> float:
        """The variance of the window; NaN while it is empty."""
        return self._detector.summary()[2]

    @overload
    def update(self, values: float, *, rises_only: bool = False) -> bool: ...
    @overload
    def update(self, values: Array | list[float], *, rises_only: bool = False) -> Array: ...
    def update(self, values: Any, *, rises_only: bool = False) -> bool | Array:
        """Add one value, or a sequence in order, and say of each whether it caused a cut.

        With `rises_only`, a cut that leaves the mean no higher is made but not reported.

        Raises:
            DataError: A value is missing, infinite or no number. None has then been added.
        """
        if isinstance(values, float | int) and abs(values) <= _LARGEST:
            return self._detector.add(values, self.delta, self.clock, rises_only)
        numbers = _checked(values)
        cuts = self._detector.add_all(numbers.ravel(), self.delta, self.clock, rises_only)
        return cuts if numbers.ndim else bool(cuts[0])


def _checked(values: Any) -> Array:
    try:
        numbers = np.asarray(values, dtype=np.float64)
        if isinstance(values, np.ma.MaskedArray):
            numbers = np.where(values.mask, np.nan, numbers)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"ADWIN takes numbers: {error}") from None
    if numbers.ndim > 1:
        raise DataError(f"ADWIN takes one value or a sequence, not the shape {numbers.shape}")
    if not (usable := abs(numbers) <= _LARGEST).all():
        position = int(np.argmin(usable))
        raise DataError(
            f"ADWIN takes numbers from -{_LARGEST:g} to {_LARGEST:g}, "
            f"but value {position} is {numbers.flat[position]}"
        )
    return numbers

"""Brings each channel from its own units to the range that the network learns in."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tsckit.data import Floats

TAIL = 0.01  # the share at each end that does not count towards the spread
KNEE = 10.0  # standard deviations, beyond which values grow logarithmically
FURTHEST = 1e12


class Scaling(NamedTuple):
    """The centre and spread of each channel. A few wild readings move neither."""

    centre: Floats
    spread: Floats

    @classmethod
    def learn(cls, X: Floats) -> Self:
        """Measure training series, cases x channels x length."""
        centre, spread = np.array([_measure(X[:, channel]) for channel in range(X.shape[1])]).T
        return cls(centre.copy(), spread.copy())

    def apply(self, X: Floats) -> NDArray[np.float32]:
        """Standardise in float64, where a large offset costs no detail, then narrow to float32."""
        with np.errstate(over="ignore"):
            scaled = X - self.centre[:, None]
            scaled /= self.spread[:, None]
        narrow = scaled.clip(-FURTHEST, FURTHEST, out=scaled).astype(np.float32)
        narrow /= KNEE
        np.arcsinh(narrow, out=narrow)
        narrow *= KNEE
        return narrow


def _measure(values: Floats) -> tuple[float, float]:
    low, high = np.quantile(values, [TAIL, 1 - TAIL], method="nearest")
    if low == high:  # flat but for rare events, which are then the signal
        low, high = values.min(), values.max()
    if low == high:
        return low, abs(low) or 1.0
    size = max(-low, high)  # squares of values near 1 neither overflow nor vanish
    usual = values.clip(low, high) / size
    return usual.mean() * size, usual.std() * size or size

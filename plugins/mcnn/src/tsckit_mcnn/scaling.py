"""Brings each channel from its own units to the range that the network learns in."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tsckit.data import Floats

TAIL = 0.01  # the share at each end that does not count towards the spread
KNEE = 10.0  # standard deviations, beyond which values grow logarithmically
FURTHEST = 1e12
FAINTEST_SHAPE = 0.1  # the least spread within series, once scaled
SAMPLE_VALUES = 2**20
LEAST_SAMPLE = 64  # cases


def sample_cases(X: Floats, least: int = LEAST_SAMPLE) -> Floats:
    """Enough cases to measure the data by, so that measuring takes no longer for more of them."""
    count = max(least, SAMPLE_VALUES // X[0].size)
    return X if count >= len(X) else X[np.random.default_rng(0).choice(len(X), count, False)]


class Scaling(NamedTuple):
    """How each channel is scaled. A few wild readings change nothing.

    Attributes:
        centre: The mean of its values.
        spread: Their standard deviation.
        shape_spread: Takes the place of `spread` for a series' deviations from its own level. It
            is smaller only where the levels differ so much that they would drown the shapes.
    """

    centre: Floats
    spread: Floats
    shape_spread: Floats

    @classmethod
    def learn(cls, X: Floats, sample: Floats) -> Self:
        """Measure training series, cases x channels x length, by a sample of them."""
        rows = []
        for channel in range(X.shape[1]):
            values = sample[:, channel]
            if values.min() == values.max():  # the sample may have missed rare events
                values = X[:, channel]
            centre, spread = _measure(values)
            shapes = values / 2 - _levels(values) / 2  # halves cannot overflow
            within = 2 * _measure(shapes)[1] if shapes.any() else spread
            faint = within < FAINTEST_SHAPE * spread
            rows.append((centre, spread, within / FAINTEST_SHAPE if faint else spread))
        return cls(*np.array(rows).T.copy())

    def apply(self, X: Floats) -> NDArray[np.float32]:
        """Standardise in float64, where a large offset costs no detail, then narrow to float32."""
        if np.array_equal(self.shape_spread, self.spread):
            scaled = _standardised(X, self.centre[:, None], self.spread)
        else:
            levels = _levels(X)
            scaled = _standardised(X, levels, self.shape_spread)
            scaled += _standardised(levels, self.centre[:, None], self.spread)
        narrow = scaled.astype(np.float32)
        narrow /= KNEE
        np.arcsinh(narrow, out=narrow)
        narrow *= KNEE
        return narrow


def _standardised(X: Floats, origin: Floats, spread: Floats) -> Floats:
    with np.errstate(over="ignore"):
        scaled = X - origin
        scaled /= spread[:, None]
    return scaled.clip(-FURTHEST, FURTHEST, out=scaled)


def _levels(series: Floats) -> Floats:
    """The median of each series."""
    middle = series.shape[-1] // 2
    return np.partition(series, middle)[..., middle, None]


def _measure(values: Floats) -> tuple[float, float]:
    low, high = np.quantile(values, [TAIL, 1 - TAIL], method="nearest")
    if low == high:  # flat but for rare events, which are then the signal
        low, high = values.min(), values.max()
    if low == high:
        return low, abs(low) or 1.0
    size = max(-low, high)  # squares of values near 1 neither overflow nor vanish
    usual = values.clip(low, high) / size
    return usual.mean() * size, usual.std() * size or size

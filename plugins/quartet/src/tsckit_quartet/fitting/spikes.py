"""Refuses a training value so large that scaling would leave the other cases flat."""

import numpy as np

from tsckit import DataError
from tsckit.toolkit import CancelToken
from tsckit_quartet.fitting.cases import Cases
from tsckit_quartet.model.scaler import Scaler

# Codes for "no reading", such as 2**31 or 9.9e37, are large in any units. Below this deviation, a
# channel that is flat in most cases is more likely a flag with rounding errors.
_LARGE_DEVIATION = 1e5
# Single precision keeps only a few steps of a range that is this share of its distance from the
# mean. Close to the mean it keeps more, but features that vary so little count as constant.
_FLAT_SHARE, _NEAREST_DEVIATIONS = 1e-6, 1e-4


def refuse_spikes(cases: Cases, scaler: Scaler, token: CancelToken) -> None:
    """Raise DataError if a jump within a case sets a scale at which most cases vanish."""
    for channel in np.flatnonzero(scaler.deviations > _LARGE_DEVIATION):
        parts = (X[:, channel] / 2 for X in cases.series(token))  # halves cannot overflow
        low, high = np.concatenate([(X.min(axis=1), X.max(axis=1)) for X in parts], axis=1)
        level, jumps = np.median(low / 2 + high / 2), high - low
        usual = np.median(np.maximum(high - level, level - low))
        mean, deviation = scaler.means[channel] / 2, scaler.deviations[channel] / 2
        distance = max(abs(mean - level), _NEAREST_DEVIATIONS * deviation)
        if 0 < usual < _FLAT_SHARE * min(distance, jumps.max()):
            row = cases.rows[jumps.argmax()]
            values = cases.data.cases[row, channel]
            raise DataError(
                f"{cases.data.row_name(row)} has the value {values[abs(values).argmax()]:g} in "
                f"channel {channel}, where most cases stay within {2 * usual:.2g} of "
                f"{2 * level:.3g} and would be flat beside it: if it stands for no reading, make "
                "it a missing value, and otherwise give normalise=true"
            )

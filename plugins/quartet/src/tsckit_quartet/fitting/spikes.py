"""Refuses a training value so large that scaling would leave the usual values flat."""

import numpy as np

from tsckit import DataError
from tsckit.toolkit import CancelToken
from tsckit_quartet.fitting.cases import Cases
from tsckit_quartet.model.scaler import Scaler

# Codes for "no reading", such as 2**31 or 9.9e37, are large in any units. Below this deviation, a
# channel that is mostly flat is more likely a flag with rounding errors.
_LARGE_DEVIATION = 1e5
# Single precision keeps only a few steps of a range that is this share of its distance from the
# mean. Close to the mean it keeps more, but features that vary so little count as constant.
_FLAT_SHARE, _NEAREST_DEVIATIONS = 1e-6, 1e-4
# Large values in most cases may be bursts, which are evidence, but no sensor spans this range.
_FLAT_SHARE_BETWEEN_BURSTS = 1e-12
_MEASURED_CASES = 64


def refuse_spikes(cases: Cases, scaler: Scaler, token: CancelToken) -> None:
    """Raise DataError if some values set a scale at which most of the others vanish."""
    channels = np.flatnonzero(scaler.deviations > _LARGE_DEVIATION)
    if not len(channels):
        return
    blocks = map(scaler.levels.apply, cases.sample(_MEASURED_CASES, 0).series(token))
    # Quarters of the values, whose sums and differences cannot overflow.
    parts = [np.quantile(X[:, channels] / 4, [0, 0.25, 0.75, 1], axis=2) for X in blocks]
    least, low, high, most = np.concatenate(parts, axis=1)
    levels = np.median((low + high) / 2, axis=0)
    ranges = np.median(np.maximum(most - levels, levels - least), axis=0)
    middles = np.median(np.maximum(high - levels, levels - low), axis=0)
    distances = np.maximum(
        abs(scaler.means[channels] / 4 - levels),
        _NEAREST_DEVIATIONS * scaler.deviations[channels] / 4,
    )
    is_flat = (ranges > 0) & (ranges < _FLAT_SHARE * distances)
    is_flat |= (middles > 0) & (middles < _FLAT_SHARE_BETWEEN_BURSTS * distances)
    if is_flat.any():
        raise _refusal(cases, int(channels[is_flat][0]), token)


def _refusal(cases: Cases, channel: int, token: CancelToken) -> DataError:
    sizes = np.concatenate([abs(X[:, channel]).max(axis=1) for X in cases.series(token)])
    row = cases.rows[sizes.argmax()]
    values = cases.data.cases[row, channel]
    return DataError(
        f"{cases.data.row_name(row)} has the value {values[abs(values).argmax()]:g} in channel "
        f"{channel} (counting from 0), beside which most of that channel would be flat: if it "
        "stands for no reading, make it a missing value, and otherwise give normalise=true"
    )

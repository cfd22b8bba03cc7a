"""Brings series with gaps or of unequal length to one complete length."""

import numpy as np

from tsckit.data.batch import Batch, Codes, Floats
from tsckit.errors import DataError
from tsckit.terminal.notices import notify


def common_length(lengths: Codes) -> int:
    """The longest length, so that no detail is lost, unless that is over twice the median."""
    return int(min(lengths.max(), 2 * np.median(lengths)))


def complete(batch: Batch, lengths: Codes, length: int | None) -> Floats:
    """Fill gaps linearly, holding the end values, then stretch each case to `length`, if given."""
    X = batch.X
    result = np.full((*X.shape[:2], length or X.shape[2]), np.nan)
    filled = False
    for own in np.unique(lengths).tolist():
        rows = np.flatnonzero(lengths == own)
        group = X[rows, :, :own]
        for case, channel in np.argwhere(np.isnan(group).any(axis=2)).tolist():
            if not _fill_gaps(group[case, channel]):  # its values all lie past its stated length
                raise DataError(f"{batch.row_name(rows[case])} has no values in channel {channel}")
            filled = True
        result[rows, :, : length or own] = _stretch(group, length or own)
    if filled:
        notify("missing values are filled by linear interpolation")
    return result


def _fill_gaps(series: Floats) -> bool:
    gaps = np.isnan(series)
    known = np.flatnonzero(~gaps)
    if len(known):
        series[gaps] = np.interp(np.flatnonzero(gaps), known, series[known])
    return len(known) > 0


def _stretch(group: Floats, length: int) -> Floats:
    own = group.shape[2]
    if own == length:
        return group
    positions = np.linspace(0, own - 1, length)
    left = positions.astype(np.intp)
    below, above = group[:, :, left], group[:, :, np.minimum(left + 1, own - 1)]
    stretched: Floats = below + (above - below) * (positions - left)  # flat stays exactly flat
    return stretched

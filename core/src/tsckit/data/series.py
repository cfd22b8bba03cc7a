"""Brings series with gaps or of unequal length to one complete length."""

import math

import attrs
import numpy as np

from tsckit.data.batch import Batch, Codes, Floats, series_lengths
from tsckit.errors import DataError
from tsckit.terminal.notices import notify

_SLIGHT = 0.05  # a share of a length that is too small to change what a series means


def common_length(lengths: Codes) -> int:
    """The longest length, so that no detail is lost, unless that is over twice the median."""
    return int(min(lengths.max(), 2 * np.median(lengths)))


def accepted_lengths(shortest: int, longest: int) -> tuple[int, int]:
    """How far training on those lengths gives ground to stretch: wider by their range, or by 5%."""
    low, high = (max(longest - shortest, math.floor(_SLIGHT * n)) for n in (shortest, longest))
    return max(1, shortest - low), longest + high


def full_width_lengths(batch: Batch) -> Codes:
    """Each case's length, where a few missing values at the end of a row do not shorten it."""
    lengths, width = series_lengths(batch), batch.cases.shape[-1]
    if batch.lengths is not None:
        return lengths
    return np.where(lengths >= max(1, width - max(1, _SLIGHT * width)), np.int32(width), lengths)


def training_lengths(batch: Batch) -> Codes:
    """Each case's length. The rows are full width if most are and the rest lack only a little."""
    lengths, width = series_lengths(batch), batch.cases.shape[-1]
    if lengths.min() == width or batch.schema.ragged or np.median(lengths) < width:
        return lengths
    full = full_width_lengths(batch)
    return full if full.min() == width else lengths


def with_length_range(cases: Batch) -> Batch:
    """The cases, marked so that a model of any part of them accepts the lengths of the rest."""
    lengths = training_lengths(cases)
    if lengths.min() == lengths.max():
        return cases
    span = (int(lengths.min()), int(lengths.max()))
    return cases.replace(schema=attrs.evolve(cases.schema, ragged=True, length_range=span))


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

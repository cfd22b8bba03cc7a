"""Tells a window from a dead or broken sensor from those that a model was trained on."""

import math

import numpy as np

from tsckit.data.batch import Array, Batch, Floats, Schema

_BLOCK_VALUES = 2**16
_FAR = 3  # times the range of the training values, beyond either end of it
_FLAT = 1e-12  # of a value's size: what filtering a constant can leave


def too_empty(X: Floats) -> Array:
    """Which windows lack most of their values, or all of one channel's."""
    return _lacking(np.count_nonzero(np.isnan(X), axis=2), X.shape[2])


def too_empty_at(rows: Floats, starts: Array, window: int) -> Array:
    """The same for the windows that start at some rows, without a copy of each."""
    before = np.zeros((len(rows) + 1, rows.shape[1]), np.int32)
    np.cumsum(np.isnan(rows), axis=0, out=before[1:])
    return _lacking(before[starts + window] - before[starts], window)


def _lacking(missing: Array, window: int) -> Array:
    empty: Array = (2 * missing.mean(axis=1) > window) | (missing == window).any(axis=1)
    return empty


def _extremes(X: Floats) -> tuple[Floats, Floats, Array]:
    """For each window and channel, the least and greatest value, and whether they are the same."""
    low, high = np.fmin.reduce(X, axis=2), np.fmax.reduce(X, axis=2)
    with np.errstate(all="ignore"):
        return low, high, np.isfinite(high) & (high - low <= _FLAT * abs(high))


def seen_in(windows: Batch) -> tuple[tuple[float, float, bool], ...]:
    """What `Schema.seen` holds for a model of these windows."""
    cases = windows.cases
    lows, highs = np.full((2, cases.shape[1]), np.nan)
    flats = np.zeros(cases.shape[1], dtype=bool)
    size = max(1, _BLOCK_VALUES // math.prod(cases.shape[1:]))
    for start in range(0, len(cases), size):
        low, high, flat = _extremes(cases[start : start + size])
        lows, highs = np.fmin(lows, np.fmin.reduce(low)), np.fmax(highs, np.fmax.reduce(high))
        flats |= flat.any(axis=0)
    return tuple(zip(lows.tolist(), highs.tolist(), flats.tolist(), strict=True))


def warnings_for(X: Floats, empty: Array, trained: Schema) -> list[str]:
    """What is wrong with each window, or "". `empty` marks those that get no answer."""
    low, high, flat = _extremes(X)
    faults = {"has no values": np.isnan(low)}
    if trained.seen:
        least, most, was_flat = np.array(trained.seen).T
        margin = _FAR * (most - least) + _FLAT * abs(most)
        faults["is flat"] = flat & (was_flat == 0)
        faults["is out of range"] = (low < least - margin) | (high > most + margin)
    names = trained.columns or [f"channel {number}" for number in range(X.shape[1])]
    found: list[list[str]] = [[] for _ in X]
    for fault, where in faults.items():
        for window, channel in np.argwhere(where).tolist():
            found[window].append(f"{names[channel]} {fault}")
    for window in np.flatnonzero(empty).tolist():
        if 2 * np.isnan(X[window]).sum() > X[window].size:
            found[window] = ["mostly missing"]
    return [" and ".join(texts) for texts in found]

"""The forms of a series that transforms read."""

from collections.abc import Callable

import numpy as np

from tsckit.data import Array

SERIES, DIFFERENCE, FOUR_VIEWS = "series", "difference", "four views"
_SMOOTHED_POINTS = 5


class Views:
    """Some scaled cases, as float32 cases x channels x length. Each view is made on first use."""

    def __init__(self, series: Array) -> None:
        self._made = {SERIES: series}

    def __len__(self) -> int:
        return len(self._made[SERIES])

    def __getitem__(self, view: str) -> Array:
        if view not in self._made:
            self._made[view] = _MAKERS[view](self._made[SERIES])
        return self._made[view]


def four_lengths(length: int) -> list[int]:
    """The lengths of the parts of FOUR_VIEWS."""
    return [length, length - 1, length - 2, length // 2 + 1]


def view_length(view: str, length: int) -> int:
    """The length of a view of series of this length."""
    return {SERIES: length, DIFFERENCE: length - 1, FOUR_VIEWS: sum(four_lengths(length))}[view]


def _difference(series: Array) -> Array:
    difference: Array = series[..., 1:] - series[..., :-1]
    return difference


def _four_views(series: Array) -> Array:
    """End to end: the series, its smoothed difference, its second difference and its spectrum."""
    difference = _difference(series)
    first, last, count = difference[..., :1], difference[..., -1:], difference.shape[-1]
    padded = np.concatenate([first, first, difference, last, last], axis=-1)
    smoothed = padded[..., :count].copy()
    for shift in range(1, _SMOOTHED_POINTS):
        smoothed += padded[..., shift : shift + count]
    smoothed /= _SMOOTHED_POINTS
    waves = np.fft.rfft(series.astype(np.float64))
    spectrum = np.sqrt(waves.real**2 + waves.imag**2)  # `abs` rounds differently between CPUs
    spectrum[..., 0] = waves.real[..., 0]  # channels are centred, so a low level needs its sign
    parts = [series, smoothed, _difference(difference), spectrum]
    return np.concatenate(parts, axis=-1, dtype=np.float32)


_MAKERS: dict[str, Callable[[Array], Array]] = {DIFFERENCE: _difference, FOUR_VIEWS: _four_views}

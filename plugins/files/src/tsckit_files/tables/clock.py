"""Turns a column of times into seconds, block by block."""

import contextlib
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from tsckit_files._native.numbers import plain_numbers
from tsckit_files.layout import Layout
from tsckit_files.text.numbers import numbers_in
from tsckit_files.text.times import DAY, BadTime, TimeReader, is_clock, looks_like_time


class Clock:
    """The times of one table. All are read beside the first, so that the blocks do not matter."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._first = ""
        self._reader = TimeReader("", None)
        self._origin = 0.0  # of the first time since 1970, if it has a date
        self._last, self._days = np.nan, 0.0  # for times of day

    def seconds(self, texts: list[str]) -> NDArray[np.float64]:
        """The seconds of each text, and NaN for one that is no time."""
        first = self._first or next(filter(None, texts), "")
        if self._layout.numeric_time or first.isdecimal():
            numbers = plain_numbers(texts, self._layout.mark or ".")
            return (
                numbers_in(texts) if np.isnan(numbers).any() else numbers
            ) * self._layout.time_unit
        if not self._first and not self._start(texts):
            return np.full(len(texts), np.nan)
        seconds = self._since_first(texts)
        if is_clock(self._first) and (known := np.isfinite(seconds)).any():
            days = self._days + np.cumsum(np.diff(seconds[known], prepend=self._last) < -DAY / 2)
            self._last, self._days = seconds[known][-1], days[-1]
            seconds[known] += DAY * days
        return seconds + self._origin

    def for_batch(self, seconds: NDArray[np.float64]) -> NDArray[np.float64 | np.datetime64]:
        """Those seconds as dates, if the texts gave dates."""
        return (seconds * 1e6).round().astype("datetime64[us]") if self._origin else seconds

    def _start(self, texts: list[str]) -> bool:
        self._first = next((text for text in texts if _is_time(text)), "")
        self._reader = TimeReader(self._first, self._layout.dayfirst)
        with contextlib.suppress(ValueError):
            stamp = datetime.fromisoformat(self._first)
            self._origin = stamp.replace(tzinfo=stamp.tzinfo or UTC).timestamp()
        return bool(self._first)

    def _since_first(self, texts: list[str]) -> NDArray[np.float64]:
        if all(texts):
            with contextlib.suppress(BadTime):
                return self._reader.read(texts)
        if len(texts) == 1:
            return np.full(1, np.nan)
        half = len(texts) // 2
        return np.concatenate([self._since_first(texts[:half]), self._since_first(texts[half:])])


def _is_time(text: str) -> bool:
    with contextlib.suppress(ValueError):
        return looks_like_time(text) or bool(datetime.fromisoformat(text))
    return False

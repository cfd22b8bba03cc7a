"""Finds the interval of a table of labels in which each row of a recording lies."""

import enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsckit import DataError, notify, toolkit
from tsckit.toolkit import quote_list
from tsckit_files import infer
from tsckit_files.errors import BadCell
from tsckit_files.readers.label_file import LabelFile
from tsckit_files.text.numbers import numbers_in
from tsckit_files.text.times import DAY, ELAPSED, is_clock, read_times, zone_offset

Floats = NDArray[np.float64]
SLACK = 4e-7  # seconds since 1970 are rounded by this much
JITTER = 60  # seconds by which a row may precede the first, and not be on the next day
SINCE_1970 = 1e8  # a greater number of seconds is a date, and no time since a recording began


class Scale(enum.Enum):
    """What the bounds of the intervals are."""

    ROWS = "row numbers from 0"
    NUMBERS = "numbers on the data's clock, or seconds if it has only a rate"
    ELAPSED = "seconds from the first row of a recording that has dates"
    DATES = "dates"
    TIMES_OF_DAY = "times of day in a recording that has dates"
    AS_WRITTEN = "times that only the data's own spelling can place"


class Intervals:
    """Where the intervals lie, on a scale that the table and the first block of rows settle."""

    def __init__(self, table: LabelFile, columns: "infer.IntervalColumns", first: Any) -> None:
        if columns.mixed:
            names = [table.layout.names[n] for n in columns[:3] if n is not None]
            raise DataError(
                f"{table.path} gives {quote_list(names)} in different units. "
                "Write both as row numbers, or both as times in one unit"
            )
        self._table, self._columns, self._unit = table, columns, columns.unit
        if columns.duration_unit and not columns.unit:
            self._unit = _unit_of_clock(first) or columns.duration_unit
        self._texts = [*table.column(columns.start), *table.column(columns.end)]
        if not self._texts:
            raise DataError(f"{table.path} lists no intervals below its header")
        if columns.dates and is_clock(self._texts[0]):
            dates = [text for column in columns.dates for text in table.column(column)]
            self._texts = [t and f"{date} {t}" for date, t in zip(dates, self._texts, strict=True)]
        self._numbers = numbers_in(self._texts)
        self._origins: dict[Any, float] = {}
        self._day_starts = np.full(len(table.y), np.nan)  # NaN where a day starts at midnight
        self._first_places: dict[int, float] = {}  # by a recording's first interval
        self._latest = -np.inf
        self._timely = columns.timely
        self.scale = self._choose_scale(first)
        if self.scale in (Scale.DATES, Scale.TIMES_OF_DAY):
            zero = "1970-01-01" if self.scale is Scale.DATES else "00:00:00"
            self._set_bounds(self._read_beside([zero], zero_first=True)[0])
        elif self.scale is not Scale.AS_WRITTEN:
            self._set_bounds(self._numbers * (self._unit or 1))
        if self.scale is Scale.ELAPSED:
            notify(f"{table.path}: taking its times as seconds from each recording's first row")

    def _choose_scale(self, first: Any) -> Scale:
        timed, text = first.times is not None, self._texts[0]
        dated = timed and first.times.dtype.kind == "M"
        theirs = str(first.written(np.zeros(1, np.intp))[0]) if first.written else ""
        worded = bool(np.isnan(self._numbers[0]))
        counts_seconds = not (dated or (theirs and np.isnan(numbers_in([theirs])[0])))
        if worded and counts_seconds and _is_elapsed(text):
            self._numbers = self._read_beside(["00:00:00"], zero_first=True)[0]
            worded, self._timely, self._unit = False, True, 1
        if worded and timed:
            if theirs and {zone_offset(text), zone_offset(theirs)} == {None, True}:
                raise DataError(
                    f"{self._table.path} has the time {text!r} and the data has {theirs!r}. "
                    "Give the time zone in both, or in neither"
                )
            if not dated:
                return Scale.AS_WRITTEN
            return Scale.TIMES_OF_DAY if is_clock(text) else Scale.DATES
        counted = not self._timely and (dated if timed else not first.rate)
        if not worded and (self._columns.by_row or counted):
            return Scale.ROWS
        if not timed and (worded or not (first.rate or self._table.rate)):
            raise DataError(
                f"{self._table.path} has times, but the data has none: give row numbers in columns "
                "called start_row and end_row" + ", or state the data's rate=" * (not worded)
            )
        began = toolkit.as_seconds(first.times[:1])[0] if timed else 0
        last = np.fmax.reduce(self._numbers) * (self._unit or 1)
        written = numbers_in([theirs])[0] if theirs else began
        if self._timely:
            origin = began if self._unit or dated else written
            return Scale.ELAPSED if last < SINCE_1970 < origin else Scale.NUMBERS
        return Scale.ROWS if last < written / 1e3 else Scale.NUMBERS

    def _read_beside(self, others: list[str], zero_first: bool = False) -> tuple[Floats, Floats]:
        """The seconds of the bounds and of other times, from the first of either."""
        ours, seconds = list(filter(None, self._texts)), np.full(len(self._texts), np.nan)
        try:
            found = read_times(others + ours if zero_first else ours + others, self._table.dayfirst)
        except BadCell as error:
            raise DataError(
                f"{self._table.path} must write times as the data does: {error}"
            ) from None
        found = np.roll(found, -len(others) * zero_first)
        seconds[list(map(bool, self._texts))] = found[: len(ours)]
        return seconds, found[len(ours) :]

    def _set_bounds(self, bounds: Floats) -> None:
        """Take the starts and then the ends. Without an end, an interval lasts until the next."""
        table, columns = self._table, self._columns
        starts, ends = np.split(bounds, 2)
        texts = self._texts[len(starts) :]
        if columns.duration is not None:
            texts = table.column(columns.duration)
            lasting = numbers_in(texts) * (columns.duration_unit or self._unit or 1)
            ends = starts + np.where(lasting > 0, lasting - 3 * SLACK, lasting)
        if self._has_times_of_day:
            self._find_day_starts(starts, ends)
            starts, ends = _in_day(starts, self._day_starts), _in_day(ends, self._day_starts)
        self._last = np.fmax.reduce(np.append(starts, ends))
        ends = np.where([text == "" for text in texts], self._next_starts(starts), ends)
        if (odd := ~(starts <= ends)).any():
            row = ",".join(table.rows[odd.argmax()])
            raise DataError(f"{table.path} has the row {row!r}, which is no interval")
        self._starts, self._ends = starts, ends

    @property
    def _has_times_of_day(self) -> bool:
        return self.scale in (Scale.TIMES_OF_DAY, Scale.AS_WRITTEN) and is_clock(self._texts[0])

    def _in_listed_day(self, places: Floats, listed: list[int]) -> Floats:
        """A recording's times of day, moved to the day before or after where midnight passes."""
        if not np.isnan(day_start := self._day_starts[listed[0]]):
            return _in_day(places, day_start)
        if np.isnan(self._first_places.get(listed[0], np.nan)):
            self._first_places[listed[0]] = places[np.isfinite(places).argmax()]
        began, starts = self._first_places[listed[0]], self._starts[listed]
        ends = self._ends[listed]
        if began - np.max(ends, where=ends < np.inf, initial=starts.max()) > DAY / 2:
            return places - DAY * (places >= began - JITTER)  # all are listed after midnight
        moved: Floats = places + DAY * (places < min(began, starts.min()) - JITTER)
        return moved

    def _find_day_starts(self, starts: Floats, ends: Floats) -> None:
        """Where intervals run in order through midnight, a day starts in the time between them."""
        for own in self._of_each_recording():
            times = np.column_stack([starts[own], ends[own]]).ravel()
            times = times[~np.isnan(times)]
            wraps = (np.diff(times) < -DAY / 2).any()
            wraps |= self.scale is Scale.TIMES_OF_DAY and (times > DAY).any()  # by a duration
            if wraps and (np.diff(since := (times - times[0]) % DAY) >= 0).all():
                self._day_starts[own] = times[0] - (DAY - since[-1]) / 2

    def _of_each_recording(self) -> list[list[int]]:
        return list(self._table.rows_of.values()) or [list(range(len(self._table.y)))]

    def _next_starts(self, starts: Floats) -> Floats:
        following = np.empty(len(starts))
        for own in self._of_each_recording():
            ordered = np.append(np.sort(starts[own]), np.inf)
            following[own] = ordered.take(ordered.searchsorted(starts[own], "right"), mode="clip")
        return following

    def places(self, block: Any, own: NDArray[np.intp], name: Any, before: int) -> Floats:
        """Some rows of one recording, which has had so many `before`, on the intervals' scale."""
        if self.scale is Scale.ROWS or block.times is None:
            rate = None if self.scale is Scale.ROWS else block.rate or self._table.rate
            return (before + np.arange(len(own))) / (rate or 1)
        seconds = toolkit.as_seconds(block.times[own])
        if self.scale in (Scale.ELAPSED, Scale.TIMES_OF_DAY):
            if np.isnan(self._origins.get(name, np.nan)):
                self._origins[name] = seconds[np.isfinite(seconds).argmax()]
            elapsed: Floats = seconds - self._origins[name]
            if self.scale is Scale.ELAPSED:
                return elapsed
            if (elapsed >= DAY).any():
                raise DataError(f"{self._table.path} needs dates: the data lasts over a day")
            return seconds % DAY
        if self.scale is Scale.AS_WRITTEN:
            written = list(block.written(own)) if block.written else []
            bounds, places = self._read_beside([text or self._texts[0] for text in written])
            self._set_bounds(bounds)
            return places
        if self._unit or block.times.dtype.kind == "M" or not block.written:
            return seconds
        return numbers_in(list(block.written(own)))

    @property
    def are_numbered(self) -> bool:
        """Whether the table's ids only count its intervals, which follow one another."""
        counting = (np.diff(numbers_in(self._table.ids.tolist())) == 1).all()
        return len(self._starts) > 1 and bool(counting and (np.diff(self._starts) > 0).all())

    def refuse_row_numbers(self, most: int) -> None:
        """Stop if what was taken for times fits the `most` rows of a recording, and no times."""
        if self.scale is not Scale.NUMBERS or self._timely:
            return
        last = self._last
        if last <= most and (last > 1.5 * self._latest or 0.9 * most <= last < self._latest / 1.5):
            raise DataError(
                f"the intervals of {self._table.path} could be times or row numbers. Call its "
                "columns start_time and end_time, or start_row and end_row"
            )

    def find(self, places: Floats, listed: list[int]) -> NDArray[np.intp]:
        """The interval of each place, or -1. Where one ends as the next starts, the next has it."""
        if listed and self._has_times_of_day:
            places = self._in_listed_day(places, listed)
        self._latest = np.fmax(self._latest, np.fmax.reduce(places))
        order = np.array(listed, np.intp)[np.argsort(self._starts[listed], kind="stable")]
        starts, ends, y = self._starts[order] - SLACK, self._ends[order] + SLACK, self._table.y
        found = np.full(len(places), -1)
        near = (ends >= np.fmin.reduce(places)) & (starts <= np.fmax.reduce(places))
        by_place = np.argsort(places, kind="stable")
        ordered = places[by_place]
        for n in np.flatnonzero(near).tolist():
            rows = by_place[
                ordered.searchsorted(starts[n]) : ordered.searchsorted(ends[n], "right")
            ]
            taken = rows[(found[rows] >= 0) & (places[rows] > starts[n] + 2 * SLACK)]
            if len(clash := taken[y[found[taken]] != y[order[n]]]):
                one, other = sorted(1 + int(row) for row in (found[clash[0]], order[n]))
                raise DataError(
                    f"{self._table.path}: intervals {one} and {other} overlap, "
                    "and have different labels"
                )
            found[rows] = order[n]
        return found


def _in_day(times: Floats, day_start: Any) -> Floats:
    """Times moved by whole days into the day that starts then, unless that is NaN."""
    moved: Floats = times - DAY * np.nan_to_num(np.floor((times - day_start) / DAY))
    return moved


def _unit_of_clock(block: Any) -> float:
    """The seconds in a number of the data's times, or 0 if they are no numbers."""
    if not block.written or block.times.dtype.kind != "f":
        return 0
    last = np.array([len(block.times) - 1])
    written = numbers_in(list(block.written(last)))[0]
    return float(block.times[-1] / written) if abs(written) > 0 else 0


def _is_elapsed(text: str) -> bool:
    """Whether a text gives a duration beyond doubt, as 1:02:03 does and 1:02 does not."""
    return (is_clock(text) and text.count(":") == 2) or ELAPSED.fullmatch(text) is not None

"""Settles the rate at which recordings are cut, and with it the rows in a window and a step."""

import math

import numpy as np

from tsckit import rules
from tsckit.data.batch import Floats, Schema
from tsckit.errors import ParameterError
from tsckit.units import parse_duration, parse_rate
from tsckit.windows.clocks import LONGEST_TICK, Clock, StoppedWatch, read_clock, rows_to_tell_rate
from tsckit.windows.rates import Notices, needs_new_rate, other_rate_notice, within_reach
from tsckit.windows.recording import Recording

_LIVE_PATIENCE = 3  # seconds of rows for which a model's answers wait for a clock to tick
_FEWEST_ROWS = 4  # that can tell a rate
_UNEVEN = 0.15  # of a window's duration


class Timing:
    """The arguments are those of `Cutter`.

    Attributes:
        rate: The model's, the user's, or else that of the first recording to show one.
        even: Whether all rows are put on a grid, and not only those at another rate.
        window: In rows, once a recording has started; and so is `step`.
    """

    def __init__(
        self,
        window: int | str | None,
        step: int | str | None,
        rate: float | str | None,
        like: Schema,
    ) -> None:
        self.spans = {"window": like.window if window is None else window}
        self.spans["step"] = (like.step or self.spans["window"]) if step is None else step
        for key, span in self.spans.items():
            if not rules.span.accepts(span):
                raise ParameterError(f"{key} must be {rules.span.wanted}, not {span or None!r}")
        self._stated_rate = None if rate is None else parse_rate(rate)
        self.rate = like.rate or self._stated_rate
        self.even = like.even or rate is not None
        self.window = self.step = 0
        self._for_model, self._notices = bool(like.window), Notices()

    def start(self, recording: Recording, last: bool) -> bool:
        """Settle a recording's rate, if enough rows wait to tell it or no more will come."""
        stated, earlier = recording.stated_rate or self._stated_rate, recording.clock
        clock = earlier or (Clock(stated, 1 / stated) if stated else None)
        if recording.timed:
            times = recording.waiting_times[:LONGEST_TICK]
            rows, stands = self.rows_needed(recording, times)
            if not (rows or last):
                return False
            few = not rows and len(times) < _FEWEST_ROWS
            told = None if stands else read_clock(times[: rows or None], recording.title)
            recording.stands = stands or not (told or earlier)
            # A backlog that was stamped all at once tells no rate.
            if told and not (
                earlier and self.rate and (few or not within_reach(told.rate, self.rate))
            ):
                clock = told
            if not (rows or self.rate) and (clock is None or few):
                clock = None  # too little to set the rate of the recordings that follow
                if isinstance(self.spans["window"], str):
                    return False
            recording.watch = StoppedWatch(self._patience(recording)) if recording.stands else None
            recording.told(rows, clock)
        self.rate = self.rate or (clock.rate if clock else None)
        self.window, self.step = self._in_rows("window"), self._in_rows("step")
        recording.started = True
        if self.rate and recording.stands and recording.given - recording.taken >= self.window:
            taken_as = f"its rows are taken to be at {clock.rate if clock else self.rate:.3g}Hz"
            self._notices.once("stands", f"the clock of {recording.title} stands still; {taken_as}")
        if self.rate and clock:
            self._bring_to_rate(recording, clock, self.rate)
        return True

    def rows_needed(self, recording: Recording, times: Floats) -> tuple[int, bool]:
        """How many of a recording's waiting rows tell its rate, or 0; and if its clock stands."""
        window, patience = self.spans["window"], self._patience(recording)
        if isinstance(window, str):
            return rows_to_tell_rate(times, math.inf, parse_duration(window), patience)
        seconds = window / self.rate if self.rate else math.inf
        return rows_to_tell_rate(times, window, seconds, patience)

    def tell_if_uneven(self, recording: Recording, durations: Floats) -> None:
        """Give a notice if lost rows or jitter have distorted windows that are on no grid."""
        if recording.clock and self.rate and not (recording.grid_rate or recording.stands):
            usual = (self.window - 1) / self.rate
            if np.abs(durations - usual).max() > max(_UNEVEN * usual, 4.5 * recording.clock.tick):
                self._notices.once(
                    "uneven",
                    f"some windows, first in {recording.title}, last much longer or shorter than "
                    "the rest, which rate= would cure",
                )

    def _bring_to_rate(self, recording: Recording, clock: Clock, rate: float) -> None:
        title, earlier = recording.title, recording.clock
        if recording.stands:
            clock = Clock(clock.rate, 1 / clock.rate)
        other, ticks = (
            needs_new_rate(clock.rate, rate, title),
            recording.timed and not recording.stands,
        )
        on_grid = other or (self.even and (ticks or clock.rate != rate))
        recording.follow(clock, rate, self.window, on_grid=on_grid)
        if not other or rate == self._stated_rate:
            return
        if earlier and earlier.rate != clock.rate:
            change = f"changes from {earlier.rate:.3g}Hz to {clock.rate:.3g}Hz"
            self._notices.once("change", f"{title} {change}; it is brought to {rate:.3g}Hz")
        elif not earlier:
            self._notices.once("other rate", other_rate_notice(title, clock.rate, rate))

    def _patience(self, recording: Recording) -> int:
        """How many rows may share a time before the clock is taken to stand still."""
        if recording.watch:
            return min(LONGEST_TICK, recording.watch.patience)
        if not self._for_model:
            return LONGEST_TICK
        window, rows = self.spans["window"], _LIVE_PATIENCE * (self.rate or 0)
        return int(min(LONGEST_TICK, max(rows, 2 if isinstance(window, str) else window)))

    def _in_rows(self, key: str) -> int:
        span = self.spans[key]
        if isinstance(span, str) and self.rate is None:
            raise ParameterError(
                f"{key}={span} is a duration, but the rows have no times that advance: "
                "state their rate, such as rate=50Hz, or give a number of rows"
            )
        rows = int(parse_duration(span) * (self.rate or 0) + 0.5 if isinstance(span, str) else span)
        if rows < (least := 2 if key == "window" else 1):
            raise ParameterError(f"{key}={span} is {rows} rows, but must be at least {least}")
        return rows

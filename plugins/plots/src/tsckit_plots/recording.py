"""One recording's channels, labels and predictions over time."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import tsckit
from tsckit import Batch, Classifier, DataError
from tsckit.data import Array, Codes, Floats, label_text
from tsckit.toolkit import Cutter, Rows, as_seconds, judge, quote_list, short_text
from tsckit_plots.envelope import Envelope
from tsckit_plots.style import (
    INK,
    LINE,
    WIDTH,
    channel_names,
    choose_channels,
    colour_of,
    label_order,
)

_MOST_CHANNELS, _MOST_CLASSES, _MOST_NAMES = 12, 20, 100
_OTHER, _WARNING = _MOST_CLASSES, _MOST_CLASSES + 1  # flags, after one for each class
_DAY = 86_400
_RESTART = 10  # usual steps back in time, which rows that are only out of order do not go


def has_repeated_ids(rows: Batch) -> bool:
    """Whether ids name recordings, and not single rows."""
    return rows.given_ids is not None and len(set(rows.ids.tolist())) < len(rows)


class RecordingSummary:
    """Takes a source's rows, and keeps the outline of one of its recordings."""

    def __init__(
        self,
        first: Batch,
        model: Classifier | None,
        channels: Sequence[str | int],
        name: str | None,
    ) -> None:
        if first.cases.ndim != 2:
            raise DataError("these are whole cases or windows, not the rows of a recording")
        schema = first.schema
        names = channel_names(schema.columns, first.X.shape[1])
        names = {place: text for place, text in names.items() if place not in schema.nominal}
        self._channels = {p: names[p] for p in choose_channels(names, channels, _MOST_CHANNELS)}
        self._by_id = first.given_ids is not None and (len(first) == 1 or has_repeated_ids(first))
        self._name, self._chosen = None if name is None else str(name), name is not None
        self._names: dict[str, None] = {}
        self._timed = first.times is not None and np.isfinite(as_seconds(first.times)).any()
        self._dated = self._timed and first.times is not None and first.times.dtype.kind == "M"
        self._model, self._classes = model, model.schema_.classes if model else ()
        self._cutter = Cutter(like=model.schema_) if model and model.schema_.window else None
        self._rows, self._answers = Envelope(len(self._channels), 1), Envelope(1, 1)
        self._count, self._latest, self._take = 0, np.nan, 0
        self._shift = 0.0  # of the times, where the clock has started again

    def add(self, batch: Batch) -> None:
        """Take in the rows that belong to the recording."""
        if not len(rows := self._own_rows(batch)):
            return
        times = self._times(rows)
        if not self._count and len(steps := (steps := abs(np.diff(times)))[steps > 0]):
            self._rows.step = self._answers.step = float(np.median(steps))
        times, restarts = self._in_turn(times)
        self._count += len(rows)
        flags = self._flags(rows.y, rows.schema.classes)
        self._rows.add(times, rows.X[:, list(self._channels)], flags)
        if self._cutter:
            takes = np.zeros(len(rows)) if rows.takes is None else rows.takes
            breaks = np.flatnonzero((np.diff(takes, prepend=self._take) != 0) | restarts)
            self._take, own = takes[-1], None
            if self._timed and rows.times is not None:
                own = np.where(np.isnan(as_seconds(rows.times)), np.nan, times)
            block = Rows(
                rows.X,
                rows.schema,
                recording=self._name,
                group=rows.groups,
                times=own,
                rate=rows.schema.rate,
                breaks=breaks,
            )
            self._add_windows(self._cutter.feed(block))
        elif self._model:
            codes, proba = self._model.classify(rows)
            self._add_answers(times, codes, proba, False)

    def finish(self) -> None:
        """End the rows, and tell the user if there were other recordings."""
        names = quote_list(list(self._names))
        if not self._count:
            there = f"there are {names}" if self._names else "the data names none"
            raise DataError(f"there is no recording {self._name!r}; {there}")
        if self._cutter:
            self._add_windows(self._cutter.finish())
        if len(self._names) > 1 and not self._chosen:
            tsckit.notify(f"drawing the first of the recordings {names}; choose with --recording")

    def _own_rows(self, batch: Batch) -> Batch:
        owners = batch.ids if self._by_id else batch.groups
        if owners is None:
            return batch.take(slice(0)) if self._chosen else batch
        starts = np.append(0, np.flatnonzero(owners[1:] != owners[:-1]) + 1)
        names = list(map(label_text, owners[starts].tolist()))
        if len(self._names) < _MOST_NAMES:
            self._names |= dict.fromkeys(names)
        self._name = names[0] if self._name is None else self._name
        own = np.array(names) == self._name
        return batch if own.all() else batch.take(own.repeat(np.diff(starts, append=len(batch))))

    def _times(self, rows: Batch) -> Floats:
        """Seconds, or else row numbers. A row of unknown time is drawn with the one before it."""
        if not self._timed or rows.times is None:
            return np.arange(self._count, self._count + len(rows), dtype=float)
        times = as_seconds(rows.times)
        if not (known := np.isfinite(times)).all():
            before = self._latest if self._count or not known.any() else times[known][0]
            times = np.append(np.nan_to_num(before), times[known])[known.cumsum()]
        return times

    def _in_turn(self, times: Floats) -> tuple[Floats, Array]:
        """Times at which takes follow one another, and the rows at which the clock starts again."""
        steps, step = np.diff(times, prepend=self._latest), self._rows.step
        restarts = steps < -_RESTART * step
        shifts = self._shift + np.cumsum(np.where(restarts, step - steps, 0))
        self._latest, self._shift = times[-1], shifts[-1]
        return times + shifts, restarts

    def _flags(self, codes: Codes, classes: tuple[str, ...]) -> Array:
        codes, known = tsckit.recode(codes, classes, self._classes)
        self._classes = known[:_MOST_CLASSES]
        return np.where(codes < 0, 0, 1 << codes.clip(0, _OTHER).astype(np.int64))

    def _add_windows(self, batches: Iterable[Batch]) -> None:
        assert self._model
        for windows in batches:
            schema = windows.schema
            if windows.times is not None and schema.rate:
                row, starts = 1 / schema.rate, windows.times
            elif windows.times is not None:  # the clock never ticks
                row, starts = 0, windows.times
            else:  # rows are counted, and the model may take them at another rate
                starts, ends = np.array([windows.starts_at, windows.ends_at], dtype=float)
                row = (ends[0] - starts[0]) / (schema.window - 1)
            self._answers.step = row * min(schema.step, schema.window)
            codes, proba, warnings = judge(self._model, windows)
            middles = starts + row * (schema.window - 1) / 2
            self._add_answers(middles, codes, proba, np.array(warnings) != "")

    def _add_answers(
        self, times: Floats, codes: Codes, proba: Floats, warned: Array | bool
    ) -> None:
        assert self._model
        flags = self._flags(codes, self._model.schema_.classes) | np.int64(1 << _WARNING) * warned
        self._answers.add(times, proba[np.arange(len(codes)), codes][:, None], flags)

    def figure(self, title: str) -> Figure:
        """A panel for each channel, and under them the labels, predictions and confidence."""
        bits = [*map(self._classes.index, sorted(self._classes, key=label_order)), _OTHER]
        bits = [bit for bit in bits if self._rows.spans(bit) or self._answers.spans(bit)]
        strips = {"label": (self._rows, bits)} if any(map(self._rows.spans, bits)) else {}
        if self._model:
            warned = [_WARNING] if self._answers.spans(_WARNING) else []
            strips["predicted"] = (self._answers, bits + warned)
        heights = [1.25] * len(self._channels) + [0.19 * len(b) + 0.2 for _, b in strips.values()]
        heights += [0.8] * bool(self._model)
        figure = Figure(figsize=(WIDTH, sum(heights) + 1), layout="constrained")
        grid = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)
        panels = iter(grid[:, 0])
        for column, name in enumerate(self._channels.values()):
            self._draw_line(axes := next(panels), self._rows, column, name)
            for bit in bits:
                self._draw_band(axes, self._rows, bit, (0, 1), alpha=0.17, linewidth=0)
        for name, (envelope, shown) in strips.items():
            self._draw_strip(next(panels), envelope, shown, name)
        if self._model:
            self._draw_line(axes := next(panels), self._answers, 0, "confidence")
            axes.set(ylim=(0, 1.06), yticks=[0, 0.5, 1])
        for axes in grid[:, 0]:
            axes.margins(x=0.004)
        self._mark_time(grid[-1, 0])
        which = "" if self._name is None else f", recording {short_text(self._name, 40)}"
        grid[0, 0].set_title(f"{short_text(title, 80)}{which}: {self._count:,} rows")
        figure.align_ylabels()
        return figure

    def _draw_line(self, axes: Axes, envelope: Envelope, column: int, name: str) -> None:
        times, values = envelope.line(column)
        dot = "." if len(envelope) < 100 else ""
        axes.plot(times / self._unit, values, color=LINE, linewidth=0.6, marker=dot, markersize=3)
        axes.set_ylabel(textwrap.fill(short_text(name, 36), 14))

    def _draw_strip(self, axes: Axes, envelope: Envelope, bits: list[int], name: str) -> None:
        """A lane for each class, so that no class hides another, however short it is."""
        for lane, bit in enumerate(bits):
            place = (1 - (lane + 0.9) / len(bits), 0.8 / len(bits))
            self._draw_band(axes, envelope, bit, place, alpha=1, linewidth=0.7)
        texts = dict(enumerate(self._classes)) | {_OTHER: "(others)", _WARNING: "(warning)"}
        axes.set_yticks(range(len(bits)), [short_text(texts[bit]) for bit in bits])
        axes.set(ylim=(len(bits) - 0.5, -0.5), ylabel=name)
        axes.tick_params(axis="y", length=0)

    def _draw_band(
        self, axes: Axes, envelope: Envelope, bit: int, place: tuple[float, float], **look: Any
    ) -> None:
        if spans := [(at / self._unit, length / self._unit) for at, length in envelope.spans(bit)]:
            ranks = sorted(self._classes, key=label_order)
            colour = colour_of(ranks.index(self._classes[bit])) if bit < _OTHER else INK
            transform = axes.get_xaxis_transform()
            axes.broken_barh(spans, place, color=colour, transform=transform, **look)

    def _mark_time(self, axes: Axes) -> None:
        name = "time, counted on where the clock starts again" if self._shift else "time"
        axes.set_xlabel(name if self._timed else "row")
        if self._dated:
            locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
            formatter = dates.ConciseDateFormatter(locator)  # type: ignore[no-untyped-call]
            axes.xaxis.set(major_locator=locator, major_formatter=formatter)

    @property
    def _unit(self) -> int:
        """Matplotlib counts dates in days."""
        return _DAY if self._dated else 1

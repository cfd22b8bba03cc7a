"""Some cases of each class."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import tsckit
from tsckit import Batch, Classifier, DataError
from tsckit.data import UNLABELLED, Floats
from tsckit.toolkit import judge, quote_list, short_text
from tsckit_plots.envelope import Envelope
from tsckit_plots.style import WIDTH, channel_names, choose_channels, colour_of, label_order

_EACH, _MOST_CLASSES, _MOST_CHANNELS = 5, 12, 4


class _Pick(NamedTuple):
    lot: float  # a random number; the cases with the lowest are kept
    case: Batch


class CaseSample:
    """Takes a source's cases, and keeps a few of each class, all equally likely."""

    def __init__(
        self, first: Batch, model: Classifier | None, channels: Sequence[str | int]
    ) -> None:
        for column in first.schema.nominal:
            raise DataError(
                f"series must be numbers, but {first.schema.column_name(column)} is text"
            )
        shape = first.cases.shape
        names = channel_names(first.schema.columns, shape[1]) if len(shape) == 3 else {0: ""}
        self._channels = {p: names[p] for p in choose_channels(names, channels, _MOST_CHANNELS)}
        self._model, self._random = model, np.random.default_rng(0)
        self._picks: dict[int, list[_Pick]] = {}
        self._counts: dict[int, int] = {}
        self._classes: tuple[str, ...] = ()

    def add(self, batch: Batch) -> None:
        """Give these cases their chance of being drawn."""
        lots, self._classes = self._random.random(len(batch)), batch.schema.classes
        for code in dict.fromkeys(batch.y.tolist()):
            if code in self._picks or len(self._picks) < _MOST_CLASSES:
                rows = np.flatnonzero(batch.y == code)
                self._counts[code] = self._counts.get(code, 0) + len(rows)
                lowest = rows[np.argsort(lots[rows])[:_EACH]]
                new = [_Pick(lots[row], batch.take(np.array([row]))) for row in lowest]
                picks = [*self._picks.get(code, ()), *new]
                self._picks[code] = sorted(picks, key=lambda pick: pick.lot)[:_EACH]

    def finish(self) -> None:
        """Tell the user of classes that do not fit."""
        others = [text for code, text in enumerate(self._classes) if code not in self._picks]
        if others and len(self._picks) == _MOST_CLASSES:
            tsckit.notify(f"{_MOST_CLASSES} classes are drawn, and not {quote_list(others)}")

    def figure(self, title: str) -> Figure:
        """A row of panels for each class, and a column for each channel."""
        codes = sorted(self._picks, key=lambda c: (c == UNLABELLED, label_order(self._label(c))))
        figure = Figure(figsize=(WIDTH, 1.45 * len(codes) + 1), layout="constrained")
        grid = figure.subplots(
            len(codes), len(self._channels), sharex=True, sharey="col", squeeze=False
        )
        for code, panels in zip(codes, grid, strict=True):
            self._draw_class(list(panels), code)
        for top, bottom, name in zip(grid[0], grid[-1], self._channels.values(), strict=True):
            top.set_title(
                short_text(name) if len(self._channels) > 1 or name != "channel 0" else ""
            )
            bottom.set_xlabel("time step")
        figure.suptitle(f"{short_text(title, 80)}: up to {_EACH} cases of each class")
        return figure

    def _label(self, code: int) -> str:
        return "(no label)" if code == UNLABELLED else self._classes[code]

    def _draw_class(self, panels: list[Axes], code: int) -> None:
        label, lines, texts = self._label(code), [], []
        for position, (_, case) in enumerate(self._picks[code]):
            predicted, text = self._answer(case)
            wrong = code != UNLABELLED and predicted not in (None, label)
            look: dict[str, Any] = {"color": colour_of(position), "ls": "--" if wrong else "-"}
            series = case.X[0] if case.X.ndim == 3 else case.X
            for axes, channel in zip(panels, self._channels, strict=True):
                (line,) = axes.plot(*_outline(series[channel]), linewidth=0.9, **look)
            lines.append(line)
            texts.append(text + " (wrong)" * wrong)
        panels[0].set_ylabel(f"{short_text(label, 18)}\n({self._counts[code]:,})")
        if self._model:
            panels[-1].legend(lines, texts, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)

    def _answer(self, case: Batch) -> tuple[str | None, str]:
        """The predicted label, and the line about it in the legend."""
        if not self._model:
            return None, ""
        if self._model.schema_.window and case.X.ndim == 3:
            (code,), (proba,), _ = judge(self._model, case)
        else:
            (code,), (proba,) = self._model.classify(case)
        name = short_text(case.ids[0])
        name = (
            f"case {name}"
            if case.starts_at is None
            else f"{name} at {short_text(case.starts_at[0])}"
        )
        if code == UNLABELLED:
            return None, f"{name}: no prediction"
        label = self._model.schema_.classes[code]
        return label, f"{name}: {short_text(label)}, {proba[code]:.0%}"


def _outline(values: Floats) -> tuple[Floats, Floats]:
    envelope = Envelope(1, 1)
    envelope.add(
        np.arange(len(values), dtype=np.float64), values[:, None], np.zeros(len(values), np.int64)
    )
    return envelope.line(0)

"""A score against a swept parameter."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tsckit_experiments.reporting.figures.style import (
    line_style,
    marker_style,
    panels_with_legend,
    shortened,
    wrapped,
)

_LEAST_RATIO_FOR_LOG = 10


def draw(
    panels: list[tuple[str, dict[str, list[tuple[float, float]]]]],
    values: list[str],
    lines: list[str],
    *,
    parameter: str,
    quantity: str,
) -> Figure:
    """Each panel is a title, and for some of the `lines` the (mean, spread) at each value."""
    styles: dict[str, dict[str, Any]] = {
        # Hollow marks of different shapes and sizes show through each other where lines are equal.
        name: line_style(position, dashed=True)
        | marker_style(position)
        | {"linewidth": 1.2, "markersize": 9.5 - 2 * (position % 4), "markerfacecolor": "none"}
        for position, name in enumerate(lines)
        if any(name in drawn for _, drawn in panels)
    }
    columns = 2 if len(panels) == 4 else min(3, len(panels))
    figure, axes = panels_with_legend(len(panels), columns, styles, sharey=True)
    places, scale = _places(values)
    order = np.argsort(places)
    for panel, (title, drawn) in zip(axes, panels, strict=True):
        for name, points in drawn.items():
            means, spreads = np.array(points)[order].T
            bars = spreads if np.isfinite(spreads).any() else None
            panel.errorbar(np.sort(places), means, bars, elinewidth=0.7, capsize=2, **styles[name])
        panel.set(title=wrapped(title, 90 // columns), xscale=scale)
        _mark_values(panel, [places[i] for i in order], [values[i] for i in order], 60 // columns)
        panel.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
        panel.grid(axis="y")
    figure.supxlabel(parameter + " (log scale)" * (scale == "log"))
    figure.supylabel(wrapped(quantity, 40))
    return figure


def _places(values: list[str]) -> tuple[list[float], str]:
    """Numbers stand at their own places. If any value is no number, all are evenly spaced."""
    try:
        numbers = [float(value) for value in values]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        return list(range(len(values))), "linear"
    steps = np.diff(sorted(numbers))
    wide = 0 < min(numbers) <= max(numbers) / _LEAST_RATIO_FOR_LOG
    return numbers, "log" if wide and steps[-1] > 2 * steps[0] else "linear"


def _mark_values(panel: Axes, places: list[float], values: list[str], room: int) -> None:
    """A tick for each value, and a label for as many as `room` characters allow."""
    labels = [shortened(value, 14) for value in values]
    every = math.ceil(sum(len(label) + 1 for label in labels) / room)
    panel.set_xticks(places, [label * (i % every == 0) for i, label in enumerate(labels)])
    panel.set_xticks([], minor=True)

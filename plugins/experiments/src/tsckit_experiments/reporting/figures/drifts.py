"""Drift events: a panel per stream, a lane per classifier, and in it a row of marks per repeat."""

import math

import numpy as np
from matplotlib.figure import Figure

from tsckit.data import Array
from tsckit_experiments.reporting.figures.curves import Changes, along_a_stream
from tsckit_experiments.reporting.figures.style import PAGE_WIDTH, grid, line_style, wrapped

_LANE = 0.8  # of the distance between two lanes
_MOST_MARKS = 1000  # in a row; more would fall on one another


def draw(
    panels: list[tuple[str, dict[str, list[Array]], int, Changes]], classifiers: list[str]
) -> Figure:
    """Each panel is a title, some classifiers' events, the stream's length and its changes."""
    names = [name for name in classifiers if any(name in panel[1] for panel in panels)]
    columns = min(len(panels), 2)
    height = math.ceil(len(panels) / columns) * (0.6 + 0.45 * len(names)) + 0.3
    figure, axes = grid(len(panels), columns, (PAGE_WIDTH, height), sharey=True)
    for panel, (title, events, length, changes) in zip(axes, panels, strict=True):
        for name, repeats in events.items():
            step, colour = _LANE / len(repeats), line_style(classifiers.index(name))["color"]
            for number, rows in enumerate(repeats):
                top = names.index(name) - _LANE / 2 + number * step
                _, apart = np.unique(rows * _MOST_MARKS // length, return_index=True)
                panel.vlines(rows[apart], top, top + 0.9 * step, color=colour, linewidth=0.8)
        panel.set_xlim(0, length)
        along_a_stream(panel, title, changes, columns)
        panel.set_yticks(range(len(names)), [wrapped(name, 24) for name in names])
        panel.set_ylim(len(names) - 0.5, -0.5)
    figure.supxlabel("Rows seen")
    return figure

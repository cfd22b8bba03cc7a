"""Pairs of classifiers against each other, with a point per data set."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tsckit.data import Floats
from tsckit_experiments.reporting.figures.style import COLOURS, PAGE_WIDTH, grid, wrapped

_OUTCOMES = ((1, "^", COLOURS[0]), (0, "o", "#777777"), (-1, "v", COLOURS[1]))


def draw(
    names: list[str], means: Floats, pairs: list[tuple[int, int]], sign: int, quantity: str
) -> Figure:
    """Pairs are columns of `means`, the first drawn upwards. `sign` is -1 if lower is better."""
    columns = min(3, len(pairs))
    side = min(3.6, PAGE_WIDTH / columns)
    labels = [wrapped(name, int(side * 12)) for name in names]
    label_room = 0.15 * max(labels[second].count("\n") for _, second in pairs)
    size = (side * columns, (side + 0.15 + label_room) * math.ceil(len(pairs) / columns) + 0.25)
    figure, axes = grid(len(pairs), columns, size)
    for panel, (first, second) in zip(axes, pairs, strict=True):
        y, x = both = means[:, [first, second]].T
        margin = 0.06 * (np.ptp(both) or 1)
        limits = (both.min() - margin, both.max() + margin)
        panel.plot(limits, limits, color="#999999", linewidth=0.8)
        counts = []
        for outcome, marker, colour in _OUTCOMES:
            these = np.sign(y - x) * sign == outcome
            panel.plot(x[these], y[these], marker, color=colour, markersize=4, alpha=0.85)
            counts.append(these.sum())
        panel.set(xlim=limits, ylim=limits, aspect="equal")
        panel.set_title("wins {}, ties {}, losses {}".format(*counts))
        panel.set_xlabel(labels[second])
        panel.set_ylabel(labels[first])
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(MaxNLocator(7 - columns, steps=[1, 2, 5]))
    figure.suptitle(quantity, fontsize=9)
    return figure

"""Accuracy along streams: a panel per stream, a line per classifier."""

import math

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from tsckit.data import Array
from tsckit_experiments.reporting.figures.style import PAGE_WIDTH, grid, line_style, wrapped

_MOST_POINTS_MARKED = 3
_MOST_LINES_DASHED = 4


def draw(
    panels: list[tuple[str, dict[str, tuple[Array, Array]]]],
    classifiers: list[str],
    quantity: str,
    same_scale: bool,
    smooth: bool,
) -> Figure:
    """Each panel is a title, and the (rows, accuracy) of some of the classifiers."""
    drawn = [name for name in classifiers if any(name in lines for _, lines in panels)]
    labels = [wrapped(name, 42) for name in drawn]
    # Where a few lines coincide, dashes or a wider first line let the lower ones show.
    few = len(classifiers) <= _MOST_LINES_DASHED
    styles = {name: line_style(classifiers.index(name), dashed=smooth and few) for name in drawn}
    for name, style in styles.items():
        style["linewidth"] = 1.5 if few and (smooth or name == drawn[0]) else 0.9
    columns = 2 if len(panels) == 4 else min(3, len(panels))
    legend_columns = min(len(drawn), 100 // (8 + min(42, max(map(len, labels)))))
    legend_lines = math.ceil(len(drawn) / legend_columns) * max(s.count("\n") + 1 for s in labels)
    height = math.ceil(len(panels) / columns) * (3.3 - 0.5 * columns) + 0.35 + 0.19 * legend_lines
    figure, axes = grid(len(panels), columns, (PAGE_WIDTH, height), sharey=same_scale)
    for panel, (title, lines) in zip(axes, panels, strict=True):
        for name, (rows, accuracy) in lines.items():
            marker = "o" if len(rows) <= _MOST_POINTS_MARKED else ""
            panel.plot(rows, accuracy, marker=marker, markersize=3, **styles[name])
        panel.set_title(wrapped(title, 90 // columns))
        panel.set_xlim(left=0)
        panel.xaxis.set_major_locator(MaxNLocator(8 // columns + 1, steps=[1, 2, 5], integer=True))
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
        panel.grid(axis="y")
    figure.supxlabel("Rows seen")
    figure.supylabel(quantity)
    keys = [Line2D([], [], **style) for style in styles.values()]
    figure.legend(keys, labels, loc="outside upper center", ncols=legend_columns, handlelength=2.6)
    return figure

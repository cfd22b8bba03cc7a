"""Curves along streams: a panel per stream, a line per classifier."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from tsckit.data import Array
from tsckit_experiments.reporting.figures.style import (
    line_style,
    marker_style,
    panels_with_legend,
    wrapped,
)

_MARKS_PER_LINE = 4
_MOST_LINES_DASHED = 4
Line = tuple[Array, Array, Array | None]


def draw(
    panels: list[tuple[str, dict[str, Line]]],
    columns: int,
    classifiers: list[str],
    *,
    quantity: str,
    along: str,
    same_scale: bool,
    smooth: bool,
) -> Figure:
    """Each panel is a title, and the (x, y, spread) of some of the classifiers."""
    few = len(classifiers) <= _MOST_LINES_DASHED
    styles = {
        name: line_style(position, dashed=smooth and few)
        | marker_style(position)
        | {"linewidth": 1.4 if few and smooth else 0.9, "markersize": 3.5}
        for position, name in enumerate(classifiers)
        if any(name in lines for _, lines in panels)
    }
    figure, axes = panels_with_legend(len(panels), columns, styles, sharey=same_scale)
    for panel, (title, lines) in zip(axes, panels, strict=True):
        for turn, (name, line) in enumerate(lines.items()):
            _draw_line(panel, line, (turn + 0.5) / len(lines), styles[name])
        panel.set_title(wrapped(title, 90 // columns))
        panel.set_xlim(left=0)
        panel.xaxis.set_major_locator(MaxNLocator(8 // columns + 1, steps=[1, 2, 5], integer=True))
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
        panel.grid(axis="y")
    figure.supxlabel(along)
    figure.supylabel(wrapped(quantity, 40))
    return figure


def _draw_line(panel: Axes, line: Line, offset: float, style: dict[str, Any]) -> None:
    """Each line has its marks at places of its own, so it shows even under an equal line."""
    x, y, spread = line
    step = math.ceil(len(x) / _MARKS_PER_LINE)
    panel.plot(x, y, markevery=(int(offset * step), step), **style)
    if spread is not None:
        panel.fill_between(x, y - spread, y + spread, color=style["color"], alpha=0.15, linewidth=0)

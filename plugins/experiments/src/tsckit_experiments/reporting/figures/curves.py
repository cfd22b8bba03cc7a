"""Curves along streams: a panel per stream, a line per classifier."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator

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
Changes = list[tuple[float, float, float]]  # the start, middle and end of each true drift


def draw(
    panels: list[tuple[str, dict[str, Line], Changes]],
    columns: int,
    classifiers: list[str],
    *,
    quantity: str,
    along: str,
    same_scale: bool,
    smooth: bool,
    unit: str | None = None,
) -> Figure:
    """Each panel is a title, the (x, y, spread) of some classifiers, and the stream's changes.

    A quantity with a `unit`, even an empty one, gets a log scale, and its spread is a factor.
    """
    few = len(classifiers) <= _MOST_LINES_DASHED
    styles = {
        name: line_style(position, dashed=smooth and few)
        | marker_style(position)
        | {"linewidth": 1.4 if few and smooth else 0.9, "markersize": 3.5}
        for position, name in enumerate(classifiers)
        if any(name in lines for _, lines, _ in panels)
    }
    figure, axes = panels_with_legend(len(panels), columns, styles, sharey=same_scale)
    for panel, (title, lines, changes) in zip(axes, panels, strict=True):
        for turn, (name, line) in enumerate(lines.items()):
            _draw_line(panel, line, (turn + 0.5) / len(lines), styles[name], log=unit is not None)
        along_a_stream(panel, title, changes, columns)
        if unit is None:
            panel.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
        else:
            _in_powers_of_ten(panel, unit)
        panel.grid(axis="y")
    figure.supxlabel(along)
    figure.supylabel(wrapped(quantity, 40))
    return figure


def along_a_stream(panel: Axes, title: str, changes: Changes, columns: int) -> None:
    """Give a panel its title, an axis of rows, and the true drifts in grey."""
    panel.set_title(wrapped(title, 90 // columns))
    panel.set_xlim(0, panel.get_xlim()[1])
    panel.xaxis.set_major_locator(MaxNLocator(8 // columns + 1, steps=[1, 2, 5], integer=True))
    panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    for start, middle, end in changes:
        panel.axvspan(start, end, color="#e9e9e9", linewidth=0, zorder=0)
        panel.axvline(middle, color="#777777", linewidth=0.7, linestyle=":", zorder=1)


def _in_powers_of_ten(panel: Axes, unit: str) -> None:
    panel.set_yscale("log")
    panel.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    panel.yaxis.set_major_formatter(EngFormatter(unit, sep=""))
    panel.yaxis.set_minor_locator(NullLocator())


def _draw_line(panel: Axes, line: Line, offset: float, style: dict[str, Any], *, log: bool) -> None:
    """Each line has its marks at places of its own, so it shows even under an equal line."""
    x, y, spread = line
    step = math.ceil(len(x) / _MARKS_PER_LINE)
    panel.plot(x, y, markevery=(int(offset * step), step), **style)
    if spread is not None:
        low, high = (y / spread, y * spread) if log else (y - spread, y + spread)
        panel.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)

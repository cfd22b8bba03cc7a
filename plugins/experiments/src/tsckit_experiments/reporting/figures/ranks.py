"""The critical difference diagram."""

import functools
import math

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tsckit.data import Floats
from tsckit_experiments.reporting.figures.style import COLOURS, PAGE_WIDTH, ReportFigure, wrapped

# Heights in inches, measured down from the axis.
_PER_BAR = 0.11
_PER_LINE = 0.15


def draw(names: list[str], ranks: Floats, cliques: list[tuple[int, int]]) -> Figure:
    """Names and ranks are sorted, best first; each clique is its first and last position."""
    n, on_left = len(names), math.ceil(len(names) / 2)
    labels = [wrapped(name, 26) for name in names]
    step = 0.07 + _PER_LINE * max(label.count("\n") + 1 for label in labels)
    top = 0.12 + _PER_BAR * len(cliques) + step / 2
    depth = top + step * (on_left - 0.5)
    figure = ReportFigure((PAGE_WIDTH if n > 3 else 5.5, depth + 0.55))
    axes = figure.add_subplot()
    margin = 0.11 * (n - 1)  # room for the ranks
    axes.set(xlim=(1 - margin, n + margin), ylim=(depth, 0), yticks=[])
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, n))
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.set_xlabel("Mean rank (1 is best)")
    ticks = MaxNLocator(15, integer=True).tick_values(1, n)
    axes.set_xticks([tick for tick in ticks if 1 <= tick <= n])
    for position, (label, rank) in enumerate(zip(labels, ranks, strict=True)):
        left = position < on_left
        y = top + step * (position if left else n - 1 - position)
        edge = 1 - margin if left else n + margin
        axes.plot([rank, rank, edge], [0, y, y], color="#333333", linewidth=0.8, clip_on=False)
        outward = -1 if left else 1
        beside, above = ("right", "left") if left else ("left", "right")
        note = functools.partial(
            axes.annotate, xy=(edge, y), textcoords="offset points", annotation_clip=False
        )
        note(label, xytext=(4 * outward, 0), ha=beside, va="center")
        note(f"{rank:.2f}", xytext=(0, 2), ha=above, fontsize=7, color="#555555")
    for level, (first, last) in enumerate(cliques, start=1):
        ends = [ranks[first] - margin / 14, ranks[last] + margin / 14]
        axes.plot(ends, [level * _PER_BAR] * 2, color=COLOURS[0], linewidth=3.5)
    return figure

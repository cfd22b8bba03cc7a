"""Confusion matrices on one data set, with a panel per classifier."""

import math
import re

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tsckit.data import Array, Floats
from tsckit_experiments.reporting.figures.style import PAGE_WIDTH, grid, shortened, wrapped

# The room, in inches, that a number in a square needs, and a tick's label.
_NUMBER_ROOM = 0.24
_LABEL_ROOM = 0.115


def draw(panels: list[tuple[str, tuple[str, ...], Array]]) -> Figure:
    """Each panel is a title, the classes, and the counts by true and predicted class."""
    classes = sorted({label for _, labels, _ in panels for label in labels}, key=_natural)
    columns = min(len(panels), 4 if len(classes) <= 6 else 3)
    longest = max(len(shortened(label, 16)) for label in classes)
    side = min(3.2, 1.3 + 0.15 * len(classes), (PAGE_WIDTH - 1.4 - 0.065 * longest) / columns)
    every = math.ceil(len(classes) * _LABEL_ROOM / side)
    upright = longest * 0.08 < side * every / len(classes)
    titles = [wrapped(title, int(side * 13)) for title, _, _ in panels]
    title_room = 0.15 + 0.15 * max(title.count("\n") + 1 for title in titles)
    rows = math.ceil(len(panels) / columns)
    size = (
        side * columns + 1.4 + 0.065 * longest,
        (side + title_room) * rows + 0.45 + (0 if upright else 0.065 * longest),
    )
    figure, axes = grid(len(panels), columns, size)
    ticks = range(0, len(classes), every)
    labels = [shortened(classes[tick], 16) for tick in ticks]
    for position, (panel, (_, own_classes, counts)) in enumerate(zip(axes, panels, strict=True)):
        shares = _shares(counts, [classes.index(label) for label in own_classes], len(classes))
        image = panel.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        if side / len(classes) >= _NUMBER_ROOM:
            _write_shares(panel, shares)
        panel.set(title=titles[position], xticks=[], yticks=[])
        panel.spines[:].set(visible=True, color="#999999", linewidth=0.6)
        if position >= len(panels) - columns:
            panel.set_xticks(ticks, labels, rotation=0 if upright else 90, fontsize=7)
        if position % columns == 0:
            panel.set_yticks(ticks, labels, fontsize=7)
    figure.supxlabel("Predicted class")
    figure.supylabel("True class")
    bar = figure.colorbar(image, ax=axes, shrink=0.8 / rows, format=PercentFormatter(1))
    bar.set_label("Share of the true class")
    return figure


def _natural(label: str) -> list[tuple[str, int, str]]:
    """Sorts 2 before 10."""
    return [(text, len(digits), digits) for text, digits in re.findall(r"(\D*)(\d*)", label)]


def _shares(counts: Array, places: list[int], n: int) -> Floats:
    """Each row's shares, which are NaN, and so blank, for a class that never occurs."""
    arranged = np.zeros((n, n))
    arranged[np.ix_(places, places)] = counts
    with np.errstate(invalid="ignore"):
        return np.asarray(arranged / arranged.sum(axis=1, keepdims=True))


def _write_shares(panel: Axes, shares: Floats) -> None:
    for row, column in np.argwhere(shares > 0).tolist():
        share = shares[row, column]
        text = "<1" if share <= 0.005 else f"{share * 100:.0f}"
        colour = "white" if share > 0.55 else "black"
        panel.text(
            column, row, text, ha="center", va="center", color=colour, fontsize=7, in_layout=False
        )

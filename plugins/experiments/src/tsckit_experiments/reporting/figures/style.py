"""What the figures share: the look, users' text made safe, grids, and rendering."""

import contextlib
import io
import math
import re
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from tsckit.toolkit import printable
from tsckit_experiments.ownership import FIGURE_MARK

# Okabe and Ito's colours, which the colour-blind can tell apart, less their faint yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
PAGE_WIDTH = 7.0  # inches: both columns of a paper
_DASHES = ("-", "--", ":", "-.")
_MARKERS = "osD^vP<X>p*h"
_FONTS_FOR_OTHER_SCRIPTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei")
_LONGEST_TEXT = 64

_SETTINGS: Any = {
    "font.family": [
        "sans-serif",
        *sorted({*_FONTS_FOR_OTHER_SCRIPTS} & {*font_manager.get_font_names()}),
    ],
    "font.size": 8.5,
    "text.parse_math": False,  # a $ in a label is a dollar
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "figure.labelsize": 9,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "tsckit",
}


def own_settings() -> contextlib.AbstractContextManager[None]:
    """A block in which matplotlib has its defaults and the report's settings, not the user's."""
    return matplotlib.style.context(["default", _SETTINGS])


class ReportFigure(Figure):
    """A figure that keeps its look: matplotlib makes ticks and finds fonts only as it draws."""

    def __init__(self, size: tuple[float, float]) -> None:
        super().__init__(figsize=size, layout="constrained")

    def draw(self, renderer: Any) -> None:
        """Draw it, on a screen or for a file."""
        with matplotlib.rc_context(_SETTINGS):
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Save it, as any figure."""
        with matplotlib.rc_context(_SETTINGS):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has been used."""
        self.savefig(png := io.BytesIO(), format="png")
        return png.getvalue()


def line_style(position: int, *, dashed: bool = False) -> dict[str, Any]:
    """The look of the classifier at that position in the plan. Dashes begin when colours end."""
    turn, colour = divmod(position, len(COLOURS))
    turn = position if dashed else turn
    return {"color": COLOURS[colour], "linestyle": _DASHES[turn % len(_DASHES)]}


def marker_style(position: int) -> dict[str, Any]:
    """Its colour and marker."""
    return {"color": line_style(position)["color"], "marker": _MARKERS[position % len(_MARKERS)]}


def shortened(text: str, width: int) -> str:
    """A user's text on one line. Its middle goes first, since names differ at their ends."""
    text = printable(text).replace("\n", " ")
    return text if len(text) <= width else f"{text[: width // 2]}…{text[-((width - 1) // 2) :]}"


def wrapped(text: str, width: int) -> str:
    """A user's text on a few lines. It breaks between a spec's parts, or else between words."""
    lines = [""]
    for part in re.split(r"(?<=[:, ])", shortened(text, max(_LONGEST_TEXT, width))):
        words = re.split(r"(?<=[_/])|(?<=[a-z])(?=[A-Z=])", part) if len(part) > width else [part]
        for piece in (w[at : at + width] for w in words for at in range(0, len(w), width)):
            if len((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return "\n".join(line.strip() for line in lines)


def grid(
    n: int, columns: int, size: tuple[float, float], **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """A figure of that size with `n` panels, in rows. The lowest in each column has tick labels."""
    figure = ReportFigure(size)
    panels = list(figure.subplots(math.ceil(n / columns), columns, squeeze=False, **sharing).flat)
    for unused in panels[n:]:
        unused.remove()
    for lowest in panels[max(0, n - columns) : n]:
        lowest.tick_params(labelbottom=True)
    return figure, panels[:n]


def panels_with_legend(
    n: int, columns: int, styles: dict[str, dict[str, Any]], *, sharey: bool
) -> tuple[Figure, list[Axes]]:
    """A grid as wide as the page, under a legend of lines with those names and styles."""
    labels = [wrapped(name, 42) for name in styles]
    legend_columns = min(len(labels), 100 // (8 + min(42, max(map(len, labels)))))
    legend_lines = math.ceil(len(labels) / legend_columns) * max(s.count("\n") + 1 for s in labels)
    row_height = max(1.6, 3.3 - 0.5 * columns) if n <= 3 * columns else 1.6
    height = math.ceil(n / columns) * row_height + 0.35 + 0.19 * legend_lines
    figure, axes = grid(n, columns, (PAGE_WIDTH, height), sharey=sharey)
    keys = [Line2D([], [], **style) for style in styles.values()]
    figure.legend(keys, labels, loc="outside upper center", ncols=legend_columns, handlelength=2.6)
    return figure, axes


def rendered(figure: Figure) -> dict[str, bytes]:
    """The content of the figure's files, by suffix."""
    if hasattr(Text, "set_fontfeatures"):  # from matplotlib 3.11, a ligature embeds a font twice
        for text in figure.findobj(Text):
            text.set_fontfeatures(["-liga"])
    png, svg, pdf = io.BytesIO(), io.BytesIO(), io.BytesIO()
    figure.savefig(
        png,
        format="png",
        dpi=200,
        metadata={"Software": FIGURE_MARK},
        pil_kwargs={"compress_level": 3},
    )
    figure.set_layout_engine(None)  # the layout is settled, and costs as much as the drawing
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": FIGURE_MARK})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None, "Creator": FIGURE_MARK})
    return {"pdf": pdf.getvalue(), "png": png.getvalue(), "svg": svg.getvalue()}

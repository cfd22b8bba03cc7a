"""Draws an Explanation."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tsckit import ParameterError, atomic_write
from tsckit.toolkit import PathLike, printable
from tsckit_boss.explaining.explanation import Explanation

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CHANNELS, _MOST_CLASSES, _MOST_NEIGHBOURS = 4, 8, 3
_LONGEST_NAME = 24
_FOR, _NEUTRAL, _AGAINST = "#c2401a", "#c4c4c4", "#2166ac"
# Labels are text, never TeX, and stay text in an SVG. The salt makes its element ids repeat.
_STYLE = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "tsckit",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def picture_format(path: PathLike) -> str:
    """`png` or `svg`, by the suffix."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in ("png", "svg"):
        raise ParameterError(f"cannot draw to {path}: the name must end in .png or .svg")
    return kind


def save_figure(explanation: Explanation, path: PathLike) -> None:
    """Draw the evidence, the vote and the nearest training cases to a file."""
    import matplotlib

    kind = picture_format(path)
    with matplotlib.rc_context(_STYLE), atomic_write(path) as file:  # type: ignore[arg-type]
        undated = {"Date": None} if kind == "svg" else None
        _figure(explanation).savefig(file, format=kind, dpi=110, metadata=undated)


def _figure(explanation: Explanation) -> "Figure":
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize
    from matplotlib.figure import Figure

    strength = abs(explanation.evidence).sum(axis=1)
    strongest = np.argsort(-strength, kind="stable")[:_MOST_CHANNELS].tolist()
    figure = Figure(figsize=(10, 3.6 + 2 * len(strongest)), layout="constrained")
    heights = [0.6 + 2 * len(strongest), 3]
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=heights)[:, 0]
    prediction = _name(explanation.prediction)
    share = explanation.votes[explanation.prediction]
    title = f"Case {_name(explanation.id)}: predicted {prediction}, with {share:.0%} of the vote"
    if len(strongest) < len(strength):
        title += f" (the {len(strongest)} most telling of {len(strength)} channels)"
    figure.suptitle(title, fontsize=13)

    colours = LinearSegmentedColormap.from_list("evidence", [_AGAINST, _NEUTRAL, _FOR])
    scale = ScalarMappable(Normalize(-1, 1), colours)
    panels = top.subplots(len(strongest), sharex=True, squeeze=False)[:, 0]
    for axes, channel in zip(panels, sorted(strongest), strict=True):
        evidence = explanation.evidence[channel]
        _draw_series(axes, explanation.series[channel], scale.to_rgba(evidence[1:]))
        axes.set_ylabel(_channel_name(explanation, channel))
    panels[-1].set_xlabel("time step")
    bar = top.colorbar(scale, ax=list(panels), pad=0.01, label=f"evidence for {prediction}")
    bar.set_ticks([-1, 0, 1], labels=["against", "none", "for"])

    votes, neighbours = bottom.subplots(1, 2, width_ratios=[1, 2])
    _draw_votes(votes, explanation)
    _draw_neighbours(neighbours, explanation, strongest[0])
    return figure


def _draw_series(axes: "Axes", values: np.ndarray, colours: np.ndarray) -> None:
    from matplotlib.collections import LineCollection

    points = np.column_stack([np.arange(len(values)), values])
    segments = list(np.stack([points[:-1], points[1:]], axis=1))
    axes.add_collection(LineCollection(segments, colors=colours, linewidths=2.2, capstyle="round"))
    axes.autoscale_view()


def _draw_votes(axes: "Axes", explanation: Explanation) -> None:
    shown = list(explanation.votes.items())[:_MOST_CLASSES]
    colours = [_FOR] + [_NEUTRAL] * (len(shown) - 1)
    bars = axes.barh(range(len(shown)), [share for _, share in shown], color=colours)
    axes.bar_label(bars, [f"{share:.0%}" for _, share in shown], padding=3)
    axes.set_yticks(range(len(shown)), [_name(label) for label, _ in shown])
    axes.set(title="Vote", xlim=(0, 1.2), xticks=[])
    axes.invert_yaxis()


def _draw_neighbours(axes: "Axes", explanation: Explanation, channel: int) -> None:
    lines = axes.plot(explanation.series[channel], color="black", linewidth=1.6, zorder=3)
    names = ["this case"]
    for neighbour in explanation.neighbours[:_MOST_NEIGHBOURS]:
        lines += axes.plot(neighbour.series[channel], linewidth=1)
        names.append(
            f"case {_name(neighbour.id)}, class {_name(neighbour.label)}: {neighbour.share:.0%}"
        )
    axes.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    axes.set(title="Nearest training cases", ylabel=_channel_name(explanation, channel))


def _channel_name(explanation: Explanation, channel: int) -> str:
    if explanation.channels:
        return _name(explanation.channels[channel])
    return f"channel {channel}" if len(explanation.series) > 1 else ""


def _name(value: object) -> str:
    text = printable(str(value)).replace("\n", " ")
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 3] + "..."

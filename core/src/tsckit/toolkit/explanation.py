"""The reasons for one prediction, and their picture. Only drawing needs matplotlib."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
import numpy as np

from tsckit.data.batch import Floats
from tsckit.errors import PluginError
from tsckit.storage.atomic import PathLike
from tsckit.terminal.reprs import repr_of
from tsckit.toolkit.pictures import save_picture, short_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CHANNELS, _MOST_CLASSES, _MOST_NEIGHBOURS = 4, 8, 3
_FOR, _NEUTRAL, _AGAINST = "#c2401a", "#c4c4c4", "#2166ac"


class Neighbour(NamedTuple):
    """A training case, channels x length, and the share of the vote that it decided."""

    id: Any
    label: Any
    share: float
    series: Floats

    def __repr__(self) -> str:
        return repr_of(self, "id label share series")


def _largest_first(votes: Mapping[Any, float]) -> dict[Any, float]:
    return {label: float(votes[label]) for label in sorted(votes, key=lambda label: -votes[label])}


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Explanation:
    """What a classifier's `explain` can return. `str` gives a summary, and `save` the picture.

    Attributes:
        id: The id of the case.
        prediction: Its predicted label.
        votes: The probability of each label. They are put in order, largest first.
        series: Channels x length, as the model saw it.
        evidence: Channels x length, from -1 to 1: how much each point speaks for the prediction.
        channels: The names of the channels, if they have any.
        neighbours: The training cases that decided it, if there are such, largest share first.
    """

    id: Any
    prediction: Any
    votes: dict[Any, float] = attrs.field(converter=_largest_first)
    series: Floats
    evidence: Floats
    channels: Sequence[str] = ()
    neighbours: Sequence[Neighbour] = ()

    def __repr__(self) -> str:
        return repr_of(self, "id prediction votes series")

    def __attrs_post_init__(self) -> None:
        if self.series.ndim != 2 or self.evidence.shape != self.series.shape:
            raise PluginError(
                "the series and the evidence of an explanation must both be channels x length, "
                f"not {self.series.shape} and {self.evidence.shape}"
            )

    def __str__(self) -> str:
        text = f"{_headline(self, self.id, self.prediction)}."
        for nearest in self.neighbours[:1]:
            text += f" The nearest training case is {nearest.id}, of class {nearest.label}."
        return text

    def save(self, path: PathLike) -> None:
        """Draw the evidence, the vote and any neighbours, as PNG or SVG by the file's suffix."""
        save_picture(path, lambda: _figure(self))


def _headline(explanation: Explanation, case: object, label: object) -> str:
    share = explanation.votes[explanation.prediction]
    return f"Case {case}: predicted {label}, with {share:.0%} of the vote"


def _figure(explanation: Explanation) -> "Figure":
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize
    from matplotlib.figure import Figure

    strength = abs(explanation.evidence).sum(axis=1)
    strongest = np.argsort(-strength, kind="stable")[:_MOST_CHANNELS].tolist()
    figure = Figure(figsize=(10, 3.6 + 2 * len(strongest)), layout="constrained")
    heights = [0.6 + 2 * len(strongest), 3]
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=heights)[:, 0]
    prediction = short_text(explanation.prediction)
    title = _headline(explanation, short_text(explanation.id), prediction)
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
    if explanation.neighbours:
        _draw_neighbours(neighbours, explanation, strongest[0])
    else:
        neighbours.remove()
    return figure


def _draw_series(axes: "Axes", values: np.ndarray, colours: np.ndarray) -> None:
    from matplotlib.collections import LineCollection

    points = np.column_stack([np.arange(len(values)), values])
    segments = list(np.stack([points[:-1], points[1:]], axis=1))
    axes.add_collection(LineCollection(segments, colors=colours, linewidths=2.2, capstyle="round"))
    axes.autoscale_view()


def _draw_votes(axes: "Axes", explanation: Explanation) -> None:
    shown = list(explanation.votes.items())[:_MOST_CLASSES]
    colours = [_FOR if label == explanation.prediction else _NEUTRAL for label, _ in shown]
    bars = axes.barh(range(len(shown)), [share for _, share in shown], color=colours)
    axes.bar_label(bars, [f"{share:.0%}" for _, share in shown], padding=3)
    axes.set_yticks(range(len(shown)), [short_text(label) for label, _ in shown])
    axes.set(title="Vote", xlim=(0, 1.2), xticks=[])
    axes.invert_yaxis()


def _draw_neighbours(axes: "Axes", explanation: Explanation, channel: int) -> None:
    lines = axes.plot(explanation.series[channel], color="black", linewidth=1.6, zorder=3)
    names = ["this case"]
    for neighbour in explanation.neighbours[:_MOST_NEIGHBOURS]:
        lines += axes.plot(neighbour.series[channel], linewidth=1)
        case, label = short_text(neighbour.id), short_text(neighbour.label)
        names.append(f"case {case}, class {label}: {neighbour.share:.0%}")
    axes.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    axes.set(title="Nearest training cases", ylabel=_channel_name(explanation, channel))


def _channel_name(explanation: Explanation, channel: int) -> str:
    if explanation.channels:
        return short_text(explanation.channels[channel])
    return f"channel {channel}" if len(explanation.series) > 1 else ""

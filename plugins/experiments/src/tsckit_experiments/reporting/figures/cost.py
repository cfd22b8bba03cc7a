"""A score against the time that it takes, with a point per classifier."""

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from tsckit_experiments.reporting.figures.style import (
    PAGE_WIDTH,
    ReportFigure,
    marker_style,
    wrapped,
)


def draw(points: dict[str, tuple[float, float]], classifiers: list[str], quantity: str) -> Figure:
    """Each point is (seconds, score)."""
    labels = [wrapped(name, 30) for name in points]
    legend_height = sum(0.2 + 0.15 * label.count("\n") for label in labels)
    size = (PAGE_WIDTH - 1, max(3.0, legend_height + 0.3))
    figure = ReportFigure(size)
    axes = figure.add_subplot()
    keys = [
        axes.plot(*point, linestyle="", markersize=7, **marker_style(classifiers.index(name)))[0]
        for name, point in points.items()
    ]
    times = [seconds for seconds, _ in points.values()]
    axes.set(xscale="log", xlim=(min(times) / 2.3, max(times) * 2.3), ylabel=quantity)
    axes.set_xlabel("Time to train and predict (log scale)")
    narrow = max(times) < 20 * min(times)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if narrow else (1,), numticks=9))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: _time_text(seconds)))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(y=0.12)
    axes.grid()
    figure.legend(keys, labels, loc="outside right upper")
    return figure


def _time_text(seconds: float) -> str:
    return f"{seconds * 1000:g} ms" if seconds < 1 else f"{seconds:,g} s"

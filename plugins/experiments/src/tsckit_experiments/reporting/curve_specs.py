"""Chooses the figures of an evaluator's curves and drifts. Any curve is drawn, under its name."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tsckit.data import Array
from tsckit_experiments.reporting.comparison_data import ComparisonData
from tsckit_experiments.reporting.figure_specs import MOST_PANELS, FigureSpec, score_title
from tsckit_experiments.reporting.naming import Sweep, listed
from tsckit_experiments.reporting.pairing import Pairing

_MOST_CHUNKS = 125
_GRID_SIDE = 4
_MOST_PANELS_NAMED = 2
_CHUNKS = "chunk_accuracy"
# The title and caption of each curve that is known.
_KNOWN = {
    "cumulative_accuracy": ("Cumulative accuracy", "Each row is predicted before it is learnt."),
    _CHUNKS: ("Accuracy per chunk", "Each row is predicted before it is learnt."),
}
# The title, caption and unit of each of a result's `cost_curves`.
_COSTS = {
    "model_bytes": ("Model size", "As each learner counts its own memory.", "B"),
    "rows_per_second": (
        "Rows per second",
        "Wall times of predicting and learning, taken while other cells may have been running.",
        "",
    ),
}
_FEWEST_COST_POINTS = 4
_TRUE_DRIFTS = "A dotted line is a true drift, and its grey band the rows over which it happens."


class Line(NamedTuple):
    """A curve's mean over the repeats, with their standard deviation if there are several."""

    x: Array
    y: Array
    spread: Array | None = None


Changes = list[tuple[float, float, float]]  # the start, middle and end of each true drift
Panel = tuple[str, dict[str, Line], Changes]


def curves(comparison: ComparisonData) -> Iterator[FigureSpec]:
    """Each curve for each sweep, and for the remaining streams, with a panel per stream."""
    runs = [run for pairing in comparison.pairings.values() for run in pairing.runs]
    names = dict.fromkeys([*_KNOWN, *(name for run in runs for name in run if name != "rows")])
    costs = {name: texts for name, texts in _COSTS.items() if name not in names}
    known = _KNOWN | {name: texts[:2] for name, texts in costs.items()}
    swept = {data for sweep in comparison.sweeps for data in sweep.members.values()}
    rest = Sweep("", (), {(data,): data for data in comparison.data_sets if data not in swept})
    for sweep, curve in itertools.product([*comparison.sweeps, rest], [*names, *costs]):
        cost = curve in costs
        panels = {
            values: (
                sweep.title(values) if sweep.names else data,
                lines,
                _changes(comparison, data, scored=not cost),
            )
            for values, data in sweep.members.items()
            if (lines := _lines(comparison, data, curve, cost=cost))
        }
        title = known[curve][0] if curve in known else score_title(curve)
        by = f" by {' and '.join(sweep.names)}" * bool(sweep.names)
        pages = _grids(sweep, panels) if len(sweep.names) > 1 else _lists(list(panels.values()))
        for start, page, columns in pages:
            content = {
                "panels": page,
                "columns": columns,
                "classifiers": comparison.classifiers,
                "quantity": title,
                "along": "Rows seen" if all("rows" in r for r in runs if curve in r) else "Point",
                "same_scale": bool(sweep.base),
                "smooth": curve != _CHUNKS,
                "unit": costs[curve][2] if cost else None,
            }
            opening = known.get(curve, ())[1:]
            caption = f"{sweep.base}. " * bool(sweep.base) + _caption(
                curve, page, opening, cost=cost
            )
            subject = (sweep.base, start, *[curve] * (curve not in _KNOWN))
            yield FigureSpec("curves", title + by, caption.strip(), content, subject)


def drift_events(comparison: ComparisonData) -> Iterator[FigureSpec]:
    """Where the classifiers that look for drifts found them, with a panel per stream."""
    panels = []
    for data in comparison.data_sets:
        streams = {name: comparison.pairings[name, data].streams for name in comparison.classifiers}
        events = {
            name: found
            for name, results in streams.items()
            if (found := [it.drifts for it in results if it.drifts is not None])
        }
        if events:
            ends = (it.cost_curves["rows"].max(initial=1) for n in events for it in streams[n])
            panels.append((data, events, max(ends), _changes(comparison, data, scored=False)))
    for start in range(0, len(panels), MOST_PANELS):
        page = panels[start : start + MOST_PANELS]
        caption = "A mark is a drift that the learner found. Each repeat has its own row of marks."
        caption += f" {_TRUE_DRIFTS}" * any(changes for *_, changes in page)
        content = {"panels": page, "classifiers": comparison.classifiers}
        yield FigureSpec("drifts", "Drifts found", caption, content, (start,))


def _changes(comparison: ComparisonData, data: str, *, scored: bool) -> Changes:
    """A stream's true drifts, counted in its rows, or only in those that were `scored`."""
    results = (it for c in comparison.classifiers for it in comparison.pairings[c, data].streams)
    if (result := next(results, None)) is None:
        return []
    rows, counted = (np.append(0, result.cost_curves[name]) for name in ("rows", "scored"))
    spans = [[row - width / 2, row, row + width / 2] for row, width in result.drift_points]
    return [tuple(np.interp(it, rows, counted if scored else rows).tolist()) for it in spans]


def _lists(panels: list[Panel]) -> Iterator[tuple[object, list[Panel], int]]:
    """Each figure's place among the others, its panels and its number of columns."""
    for start in range(0, len(panels), MOST_PANELS):
        page = panels[start : start + MOST_PANELS]
        yield start, page, 2 if len(page) == 4 else min(3, len(page))


def _grids(
    sweep: Sweep, panels: dict[tuple[str, ...], Panel]
) -> Iterator[tuple[object, list[Panel], int]]:
    """Likewise, with a column for each value of the last parameter, and a row for the others'."""
    rows, columns = sweep.grid()
    for top, left in itertools.product(*(range(0, len(it), _GRID_SIDE) for it in (rows, columns))):
        across = columns[left : left + _GRID_SIDE]
        places = itertools.product(rows[top : top + _GRID_SIDE], across)
        page = [panels.get(row + column, ("", {}, [])) for row, column in places]
        if any(lines for _, lines, _ in page):
            yield (top, left), page, len(across)


def _caption(curve: str, page: list[Panel], opening: tuple[str, ...], *, cost: bool) -> str:
    lines = [line for _, drawn, _ in page for line in drawn.values()]
    sentences = [*opening]
    if curve == _CHUNKS:
        sizes = sorted({int(line.x[0]) for line in lines})
        sentences.append(f"A chunk is {' or '.join(f'{n:,}' for n in sizes)} rows.")
    if any(line.spread is not None for line in lines):
        means = "geometric means" if cost else "means"
        sentences.append(f"Lines are {means} over the repeats, and bands one standard deviation.")
    if any(changes for *_, changes in page):
        sentences.append(_TRUE_DRIFTS)
    return " ".join([*sentences, *_equal_lines(page)])


def _equal_lines(page: list[Panel]) -> Iterator[str]:
    places: dict[tuple[str, ...], list[str]] = {}
    for title, drawn, _ in page:
        alike: dict[bytes, list[str]] = {}
        for name, line in drawn.items():
            alike.setdefault(line.x.tobytes() + line.y.tobytes(), []).append(name)
        for names in alike.values():
            if len(names) > 1:
                places.setdefault(tuple(names), []).append(title)
    for equal, titles in places.items():
        where = "" if len(titles) == len(page) else f" for {listed(titles)}"
        if where and len(titles) > _MOST_PANELS_NAMED:
            where = f" in {len(titles)} panels"
        yield f"The lines of {listed(equal)} are equal{where}."


def _lines(comparison: ComparisonData, data: str, curve: str, *, cost: bool) -> dict[str, Line]:
    pairings = {name: comparison.pairings[name, data] for name in comparison.classifiers}
    lines = {
        name: line for name, it in pairings.items() if (line := mean_line(it, curve, cost=cost))
    }
    too_short = cost and all(len(line.x) < _FEWEST_COST_POINTS for line in lines.values())
    return {} if too_short else lines


def mean_line(pairing: Pairing, curve: str, *, cost: bool = False) -> Line | None:
    """A curve over all the repeats, as far as the shortest goes. None unless each has it.

    A cost's mean and spread are geometric.
    """
    runs = [result.cost_curves for result in pairing.streams] if cost else pairing.runs
    if not pairing.complete or not all(len(run.get(curve, ())) for run in runs):
        return None
    lines = [Line(run.get("rows", np.arange(1, len(run[curve]) + 1)), run[curve]) for run in runs]
    if curve == _CHUNKS:
        lines = [_merged_chunks(line.x, line.y) for line in lines]
    elif cost and curve == "rows_per_second":
        lines = list(map(_without_short_end, lines))
    if len(lines) < 2:
        return lines[0] if lines else None
    x = min(lines, key=lambda line: line.x[-1]).x
    each = np.array([np.interp(x, line.x, line.y) for line in lines])
    with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
        if cost:
            return Line(
                x, np.exp(np.log(each).mean(axis=0)), np.exp(np.log(each).std(axis=0, ddof=1))
            )
        return Line(x, each.mean(axis=0), each.std(axis=0, ddof=1))


def _without_short_end(line: Line) -> Line:
    """A few last rows mostly time the cost of a call, which would look like a sudden slowing."""
    sizes = np.diff(line.x, prepend=0)
    return Line(line.x[:-1], line.y[:-1]) if len(sizes) > 1 and 2 * sizes[-1] < sizes[-2] else line


def _merged_chunks(rows: Array, accuracy: Array) -> Line:
    """Thousands of noisy points would be a blot, so neighbouring chunks are pooled."""
    starts = np.arange(0, len(rows), math.ceil(len(rows) / _MOST_CHUNKS))
    sizes = np.maximum(np.diff(rows, prepend=0), 1)
    pooled = np.add.reduceat(sizes, starts)
    return Line(pooled.cumsum(), np.add.reduceat(sizes * accuracy, starts) / pooled)

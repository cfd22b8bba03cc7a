"""Chooses the figures of an evaluator's curves. Any curve is drawn, under its own name."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tsckit.data import Array
from tsckit_experiments.reporting.comparison import Comparison
from tsckit_experiments.reporting.figure_specs import MOST_PANELS, FigureSpec, score_title
from tsckit_experiments.reporting.naming import Sweep
from tsckit_experiments.reporting.pairing import Pairing

_MOST_CHUNKS = 125
_GRID_SIDE = 4
_CHUNKS = "chunk_accuracy"
# The title and caption of each curve that is known.
_KNOWN = {
    "cumulative_accuracy": ("Cumulative accuracy", "Each row is predicted before it is learnt."),
    _CHUNKS: ("Accuracy per chunk", "Each row is predicted before it is learnt."),
}


class Line(NamedTuple):
    """A curve's mean over the repeats, with their standard deviation if there are several."""

    x: Array
    y: Array
    spread: Array | None = None


Panel = tuple[str, dict[str, Line]]


def curves(comparison: Comparison) -> Iterator[FigureSpec]:
    """Each curve for each sweep, and for the remaining streams, with a panel per stream."""
    runs = [run for pairing in comparison.pairings.values() for run in pairing.runs]
    names = dict.fromkeys([*_KNOWN, *(name for run in runs for name in run if name != "rows")])
    swept = {data for sweep in comparison.sweeps for data in sweep.members.values()}
    rest = Sweep("", (), {(data,): data for data in comparison.data_sets if data not in swept})
    for sweep, curve in itertools.product([*comparison.sweeps, rest], names):
        panels = {
            values: (sweep.title(values) if sweep.names else data, lines)
            for values, data in sweep.members.items()
            if (lines := _lines(comparison, data, curve))
        }
        title = _KNOWN[curve][0] if curve in _KNOWN else score_title(curve)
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
            }
            caption = f"{sweep.base}. " * bool(sweep.base) + _caption(curve, page)
            subject = (sweep.base, start, *[curve] * (curve not in _KNOWN))
            yield FigureSpec("curves", title + by, caption.strip(), content, subject)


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
        page = [panels.get(row + column, ("", {})) for row, column in places]
        if any(lines for _, lines in page):
            yield (top, left), page, len(across)


def _caption(curve: str, page: list[Panel]) -> str:
    lines = [line for _, drawn in page for line in drawn.values()]
    sentences = [*_KNOWN.get(curve, ())[1:]]
    if curve == _CHUNKS:
        sizes = sorted({int(line.x[0]) for line in lines})
        sentences.append(f"A chunk is {' or '.join(f'{n:,}' for n in sizes)} rows.")
    if any(line.spread is not None for line in lines):
        sentences.append("Lines are means over the repeats, and bands one standard deviation.")
    return " ".join([*sentences, *_equal_lines(page)])


def _equal_lines(page: list[Panel]) -> Iterator[str]:
    places: dict[tuple[str, ...], list[str]] = {}
    for title, drawn in page:
        alike: dict[bytes, list[str]] = {}
        for name, line in drawn.items():
            alike.setdefault(line.x.tobytes() + line.y.tobytes(), []).append(name)
        for names in alike.values():
            if len(names) > 1:
                places.setdefault(tuple(names), []).append(title)
    for equal, titles in places.items():
        where = "" if len(titles) == len(page) else f" for {'; '.join(titles)}"
        yield f"The lines of {' and '.join(equal)} are equal{where}."


def _lines(comparison: Comparison, data: str, curve: str) -> dict[str, Line]:
    lines = ((it, mean_line(comparison.pairings[it, data], curve)) for it in comparison.classifiers)
    return {name: line for name, line in lines if line}


def mean_line(pairing: Pairing, curve: str) -> Line | None:
    """A curve over all the repeats, as far as the shortest goes. None unless each has it."""
    if not pairing.complete or not all(len(run.get(curve, ())) for run in pairing.runs):
        return None
    lines = [
        Line(run.get("rows", np.arange(1, len(run[curve]) + 1)), run[curve]) for run in pairing.runs
    ]
    if curve == _CHUNKS:
        lines = [_merged_chunks(line.x, line.y) for line in lines]
    if len(lines) < 2:
        return lines[0] if lines else None
    x = min(lines, key=lambda line: line.x[-1]).x
    each = np.array([np.interp(x, line.x, line.y) for line in lines])
    with np.errstate(invalid="ignore", over="ignore"):
        return Line(x, each.mean(axis=0), each.std(axis=0, ddof=1))


def _merged_chunks(rows: Array, accuracy: Array) -> Line:
    """Thousands of noisy points would be a blot, so neighbouring chunks are pooled."""
    starts = np.arange(0, len(rows), math.ceil(len(rows) / _MOST_CHUNKS))
    sizes = np.maximum(np.diff(rows, prepend=0), 1)
    pooled = np.add.reduceat(sizes, starts)
    return Line(pooled.cumsum(), np.add.reduceat(sizes * accuracy, starts) / pooled)

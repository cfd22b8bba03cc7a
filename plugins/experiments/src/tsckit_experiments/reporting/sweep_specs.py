"""Chooses the figures of a score against each swept parameter."""

import math
from collections.abc import Callable, Iterator

from tsckit_experiments.reporting.figure_specs import MOST_PANELS, FigureSpec, score_title
from tsckit_experiments.reporting.naming import Sweep
from tsckit_experiments.reporting.ranked_table import RankedTable

Point = tuple[float, float]  # a mean and a standard deviation
Lines = dict[str, list[Point]]
_NO_POINT = (math.nan, math.nan)


def score_against_parameters(ranked: RankedTable) -> Iterator[FigureSpec]:
    """A figure for each swept parameter of the data, and then of the classifiers."""
    comparison = ranked.comparison
    for sweep in comparison.sweeps:
        for name, values, slices in _slices(sweep):
            panels = [(title, _data_lines(ranked, members)) for title, members in slices.items()]
            yield from _specs(ranked, (sweep.base, name, "data"), values, panels, "")
    n = len(ranked.table.data_sets)
    over = f" Means over {n} data sets." if n > 1 else f" On {''.join(ranked.table.data_sets)}."
    for sweep in comparison.classifier_sweeps:
        for name, values, slices in _slices(sweep):
            members = {title or sweep.base: it for title, it in slices.items()}
            lines = _drawable(members, lambda _, member: _overall(ranked, member))
            yield from _specs(ranked, (sweep.base, name, "model"), values, [("", lines)], over)


def _slices(sweep: Sweep) -> Iterator[tuple[str, list[str], dict[str, list[str | None]]]]:
    """Each parameter and its values, with the members along it for each setting of the others."""
    for position, name in enumerate(sweep.names):
        values = list(dict.fromkeys(it[position] for it in sweep.members))
        slices: dict[str, list[str | None]] = {}
        for settings, member in sweep.members.items():
            along = slices.setdefault(sweep.title(settings, without=name), [None] * len(values))
            along[values.index(settings[position])] = member
        if len(values) > 1:
            yield name, values, slices


def _drawable(members: dict[str, list[str | None]], point: Callable[[str, str], Point]) -> Lines:
    lines = {
        name: [_NO_POINT if it is None else point(name, it) for it in along]
        for name, along in members.items()
    }
    return {name: it for name, it in lines.items() if any(math.isfinite(y) for y, _ in it)}


def _data_lines(ranked: RankedTable, data_sets: list[str | None]) -> Lines:
    members = dict.fromkeys(ranked.comparison.classifiers, data_sets)
    return _drawable(members, lambda classifier, data: _point(ranked, classifier, data))


def _point(ranked: RankedTable, classifier: str, data: str) -> Point:
    pairing = ranked.comparison.pairings[classifier, data]
    return pairing.mean(ranked.score), pairing.spread(ranked.score)


def _overall(ranked: RankedTable, classifier: str) -> Point:
    classifiers, data_sets, means = ranked.table
    if classifier not in classifiers or not data_sets:
        return _NO_POINT
    if len(data_sets) == 1:
        return _point(ranked, classifier, data_sets[0])
    return float(means[:, classifiers.index(classifier)].mean()), math.nan


def _specs(
    ranked: RankedTable,
    subject: tuple[str, str, str],
    values: list[str],
    panels: list[tuple[str, Lines]],
    note: str,
) -> Iterator[FigureSpec]:
    base, parameter, kind = subject
    quantity, panels = score_title(ranked.score), [panel for panel in panels if panel[1]]
    for start in range(0, len(panels), MOST_PANELS):
        page = panels[start : start + MOST_PANELS]
        caption = f"{base}.{note}"
        if any(math.isfinite(sd) for _, lines in page for it in lines.values() for _, sd in it):
            caption += " Bars are one standard deviation over the repeats."
        content = {
            "panels": page,
            "values": values,
            "lines": ranked.comparison.classifiers if kind == "data" else list(page[0][1]),
            "parameter": parameter,
            "quantity": quantity,
        }
        title = f"{quantity} against {parameter}"
        yield FigureSpec("sweep", title, caption, content, (ranked.score, base, kind, start))

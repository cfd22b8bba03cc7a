"""Chooses the figures that some results support, and says what each shows."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tsckit_experiments.reporting import ranking
from tsckit_experiments.reporting.comparison_data import ComparisonData
from tsckit_experiments.reporting.ranked_table import RankedTable

MOST_PANELS = 12
MOST_CLASSES = 100
_MOST_CLASSIFIERS_FOR_ALL_PAIRS = 4


class FigureSpec(NamedTuple):
    """A figure to draw: `kind` names its module in `figures`, whose `draw` takes `content`.

    `subject` is whatever else tells it from the figures of the same title and evaluator.
    """

    kind: str
    title: str
    caption: str
    content: dict[str, Any]
    subject: tuple[object, ...] = ()


def score_title(score: str) -> str:
    """A score's name, for an axis or a heading."""
    words = (word.upper() if len(word) <= 2 else word for word in score.split("_"))  # F1, M
    text = " ".join(words)
    return text[:1].upper() + text[1:]


def critical_difference(ranked: RankedTable) -> Iterator[FigureSpec]:
    """Mean ranks, with bars over those that the tests cannot tell apart."""
    if not ranked.testable:
        return
    names, n, alpha = ranked.table.classifiers, len(ranked.table.data_sets), ranked.alpha
    caption = (
        f"Mean rank by {ranked.score} over {n} data sets. A bar joins classifiers among which "
        "no pair differs significantly (two-sided Wilcoxon signed-rank tests with Holm's "
        f"correction, at {alpha:g})."
    )
    if ranked.focus is not None:
        caption += " This correction is over all pairs, so it is stricter than that of the table."
    bars = ranking.cliques(ranked.all_tests, len(names), alpha)
    content = {"names": names, "ranks": ranked.ranks, "cliques": bars}
    yield FigureSpec("ranks", "Critical difference", caption, content, (ranked.score,))


def scatter_plots(ranked: RankedTable) -> Iterator[FigureSpec]:
    """All the pairs of a few classifiers; of many, or with a focus, one against the others."""
    names, data_sets, means = ranked.table
    if not ranked.has_pairs or len(data_sets) < 2:
        return
    pairs = list(itertools.combinations(range(len(names)), 2))
    caption = "Each point is a data set; wins, ties and losses are those of the vertical axis."
    if ranked.focus is not None:
        pairs = [(ranked.focus, other) for other in range(len(names)) if other != ranked.focus]
    elif len(names) > _MOST_CLASSIFIERS_FOR_ALL_PAIRS:
        pairs = pairs[: len(names) - 1]
        caption += " The best-ranked classifier is set against each of the others."
    for start in range(0, len(pairs), MOST_PANELS):
        content = {
            "names": names,
            "means": means,
            "pairs": pairs[start : start + MOST_PANELS],
            "sign": ranked.sign,
            "quantity": score_title(ranked.score),
        }
        yield FigureSpec(
            "scatter",
            f"Pairwise {ranked.score.replace('_', ' ')}",
            caption,
            content,
            (ranked.score, start, *ranked.focus_name),
        )


def score_against_time(ranked: RankedTable) -> Iterator[FigureSpec]:
    """What each classifier's score costs."""
    if not ranked.has_pairs:
        return
    names, data_sets, means = ranked.table
    points = {
        name: (seconds, mean)
        for name, seconds, mean in zip(names, ranked.seconds, means.mean(0), strict=True)
        if name not in ranked.comparison.published
    }
    if len(points) < 2 or not all(0 < seconds < math.inf for seconds, _ in points.values()):
        return
    quantity = score_title(ranked.score)
    caption = "Times are wall times, taken while other cells may have been running."
    if len(data_sets) > 1:
        caption = f"Means over {len(data_sets)} data sets, geometric for time. {caption}"
    content = {
        "points": points,
        "classifiers": ranked.comparison.classifiers,
        "quantity": quantity,
    }
    yield FigureSpec("cost", f"{quantity} against time", caption, content, (ranked.score,))


def confusion_matrices(comparison: ComparisonData, most: int) -> Iterator[FigureSpec]:
    """Those of the hardest data sets, with a panel per classifier that finished."""
    drawable = {}
    for data in comparison.data_sets:
        pairings = {name: comparison.pairings[name, data] for name in comparison.classifiers}
        if whole := {
            name: it
            for name, it in pairings.items()
            if it.complete and it.confusion is not None and 0 < len(it.classes) <= MOST_CLASSES
        }:
            drawable[data] = whole
    accuracy = {d: np.mean([it.mean("accuracy") for it in drawable[d].values()]) for d in drawable}
    for data in sorted(drawable, key=lambda d: np.nan_to_num(accuracy[d], nan=math.inf))[:most]:
        panels = [(name, it.classes, it.confusion) for name, it in drawable[data].items()]
        caption = "The share of each true class that was given each prediction"
        if any(len(it.observations) > 1 for it in drawable[data].values()):
            caption += ", over all repeats"
        for start in range(0, len(panels), MOST_PANELS):
            content = {"panels": panels[start : start + MOST_PANELS]}
            yield FigureSpec("confusion", f"Confusion on {data}", f"{caption}.", content, (start,))

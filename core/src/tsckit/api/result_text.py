"""Results, laid out for the terminal."""

import math
from collections.abc import Sequence

from tsckit.base.evaluator import Result
from tsckit.terminal.tables import format_table, printable
from tsckit.units import format_duration

_MOST_CLASSES_IN_A_MATRIX = 12


def format_results(results: Sequence[Result]) -> str:
    """A column of scores per classifier, and the confusion matrix if there is just one."""
    first = results[0]
    so_far = " so far (interrupted)" * first.interrupted
    title = f"{first.data}, {first.evaluator}: {first.n_scored:,} predictions scored{so_far}"
    rows = [["", *(result.classifier for result in results)]]
    scores = dict.fromkeys(key for result in results for key in result.metrics)
    times = dict.fromkeys(key for result in results for key in result.seconds)
    rows += [[key, *(_score(result, key) for result in results)] for key in scores]
    rows += [
        [f"{key} time", *(format_duration(r.seconds.get(key, 0)) for r in results)] for key in times
    ]
    parts = [printable(title), format_table(rows)]
    matrix = first.confusion
    if len(results) == 1 and matrix is not None and 0 < len(matrix) <= _MOST_CLASSES_IN_A_MATRIX:
        counts = ([f"{count:,.10g}" for count in row] for row in matrix.tolist())
        body = [[label, *row] for label, row in zip(first.classes, counts, strict=True)]
        parts.append(format_table([["true \\ predicted", *first.classes], *body]))
    return "\n\n".join(parts)


def _score(result: Result, key: str) -> str:
    value = result.metrics.get(key, math.nan)
    if math.isnan(value):
        return "undefined"
    each = [resample[key] for resample in result.resamples if key in resample]
    if len(each) < 2:
        return f"{value:.4f}"
    spread = math.sqrt(sum((score - value) ** 2 for score in each) / (len(each) - 1))
    return f"{value:.4f} (sd {spread:.4f})"

"""Results, laid out for the terminal and for a notebook."""

import math
from collections.abc import Sequence
from typing import Any

from tsckit.base.result import Result, import_pandas
from tsckit.terminal.tables import format_table, printable
from tsckit.units import format_duration

_MOST_CLASSES_SHOWN = 12


class ResultList(list[Result]):
    """The list that `evaluate` gives for several classifiers. A notebook shows it as a table."""

    def to_frame(self) -> Any:
        """The rows of each result's `to_frame`, as one pandas DataFrame."""
        pandas, frames = import_pandas(), [result.to_frame() for result in self]
        return pandas.concat(frames, ignore_index=True) if frames else pandas.DataFrame()

    def _repr_html_(self) -> str:
        import html

        def tagged(tag: str, text: str) -> str:
            return f"<{tag}>{html.escape(printable(text))}</{tag}>"

        head, *rows = _score_rows(self)
        titles = dict.fromkeys(f"{result.data}, {result.evaluator}" for result in self)
        if len(titles) > 1:  # the user has added results of their own
            rows.insert(0, ["data", *(f"{result.data}, {result.evaluator}" for result in self)])
        lines = ["".join(tagged("th", cell) for cell in head)]
        lines += [
            tagged("th", key) + "".join(tagged("td", it) for it in rest) for key, *rest in rows
        ]
        caption = tagged("caption", _title(self[0])) if len(titles) == 1 else ""
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        # The classes stop a notebook from reading the text between two dollar signs as TeX.
        return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{body}</table>'


def format_results(results: Sequence[Result]) -> str:
    """A column of scores per classifier, and then a line for each class."""
    first = results[0]
    parts = [printable(_title(first)), format_table(_score_rows(results))]
    if any(result.per_class for result in results):
        parts.append(_by_class(results))
    elif len(results) == 1 and (matrix := _matrix(first)):
        rows = ([label, *counts] for label, counts in matrix.items())
        parts.append(format_table([["true \\ predicted", *first.classes], *rows]))
    return "\n\n".join(parts)


def _title(first: Result) -> str:
    so_far = " so far (interrupted)" * first.interrupted
    title = f"{first.data}, {first.evaluator}: {first.n_scored:,} predictions scored{so_far}"
    title += f"\nSplit: {first.split}." if first.split else ""
    title += f" It speaks for {first.speaks_for}." if first.speaks_for else ""
    return title


def _score_rows(results: Sequence[Result]) -> list[list[str]]:
    rows = [["", *(result.classifier for result in results)]]
    if len({result.n_scored for result in results}) > 1:  # as when models cut other windows
        rows.append(["predictions scored", *(f"{result.n_scored:,}" for result in results)])
    for key in dict.fromkeys(key for result in results for key in result.metrics):
        rows.append([key, *(_score(result, key) for result in results)])
        if key == "accuracy" and any(result.baseline is not None for result in results):
            rows.append(["majority baseline", *(_share(result.baseline) for result in results)])
        if key == "accuracy" and any(result.no_change is not None for result in results):
            rows.append(["no-change baseline", *(_share(result.no_change) for result in results)])
    if any(result.drifts is not None for result in results):
        found = ("-" if it.drifts is None else f"{len(it.drifts):,}" for it in results)
        rows.append(["drifts found", *found])
    if grouped := [result for result in results if len(result.per_group) > 1]:
        kind = grouped[0].group_name
        rows.append([f"worst {kind}", *(_group(result, result.worst_group) for result in results)])
        rows.append([f"best {kind}", *(_group(result, result.best_group) for result in results)])
    times = dict.fromkeys(key for result in results for key in result.seconds)
    return rows + [
        [f"{key} time", *(format_duration(r.seconds.get(key, 0)) for r in results)] for key in times
    ]


def _by_class(results: Sequence[Result]) -> str:
    """With many classes, only those of lowest recall. One result gets its confusion matrix too."""
    known = {label: row for result in results[::-1] for label, row in result.per_class.items()}
    labels = sorted(known)
    if (left_out := len(labels) - _MOST_CLASSES_SHOWN) > 0:
        labels.sort(key=lambda label: known[label]["recall"] if known[label]["count"] else 2)
        del labels[_MOST_CLASSES_SHOWN:]
    rows = [["class", "count"], *([label, _count(known[label]["count"])] for label in labels)]
    for result in results:
        for key in ("recall", "precision"):
            rows[0].append(key)
            for row in rows[1:]:
                row.append(_share(result.per_class.get(row[0], {}).get(key)))
    if len(results) > 1:
        rows.insert(0, ["", "", *(cell for r in results for cell in (r.classifier, ""))])
    elif matrix := _matrix(results[0]):
        shown = [results[0].classes.index(label) for label in labels]
        rows[0] += ["  predicted as", *labels]
        for row in rows[1:]:
            row += ["", *(matrix[row[0]][column] for column in shown)]
    more = f"\nThese have the lowest recall; --json has the other {left_out:,} too."
    return format_table(rows) + more * (left_out > 0)


def _matrix(result: Result) -> dict[str, list[str]]:
    if result.confusion is None or len(result.confusion) > _MOST_CLASSES_SHOWN:
        return {}
    rows = zip(result.classes, result.confusion.tolist(), strict=False)
    return {label: list(map(_count, row)) for label, row in rows}


def _count(value: float) -> str:
    return f"{value:,.0f}" if value % 1 == 0 else f"{value:,.6g}"


def _share(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:.4f}"


def _group(result: Result, name: str | None) -> str:
    return "-" if name is None else f"({name}) {_share(result.per_group[name]['accuracy'])}"


def _score(result: Result, key: str) -> str:
    value = result.metrics.get(key, math.nan)
    if math.isnan(value):
        return "undefined"
    each = [resample[key] for resample in result.resamples if key in resample]
    if len(each) < 2:
        return f"{value:.4f}"
    spread = math.sqrt(sum((score - value) ** 2 for score in each) / (len(each) - 1))
    return f"{value:.4f} (sd {spread:.4f})"

"""The report's tables, as text with the numbers by which to sort."""

import collections
import math
from typing import Any, NamedTuple

from tsckit.toolkit import format_spec
from tsckit.units import format_duration
from tsckit_experiments.reporting.comparison import Comparison
from tsckit_experiments.reporting.figure_specs import score_title
from tsckit_experiments.reporting.pairing import OK, Pairing
from tsckit_experiments.reporting.ranked_table import RankedTable

_MOST_RESAMPLES_LISTED = 10


class TableEntry(NamedTuple):
    """A table's cell. `style` is best, gap or text; `aside` is set in grey."""

    text: str
    value: float | None = None
    style: str = ""
    aside: str = ""


class Table(NamedTuple):
    """Rows of entries, each led by its heading."""

    title: str
    caption: str
    head: list[str]
    rows: list[list[TableEntry]]


def _number(value: float, form: str = ".4f", style: str = "") -> TableEntry:
    if math.isfinite(value):
        return TableEntry(format(value, form), float(value), style)
    return TableEntry("undefined", style="gap")


def _duration(seconds: float) -> TableEntry:
    return (
        TableEntry(format_duration(seconds), float(seconds)) if seconds > 0 else _number(math.nan)
    )


def ranks_table(ranked: RankedTable) -> Table | None:
    """A row per classifier: its rank, its mean scores and its time."""
    comparison, table = ranked.comparison, ranked.table
    if not table.data_sets:
        return None
    others = [name for name in comparison.score_names() if not name.endswith("_seconds")]
    # The window and fading scores of a stream are in the CSV.
    scores = dict.fromkeys(
        [ranked.score, *(it for it in others if not it.startswith(("window_", "fading_")))]
    )
    columns = {"Classifier": [TableEntry(name) for name in table.classifiers]}
    if ranked.has_pairs:
        columns["Mean rank"] = [_number(rank, ".2f") for rank in ranked.ranks]
    for score in scores:
        columns[score_title(score)] = [*map(_number, comparison.means(table, score).mean(axis=0))]
    columns["Time"] = [*map(_duration, ranked.seconds)]
    caption = f"Time is for training and predicting on {table.data_sets[0]}."
    if len(table.data_sets) > 1:
        caption = (
            f"Means over {len(table.data_sets)} data sets; rank 1 is the best {ranked.score}. "
            "Time is the geometric mean for training and predicting."
        )
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table("Summary", caption, list(columns), rows)


def scores_table(ranked: RankedTable) -> Table:
    """A row per data set: each classifier's mean and spread."""
    comparison, score = ranked.comparison, ranked.score
    rows = []
    for data in comparison.data_sets:
        pairings = [comparison.pairings[name, data] for name in comparison.classifiers]
        best = math.nan
        if ranked.has_pairs and data in ranked.table.data_sets:
            best = ranked.sign * ranked.signed_means[ranked.table.data_sets.index(data)].max()
        rows.append([TableEntry(data), *(_mean_and_spread(it, score, best) for it in pairings)])
    counts = sorted({len(it.observations) for it in comparison.pairings.values()} - {0})
    caption = "The best of each complete row is in bold." * ranked.has_pairs
    if counts != [1]:
        repeats = " or ".join(map(str, counts)) + (" repeats" if comparison.seeds else " resamples")
        caption = f"Mean ± standard deviation over {repeats}. {caption}"
    head = ["Data set", *comparison.classifiers]
    return Table(f"{score_title(score)} by data set", caption, head, rows)


def _mean_and_spread(pairing: Pairing, score: str, best: float) -> TableEntry:
    if not pairing.observations:
        return TableEntry("not run", style="gap")
    if not pairing.complete:
        return TableEntry(f"{pairing.n_done} of {len(pairing.observations)} done", style="gap")
    mean, spread = pairing.mean(score), pairing.spread(score)
    entry = _number(mean, style="best" * bool(mean == best))
    return entry._replace(aside=f"± {spread:.4f}") if math.isfinite(spread) else entry


def tests_table(ranked: RankedTable) -> Table | None:
    """A row per pair of classifiers."""
    names = ranked.table.classifiers
    rows = [
        [
            TableEntry(names[test.first]),
            TableEntry(names[test.second], style="text"),
            *(_number(count, "d") for count in (test.wins, test.ties, test.losses)),
            _number(test.p, ".3g"),
            _number(test.adjusted_p, ".3g", "best" * (test.adjusted_p <= ranked.alpha)),
        ]
        for test in ranked.tests
    ]
    head = ["Classifier", "Against", "Wins", "Ties", "Losses", "p", "Holm's p"]
    caption = (
        "Two-sided Wilcoxon signed-rank tests over the data sets. "
        f"Differences that are significant at {ranked.alpha:g} are in bold."
    )
    return Table("Pairwise tests", caption, head, rows) if rows else None


def gaps_table(comparison: Comparison) -> Table | None:
    """The results that were asked for and are not there."""
    gaps = collections.defaultdict(list)
    for classifier, data, resample, seen in comparison.observations():
        if seen.status != OK:
            gaps[classifier, data, seen.status, seen.reason].append(resample)
    rows = []
    for (classifier, data, status, reason), resamples in gaps.items():
        listed = ", ".join(map(str, resamples[:_MOST_RESAMPLES_LISTED]))
        listed += f", … ({len(resamples)} in all)" * (len(resamples) > _MOST_RESAMPLES_LISTED)
        headline, _, detail = reason.partition("\n")
        texts = [TableEntry(text, style="text") for text in (classifier, data, listed, status)]
        rows.append([*texts, TableEntry(headline, style="text", aside=detail.strip())])
    head = ["Classifier", "Data set", "Resamples", "Status", "Reason"]
    caption = "Running the plan again computes just these."
    return Table("Results that are lacking", caption, head, rows) if rows else None


def settings_table(comparison: Comparison) -> Table:
    """Each classifier's full settings and version."""
    rows = [
        [
            TableEntry(name),
            TableEntry(
                format_spec(record["name"], record["params"]).replace(",", ", "), style="text"
            ),
            TableEntry(_software(record), style="text"),
        ]
        for name, (record, *_) in comparison.records.items()
    ]
    return Table("Settings", "", ["Classifier", "Parameters", "Software"], rows)


def _software(record: dict[str, Any]) -> str:
    versions = {record["distribution"]: record["version"], **record["libraries"]}
    named = [f"{name} {version}" for name, version in versions.items() if name]
    return ", ".join([*named, f"code {record['code'][:6]}"])

"""The report's tables, as text with the numbers by which to sort."""

import collections
import math
import statistics
from collections.abc import Iterator
from typing import Any, NamedTuple

from tsckit.toolkit import format_value
from tsckit.units import format_duration
from tsckit_experiments.reporting.comparison_data import ComparisonData
from tsckit_experiments.reporting.figure_specs import score_title
from tsckit_experiments.reporting.naming import Sweep, without_seeds
from tsckit_experiments.reporting.pairing import OK, Pairing
from tsckit_experiments.reporting.ranked_table import RankedTable

_MOST_RESAMPLES_LISTED = 10
# The columns that fit across A4, beside the headings of the rows.
_MOST_PRINTED, _MOST_PRINTED_WITH_SPREAD = 8, 6


class TableEntry(NamedTuple):
    """A table's cell. `style` is best, gap or text; `aside` is set in grey."""

    text: str
    value: float | None = None
    style: str = ""
    aside: str = ""


class Table(NamedTuple):
    """Rows of entries, each led by its heading.

    `subject` is whatever else tells it from the tables of the same title, and `file` has its LaTeX.
    """

    title: str
    caption: str
    head: list[str]
    rows: list[list[TableEntry]]
    subject: tuple[str, ...] = ()
    file: str = ""

    def parts(self) -> "list[Table]":
        """The table in as many blocks of columns as a sheet of paper needs."""
        spread = any(entry.aside for row in self.rows for entry in row)
        n = len(self.head) - 1
        blocks = math.ceil(n / (_MOST_PRINTED_WITH_SPREAD if spread else _MOST_PRINTED))
        width = math.ceil(n / blocks)
        return [
            self._replace(
                head=[self.head[0], *self.head[at : at + width]],
                rows=[[row[0], *row[at : at + width]] for row in self.rows],
            )
            for at in range(1, n + 1, width)
        ]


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
    for row in rows:
        if row[0].text in comparison.published:
            row[:] = [TableEntry("n/a") if it.style == "gap" else it for it in row]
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
        entries = [
            TableEntry("n/a")
            if name in comparison.published and not it.observations
            else _mean_and_spread(it, score, best)
            for name, it in zip(comparison.classifiers, pairings, strict=True)
        ]
        rows.append([TableEntry(data), *entries])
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


def grid_tables(ranked: RankedTable) -> Iterator[Table]:
    """Each sweep over two parameters or more, with a column for each value of the last."""
    comparison, (classifiers, data_sets, means) = ranked.comparison, ranked.table
    for sweep in comparison.sweeps:
        entries = {
            (name, data): _mean_and_spread(comparison.pairings[name, data], ranked.score, math.nan)
            for name in comparison.classifiers
            for data in sweep.members.values()
        }
        yield from _grid_table(ranked, sweep, entries, "data", "")
    if data_sets:
        overall = dict(zip(classifiers, map(_number, means.mean(axis=0)), strict=True))
        entries = {("", name): entry for name, entry in overall.items()}
        caption = f" Means over {len(data_sets)} data sets." * (len(data_sets) > 1)
        for sweep in comparison.classifier_sweeps:
            yield from _grid_table(ranked, sweep, entries, "classifier", caption)


def _grid_table(
    ranked: RankedTable,
    sweep: Sweep,
    entries: dict[tuple[str, str], TableEntry],
    kind: str,
    caption: str,
) -> Iterator[Table]:
    """`entries` is by the name that leads a block of rows, if any, and by the sweep's member."""
    downs, across = sweep.grid()
    if len(downs) < 2 or len(across) < 2:
        return
    rows = []
    for leader in dict.fromkeys(leader for leader, _ in entries):
        for down in downs:
            title = sweep.title(down + across[0], without=sweep.names[-1])
            members = (sweep.members.get(down + column, "") for column in across)
            cells = [entries.get((leader, it), TableEntry("n/a")) for it in members]
            rows.append([TableEntry(f"{leader}: {title}" if leader else title), *cells])
    head = ["Setting", *(f"{sweep.names[-1]}={value}" for (value,) in across)]
    title = f"{score_title(ranked.score)} by {' and '.join(sweep.names)}"
    yield Table(title, f"{sweep.base}.{caption}", head, rows, (sweep.base, kind))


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
        "Two-sided Wilcoxon signed-rank tests over the data sets, with Holm's correction over the "
        "rows. "
        f"Differences that are significant at {ranked.alpha:g} are in bold."
    )
    return Table("Pairwise tests", caption, head, rows, ranked.focus_name) if rows else None


def gaps_table(comparison: ComparisonData) -> Table | None:
    """The results that were asked for and are not there."""
    gaps = collections.defaultdict(list)
    asked: collections.Counter[tuple[str, str]] = collections.Counter()
    for classifier, data, resample, seen in comparison.observations():
        asked[classifier, data] += 1
        if seen.status != OK:
            gaps[classifier, data, seen.status, seen.reason].append(resample)
    rows = []
    for (classifier, data, status, reason), resamples in gaps.items():
        numbers = ", ".join(map(str, resamples[:_MOST_RESAMPLES_LISTED]))
        numbers += ", …" * (len(resamples) > _MOST_RESAMPLES_LISTED)
        listed = f"{len(resamples)} of {asked[classifier, data]}"
        if len(resamples) < asked[classifier, data]:
            listed += f": resample{'s' * (len(resamples) > 1)} no. {numbers}"
        headline, _, detail = reason.partition("\n")
        texts = [TableEntry(text, style="text") for text in (classifier, data, listed, status)]
        rows.append([*texts, TableEntry(headline, style="text", aside=detail.strip())])
    head = ["Classifier", "Data set", "Lacking", "Status", "Reason"]
    caption = "Running the plan again computes just these."
    return Table("Results that are lacking", caption, head, rows) if rows else None


def splits_table(comparison: ComparisonData) -> Table | None:
    """How each data set was split, and the accuracy that needs no learning."""
    rows = []
    for data in comparison.data_sets:
        pairings = [comparison.pairings[name, data] for name in comparison.classifiers]
        baselines = max((pairing.baselines for pairing in pairings), key=len)
        if any(words := comparison.split(data)) or baselines:
            baseline = _number(statistics.fmean(baselines)) if baselines else TableEntry("n/a")
            texts = (TableEntry(text, style="text") for text in words)
            rows.append([TableEntry(data), *texts, baseline])
    caption = (
        "The baseline is the accuracy of always answering the commonest class that was scored."
    )
    return (
        Table("Splits", caption, ["Data set", "Split", "Speaks for", "Baseline"], rows)
        if rows
        else None
    )


def settings_table(comparison: ComparisonData) -> Table | None:
    """Each classifier's full settings, seeds and version."""
    rows = []
    for name, records in comparison.records.items():
        first, text = records[0], _spec_text(records[0])
        if len(records) > 1:
            text = (
                f"{_spec_text(without_seeds(first, []))}; seeds {', '.join(map(_seeds, records))}"
            )
        texts = (TableEntry(it, style="text") for it in (text, _software(first)))
        rows.append([TableEntry(name), *texts])
    return Table("Settings", "", ["Classifier", "Parameters", "Software"], rows) if rows else None


def _seeds(record: dict[str, Any]) -> str:
    seeds: list[tuple[str, object]] = []
    without_seeds(record, seeds)
    return "/".join(dict.fromkeys(str(seed).lower() for _, seed in seeds))


def _spec_text(record: dict[str, Any]) -> str:
    """A bridge keeps the parameters of its library's class in a dict, which is spread out."""
    params = dict(record["params"])
    if isinstance(params.get("settings"), dict | None):
        params |= params.pop("settings", None) or {}
    return f"{record['name']} with {_pairs_text(params)}" if params else str(record["name"])


def _pairs_text(values: dict[Any, Any]) -> str:
    return ", ".join(f"{key}={_value_text(value)}" for key, value in values.items())


def _value_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value_text, value))}]"
    if not isinstance(value, dict):
        return format_value(value)
    if "name" in value and isinstance(value.get("params"), dict):
        return f"({_spec_text(value)})"
    return f"{{{_pairs_text(value)}}}"


def _software(record: dict[str, Any]) -> str:
    versions = {record["distribution"]: record["version"], **record["libraries"]}
    named = [f"{name} {version}" for name, version in versions.items() if name]
    return ", ".join([*named, f"code {record['code'][:6]}"])

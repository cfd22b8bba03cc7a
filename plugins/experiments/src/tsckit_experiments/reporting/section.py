"""What the report shows of one comparison: its heading, its notes and its figures."""

from collections.abc import Iterator

from tsckit_experiments.reporting import curve_specs, figure_specs, sweep_specs
from tsckit_experiments.reporting.comparison_data import ComparisonData
from tsckit_experiments.reporting.figure_specs import FigureSpec
from tsckit_experiments.reporting.naming import listed
from tsckit_experiments.reporting.pairing import OK
from tsckit_experiments.reporting.ranked_table import RankedTable

_METHODS = {
    "holdout": "One split into training and test cases",
    "resample": "Resamples of the training and test cases",
    "cv": "Cross-validation",
    "saved": "Models that were already trained",
    "prequential": "Test, then train, along each stream",
}


def counted(n: int, noun: str) -> str:
    """`1 result`, `2,000 results`."""
    return f"{n:,} {noun}{'s' * (n != 1)}"


def heading(comparison: ComparisonData) -> str:
    """How it was scored, and what."""
    method = _METHODS.get(comparison.evaluator.partition(":")[0], "Scores by another evaluator")
    models, data = len(comparison.classifiers), len(comparison.data_sets)
    what = f"{counted(models, 'classifier')} on {counted(data, 'data set')}"
    return f"{method} ({comparison.evaluator}): {what}"


def figures(ranked: RankedTable, most_confusions: int) -> Iterator[FigureSpec]:
    """Every figure. That of the tests comes last, so that others are drawn while SciPy loads."""
    yield from sweep_specs.score_against_parameters(ranked)
    yield from curve_specs.curves(ranked.comparison)
    yield from curve_specs.drift_events(ranked.comparison)
    yield from figure_specs.scatter_plots(ranked)
    yield from figure_specs.score_against_time(ranked)
    yield from figure_specs.confusion_matrices(ranked.comparison, most_confusions)
    yield from figure_specs.critical_difference(ranked)


def warnings(ranked: RankedTable) -> list[str]:
    """What could mislead a reader who did not know it."""
    statuses = [seen.status for *_, seen in ranked.comparison.observations() if seen.planned]
    lacking = len(statuses) - statuses.count(OK)
    gaps = [f"{lacking} of {len(statuses)} results are failed, damaged or missing."] * bool(lacking)
    return [*gaps, *ranked.comparison.warnings, *ranked.omissions()]


def notes(comparison: ComparisonData) -> list[str]:
    """What else a reader may wonder about."""
    found = []
    splits = {comparison.split(data) for data in comparison.data_sets} - {("", "")}
    if len(splits) == 1:
        [(split, speaks_for)] = splits
        found.append(f"Split: {split}." + f" It speaks for {speaks_for}." * bool(speaks_for))
    elif splits:
        found.append("The splits differ, and the table Splits names each.")
    for n in sorted(set(comparison.seeds.values())):
        names = [name for name, seeds in comparison.seeds.items() if seeds == n]
        whose = (
            "each data set" if len(names) > 1 and names == comparison.data_sets else listed(names)
        )
        found.append(f"The {n} seeds of {whose} count as repeats.")
    aliases = comparison.aliases.items()
    found += [f"“{given}” is the same as “{used}”, and counts once." for given, used in aliases]
    return [*found, *comparison.notes]

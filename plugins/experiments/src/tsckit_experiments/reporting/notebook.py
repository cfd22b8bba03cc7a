"""A Comparison as a data frame, as HTML and as matplotlib's figures."""

import math
from typing import TYPE_CHECKING, Any

from tsckit import TsckitError
from tsckit_experiments.reporting import section, tables
from tsckit_experiments.reporting.comparison import Comparison
from tsckit_experiments.reporting.ranked_table import RankedTable, rank_each
from tsckit_experiments.reporting.renderer import drawn, figure_name
from tsckit_experiments.reporting.templates import filled
from tsckit_experiments.reporting.verdict import verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 30


def frame(comparison: Comparison) -> Any:
    """See `Comparison.to_frame`."""
    try:
        import pandas as pd
    except ImportError as error:
        raise TsckitError("to_frame needs pandas: pip install pandas") from error

    scores = comparison.score_names()
    head = [
        "evaluator",
        "data",
        "classifier",
        "resample",
        "data_run",
        "seed",
        "published",
        "status",
    ]
    rows = [
        [
            *(comparison.evaluator, data, classifier, repeat.resample),
            *(seen.names[1], seen.seed, seen.planned is None, seen.status),
            *(seen.scores.get(name, math.nan) for name in scores),
        ]
        for (classifier, data), pairing in comparison.pairings.items()
        for repeat, seen in pairing.observations.items()
    ]
    return pd.DataFrame(rows, columns=[*head, *scores])


def html(comparison: Comparison) -> str:
    """The verdict and the main tables, by accuracy, with at most 30 rows each."""
    [ranked] = rank_each([comparison])
    whole = [it for it in (tables.ranks_table(ranked), tables.scores_table(ranked)) if it]
    return filled(
        "notebook",
        heading=section.heading(comparison),
        verdict=verdict(ranked),
        warnings=section.warnings(ranked),
        tables=[
            (it._replace(rows=it.rows[:_MOST_ROWS]), len(it.rows[_MOST_ROWS:])) for it in whole
        ],
    )


def figures(ranked: RankedTable, most_confusions: int) -> "dict[str, Figure]":
    """See `Comparison.figures`."""
    specs = section.figures(ranked, most_confusions)
    return {figure_name(ranked.comparison, spec): drawn(spec) for spec in specs}

"""Every score in one tidy CSV: a row per evaluator, data set, classifier and resample."""

import math
from collections.abc import Sequence
from pathlib import Path

from tsckit import atomic_write
from tsckit.toolkit import csv_row
from tsckit_experiments.reporting.comparison_data import ComparisonData


def write_csv(comparisons: Sequence[ComparisonData], path: Path) -> None:
    """Rows with no result are there too, with their status and empty scores."""
    scores = list(dict.fromkeys(name for item in comparisons for name in item.score_names()))
    head = ["evaluator", "data", "classifier", "resample", "status"]
    with atomic_write(path) as file:
        file.write(csv_row([*head, *scores, "seed", "data_fingerprint", "cell", "error"]))
        for comparison in comparisons:
            for classifier, data, resample, seen in comparison.observations():
                if seen.planned is None:
                    continue
                values = (float(seen.scores.get(name, math.nan)) for name in scores)
                row = [comparison.evaluator, data, classifier, str(resample), seen.status]
                row += ["" if math.isnan(value) else repr(value) for value in values]
                row += ["" if seen.seed is None else str(seen.seed), seen.planned.data_key]
                file.write(csv_row([*row, seen.planned.key, seen.reason.partition("\n")[0]]))

"""A results folder for programs and notebooks: data frames, HTML and matplotlib's figures."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import attrs

from tsckit import TsckitError, rules
from tsckit.toolkit import PathLike
from tsckit_experiments.reporting import section, tables
from tsckit_experiments.reporting.comparison_data import ComparisonData
from tsckit_experiments.reporting.gathering import gather
from tsckit_experiments.reporting.ranked_table import rank_each, require_valid
from tsckit_experiments.reporting.renderer import drawn, figure_name
from tsckit_experiments.reporting.selection import selected
from tsckit_experiments.reporting.templates import filled
from tsckit_experiments.reporting.verdict import verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS_SHOWN = 30
_COLUMNS = (
    "evaluator",
    "data",
    "classifier",
    "resample",
    "data_run",
    "seed",
    "published",
    "status",
)


class Comparison(ComparisonData):
    """Everything that one evaluator scored. What differs only in its seeds counts as one.

    Attributes:
        evaluator: Its spec.
        classifiers: Their names, in the order of the plans.
        data_sets: Likewise.
        published: The classifiers whose results were read from other people's files.
    """

    def __repr__(self) -> str:
        sizes = f"{len(self.classifiers)} classifier(s) x {len(self.data_sets)} data set(s)"
        return f"<Comparison under {self.evaluator}: {sizes}>"

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each repeat, and a column for each score.

        `data` and `classifier` are the report's names. `data_run` is the name of the data with its
        seed, and `seed` is the classifier's. A repeat that is lacking has its `status`, and NaN.
        """
        try:
            import pandas as pd
        except ImportError as error:
            raise TsckitError("to_frame needs pandas: pip install pandas") from error

        scores = self.score_names()
        rows = [
            [
                *(self.evaluator, data, classifier, repeat.resample),
                *(seen.names[1], seen.seed, seen.planned is None, seen.status),
                *(seen.scores.get(name, math.nan) for name in scores),
            ]
            for (classifier, data), pairing in self.pairings.items()
            for repeat, seen in pairing.observations.items()
        ]
        return pd.DataFrame(rows, columns=[*_COLUMNS, *scores])

    def figures(
        self,
        *,
        metric: str = "accuracy",
        alpha: float = 0.05,
        confusion: int = 6,
        better: str | None = None,
        focus: str | None = None,
    ) -> "dict[str, Figure]":
        """The figures that `report` draws with these settings, by the names of their files."""
        require_valid("confusion", confusion, rules.integer())
        [ranked] = rank_each([self], metric, alpha, better, focus)
        return {figure_name(self, it): drawn(it) for it in section.figures(ranked, confusion)}

    def _repr_html_(self) -> str:
        [ranked] = rank_each([self])
        whole = [it for it in (tables.ranks_table(ranked), tables.scores_table(ranked)) if it]
        most = _MOST_ROWS_SHOWN
        return filled(
            "notebook",
            heading=section.heading(self),
            verdict=verdict(ranked),
            warnings=section.warnings(ranked),
            tables=[(it._replace(rows=it.rows[:most]), len(it.rows[most:])) for it in whole],
        )


def compare(
    folder: PathLike,
    *,
    published: PathLike | Iterable[PathLike] = (),
    only: str | Iterable[str] = (),
) -> list[Comparison]:
    """Read a results folder: one Comparison for each evaluator that was used.

    Args:
        folder: The results folder.
        published: tsml-eval's tables, or folders of them or of tsml results files, to add.
        only: The classifiers to keep. By default, all.
    """
    found = selected(gather(folder), published, only)
    return [Comparison(**attrs.asdict(it, recurse=False)) for it in found]

"""Resumable experiment plans and HTML reports for tsckit.

`plans` turns a plan into cells, `running` computes them into a results folder, and `reporting`
reads that folder. The last two do their heavy work in the child processes of `processes`.
"""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_experiments.reporting.comparison import Comparison as Comparison, compare as compare
    from tsckit_experiments.reporting.page import report as report
    from tsckit_experiments.reporting.tsml_export import export_tsml as export_tsml
    from tsckit_experiments.running.runner import Summary as Summary, run as run
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "reporting.comparison": "Comparison compare",
            "reporting.page": "report",
            "reporting.tsml_export": "export_tsml",
            "running.runner": "Summary run",
        },
    )

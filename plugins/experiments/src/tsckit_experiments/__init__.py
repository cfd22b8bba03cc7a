"""Resumable experiment plans and HTML reports for tsckit."""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_experiments.comparison import Comparison as Comparison, compare as compare
    from tsckit_experiments.reporting import report as report
    from tsckit_experiments.running import Summary as Summary, run as run
    from tsckit_experiments.tsml_export import export_tsml as export_tsml
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "comparison": "Comparison compare",
            "reporting": "report",
            "running": "Summary run",
            "tsml_export": "export_tsml",
        },
    )

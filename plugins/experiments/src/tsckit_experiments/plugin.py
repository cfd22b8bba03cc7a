"""The hooks of tsckit-experiments."""

import tsckit

TSCKIT_API = 1


@tsckit.hookimpl
def tsckit_commands() -> list[tsckit.Entry]:
    """Offer `tsc run` and `tsc report`."""
    return [
        tsckit.Entry("run", "Run a plan of experiments, or resume it.", f"{__package__}.cli:run"),
        tsckit.Entry(
            "report", "Draw the tables and figures of results.", f"{__package__}.cli:report"
        ),
    ]

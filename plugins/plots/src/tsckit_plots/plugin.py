"""The hooks of tsckit-plots."""

import tsckit

TSCKIT_API = 1


@tsckit.hookimpl
def tsckit_commands() -> list[tsckit.Entry]:
    """Offer `tsc plot`."""
    return [tsckit.Entry("plot", "Draw data, and a model's predictions.", "tsckit_plots.cli:plot")]

"""Draws recordings and cases, with a model's predictions.

`plotting` reads the source once, into a `recording` or a sample of `cases`, which draws itself.
"""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_plots.plotting import plot as plot
else:
    __getattr__ = lazy_exports(__name__, {"plotting": "plot"})

"""Naive Bayes."""

from tsckit import define
from tsckit.data import Floats
from tsckit.toolkit import format_table
from tsckit_online._engine import TreeEngine
from tsckit_online.learner import CompiledLearner


@define
class NaiveBayes(CompiledLearner[TreeEngine]):
    """A normal distribution per class and numeric feature, and smoothed counts per nominal one.

    Its memory does not grow with the number of rows.
    """

    ignores_order = True

    def _make_engine(self, nominal: bytes, saved: Floats | None) -> TreeEngine:
        return TreeEngine(nominal, None, saved)

    def describe(self) -> str:
        """The weight learnt for each class."""
        weights = (f"{weight:,.10g}" for weight in self._current_engine().node(0)[1])
        return format_table([("class", "weight"), *zip(self.schema_.classes, weights, strict=True)])

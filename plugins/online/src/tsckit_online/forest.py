"""The adaptive random forest."""

import math
from typing import Any

import numpy as np

from tsckit import Batch, define, param, resolve_seed, resolve_threads, rules
from tsckit.data import Array, Floats
from tsckit.toolkit import format_table
from tsckit_online._engine import MOST_POISSON_MEAN, MOST_TREES, ForestEngine
from tsckit_online.describe import TreeSize, measure, summary
from tsckit_online.tree import TreeLearner, inherited

_VISITS_PER_THREAD = 2000  # of a tree by a row; fewer take less time than starting a thread
_DELTA = rules.optional(rules.real(above=0, below=1))
_FEATURES = rules.Rule(
    "a share above 0 and at most 1.0, a whole number from 1, or sqrt",
    lambda value: any(
        rule.accepts(value)
        for rule in (rules.real(above=0, most=1), rules.integer(1), rules.choice("sqrt"))
    ),
)


@define
class AdaptiveRandomForest(TreeLearner[ForestEngine]):
    """Hoeffding trees on resampled rows and random features, each replaced when its errors rise.

    Gomes and others (2017), with the defaults of MOA except for `trees` and `binary_splits`.
    """

    _per_tree = " in each tree"

    grace_period: int = inherited(TreeLearner, "grace_period", default=50)
    delta: float = inherited(TreeLearner, "delta", default=0.01)
    binary_splits: bool = inherited(TreeLearner, "binary_splits", default=True)
    trees: int = param(10, "The number of trees.", rules.integer(1, MOST_TREES))
    max_features: float | int | str = param(
        0.6,
        "How many features each leaf picks: a share such as 0.6 or 1.0, a count such as 1 or 5, or "
        "sqrt for one more than the root of their number.",
        _FEATURES,
    )
    poisson_mean: float = param(
        6,
        "The mean of the random weight with which a tree learns a row.",
        rules.real(above=0, most=MOST_POISSON_MEAN),
    )
    warning_delta: float | None = param(
        0.01, "ADWIN's delta for starting a background tree; none for no such trees.", _DELTA
    )
    drift_delta: float | None = param(
        0.001, "ADWIN's delta for replacing a tree; none never to replace one.", _DELTA
    )
    weighted_votes: bool = param(True, "Weigh each tree's vote by its accuracy.", rules.flag)
    memory_limit: int | str | None = param(
        "256MB",
        "The most that the forest may take. A tree that fills its share keeps only the class "
        "counts of its least promising leaves.",
        rules.optional(rules.size),
    )
    n_jobs: int | None = param(
        -1, "Threads; -1 for all cores. They change no answer.", rules.threads
    )
    random_state: int | None = param(0, "Seeds the weights and the features.", rules.seed)

    @property
    def size(self) -> TreeSize:
        """The nodes and leaves of the trees that vote, the greatest depth, and all the bytes."""
        return self._total(self._tree_sizes())

    def drift_rows(self, start: int = 0) -> Array:
        """The rows, from `start` on, at which one or more trees were replaced.

        Rows are numbered from 0 as they are learnt. The latest 1,024 of each tree are kept.
        """
        return self._event_rows(start, warnings=False)

    def warning_rows(self, start: int = 0) -> Array:
        """As `drift_rows`, for the rows at which a background tree was started."""
        return self._event_rows(start, warnings=True)

    def describe(self) -> str:
        """The size of the forest, and a line for each tree."""
        sizes = self._tree_sizes()
        lines = [("tree", "leaves", "depth", "accuracy", "warnings", "replaced", "background")]
        for index, size in enumerate(sizes):
            accuracy, warnings, drifts, warned = self.engine_.member(index)
            lines.append(
                (
                    str(index),
                    f"{size.leaves:,}",
                    str(size.depth),
                    "" if math.isnan(accuracy) else f"{accuracy:.3f}",
                    f"{warnings:,}",
                    f"{drifts:,}",
                    "yes" if warned else "no",
                )
            )
        return f"{len(sizes):,} trees, {summary(self._total(sizes))}\n\n{format_table(lines)}"

    def _tree_sizes(self) -> list[TreeSize]:
        self.require_fitted()
        engine = self._current_engine()
        return [measure(engine, index) for index in range(engine.n_members)]

    def _total(self, sizes: list[TreeSize]) -> TreeSize:
        nodes, leaves, active, depths, _ = zip(*sizes, strict=True)
        return TreeSize(sum(nodes), sum(leaves), sum(active), max(depths), self.model_bytes())

    def _event_rows(self, start: int, warnings: bool) -> Array:
        if not hasattr(self, "engine_"):
            return np.empty(0, dtype=np.int64)
        return self.engine_.drift_rows(start, warnings)

    def _threads(self, data: Batch) -> int:
        trees = self.engine_.n_members
        useful = min(trees, trees * len(data) // _VISITS_PER_THREAD)
        return min(useful, resolve_threads(self.n_jobs)) if useful > 1 else 1

    def _make_engine(self, nominal: bytes, saved: Floats | None) -> ForestEngine:
        settings = self._settings() | {
            "subspace": _features_per_leaf(self.max_features, len(nominal)),
            "grace_period": self.grace_period * (1 - 1e-9),  # so that rounding delays no attempt
        }
        engine = ForestEngine(nominal, settings, saved)
        if saved is None:
            seeds = np.random.SeedSequence(resolve_seed(self.random_state))
            engine.seed(seeds.generate_state(self.trees, np.uint64).tolist())
        return engine


def _features_per_leaf(wanted: Any, width: int) -> int:
    if wanted == "sqrt":
        count = round(math.sqrt(width)) + 1
    else:
        count = wanted if rules.integer().accepts(wanted) else wanted * width + 0.5
    return min(max(int(count), 1), width)

"""The Hoeffding tree."""

from typing import Any

from tsckit import Batch, LimitError, ParameterError, define, notify, param, rules
from tsckit.data import Codes, Floats
from tsckit.units import format_size, parse_size
from tsckit_online._engine import LEAF_RULES
from tsckit_online.describe import TreeSize, measure, rule_lines
from tsckit_online.learner import CompiledLearner


@define
class HoeffdingTree(CompiledLearner):
    """A decision tree that splits a leaf once enough rows show which feature is best there.

    Domingos and Hulten (2000), with the numeric splits, leaves and defaults of MOA.
    """

    leaf: str = param(
        "adaptive",
        "How a leaf predicts: by majority class, by Naive Bayes, or by whichever has done better.",
        rules.choice(*LEAF_RULES),
    )
    grace_period: int = param(
        200, "The weight that a leaf learns between attempts to split.", rules.integer(1)
    )
    delta: float = param(
        1e-7, "The accepted chance of splitting on the wrong feature.", rules.real(above=0, most=1)
    )
    tau: float = param(
        0.05,
        "A tie between features is broken once the Hoeffding bound is below this.",
        rules.real(least=0, most=1),
    )
    criterion: str = param("info_gain", "How splits are scored.", rules.choice("info_gain", "gini"))
    min_branch_fraction: float = param(
        0.01,
        "With info_gain, two branches must each get more than this share of the weight.",
        rules.real(least=0, most=0.5),
    )
    split_points: int = param(
        10, "The number of thresholds tried per numeric feature.", rules.integer(1, 10_000)
    )
    binary_splits: bool = param(
        False, "Split a nominal feature only into one value and the rest.", rules.flag
    )
    nb_threshold: float = param(
        0, "With leaf=nb, the weight that a leaf needs to use Naive Bayes.", rules.real(least=0)
    )
    preprune: bool = param(True, "Let leaving a leaf whole compete with its splits.", rules.flag)
    remove_poor_features: bool = param(
        False, "With leaf=mc, stop trying a leaf's clearly inferior features.", rules.flag
    )
    memory_limit: int | str | None = param(
        "256MB",
        "The most that the tree may take. At the limit, the least promising leaves stop learning "
        "anything but their class counts.",
        rules.optional(rules.size),
    )
    stop_at_limit: bool = param(
        False, "Never split again once the memory limit has been reached.", rules.flag
    )

    @property
    def size(self) -> TreeSize:
        """Counts of the nodes, leaves and bytes, and the depth."""
        self.require_fitted()
        return measure(self.engine_)

    def describe(self) -> str:
        """The size of the tree, and the tree as nested rules."""
        size = self.size
        summary = (
            f"{size.nodes:,} nodes, {size.leaves:,} leaves ({size.active_leaves:,} active), "
            f"depth {size.depth}, {format_size(size.bytes)}"
        )
        return "\n".join([summary, "", *rule_lines(self.engine_, self.schema_)])

    def check_data(self, train: Batch, test: Batch | None = None) -> None:
        """Refuse settings that clash too, so that a plan does so before any work."""
        self._check_settings()
        super().check_data(train, test)

    def _check_settings(self) -> None:
        if self.remove_poor_features and self.leaf != "mc":
            raise ParameterError(
                f"{self.name}: remove_poor_features needs leaf=mc, since Naive Bayes leaves "
                "use every feature"
            )

    def _growth(self) -> dict[str, Any]:
        self._check_settings()
        return self.get_params() | {
            "leaf": LEAF_RULES[self.leaf],
            "gini": self.criterion == "gini",
            "memory_limit": self._limit_bytes(),
        }

    def _limit_bytes(self) -> int:
        unlimited = 2**62
        return min(parse_size(self.memory_limit or unlimited), unlimited)

    def _start(self) -> None:
        super()._start()
        least = 2 * self.engine_.leaf_bytes(max(len(self.labels_), 2))
        if self._limit_bytes() < least:
            raise LimitError(
                f"{self.name}: memory_limit={self.memory_limit} cannot hold two leaves of "
                f"{self.shape_.length:,} features; give at least {format_size(least)}"
            )

    def _run(self, X: Floats, y: Codes, weights: Floats | None, answers: Codes | None) -> None:
        had_room = not self.engine_.limit_reached
        super()._run(X, y, weights, answers)
        if had_room and self.engine_.limit_reached:
            notify(
                f"{self.name} has reached its memory_limit of {format_size(self._limit_bytes())}; "
                "its least promising leaves now keep only class counts"
            )

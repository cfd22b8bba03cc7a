"""The Hoeffding tree."""

from typing import Any

from tsckit import ParameterError, define, param, rules
from tsckit.units import format_size, parse_size
from tsckit_online._engine import LEAF_RULES, UNLIMITED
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
        return measure(self._current_engine())

    def describe(self) -> str:
        """The size of the tree, and the tree as nested rules."""
        size = self.size
        summary = (
            f"{size.nodes:,} nodes, {size.leaves:,} leaves ({size.active_leaves:,} active), "
            f"depth {size.depth}, {format_size(size.bytes)}"
        )
        return "\n".join([summary, "", *rule_lines(self.engine_, self.schema_)])

    def _growth(self) -> dict[str, Any]:
        if self.remove_poor_features and self.leaf != "mc":
            raise ParameterError(
                f"{self.name}: remove_poor_features needs leaf=mc, since Naive Bayes leaves "
                "use every feature"
            )
        return self.get_params(deep=False) | {
            "leaf": LEAF_RULES[self.leaf],
            "gini": self.criterion == "gini",
            "memory_limit": min(parse_size(self.memory_limit or UNLIMITED), UNLIMITED),
        }

"""The Hoeffding tree, the adaptive one, and the settings that they share with the forest."""

from typing import Any, ClassVar

import attrs
import numpy as np

from tsckit import ParameterError, Schema, Shape, define, param, rules
from tsckit.data import Array, Floats
from tsckit.units import parse_size
from tsckit_online._engine import LEAF_RULES, UNLIMITED, TreeEngine
from tsckit_online.describe import TreeSize, measure, rule_lines, summary
from tsckit_online.learner import AnyEngine, CompiledLearner

# The engine's settings that not every learner offers.
_UNOFFERED = {
    "nb_threshold": 0,
    "preprune": True,
    "remove_poor_features": False,
    "stop_at_limit": False,
}


@define
class TreeLearner(CompiledLearner[AnyEngine]):
    """A learner that grows Hoeffding trees."""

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

    def _settings(self) -> dict[str, Any]:
        """The parameters as the engine takes them."""
        params = _UNOFFERED | self.get_params(deep=False)
        return params | {
            "leaf": LEAF_RULES[self.leaf],
            "gini": self.criterion == "gini",
            "memory_limit": min(parse_size(params["memory_limit"] or UNLIMITED), UNLIMITED),
        }


def inherited(owner: type, name: str, default: Any = None) -> Any:
    """Declare a parameter as `owner` does, perhaps with another default."""
    field = attrs.fields_dict(owner)[name]
    default = field.default if default is None else default
    return attrs.field(default=default, validator=field.validator, metadata=field.metadata)


class _SingleTree(TreeLearner[TreeEngine]):
    _adapts: ClassVar[bool]

    @property
    def size(self) -> TreeSize:
        """Counts of the nodes, leaves and bytes, and the depth."""
        self.require_fitted()
        return measure(self._current_engine())

    def describe(self) -> str:
        """The size of the tree, and the tree as nested rules."""
        return "\n".join([self._summary(), "", *rule_lines(self.engine_, self.schema_)])

    def _summary(self) -> str:
        return summary(self.size)

    def _make_engine(self, nominal: bytes, saved: Floats | None) -> TreeEngine:
        return TreeEngine(nominal, self._settings() | {"adapts": self._adapts}, saved)


@define
class HoeffdingTree(_SingleTree):
    """A decision tree that splits a leaf once enough rows show which feature is best there.

    Domingos and Hulten (2000), with the numeric splits, leaves and defaults of MOA.
    """

    _adapts = False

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

    def _check_input(self, schema: Schema, shape: Shape) -> None:
        self._settings()  # which refuses those that clash
        super()._check_input(schema, shape)

    def _settings(self) -> dict[str, Any]:
        if self.remove_poor_features and self.leaf != "mc":
            raise ParameterError(
                f"{self.name}: remove_poor_features needs leaf=mc, since Naive Bayes leaves "
                "use every feature"
            )
        return super()._settings()


@define
class HoeffdingAdaptiveTree(_SingleTree):
    """A Hoeffding tree that replaces a branch when the errors below it rise.

    Bifet and Gavalda (2009), as MOA has it.
    """

    _adapts = True

    preprune: bool = inherited(HoeffdingTree, "preprune")
    memory_limit: int | str | None = inherited(HoeffdingTree, "memory_limit")
    stop_at_limit: bool = inherited(HoeffdingTree, "stop_at_limit")

    @property
    def alternates(self) -> int:
        """How many leaves are being trained to replace a branch. `size` leaves them out."""
        voting = self.size.nodes
        return self.engine_.n_nodes - voting

    def drift_rows(self, start: int = 0) -> Array:
        """The rows, from `start` on, at which a branch's errors rose and it got an alternate.

        Rows are numbered from 0 as they are learnt. The latest 1,024 drifts are kept.
        """
        if not hasattr(self, "engine_"):
            return np.empty(0, dtype=np.int64)
        return self.engine_.drift_rows(start)

    def _summary(self) -> str:
        return f"{super()._summary()}, {self.alternates:,} alternates"

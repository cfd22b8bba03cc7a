"""Domingos and Hulten's stream that is labelled by a random tree."""

from typing import Any

from tsckit import ParameterError, Schema, define, param, rules
from tsckit_generators._kernels import RandomTreeRows, Rows
from tsckit_generators.generator import JAVA_SEED, Generator, numbered_schema

_MOST_NODES = 5_000_000


@define
class RandomTree(Generator):
    """Uniform nominal and numeric features. A decision tree, drawn at random, gives the class.

    The rows are those of MOA's RandomTreeGenerator, bit for bit.
    """

    classes: int = param(2, "The number of classes, labelled 0, 1, ...", rules.integer(2, 65_536))
    nominal: int = param(5, "The number of nominal features.", rules.integer(0, 100_000))
    numeric: int = param(5, "The number of numeric features.", rules.integer(0, 100_000))
    values: int = param(5, "The number of values of a nominal feature.", rules.integer(2, 65_536))
    depth: int = param(5, "The greatest depth of the tree.", rules.integer(1, 100))
    first_leaf_depth: int = param(3, "The least depth of a leaf.", rules.integer(0, 100))
    leaf_fraction: float = param(
        0.15, "The share of nodes that are leaves, from that depth on.", rules.real(least=0, most=1)
    )
    model_seed: int = param(1, "Seeds the tree.", JAVA_SEED)
    seed: int = param(1, "Another seed gives other rows.", JAVA_SEED)

    def _rows(self, settings: dict[str, Any]) -> Rows:
        if not self.numeric and self.nominal < self.depth:
            raise ParameterError(
                f"random_tree: a tree of depth {self.depth} could run out of features to test: "
                f"give it a numeric feature, or at least {self.depth} nominal ones"
            )
        try:
            return RandomTreeRows(**settings, most_nodes=_MOST_NODES)
        except OverflowError:
            raise ParameterError(
                f"random_tree: the tree has more than {_MOST_NODES:,} nodes: "
                "lower depth or values, or raise leaf_fraction"
            ) from None

    def _schema(self) -> Schema:
        values = dict.fromkeys(range(self.nominal), self.values)
        return numbered_schema(self.nominal + self.numeric, self.classes, values)

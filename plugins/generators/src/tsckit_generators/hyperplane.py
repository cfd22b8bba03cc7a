"""Hulten, Spencer and Domingos's rotating hyperplane."""

from typing import Any

from tsckit import ParameterError, Schema, define, param, rules
from tsckit_generators._kernels import HyperplaneRows, Rows
from tsckit_generators.generator import JAVA_SEED, PERCENTAGE, Generator, numbered_schema


@define
class Hyperplane(Generator):
    """Rows in the unit cube. The class is their side of a plane, whose weights may drift.

    The rows are those of MOA's HyperplaneGenerator, bit for bit.
    """

    features: int = param(10, "The number of features.", rules.integer(1, 1_000_000))
    drifting: int = param(2, "How many of the weights drift.", rules.integer())
    speed: float = param(
        0.0,
        "How far a drifting weight moves per row. Weights start from 0 to 1.",
        rules.real(least=0, most=1),
    )
    noise: int = param(5, "The percentage of labels that are flipped.", PERCENTAGE)
    reversal: int = param(10, "The percentage of rows at which a weight turns back.", PERCENTAGE)
    seed: int = param(1, "Another seed gives other rows.", JAVA_SEED)

    def _rows(self, settings: dict[str, Any]) -> Rows:
        if self.drifting > self.features:
            raise ParameterError(
                f"hyperplane: drifting must be at most features, {self.features}, "
                f"not {self.drifting}"
            )
        return HyperplaneRows(**settings)

    def _schema(self) -> Schema:
        return numbered_schema(self.features, 2)

"""The RandomRBF stream."""

from typing import Any

from tsckit import ParameterError, Schema, define, param, rules
from tsckit_generators._kernels import RbfRows, Rows
from tsckit_generators.generator import JAVA_SEED, Generator, numbered_schema

_MOST_COORDINATES = 100_000_000


@define
class RandomRBF(Generator):
    """Rows scattered around random centroids, each of which has a class, a spread and a weight.

    The rows are those of MOA's RandomRBFGenerator and RandomRBFGeneratorDrift, bit for bit.
    """

    features: int = param(10, "The number of features.", rules.integer(1, 1_000_000))
    classes: int = param(2, "The number of classes, labelled 0, 1, ...", rules.integer(2, 65_536))
    centroids: int = param(50, "The number of centroids.", rules.integer(1, 1_000_000))
    model_seed: int = param(1, "Seeds the centroids.", JAVA_SEED)
    instance_seed: int = param(1, "Seeds the rows drawn around them.", JAVA_SEED)
    drift_speed: float = param(
        0.0, "How far a drifting centroid moves per row, in the unit cube.", rules.real(least=0)
    )
    drift_centroids: int = param(50, "How many of the centroids drift.", rules.integer())

    def _rows(self, settings: dict[str, Any]) -> Rows:
        if self.features * self.centroids > _MOST_COORDINATES:
            raise ParameterError(
                f"rbf: features x centroids must be at most {_MOST_COORDINATES:,}, "
                f"not {self.features:,} x {self.centroids:,}"
            )
        return RbfRows(**settings)

    def _schema(self) -> Schema:
        return numbered_schema(self.features, self.classes)

"""The RandomRBF stream."""

from collections.abc import Iterator

from tsckit import Batch, ParameterError, Schema, Source, define, param, rules
from tsckit_generators._rbf import RbfRows
from tsckit_generators.batching import batch_spans

_JAVA_SEED = rules.integer(-(2**63))
_MOST_COORDINATES = 100_000_000


@define
class RandomRBF(Source):
    """Rows scattered around random centroids, each of which has a class, a spread and a weight.

    The rows are those of MOA's RandomRBFGenerator and RandomRBFGeneratorDrift, bit for bit.
    """

    n: int = param(10_000, "The number of rows.", rules.integer(1), bare=True)
    features: int = param(10, "The number of features.", rules.integer(1, 1_000_000))
    classes: int = param(2, "The number of classes, labelled 0, 1, ...", rules.integer(2, 65_536))
    centroids: int = param(50, "The number of centroids.", rules.integer(1, 1_000_000))
    model_seed: int = param(1, "Seeds the centroids.", _JAVA_SEED)
    instance_seed: int = param(1, "Seeds the rows drawn around them.", _JAVA_SEED)
    drift_speed: float = param(
        0.0, "How far a drifting centroid moves per row, in the unit cube.", rules.real(least=0)
    )
    drift_centroids: int = param(50, "How many of the centroids drift.", rules.integer())

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return self.n

    def read(self) -> Batch:
        """All the rows, drawn straight into one Batch."""
        return Batch(*self._rows().take(self.n), self._schema())

    def _batches(self, size: int) -> Iterator[Batch]:
        rows, schema = self._rows(), self._schema()
        for start, count in batch_spans(self.n, size, self.features):
            yield Batch(*rows.take(count), schema, start=start)

    def _rows(self) -> RbfRows:
        if self.features * self.centroids > _MOST_COORDINATES:
            raise ParameterError(
                f"rbf: features x centroids must be at most {_MOST_COORDINATES:,}, "
                f"not {self.features:,} x {self.centroids:,}"
            )
        settings = self.get_params()
        del settings["n"]
        return RbfRows(**settings)

    def _schema(self) -> Schema:
        return Schema(
            columns=tuple(f"att{number}" for number in range(1, self.features + 1)),
            classes=tuple(map(str, range(self.classes))),
            declared=self.classes,
        )

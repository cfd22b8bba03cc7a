"""Street and Kim's SEA stream."""

from typing import Any

from tsckit import Schema, define, param, rules
from tsckit_generators._kernels import Rows, SeaRows
from tsckit_generators.generator import JAVA_SEED, PERCENTAGE, Generator, numbered_schema


@define
class SEA(Generator):
    """Three features from 0 to 10. The class says whether the first two sum to over a threshold.

    The rows are those of MOA's SEAGenerator, bit for bit.
    """

    function: int = param(1, "Picks the threshold: 8, 9, 7 or 9.5.", rules.integer(1, 4))
    noise: int = param(10, "The percentage of labels that are flipped.", PERCENTAGE)
    balance: bool = param(False, "The classes take turns, before noise.", rules.flag)
    seed: int = param(1, "Another seed gives other rows.", JAVA_SEED)

    def _rows(self, settings: dict[str, Any]) -> Rows:
        return SeaRows(**settings)

    def _schema(self) -> Schema:
        return numbered_schema(3, 2)

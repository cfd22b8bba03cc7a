"""Breiman's stream of digits on a faulty display."""

from typing import Any

from tsckit import ParameterError, Schema, define, param, rules
from tsckit_generators._kernels import LedRows, Rows
from tsckit_generators.generator import JAVA_SEED, PERCENTAGE, Generator, numbered_schema


@define
class LED(Generator):
    """The seven segments of a digit, each on or off, and 17 features that are pure noise.

    The rows are those of MOA's LEDGenerator and LEDGeneratorDrift, bit for bit.
    """

    noise: int = param(10, "The percentage of segments that are flipped.", PERCENTAGE)
    irrelevant: bool = param(True, "Add the 17 features of noise.", rules.flag)
    swapped: int = param(
        0, "How many segments change places with features of noise.", rules.integer(0, 7)
    )
    seed: int = param(1, "Another seed gives other rows.", JAVA_SEED)

    def _rows(self, settings: dict[str, Any]) -> Rows:
        if self.swapped and not self.irrelevant:
            raise ParameterError("led: swapped needs irrelevant=true, for features to swap with")
        return LedRows(**settings)

    def _schema(self) -> Schema:
        features = 24 if self.irrelevant else 7
        return numbered_schema(features, 10, dict.fromkeys(range(features), 2))

"""Agrawal, Imielinski and Swami's stream of loan applicants."""

from typing import Any

from tsckit import Schema, define, param, rules
from tsckit_generators._kernels import AgrawalRows, Rows
from tsckit_generators.generator import JAVA_SEED, Generator, numbered_schema

_COLUMNS = ["salary", "commission", "age", "level", "car", "zip", "house", "years", "loan"]


@define
class Agrawal(Generator):
    """Six numeric and three nominal facts about a person, and one of ten rules for the class.

    The rows are those of MOA's AgrawalGenerator, bit for bit.
    """

    function: int = param(1, "Picks the rule.", rules.integer(1, 10))
    perturbation: float = param(
        0.05,
        "How far a number may move after labelling, as a share of its range.",
        rules.real(least=0, most=1),
    )
    balance: bool = param(False, "The classes take turns.", rules.flag)
    seed: int = param(1, "Another seed gives other rows.", JAVA_SEED)

    def _rows(self, settings: dict[str, Any]) -> Rows:
        return AgrawalRows(**settings)

    def _schema(self) -> Schema:
        return numbered_schema(_COLUMNS, 2, {3: 5, 4: 20, 5: 9})

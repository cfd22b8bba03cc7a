from typing import Any

from tsckit import Schema
from tsckit.data import Array, Codes, Floats

MOST_CLASSES: int
MOST_CATEGORIES: int
UNLIMITED: int
LEAF_RULES: dict[str, int]

class Engine:
    nominal: bytes
    n_classes: int
    n_nodes: int
    n_bytes: int
    memory_limit: int
    limit_reached: bool
    def __init__(
        self, nominal: bytes, growth: dict[str, Any] | None, saved: Floats | None = None
    ) -> None: ...
    def leaf_bytes(self, n_classes: int) -> int: ...
    def reserve_classes(self, count: int) -> None: ...
    def run(
        self,
        X: Floats,
        labels: Codes | None = None,
        weights: Floats | None = None,
        answers: Codes | None = None,
    ) -> None: ...
    def probabilities(self, X: Floats) -> Floats: ...
    def is_unused(self, feature: int) -> bool: ...
    def serialise(self, nominal: bytes | None = None) -> Floats: ...
    def node(self, index: int) -> tuple[str, list[float], int, float, list[int]]: ...

class SingleRows:
    schema: Schema
    def __init__(self, engine: Engine, schema: Schema, labels: Array) -> None: ...
    def step(self, x: Any, label: Any) -> int: ...
    def step_table(self, X: Any, y: Any) -> Array | None: ...
    def knows(self, labels: Any) -> bool: ...

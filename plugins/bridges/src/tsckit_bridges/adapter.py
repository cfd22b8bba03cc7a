"""Makes parts of the objects of scikit-learn, aeon and river."""

import io
from collections.abc import Iterable, Mapping
from typing import Any

import tsckit
from tsckit_bridges.aeon_bridge import AeonBridge
from tsckit_bridges.objects import comes_from
from tsckit_bridges.river_bridge import RiverBridge
from tsckit_bridges.river_source import Pairs, RiverSource
from tsckit_bridges.sklearn_bridge import SklearnBridge

_BRIDGES = (AeonBridge, RiverBridge, SklearnBridge)  # aeon's objects are scikit-learn's too
_MARKS_OF_A_TABLE = ("shape", "columns", "schema", "__array__", "read")


def adapt(kind: str, value: Any) -> tsckit.Classifier | tsckit.Source | None:
    """A bridge around a library's classifier, or a source of `(dict, label)` pairs; else None."""
    if kind == "source":
        return RiverSource(rows=Pairs(value)) if _holds_pairs(value) else None
    bridge = next((it for it in _BRIDGES if comes_from(value, it.library)), None)
    return bridge.around(value) if bridge else None


def _holds_pairs(value: Any) -> bool:
    """Only a list is looked into, since anything else might lose the row that is read."""
    if isinstance(value, list | tuple):
        first = value[0] if value else None
        return isinstance(first, tuple | list) and bool(first) and isinstance(first[0], Mapping)
    if not isinstance(value, Iterable) or isinstance(value, Mapping | bytes | io.IOBase):
        return False
    return not any(hasattr(type(value), mark) for mark in _MARKS_OF_A_TABLE)

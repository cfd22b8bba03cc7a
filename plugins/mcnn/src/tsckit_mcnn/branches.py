"""The classifier's `transformations`: their rule, and the form in which they are saved."""

from collections.abc import Mapping
from typing import Any

from tsckit import rules
from tsckit_mcnn.transforms import Downsample, Identity, MovingAvg

Transformations = Mapping[str, Mapping[str, Any]]
_BUILT_IN = {cls.__name__: cls for cls in (Identity, MovingAvg, Downsample)}


def _is_entry(entry: object) -> bool:
    if not (
        isinstance(entry, Mapping) and "class" in entry and entry.keys() <= {"class", "params"}
    ):
        return False
    maker = entry["class"]
    known = maker in _BUILT_IN if isinstance(maker, str) else callable(maker)
    return known and isinstance(entry.get("params", ()), list | tuple | range)


RULE = rules.Rule(
    'in Python, a dict of entries {"class": T, "params": [...]}',
    lambda value: (
        isinstance(value, Mapping) and bool(value) and all(map(_is_entry, value.values()))
    ),
)


def with_classes(given: Transformations) -> Transformations:
    """As the network takes them."""
    return {
        key: {**entry, "class": _BUILT_IN.get(entry["class"], entry["class"])}
        for key, entry in given.items()
    }


def with_names(given: Transformations) -> Transformations:
    """With a name for each class of this package, so that a file can hold it."""
    names = {cls: name for name, cls in _BUILT_IN.items()}
    return {
        key: {"class": names.get(it["class"], it["class"]), "params": list(it.get("params", ()))}
        for key, it in given.items()
    }


def of_own_classes(given: Transformations) -> list[str]:
    """The keys of the entries that need the user's code."""
    return [key for key, entry in with_names(given).items() if not isinstance(entry["class"], str)]

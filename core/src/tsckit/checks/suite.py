"""How a check is declared, and how it reports."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Test = Callable[[Any], None]


class Violation(Exception):
    """Says what happened instead."""


class NotApplicable(Exception):
    """Says why there is nothing to check in this part."""


class Check(NamedTuple):
    """A test, named by its function and explained by its docstring."""

    name: str
    expected: str
    remedy: str
    test: Test


class Suite(list[Check]):
    """The checks of one kind of part."""

    def add(self, remedy: str) -> Callable[[Test], Test]:
        """Decorate a test, saying what to change if it fails."""

        def register(test: Test) -> Test:
            self.append(Check(test.__name__, inspect.getdoc(test) or "", remedy, test))
            return test

        return register


def require(holds: object, happened: str) -> None:
    """Fail unless something holds."""
    if not holds:
        raise Violation(happened)


def require_same(first: Any, second: Any, when: str, tolerance: float = 0.0) -> None:
    """Fail, showing the first difference, unless two arrays are equal."""
    first, second = np.asarray(first), np.asarray(second)
    require(first.shape == second.shape, f"{when}, shape {first.shape} became {second.shape}")
    if first.dtype.kind == second.dtype.kind == "f":
        same = np.isclose(first, second, rtol=0, atol=tolerance, equal_nan=True)
    else:
        same = first.astype(object) == second.astype(object)
    for place in map(tuple, np.argwhere(~same)):
        raise Violation(f"{when}, {first[place]} became {second[place]} in row {place[0]}")

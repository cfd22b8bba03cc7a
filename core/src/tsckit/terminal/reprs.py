"""Reprs that stay short, whatever an object holds."""

import reprlib
from collections.abc import Mapping
from typing import Any


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxdict, self.maxlist, self.maxtuple = 3, 6, 8, 8
        self.maxstring, self.maxother = 120, 240

    def repr_instance(self, value: Any, level: int) -> str:
        shape = getattr(value, "shape", None)
        if isinstance(shape, tuple) and shape:
            return f"<{type(value).__name__} {'x'.join(map(str, shape))}>"
        return super().repr_instance(value, level)


def short_repr(owner: object, fields: Mapping[str, object]) -> str:
    """`Class(key=value, ...)`, with long values cut, and arrays and frames given by shape."""
    text = _Brief().repr
    return f"{type(owner).__name__}({', '.join(f'{k}={text(v)}' for k, v in fields.items())})"


def repr_of(owner: object, names: str) -> str:
    """`short_repr` of the attributes whose names are given, separated by spaces."""
    return short_repr(owner, {name: getattr(owner, name) for name in names.split()})

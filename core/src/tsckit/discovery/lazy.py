"""Package attributes that import their module on first use."""

import importlib
import sys
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import Any


def lazy_exports(package: str, names: Mapping[str, str]) -> Callable[[str], Any]:
    """Make a package's `__getattr__` from {submodule: "its public names, space-separated"}.

    A submodule that starts with `..` is a sibling of the package, as in a relative import.
    """
    homes = {name: module for module, public in names.items() for name in public.split()}

    def load(name: str) -> Any:
        if name not in homes and name.isidentifier() and find_spec(f"{package}.{name}"):
            return importlib.import_module(f"{package}.{name}")  # such as tsckit.toolkit
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        home = homes[name] if homes[name].startswith(".") else f".{homes[name]}"
        value = getattr(importlib.import_module(home, package), name)
        setattr(sys.modules[package], name, value)
        return value

    vars(sys.modules[package]).update(
        __all__=sorted(homes), __dir__=lambda: sorted({*homes, *vars(sys.modules[package])})
    )
    return load

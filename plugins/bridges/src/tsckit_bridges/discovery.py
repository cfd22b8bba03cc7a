"""Finds a library's own classifiers. A user's text is only ever compared, never imported."""

import functools
import importlib
import inspect
import pkgutil
from pathlib import Path


@functools.cache
def exported_classes(package: str, base: str, mentioning: str = "") -> dict[str, type]:
    """The concrete subclasses of `base` that the public modules of a package export, by name.

    Importing a whole library takes seconds, so `mentioning` skips modules that lack that word.
    """
    parent = pkgutil.resolve_name(base)
    found: dict[str, type] = {}
    for name, source in _public_modules(package).items():
        if mentioning in source.read_text(encoding="utf-8"):
            module = importlib.import_module(f"{package}.{name}")
            found |= {
                key: cls
                for key, cls in inspect.getmembers(module, inspect.isclass)
                if key in getattr(module, "__all__", ()) or cls.__module__ == module.__name__
                if issubclass(cls, parent) and not inspect.isabstract(cls) and key[0] != "_"
            }
    return found


def _public_modules(package: str) -> dict[str, Path]:
    folder = Path(importlib.import_module(package).__path__[0])
    sources = {path.parent.name: path for path in folder.glob("[!_]*/__init__.py")}
    sources |= {path.stem: path for path in folder.glob("[!_]*.py")}
    return {name: sources[name] for name in sorted(sources.keys() - {"base", "conftest"})}

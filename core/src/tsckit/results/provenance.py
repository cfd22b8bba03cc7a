"""Which software makes a result. A version alone misses code that is being worked on."""

import dis
import functools
import hashlib
import platform
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from tsckit.discovery.registry import CORE, installed
from tsckit.storage.container import fingerprint

_SOURCE_SUFFIXES = (".py", ".pyx", ".pxi", ".pxd")
_PLAIN_VALUES = (bool, int, float, str, bytes, tuple, list, dict, frozenset, set, CodeType)
_DIGEST_LENGTH = 16


def provenance(cls: type) -> dict[str, Any]:
    """A part's plugin and its version, a hash of its code, and any library that does its work.

    A class names such a library, as pip knows it, in its attribute `distribution`.
    """
    supplier = installed().supplier_of(cls)
    plugin = supplier.distribution if supplier else ""
    library = getattr(cls, "distribution", None)
    return {
        "distribution": plugin,
        "version": installed().versions.get(plugin, ""),
        "code": _package_digest(cls.__module__.partition(".")[0]) if plugin else _class_digest(cls),
        "libraries": {library: installed_version(library)} if isinstance(library, str) else {},
    }


@functools.cache
def installed_version(distribution: str) -> str | None:
    """A version as cells record it, without a mark such as `+cpu`. None if not installed."""
    from importlib import metadata

    try:
        return metadata.version(distribution).partition("+")[0]
    except metadata.PackageNotFoundError:
        return None


def clear_caches() -> None:
    """Read versions and source files afresh: a notebook outlives edits and upgrades."""
    installed_version.cache_clear()
    _package_digest.cache_clear()


def software_versions() -> dict[str, str | None]:
    """The versions of Python, the core, and each library that this process has loaded."""
    libraries = {
        name: getattr(module, "__dict__", {}).get("__version__")
        for name, module in sys.modules.copy().items()
        if name.isalnum() and name not in sys.stdlib_module_names
    }
    stated = {name: str(text) for name, text in libraries.items() if isinstance(text, str)}
    return {"python": platform.python_version(), CORE: installed_version(CORE), **stated}


@functools.cache
def _package_digest(name: str) -> str:
    """A hash of the source files of a package, or of a lone module."""
    module = sys.modules[name]
    inside = (
        path for folder in getattr(module, "__path__", ()) for path in Path(folder).rglob("*")
    )
    digest = hashlib.sha256()
    for path in sorted(inside) or [Path(module.__file__ or "")]:
        if path.suffix in _SOURCE_SUFFIXES and path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()[:_DIGEST_LENGTH]


def _class_digest(cls: type) -> str:
    """A class in a script or a notebook counts by what it uses, and not by the rest of the file."""
    own = [base for base in cls.__mro__[:-1] if not base.__module__.startswith("tsckit.")]
    modules, seen = {base.__module__ for base in own}, set[object]()
    return fingerprint([[*_used(base, modules, seen)] for base in own])[:_DIGEST_LENGTH]


def _used(value: object, modules: set[str], seen: set[object]) -> Iterator[Any]:
    """The code and plain values that a value reaches within those modules."""
    if isinstance(value, property | functools.cached_property):
        value = value.fget if isinstance(value, property) else value.func
    value = getattr(value, "__wrapped__", value)
    if isinstance(value, _PLAIN_VALUES):
        yield _portable(value)
    elif isinstance(value, type | FunctionType) and value.__module__ in modules:
        parts = [] if value in seen else _parts(value)
        seen.add(value)
        for part in parts:
            yield from _used(part, modules, seen)


def _parts(value: type | FunctionType) -> list[object]:
    if isinstance(value, type):  # Python's own notes on a class include its line number
        return [it for name, it in vars(value).items() if callable(it) or name[:2] != "__"]
    named = map(value.__globals__.get, _global_names(value.__code__))
    return [value.__code__, value.__defaults__, value.__kwdefaults__, *named]


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (it.argval for it in dis.get_instructions(code) if it.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


def _portable(value: object) -> Any:
    """A form that is the same in every process. Code loses its file and line numbers."""
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, _portable(value.co_consts)]
    if isinstance(value, tuple | list | dict):
        return [*map(_portable, value.items() if isinstance(value, dict) else value)]
    if isinstance(value, frozenset | set):
        return sorted(repr(_portable(item)) for item in value)
    return repr(value) if isinstance(value, _PLAIN_VALUES) else type(value).__name__

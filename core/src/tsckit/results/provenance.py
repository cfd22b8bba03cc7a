"""Which software makes a result. A version alone misses code that is being worked on."""

import contextlib
import dis
import functools
import hashlib
import pickle
import platform
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from tsckit.discovery.registry import CORE, installed
from tsckit.results.packages import DIGEST_LENGTH, forget_packages, packages_behind
from tsckit.storage.container import fingerprint

_PLAIN_VALUES = (bool, int, float, str, bytes, type(None))


def provenance(cls: type) -> dict[str, Any]:
    """A part's plugin and its version, a hash of its code, and any library that does its work.

    A class names such a library, as pip knows it, in its attribute `distribution`.
    """
    supplier = installed().supplier_of(cls)
    plugin = supplier.distribution if supplier else ""
    library = getattr(cls, "distribution", None)
    own = ["tsckit", _package_of(cls)]
    code, sources = code_digest(None if plugin else cls, own)
    return {
        "distribution": plugin,
        "version": installed().versions.get(plugin, ""),
        "code": code,
        "sources": sources,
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
    _software_versions.cache_clear()
    forget_packages()


def software_versions() -> dict[str, str | None]:
    """The versions of Python, the core, and each library that this process has loaded."""
    return dict(_software_versions(len(sys.modules)))


@functools.lru_cache(1)
def _software_versions(_n_modules: int) -> dict[str, str | None]:
    """It looks again only when more has been imported, since every cell asks."""
    libraries = {
        name: getattr(module, "__dict__", {}).get("__version__")
        for name, module in sys.modules.copy().items()
        if name.isalnum() and name not in sys.stdlib_module_names
    }
    stated = {name: str(text) for name, text in libraries.items() if isinstance(text, str)}
    return {"python": platform.python_version(), CORE: installed_version(CORE), **stated}


def code_digest(value: object, own: list[str]) -> tuple[str, dict[str, str]]:
    """One hash of a value and the packages behind it, and the hash of each package's source."""
    reach = _Reach(getattr(value, "__module__", None))
    used = list(reach.visit(value))
    packages = packages_behind(own, reach.packages)
    digest = fingerprint([used, {name: it.files for name, it in packages.items()}])
    return digest[:DIGEST_LENGTH], {name: it.source for name, it in packages.items()}


def value_digest(value: object) -> str:
    """A hash of tuples of plain values, classes and functions, with the code that they lead to.

    Installed libraries count only by the names used. Any other object counts by its pickle.
    """
    return code_digest(value, [])[0]


def _package_of(value: object) -> str:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(name).partition(".")[0]


class _Reach:
    """What a value uses. A script or notebook also holds its plan, so it cannot count whole."""

    def __init__(self, module: str | None) -> None:
        self.packages: set[str] = set()
        self._modules = {"__main__", module}
        self._seen: dict[int, object] = {}

    def visit(self, value: Any) -> Iterator[str]:
        """Texts that are the same in every process. Code loses its file and line numbers."""
        if isinstance(value, _PLAIN_VALUES):
            yield repr(value)
        elif isinstance(value, tuple):
            yield f"{len(value)} items"
            for item in value:
                yield from self.visit(item)
        elif isinstance(value, set | frozenset):
            yield from sorted(repr([*self.visit(item)]) for item in value)
        elif id(value) in self._seen:
            yield f"as number {list(self._seen).index(id(value))}"
        else:
            self._seen[id(value)] = value
            self.packages.add(_package_of(value))
            yield from self.visit(tuple(self._parts(value)))

    def _parts(self, value: Any) -> list[object]:
        if isinstance(value, list | dict):
            return [*value.items()] if isinstance(value, dict) else value
        if isinstance(value, CodeType):
            self.packages.update(name.partition(".")[0] for name in _imports(value))
            return [value.co_code, value.co_names, value.co_consts]
        if isinstance(value, ModuleType):
            return [value.__name__]
        if not isinstance(value, type | FunctionType):
            held = ("fget", "func", "__func__", "__wrapped__")  # by properties and decorators
            return [type(value), _pickled(value), *(getattr(value, it, None) for it in held)]
        # A name does not tell apart the lambdas of a module, or the closures of a function.
        if value.__module__ not in self._modules and "<" not in value.__qualname__:
            return [value.__module__, value.__qualname__]
        if isinstance(value, type):  # Python's own notes on a class include its line number
            inside = [it for name, it in vars(value).items() if callable(it) or name[:2] != "__"]
            return [*value.__bases__, *inside]
        named = [*map(value.__globals__.get, _operands(value.__code__, "LOAD_GLOBAL"))]
        for cell in value.__closure__ or ():
            with contextlib.suppress(ValueError):  # it is empty
                named.append(cell.cell_contents)
        return [value.__code__, value.__defaults__, value.__kwdefaults__, *named]


def _pickled(value: object) -> str | None:
    try:
        return hashlib.sha256(pickle.dumps(value)).hexdigest()  # nothing is ever unpickled
    except Exception:  # an object may refuse in any way
        return None


def _imports(code: CodeType) -> Iterator[str]:
    yield from _operands(code, "IMPORT_NAME")
    if {"import_module", "__import__"} & {*code.co_names}:
        yield from (it for it in code.co_consts if isinstance(it, str))


def _operands(code: CodeType, operation: str) -> Iterator[str]:
    yield from (it.argval for it in dis.get_instructions(code) if it.opname == operation)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _operands(inner, operation)

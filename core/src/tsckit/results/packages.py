"""Hashes of the packages that some code depends on. A lone module counts as a package."""

import functools
import hashlib
import importlib.util
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

DIGEST_LENGTH = 16
FOLDER_MARKER = "tsckit-results"
_SOURCE_SUFFIXES = (".py", ".pyx", ".pxi", ".pxd", ".h")
_IMPORT = re.compile(
    rb"""(?:^|[:;])[ \t]*(?:from +(\w[\w.]*) +import\b|import +([\w., ]+))"""
    rb"""|(?:import_module|__import__)\(\s*["'](\w+)""",
    re.MULTILINE,
)


class Package(NamedTuple):
    """Hashes of all its files and of its source alone, and the names that it imports."""

    files: str
    source: str
    imports: frozenset[str]


def files_under(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """A file, or those in a folder in order. Links are followed, except round in a circle."""
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:
        for inner in sorted(path.iterdir()):
            yield from files_under(inner, (*above, real))


def file_digest(path: Path) -> str:
    """A hash of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_digest(name: str) -> str | None:
    """A hash of a package's source, whatever machine built it. None if it is not here."""
    return read_package(name).source if _places(name) else None


def packages_behind(own: Iterable[str], imported: Iterable[str] = ()) -> dict[str, Package]:
    """The `own` packages and all that they lead to, other than installed libraries."""
    found: dict[str, Package] = {}
    waiting = {*filter(_places, own), *filter(_is_followed, imported)}
    while waiting:
        name = waiting.pop()
        found[name] = read_package(name)
        waiting.update(filter(_is_followed, found[name].imports - found.keys()))
    return dict(sorted(found.items()))


def forget_packages() -> None:
    """Look for packages, and read them, afresh."""
    _places.cache_clear()
    read_package.cache_clear()


def _is_followed(name: str) -> bool:
    folders = {part for place in _places(name) for part in place.parts}
    installed = folders & {"site-packages", "dist-packages"} and not name.startswith("tsckit")
    return bool(folders) and not installed


@functools.cache
def _places(name: str) -> list[Path]:
    if name == "__main__" or name in sys.stdlib_module_names:
        return []
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None or not (spec.submodule_search_locations or spec.has_location):
        return []
    places = spec.submodule_search_locations or [spec.origin or ""]
    return list(dict.fromkeys(Path(place).absolute() for place in places))  # sys.path may repeat


@functools.cache
def read_package(name: str) -> Package:
    """Hash a package, without importing it."""
    files, source, imports = hashlib.sha256(), hashlib.sha256(), set[str]()
    for label, path in _package_files(name):
        entry = f"{label!a} {file_digest(path)}\n".encode()
        files.update(entry)
        if path.suffix in _SOURCE_SUFFIXES:
            source.update(entry)
            for groups in _IMPORT.findall(path.read_bytes()):
                imports.update(re.findall(r"(?:^|,) *(\w+)", b"".join(groups).decode()))
    return Package(
        files.hexdigest()[:DIGEST_LENGTH], source.hexdigest()[:DIGEST_LENGTH], frozenset(imports)
    )


def _package_files(name: str) -> Iterator[tuple[str, Path]]:
    """All but bytecode, hidden files and results, which running it can change."""
    for place in _places(name):
        paths = [path.relative_to(place.parent) for path in files_under(place)]
        results = [path.parent for path in paths if path.name == FOLDER_MARKER]
        for path in paths:
            hidden = any(part.startswith((".", "__pycache__")) for part in path.parts)
            if not hidden and not any(map(path.is_relative_to, results)):
                yield path.as_posix(), place.parent / path

"""Draws figures in child processes: side by side, and out of reach of the user's matplotlib."""

import functools
import importlib
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Self

from tsckit import atomic_write, resolve_threads
from tsckit_experiments.file_names import FileNames
from tsckit_experiments.gallery import Exhibit
from tsckit_experiments.processes import Children

_MOST_PROCESSES = 4


class Picture(NamedTuple):
    """A figure that is being saved as `name`.png and `name`.svg. `svg` gives the latter."""

    exhibit: Exhibit
    name: str
    svg: Future[bytes]


class Studio:
    """Use it in a `with` block, and read each picture's `svg` before the block ends."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._names, self._children = folder, FileNames(), Children()
        self._threads = ThreadPoolExecutor(min(resolve_threads(-1), _MOST_PROCESSES))
        self.names: set[str] = set()

    def __enter__(self) -> Self:
        self._folder.mkdir(exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._children.close()
        self._threads.shutdown()

    def commission(self, exhibit: Exhibit) -> Picture:
        """Start on a figure."""
        self.names.add(name := self._names.new(exhibit.title.lower()))
        return Picture(exhibit, name, self._threads.submit(self._save, exhibit, name))

    def _save(self, exhibit: Exhibit, name: str) -> bytes:
        with self._children.borrow() as process:
            files: dict[str, bytes] = process.call(functools.partial(_render, exhibit))
        for suffix, content in files.items():
            with atomic_write(self._folder / f"{name}.{suffix}", sync=False) as file:
                file.write(content)
        return files["svg"]


def _render(exhibit: Exhibit) -> dict[str, bytes]:
    from tsckit_experiments.figures.style import rendered

    module = importlib.import_module(f"{__package__}.figures.{exhibit.kind}")
    return rendered(module.draw(**exhibit.content))

"""Draws figures in child processes: side by side, and out of reach of the user's matplotlib."""

import functools
import importlib
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Self

from tsckit import atomic_write, resolve_threads
from tsckit.toolkit import fingerprint
from tsckit_experiments.ownership import require_replaceable
from tsckit_experiments.processes.pool import ChildPool
from tsckit_experiments.reporting.figure_specs import FigureSpec
from tsckit_experiments.reporting.file_names import FileNames

FIGURE_SUFFIXES = ("png", "svg")
_MOST_PROCESSES = 4


class PendingFigure(NamedTuple):
    """A figure that is being saved as `name`.png and `name`.svg. `svg` gives the latter."""

    spec: FigureSpec
    name: str
    svg: Future[bytes]


class FigureRenderer:
    """Use it in a `with` block, and read each figure's `svg` before the block ends."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._children = folder, ChildPool()
        self._threads = ThreadPoolExecutor(min(resolve_threads(-1), _MOST_PROCESSES))
        self.names: set[str] = set()

    def __enter__(self) -> Self:
        self._folder.mkdir(exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._children.close()
        self._threads.shutdown()

    def submit(self, evaluator: str, spec: FigureSpec) -> PendingFigure:
        """Start on a figure. Its name depends on what it shows, and on no other figure."""
        meaning = fingerprint([evaluator, spec.kind, spec.title, spec.subject])[:8]
        words = FileNames().new(f"{spec.title} {evaluator}".lower().replace(".", "-"))
        self.names.add(name := f"{words}-{meaning}")
        require_replaceable(self._folder / f"{name}.{suffix}" for suffix in FIGURE_SUFFIXES)
        return PendingFigure(spec, name, self._threads.submit(self._save, spec, name))

    def _save(self, spec: FigureSpec, name: str) -> bytes:
        with self._children.borrow() as process:
            files: dict[str, bytes] = process.call(functools.partial(_render, spec))
        for suffix, content in files.items():
            with atomic_write(self._folder / f"{name}.{suffix}", sync=False) as file:
                file.write(content)
        return files["svg"]


def _render(spec: FigureSpec) -> dict[str, bytes]:
    from tsckit_experiments.reporting.figures.style import rendered

    module = importlib.import_module(f"{__package__}.figures.{spec.kind}")
    return rendered(module.draw(**spec.content))

"""Draws figures in child processes: side by side, and without loading matplotlib in this one."""

import functools
import gc
import importlib
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from tsckit import atomic_write, resolve_threads
from tsckit_experiments.ownership import require_replaceable
from tsckit_experiments.processes.pool import ChildPool
from tsckit_experiments.reporting.comparison_data import ComparisonData
from tsckit_experiments.reporting.figure_specs import FigureSpec
from tsckit_experiments.reporting.file_names import stable_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_SUFFIXES = ("pdf", "png", "svg")
_MOST_PROCESSES = 4
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class PendingFigure(NamedTuple):
    """A figure that is being saved as `name` with each suffix. `svg` gives that file."""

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

    def submit(self, comparison: ComparisonData, spec: FigureSpec) -> PendingFigure:
        """Start on a figure."""
        self.names.add(name := figure_name(comparison, spec))
        require_replaceable(self._folder / f"{name}.{suffix}" for suffix in FIGURE_SUFFIXES)
        return PendingFigure(spec, name, self._threads.submit(self._save, spec, name))

    def _save(self, spec: FigureSpec, name: str) -> bytes:
        with self._children.borrow() as process:
            files: dict[str, bytes] = process.call(functools.partial(_render, spec))
        for suffix, content in files.items():
            with atomic_write(self._folder / f"{name}.{suffix}", sync=False) as file:
                file.write(content)
        return files["svg"]


def figure_name(comparison: ComparisonData, spec: FigureSpec) -> str:
    """The name of its files, without a suffix."""
    return stable_name(comparison, spec.kind, spec.title, spec.subject)


def drawn(spec: FigureSpec) -> "Figure":
    """The figure, drawn in this process. matplotlib's settings are left as they were."""
    from tsckit_experiments.reporting.figures.style import own_settings

    module = importlib.import_module(f"{__package__}.figures.{spec.kind}")
    with own_settings():
        figure: Figure = module.draw(**spec.content)
    return figure


def _render(spec: FigureSpec) -> dict[str, bytes]:
    from tsckit_experiments.reporting.figures.style import rendered

    # Drawing makes many objects and little garbage, so looking for it often only costs time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    return rendered(drawn(spec))

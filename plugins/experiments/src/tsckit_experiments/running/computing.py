"""Computes one cell in a child process, on this machine or on a Dask worker."""

import functools
import logging
import logging.handlers
import pickle
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import attrs

from tsckit import Batch, DataError, PluginError, Schema, Source
from tsckit.results import source_digest, write_cell
from tsckit_experiments.plans.loading import DataSet
from tsckit_experiments.plans.tasks import Task, stamps_of
from tsckit_experiments.processes.pool import CallFailed, ChildPool


class Outcome(NamedTuple):
    """Why a cell has no result, or None; and what the user should be told."""

    error: str | None
    notices: list[str]


def compute(
    children: ChildPool, task: Task, data: bytes, path: Path, timeout: float | None
) -> Outcome:
    """Write a cell to `path`. `data` is a pickled DataSet, and the stamps of its files."""
    try:
        with children.borrow() as process:
            if process.holding != task.planned.data_key:
                process.holding = None
                process.call(functools.partial(_hold, data))
                process.holding = task.planned.data_key
            if timeout:  # building a classifier can import a slow library, which is not timed
                process.call(functools.partial(_build, task))
            return Outcome(None, process.call(functools.partial(_evaluate, task, path), timeout))
    except CallFailed as error:
        return Outcome(str(error), [])


class _ReadOnce(Source):
    """A source whose `read` is kept, so that 30 resamples do not parse a file 30 times."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._batch: Batch | None = None
        self._expecting: tuple[Schema, Source] | None = None

    def _batches(self, size: int) -> Iterator[Batch]:
        return self._source.batches(size)

    def read(self) -> Batch:
        if self._batch is None:
            self._batch = self._source.read()
        return self._batch

    def expecting(self, schema: Schema) -> Source:
        if self._expecting is None or self._expecting[0] != schema:
            self._expecting = (schema, _ReadOnce(self._source.expecting(schema)))
        return self._expecting[1]

    @functools.cached_property
    def _own_test(self) -> Source | None:
        split = self._source.test_split()
        return split and _ReadOnce(split)

    def test_split(self) -> Source | None:
        return self._own_test

    def drift_points(self) -> list[tuple[int, int]]:
        return self._source.drift_points()

    def inputs(self) -> list[Path]:
        return self._source.inputs()

    @property
    def n_rows(self) -> int | None:
        return self._source.n_rows

    @property
    def title(self) -> str:
        return self._source.title


# A child's one data set, and the stamps that its files had when they were fingerprinted.
_held: list[tuple[DataSet, list[tuple[int, int]]]] = []


def _hold(data: bytes) -> None:
    _held.clear()
    data_set, stamps = pickle.loads(data)
    train, test = _ReadOnce(data_set.train), data_set.test and _ReadOnce(data_set.test)
    _held.append((data_set._replace(train=train, test=test), stamps))


def _build(task: Task) -> None:
    task.classifier.clone()


def _evaluate(task: Task, path: Path) -> list[str]:
    notices = logging.handlers.BufferingHandler(capacity=sys.maxsize)
    logging.getLogger("tsckit").handlers = [notices]
    data_set, stamps = _held[0]
    if changed := other_code({k: v for it in task.records() for k, v in it["sources"].items()}):
        raise PluginError(f"the code of {changed} changed during the run")
    with write_cell(path, task.header) as cell:
        [result] = task.evaluator.clone(task.tag).evaluate(
            [task.classifier.clone(task.tag)], data_set.train, data_set.test, cell
        )
        require_unchanged(data_set, stamps)
        if result.interrupted:
            raise KeyboardInterrupt
        cell.finish(
            attrs.evolve(result, classifier=task.planned.classifier, data=task.planned.data)
        )
    return [record.getMessage() for record in notices.buffer]


def other_code(sources: Mapping[str, str | None]) -> str:
    """The packages whose source is not the same here. One that is absent cannot be used."""
    return ", ".join(name for name, it in sources.items() if source_digest(name) not in (it, None))


def require_unchanged(data_set: DataSet, stamps: list[tuple[int, int]]) -> None:
    """Otherwise a result would be kept under the fingerprint of other data."""
    if stamps_of(data_set) != stamps:
        raise DataError(f"the files of {data_set.label} changed during the run")

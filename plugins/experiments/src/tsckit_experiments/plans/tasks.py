"""Turns a plan into its cells, and refuses whatever can be known not to work."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import tsckit
from tsckit import Classifier, Evaluator, ParameterError, Source
from tsckit.results import (
    Identity,
    PlannedCell,
    identify,
    identify_data,
    input_files,
    plan_cells,
    resample_numbers,
)
from tsckit.toolkit import default_evaluator
from tsckit_experiments.plans.loading import (
    DataSet,
    LabelledClassifier,
    Plan,
    errors_about,
)

_ROWS_CHECKED = 64


class Task(NamedTuple):
    """One cell to compute."""

    planned: PlannedCell
    header: dict[str, Any]
    classifier: Classifier
    evaluator: Evaluator

    @property
    def tag(self) -> str:
        """What the names of the files that its parts write have in them."""
        return self.planned.key[:16]

    def records(self, *, data: bool = False) -> Iterator[dict[str, Any]]:
        """The records of its classifier and evaluator, their nested parts, and the data's."""
        return _records(
            [self.header[key] for key in ("classifier", "evaluator", "data")[: 2 + data]]
        )


def _records(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        if value.keys() >= {"sources", "libraries", "params"}:
            yield value
        value = list(value.values())
    for item in value if isinstance(value, list | tuple) else ():
        yield from _records(item)


class TaskGroup(NamedTuple):
    """The cells on one data set. `stamps` shows whether its files change during the run."""

    key: str
    data_set: DataSet
    stamps: list[tuple[int, int]]
    tasks: list[Task]


def expand(plan: Plan) -> list[TaskGroup]:
    """Every cell of a plan, by data set."""
    classifiers = [(item, identify(item.classifier)) for item in plan.classifiers]
    groups = []
    with tsckit.progress("Checking the plan", len(plan.data_sets)) as bar:
        for data_set in plan.data_sets:
            with errors_about(data_set.label):
                evaluator = plan.evaluator or _default_evaluator(plan, data_set)
                _check_first_rows(plan.classifiers, data_set, evaluator)
                groups.append(_group(classifiers, data_set, evaluator))
            bar.update(len(groups))
    _require_distinct_labels((item.label, identity.key) for item, identity in classifiers)
    _require_distinct_labels((group.data_set.label, group.key) for group in groups)
    return groups


def sources_of(data_set: DataSet) -> list[Source]:
    """The training source, and the test source if there is one."""
    return [part for part in (data_set.train, data_set.test or data_set.train.test_split()) if part]


def inputs_of(groups: Iterable[TaskGroup]) -> list[Path]:
    """The files and folders that a plan reads."""
    sources = (source for group in groups for source in sources_of(group.data_set))
    return [path.absolute() for source in sources for path in source.inputs()]


def stamps_of(data_set: DataSet) -> list[tuple[int, int]]:
    """The size and time of each of its files."""
    stats = (path.stat() for source in sources_of(data_set) for _, path in input_files(source))
    return [(stat.st_size, stat.st_mtime_ns) for stat in stats]


def _default_evaluator(plan: Plan, data_set: DataSet) -> Evaluator:
    classifiers = [item.classifier for item in plan.classifiers]
    return tsckit.evaluator(default_evaluator(classifiers, data_set.train, data_set.test))


def _check_first_rows(
    classifiers: list[LabelledClassifier], data_set: DataSet, evaluator: Evaluator
) -> None:
    """The first rows show a wrong column, or data of a kind that a classifier cannot take."""
    evaluator.check([item.classifier for item in classifiers], data_set.train, data_set.test)
    train, *tests = sources_of(data_set)
    rows = _first_rows(train)
    for test in tests:
        _first_rows(test.expecting(rows.schema))
    for item in classifiers:
        with errors_about(item.label):
            item.classifier.check_data(rows)
            tsckit.check_outputs([*item.classifier.outputs(), *evaluator.outputs()], train.inputs())


def _first_rows(source: Source) -> tsckit.Batch:
    batches: Any = source.batches(_ROWS_CHECKED)
    with contextlib.closing(batches):
        rows: tsckit.Batch | None = next(batches, None)
    if rows is None:
        raise tsckit.DataError(f"{source.title} has no rows")
    return rows


def _group(
    classifiers: list[tuple[LabelledClassifier, Identity]], data_set: DataSet, evaluator: Evaluator
) -> TaskGroup:
    stamps = stamps_of(data_set)
    data = identify_data(data_set.train, data_set.test)
    named = [(item.label, identity) for item, identity in classifiers]
    tasks = []
    for single in _one_resample_each(evaluator):
        cells = plan_cells(named, (data_set.label, data), single, data_set.sweep)
        for (item, _), (planned, header) in zip(classifiers, cells, strict=True):
            tasks.append(Task(planned, header, item.classifier, single))
    return TaskGroup(data.key, data_set, stamps, tasks)


def _one_resample_each(evaluator: Evaluator) -> list[Evaluator]:
    if evaluator.resample_params is None:
        return [evaluator]
    first, n = evaluator.resample_params
    numbers = resample_numbers(evaluator) or ()
    return [tsckit.evaluator(evaluator, **{first: number, n: 1}) for number in numbers]


def _require_distinct_labels(labelled_keys: Iterable[tuple[str, str]]) -> None:
    keys: dict[str, str] = {}
    for label, key in labelled_keys:
        if keys.setdefault(label, key) != key:
            raise ParameterError(
                f'two different items of the plan are called {label!r}: give each a name = "..."'
            )

"""Turns a plan into its cells, and refuses whatever can be known not to work."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import tsckit
from tsckit import Classifier, Evaluator, ParameterError, Source
from tsckit.results import Identity, Slot, identify, identify_data
from tsckit.results.identity import cell_header, input_files, method_of, resample_numbers
from tsckit.toolkit import default_evaluator
from tsckit_experiments.plan import MOST_CELLS, Contender, DataSet, Plan, blaming

_ROWS_CHECKED = 64


class Task(NamedTuple):
    """One cell to compute."""

    slot: Slot
    header: dict[str, Any]
    classifier: Classifier
    evaluator: Evaluator


class Group(NamedTuple):
    """The cells on one data set. `stamps` shows whether its files change during the run."""

    key: str
    data_set: DataSet
    stamps: list[tuple[int, int]]
    tasks: list[Task]


def expand(plan: Plan) -> list[Group]:
    """Every cell of a plan, by data set."""
    contenders = [(item, identify(item.classifier)) for item in plan.contenders]
    groups, n_cells = [], 0
    with tsckit.progress("Checking the plan", len(plan.data_sets)) as bar:
        for data_set in plan.data_sets:
            with blaming(data_set.label):
                evaluator = plan.evaluator or _default_evaluator(plan, data_set)
                n_cells += len(contenders) * len(resample_numbers(evaluator) or [0])
                if n_cells > MOST_CELLS:
                    raise ParameterError(f"the plan has more than {MOST_CELLS:,} cells")
                _check(plan.contenders, data_set, evaluator)
                groups.append(_group(contenders, data_set, evaluator))
            bar.update(len(groups))
    _require_distinct_labels((item.label, identity.key) for item, identity in contenders)
    _require_distinct_labels((group.data_set.label, group.key) for group in groups)
    return groups


def sources_of(data_set: DataSet) -> list[Source]:
    """The training source, and the test source if there is one."""
    return [part for part in (data_set.train, data_set.test or data_set.train.test_split()) if part]


def inputs_of(groups: Iterable[Group]) -> list[Path]:
    """The files and folders that a plan reads."""
    sources = (source for group in groups for source in sources_of(group.data_set))
    return [path.absolute() for source in sources for path in source.inputs()]


def stamps_of(data_set: DataSet) -> list[tuple[int, int]]:
    """The size and time of each of its files."""
    stats = (path.stat() for source in sources_of(data_set) for _, path in input_files(source))
    return [(stat.st_size, stat.st_mtime_ns) for stat in stats]


def _default_evaluator(plan: Plan, data_set: DataSet) -> Evaluator:
    classifiers = [item.classifier for item in plan.contenders]
    return tsckit.evaluator(default_evaluator(classifiers, data_set.train, data_set.test))


def _check(contenders: list[Contender], data_set: DataSet, evaluator: Evaluator) -> None:
    """The first rows show a wrong column, or data of a kind that a classifier cannot take."""
    evaluator.check([item.classifier for item in contenders], data_set.train, data_set.test)
    train, *tests = sources_of(data_set)
    rows = _first_rows(train)
    for test in tests:
        _first_rows(test.expecting(rows.schema))
    for item in contenders:
        with blaming(item.label):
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
    contenders: list[tuple[Contender, Identity]], data_set: DataSet, evaluator: Evaluator
) -> Group:
    stamps = stamps_of(data_set)
    data = identify_data(data_set.train, data_set.test)
    method = method_of(evaluator)
    tasks = []
    for number, single in _one_resample_each(evaluator):
        single_identity = identify(single)
        for contender, identity in contenders:
            header = cell_header(identity, data, single_identity)
            slot = Slot(
                key=header["key"],
                classifier=contender.label,
                classifier_key=identity.key,
                data=data_set.label,
                data_key=data.key,
                evaluator=method,
                resamples=(number,),
                sweep=data_set.sweep,
            )
            tasks.append(Task(slot, header, contender.classifier, single))
    return Group(data.key, data_set, stamps, tasks)


def _one_resample_each(evaluator: Evaluator) -> Iterator[tuple[int, Evaluator]]:
    numbers = resample_numbers(evaluator)
    if numbers is None:
        yield 0, evaluator
    for number in numbers or ():
        yield number, tsckit.evaluator(evaluator, first=number, n=1)


def _require_distinct_labels(labelled_keys: Iterable[tuple[str, str]]) -> None:
    keys: dict[str, str] = {}
    for label, key in labelled_keys:
        if keys.setdefault(label, key) != key:
            raise ParameterError(
                f'two different items of the plan are called {label!r}: give each a name = "..."'
            )

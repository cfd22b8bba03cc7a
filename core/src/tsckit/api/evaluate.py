"""Evaluating by specs: chooses the evaluator and writes the outputs."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, overload

from tsckit.base import lookup
from tsckit.base.classifier import Classifier
from tsckit.base.evaluator import Evaluator, Predictions, Result, Sink
from tsckit.base.online import OnlineClassifier
from tsckit.base.source import Source, nested_sources
from tsckit.errors import ParameterError
from tsckit.storage.atomic import PathLike, check_outputs, write_rows
from tsckit.storage.csv import csv_cell, csv_lines, csv_row, id_cells, label_cells
from tsckit.terminal.notices import notify


@overload
def evaluate(classifiers: str | Classifier, data: Any, **options: Any) -> Result: ...
@overload
def evaluate(
    classifiers: Sequence[str | Classifier], data: Any, **options: Any
) -> list[Result]: ...
def evaluate(  # type: ignore[misc]
    classifiers: str | Classifier | Sequence[str | Classifier],
    data: Any,
    test: Any = None,
    *,
    using: str | Evaluator | None = None,
    predictions: PathLike | None = None,
    out: PathLike | None = None,
    sink: Sink | None = None,
) -> Result | list[Result]:
    """Score one classifier, for a Result, or a list of them, for a list. Specs or objects.

    Args:
        classifiers: What to score. Objects are copied, not trained.
        data: The source.
        test: Test data, in place of the source's own test split.
        using: The evaluator. By default `holdout` if there is test data, else `prequential` if
            every classifier is online, else `cv`.
        predictions: A CSV file for each case's `id,label,prediction`.
        out: A results folder in which to keep the results and predictions, for `tsc report`.
        sink: Called with the predictions as they are made.
    """
    single = isinstance(classifiers, str) or not isinstance(classifiers, Sequence)
    given: Any = [classifiers] if single else classifiers
    models = [lookup.classifier(item) for item in given]
    if not models:
        raise ParameterError("name at least one classifier")
    train = lookup.source(data)
    held_out = None if test is None else lookup.source(test)
    method = lookup.evaluator(using or default_evaluator(models, train, held_out))
    method.check(models, train, held_out)
    nested = [source for part in (method, *models) for source in nested_sources(part)]
    sources = (train, held_out, train.test_split(), *nested)
    read = [path for source in sources if source for path in source.inputs()]
    check_outputs([predictions, *(p for part in (method, *models) for p in part.outputs())], read)
    with contextlib.ExitStack() as stack:
        sinks = [sink] if sink else []
        if predictions is not None:
            write = stack.enter_context(write_rows(predictions, live=not train.replayable))
            sinks.append(_CsvSink(write, models))
        if out is not None:
            from tsckit.results import recording

            recorder = stack.enter_context(recording(out, models, train, held_out, method))
            sinks.append(recorder)
        results = method.evaluate(models, train, held_out, _all_of(sinks))
        if out is not None:
            recorder.results = results
    return results[0] if single else results


def default_evaluator(classifiers: Sequence[Classifier], data: Source, test: Source | None) -> str:
    """The name of the evaluator that suits these parts. The user is told which."""
    if test is not None or data.test_split() is not None:
        name, reason = "holdout", "there is a test split"
    elif all(isinstance(item, OnlineClassifier) for item in classifiers):
        name, reason = "prequential", "every classifier is online and there is no test split"
    else:
        name, reason = "cv", "there is no test split"
    notify(f"using {name}, since {reason}")
    return name


def _all_of(sinks: list[Sink]) -> Sink | None:
    def tell_each(made: Predictions) -> None:
        for sink in sinks:
            sink(made)

    return tell_each if sinks else None


class _CsvSink:
    """Writes `id,label,prediction`, then `classifier` and `resample` where rows need them."""

    def __init__(self, write: Callable[[bytes], None], classifiers: Sequence[Classifier]) -> None:
        self._write = write
        self._specs = [item.spec for item in classifiers]
        self._started = False

    def __call__(self, made: Predictions) -> None:
        keys = {"classifier": self._specs[made.classifier]} if len(self._specs) > 1 else {}
        if made.resample is not None:
            keys["resample"] = str(made.resample)
        if not self._started:
            self._write(csv_row(["id", "label", "prediction", *keys]))
            self._started = True
        labels = [label_cells(codes, made.classes) for codes in (made.y, made.predicted)]
        constants = [[csv_cell(text)] * len(made.ids) for text in keys.values()]
        self._write(csv_lines([id_cells(made.ids), *labels, *constants]))

"""Evaluating by specs: chooses the evaluator and writes the outputs."""

import contextlib
import os
from collections.abc import Sequence
from typing import Any, Protocol, overload

import attrs

from tsckit import rules
from tsckit.api.csv_sink import CsvSink
from tsckit.api.result_text import ResultList
from tsckit.api.save_load import load, model_to_state
from tsckit.base import lookup
from tsckit.base.classifier import Classifier
from tsckit.base.online import OnlineClassifier
from tsckit.base.result import Predictions, Result, Sink
from tsckit.base.source import Source, nested_sources
from tsckit.discovery.registry import installed
from tsckit.errors import ParameterError, StateError
from tsckit.storage.atomic import PathLike, check_outputs, write_rows
from tsckit.storage.container import fingerprint, is_state_file
from tsckit.terminal.notices import notify


class _LearnsCases(Protocol):
    def fit(self, *arguments: Any, **options: Any) -> Any: ...


class _LearnsRows(Protocol):
    def learn_one(self, *arguments: Any, **options: Any) -> Any: ...


OneClassifier = PathLike | _LearnsCases | _LearnsRows


@overload
def evaluate(
    classifiers: OneClassifier,
    data: Any,
    test: Any = None,
    *,
    using: Any = None,
    groups: Any = None,
    predictions: PathLike | None = None,
    out: PathLike | None = None,
    sink: Sink | None = None,
) -> Result: ...
@overload
def evaluate(
    classifiers: Sequence[Any],
    data: Any,
    test: Any = None,
    *,
    using: Any = None,
    groups: Any = None,
    predictions: PathLike | None = None,
    out: PathLike | None = None,
    sink: Sink | None = None,
) -> ResultList: ...
def evaluate(
    classifiers: OneClassifier | Sequence[Any],
    data: Any,
    test: Any = None,
    *,
    using: Any = None,
    groups: Any = None,
    predictions: PathLike | None = None,
    out: PathLike | None = None,
    sink: Sink | None = None,
) -> Result | ResultList:
    """Score one classifier, for a Result, or a list of them, for a list. Specs or objects.

    Args:
        classifiers: What to score. Objects are copied, not trained. Model files are scored as they
            are, and so are fitted objects with `using="saved"`.
        data: The source.
        test: Test data, in place of the source's own test split.
        using: The evaluator, or a scikit-learn splitter. By default `saved` for model files, else
            `holdout` if there is test data, else `prequential` if every classifier is online and
            no groups were named, else `cv`.
        groups: If the data is arrays, what each case belongs to, such as a person.
        predictions: A CSV file for each case's `id,label,prediction`.
        out: A results folder in which to keep the results and predictions, for `tsc report`.
        sink: Called with the predictions as they are made.
    """
    # An ensemble may be a sequence of its members.
    single = rules.classifier.accepts(classifiers) or not isinstance(classifiers, Sequence)
    given: Any = [classifiers] if single else classifiers
    if not given:
        raise ParameterError("name at least one classifier")
    files = [item for item in given if _is_model_file(item)]
    models = [load(item) if _is_model_file(item) else lookup.classifier(item) for item in given]
    names = [
        os.fspath(item) if item in files else model.spec
        for item, model in zip(given, models, strict=True)
    ]
    train = lookup.source(data, **({} if groups is None else {"groups": groups}))
    held_out = None if test is None else lookup.source(test)
    using = using or ("saved" if files else default_evaluator(models, train, held_out))
    method = lookup.evaluator(using)
    if files and method.trains:
        raise ParameterError(
            f"{files[0]} is a trained model, but {method.name} would train it anew: leave out "
            f"--using to score it as it is, or name the classifier instead"
        )
    method.check(models, train, held_out)
    nested = [source for part in (method, *models) for source in nested_sources(part)]
    sources = (train, held_out, train.test_split(), *nested)
    read = [*files, *(path for source in sources if source for path in source.inputs())]
    check_outputs([predictions, *(p for part in (method, *models) for p in part.outputs())], read)
    with contextlib.ExitStack() as stack:
        sinks = [sink] if sink else []
        if predictions is not None:
            write = stack.enter_context(write_rows(predictions, live=not train.replayable))
            sinks.append(CsvSink(write, names))
        if out is not None:
            from tsckit.results import recording

            learnt = None if method.trains else list(map(_learnt_key, models))
            recorder = stack.enter_context(
                recording(out, models, train, held_out, method, names=names, learnt=learnt)
            )
            sinks.append(recorder)
        results = method.evaluate(models, train, held_out, _all_of(sinks))
        if files:
            results = [attrs.evolve(r, classifier=n) for r, n in zip(results, names, strict=True)]
        if out is not None:
            recorder.results = results
    return results[0] if single else ResultList(results)


def _is_model_file(item: object) -> bool:
    """A classifier's name wins over a file of that name; a word that is neither is a typo."""
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    name = item.partition(":")[0]
    if name in installed().of_kind("classifier"):
        return False
    return is_state_file(item) or any(mark in name for mark in "./")


def _learnt_key(model: Classifier) -> str:
    try:
        return fingerprint(model_to_state(model))
    except StateError:  # a model that cannot be saved equals no other
        return os.urandom(16).hex()


def default_evaluator(classifiers: Sequence[Classifier], data: Source, test: Source | None) -> str:
    """The name of the evaluator that suits these parts. The user is told which."""
    if test is not None or data.test_split() is not None:
        name, reason = "holdout", "there is a test split"
    elif data.has_named_groups and data.replayable:
        name, reason = "cv", "groups were named and there is no test split"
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

    return tell_each if len(sinks) > 1 else next(iter(sinks), None)

"""From a source to a saved model, and from a model to predictions."""

import contextlib
import math
from collections.abc import Iterable
from typing import Any

from tsckit.api.live import judge, warm_up
from tsckit.api.save_load import fitted_model, require_saveable, save
from tsckit.base import lookup
from tsckit.base.classifier import Classifier
from tsckit.base.online import OnlineClassifier
from tsckit.base.source import Source, cut_for, nested_sources
from tsckit.base.stopping import until_stopped
from tsckit.data.batch import Batch, Floats, in_pieces
from tsckit.data.labels import sorted_order
from tsckit.discovery.registry import installed
from tsckit.errors import DataError
from tsckit.storage.atomic import STANDARD_STREAM, PathLike, check_outputs, protecting, write_rows
from tsckit.storage.csv import csv_cell, csv_lines, csv_row, id_cells, label_cells
from tsckit.storage.tsml import naming_data
from tsckit.terminal.notices import each_notice_once, notify
from tsckit.terminal.progress import progress

_MOST_PROBABILITIES = 2**17  # held at once, so that many classes take no more memory than few


def fit(
    classifier: Any, data: Any, output: PathLike | None = None, *, groups: Any = None
) -> Classifier:
    """Train a fresh copy of a classifier on a source, and save it if there is an output.

    `groups` goes with arrays, and says what each case belongs to, such as a person.

    An online classifier takes the rows as a stream, in bounded memory. A pipe's rows end at Ctrl-C,
    SIGTERM or SIGHUP too, and an error in one is raised only after the model so far is saved.
    One that has a `fit` of its own, as scikit-learn's do, gets all the rows at once, so that the
    model is the one that `cv` and `holdout` score.
    """
    model = lookup.classifier(classifier).clone()
    source = lookup.source(data, **({} if groups is None else {"groups": groups}))
    read = [path for part in (source, *nested_sources(model)) for path in part.inputs()]
    check_outputs([output, *model.outputs()], read)
    if output is not None:
        require_saveable(model)
    with protecting(read), naming_data(source.title), contextlib.ExitStack() as stack:
        if isinstance(model, OnlineClassifier) and type(model).fit is OnlineClassifier.fit:
            _learn_stream(model, source, stack.enter_context(until_stopped(source)), output)
        else:
            cases = source.read()
            _try_saving(model, cases, output)
            model.fit(cases)
        if output is not None:
            save(model, output)
    return model


def _try_saving(model: Classifier, cases: Batch, output: PathLike | None) -> None:
    """An installed plugin that has chosen what to save is spared the time that a trial takes."""
    if output is None:
        return
    supplier = installed().supplier_of(type(model))
    if type(model).get_state is Classifier.get_state or not (supplier and supplier.distribution):
        from tsckit.api.saving_trial import try_saving

        try_saving(model, cases)


def _learn_stream(
    model: OnlineClassifier, source: Source, batches: Iterable[Batch], output: PathLike | None
) -> None:
    rows, labelled = 0, False
    try:
        with progress(f"Fitting {model.name}", source.n_rows) as bar:
            for batch in batches:
                if not labelled:
                    _try_saving(model, batch, output)
                model.partial_fit(batch)
                rows, labelled = rows + len(batch), labelled or batch.y.max() >= 0
                bar.update(rows, f"{rows:,} rows")
    except (DataError, OSError):
        if labelled and output is not None and not source.replayable:
            save(model, output)
            notify(f"saved the model of the {rows:,} rows before the error to {output}")
        raise
    if not labelled:
        raise DataError(f"{source.title} has no labelled rows to learn from")


def predict(
    model: Classifier | PathLike,
    data: Any,
    output: PathLike = STANDARD_STREAM,
    *,
    proba: bool = False,
) -> None:
    """Write the CSV `id,prediction`, with a column per class if `proba`, as the rows arrive.

    For windows the columns are `id,start,end,prediction,warning`.
    """
    model, source = open_for_prediction(model, data, output)
    classes = model.schema_.classes
    order = sorted_order(model.labels_).tolist() if proba else []
    if model.schema_.window and not source.replayable:
        warm_up(model)
    started = False
    writing = write_rows(output, live=not source.replayable)
    with each_notice_once(), writing as write, until_stopped(source) as batches:
        for batch in in_pieces(batches, max(1, _MOST_PROBABILITIES // len(classes))):
            columns, probabilities = _answers(model, batch)
            shares = [map(_number_cell, probabilities[:, code].tolist()) for code in order]
            # The header is held back until now, so that refused data prints nothing.
            header = b"" if started else csv_row([*columns, *(classes[code] for code in order)])
            write(header + csv_lines([*columns.values(), *shares]))
            started = True
        if not started:
            raise DataError(f"{source.title} has no rows")


def open_for_prediction(
    given: Classifier | PathLike, data: Any, output: PathLike | None
) -> tuple[Classifier, Source]:
    """The model, and the data read as its training data was. The output may replace neither."""
    model = fitted_model(given)
    source = cut_for(lookup.source(data).expecting(model.schema_), model.schema_)
    model_files = [] if isinstance(given, Classifier) else [given]
    check_outputs([output], [*model_files, *source.inputs()])
    return model, source


def _answers(model: Classifier, batch: Batch) -> tuple[dict[str, Iterable[str]], Floats]:
    """The cells of each column by its name, and the probabilities."""
    columns, classes = {"id": id_cells(batch.ids)}, model.schema_.classes
    if batch.starts_at is None or batch.ends_at is None or not model.schema_.window:
        codes, probabilities = model.classify(batch)
        return columns | {"prediction": label_cells(codes, classes)}, probabilities
    codes, probabilities, warnings = judge(model, batch)
    columns |= {"start": id_cells(batch.starts_at), "end": id_cells(batch.ends_at)}
    columns |= {"prediction": label_cells(codes, classes), "warning": map(csv_cell, warnings)}
    return columns, probabilities


def _number_cell(number: float) -> str:
    return "" if math.isnan(number) else repr(number)

"""From a source to a saved model, and from a model to predictions."""

from typing import Any

from tsckit.api.save_load import load, require_saveable, save
from tsckit.base import lookup
from tsckit.base.classifier import Classifier
from tsckit.base.online import OnlineClassifier
from tsckit.base.source import nested_sources
from tsckit.data.labels import sorted_order
from tsckit.errors import DataError
from tsckit.storage.atomic import STANDARD_STREAM, PathLike, atomic_write, check_outputs
from tsckit.storage.csv import csv_lines, csv_row, id_cells, label_cells
from tsckit.terminal.progress import progress


def fit(classifier: str | Classifier, data: Any, output: PathLike | None = None) -> Classifier:
    """Train a fresh copy of a classifier on a source, and save it if there is an output.

    An online classifier takes the rows as a stream, in bounded memory.
    """
    model, source = lookup.classifier(classifier).clone(), lookup.source(data)
    read = [path for part in (source, *nested_sources(model)) for path in part.inputs()]
    check_outputs([output, *model.outputs()], read)
    if output is not None:
        require_saveable(model)
    if isinstance(model, OnlineClassifier):
        labelled = False
        with progress(f"Fitting {model.name}", source.n_rows) as bar:
            for batch in source.batches():
                model.partial_fit(batch)
                labelled = labelled or batch.y.max() >= 0
                bar.update(batch.start + len(batch), f"{batch.start + len(batch):,} rows")
        if not labelled:
            raise DataError(f"{source.title} has no labelled rows to learn from")
    else:
        model.fit(source.read())
    if output is not None:
        save(model, output)
    return model


def predict(
    model: Classifier | PathLike,
    data: Any,
    output: PathLike = STANDARD_STREAM,
    *,
    proba: bool = False,
) -> None:
    """Write the CSV `id,prediction`, with a column per class if `proba`, as the rows arrive."""
    model_files = [] if isinstance(model, Classifier) else [model]
    model = model if isinstance(model, Classifier) else load(model)
    model.require_fitted()
    source = lookup.source(data).expecting(model.schema_)
    check_outputs([output], [*model_files, *source.inputs()])
    classes = model.schema_.classes
    order = sorted_order(model.labels_).tolist() if proba else []
    header = csv_row(["id", "prediction", *(classes[code] for code in order)])
    with atomic_write(output) as file:
        for batch in source.batches():
            codes, probabilities = model.classify(batch)
            columns = [id_cells(batch.ids), label_cells(codes, classes)]
            columns += [map(repr, probabilities[:, code].tolist()) for code in order]
            file.write(header + csv_lines(columns))
            file.flush()
            header = b""  # held back until now, so that refused data prints nothing
        if header:
            raise DataError(f"{source.title} has no rows")

"""The results file of tsml and tsml-eval."""

from collections.abc import Sequence

import numpy as np

from tsckit.data.batch import Array, Floats
from tsckit.storage.atomic import PathLike, atomic_write
from tsckit.storage.csv import csv_lines


def write_tsml_results(
    path: PathLike,
    *,
    dataset: str,
    classifier: str,
    split: str,
    resample: int,
    parameters: str,
    classes: Sequence[str],
    y: Array,
    predicted: Array,
    proba: Floats,
    fit_seconds: float | None = None,
    predict_seconds: float | None = None,
    estimate_method: str = "",
) -> None:
    """Write the TRAIN or TEST predictions of one fit. Codes index `classes`, which is sorted."""
    names = (_one_line(name).replace(",", ";") for name in (dataset, classifier))
    mapping = " ".join(f"{code}={label!r}" for code, label in enumerate(classes))
    fit, predict = (-1 if s is None else round(s * 1000) for s in (fit_seconds, predict_seconds))
    accuracy = float(np.mean(y == predicted))
    head = [
        f"{','.join(names)},{split},{resample},MILLISECONDS,Written by tsckit. Classes: {mapping}",
        _one_line(parameters),
        f"{accuracy!r},{fit},{predict},-1,-1,{len(classes)},{estimate_method},-1,-1",
    ]
    columns = [map(str, y.tolist()), map(str, predicted.tolist()), [""] * len(y)]
    with atomic_write(path) as file:
        file.write("\n".join([*head, ""]).encode())
        file.write(csv_lines([*columns, *(map(repr, column) for column in proba.T.tolist())]))


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())

"""The results file of tsml and tsml-eval."""

import contextlib
import contextvars
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import numpy as np

from tsckit.data.batch import Array, Floats
from tsckit.errors import quote_list
from tsckit.storage.atomic import PathLike, atomic_write
from tsckit.storage.csv import csv_lines
from tsckit.terminal.notices import notify

# A classifier is given only cases, so whoever knows their source leaves its name here.
_DATA_NAME = contextvars.ContextVar("data_name", default="unnamed")


@contextlib.contextmanager
def naming_data(title: str) -> Iterator[None]:
    """Name the data set in the files written in this block. `a/Wine_TRAIN.ts` is Wine."""
    token = _DATA_NAME.set(re.sub(r"(_TRAIN)?(\.[a-z]+)*$", "", PurePath(title).name) or title)
    try:
        yield
    finally:
        _DATA_NAME.reset(token)


def write_tsml_results(
    path: PathLike,
    *,
    dataset: str = "",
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
    """Write the TRAIN or TEST predictions of one fit. Codes index `classes`, which is sorted.

    By default `dataset` is the one that `tsckit.fit` or an evaluator is working on.
    """
    if lacking := [label for code, label in enumerate(classes) if code not in y]:
        notify(
            f"tsml-eval cannot compute its scores from {path}, since no {split.lower()} case has "
            f"the class {quote_list(lacking)}. It loads with calculate_stats=False and "
            "verify_values=False"
        )
    names = (
        _one_line(name).replace(",", ";") for name in (dataset or _DATA_NAME.get(), classifier)
    )
    mapping = " ".join(f"{code}={label!r}" for code, label in enumerate(classes))
    times = (np.nan if s is None else s * 1000 for s in (fit_seconds, predict_seconds))
    fit, predict = (round(ms) if np.isfinite(ms) else -1 for ms in times)
    accuracy = float(np.mean(y == predicted))
    comment = f"Written by tsckit. Classes: {mapping}"
    head = [
        f"{','.join(names)},{split},{resample},MILLISECONDS,PREDICTIONS,{comment}",
        _one_line(parameters),
        f"{accuracy!r},{fit},{predict},-1,-1,{len(classes)},{estimate_method},-1,-1",
    ]
    columns = [map(str, y.tolist()), map(str, predicted.tolist()), [""] * len(y)]
    with atomic_write(path) as file:
        file.write("\n".join([*head, ""]).encode())
        file.write(csv_lines([*columns, *(map(repr, column) for column in proba.T.tolist())]))


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())

"""Reads the data of a batch evaluation, and divides it."""

import attrs
import numpy as np

import tsckit
from tsckit import Batch, DataError, Source, concatenate, recode
from tsckit.data import UNLABELLED, Array, Codes, series_lengths
from tsckit.data.alignment import as_series, match_columns, match_nominal


def read_train_and_test(
    data: Source, test: Source | None, test_size: float, seed: int
) -> tuple[Batch, Batch]:
    """The given test data or the source's own split; failing both, a stratified random split."""
    train = data.read()
    test = test or data.test_split()
    if test is None:
        cases = divisible(train, data.title)
        held_out = _held_out(cases.y, test_size, seed)
        if not held_out.any():
            raise DataError(f"{data.title} has too few cases of each class to hold any out")
        tsckit.notify(
            f"holding out {held_out.sum()} of {len(cases)} cases, chosen at random by class"
        )
        return cases.take(~held_out), cases.take(held_out)
    unseen = test.expecting(train.schema).read()
    for batch, source in ((train, data), (unseen, test)):
        scored = batch.y != UNLABELLED
        if not (scored if batch.weights is None else batch.weights[scored]).any():
            raise DataError(f"{source.title} has no labelled cases; `tsc predict` needs none")
    return train, unseen


def join(first: Batch, second: Batch) -> Batch:
    """Append cases from another source, matching its columns, nominal values and classes."""
    if first.X.ndim != second.X.ndim:
        first, second = as_series(first), as_series(second)
    second = match_nominal(match_columns(second, first.schema), first.schema)
    y, classes = recode(second.y, second.schema.classes, first.schema.classes)
    schema = attrs.evolve(first.schema, classes=classes, nominal=second.schema.nominal)
    second = second.replace(y=y, schema=schema, start=first.start + len(first))
    if first.X.ndim == 2 and first.X.shape[1] != second.X.shape[1]:
        first, second = as_series(first), as_series(second)
    return concatenate([first, second])


def divisible(cases: Batch, title: str) -> Batch:
    """The labelled cases, marked so that a model of any part accepts the lengths of the rest."""
    cases = labelled(cases)
    if len(cases) < 2:
        raise DataError(f"{title} has {len(cases)} labelled case(s), too few to divide")
    if np.ptp(series_lengths(cases)):
        return cases.replace(schema=attrs.evolve(cases.schema, ragged=True))
    return cases


def labelled(cases: Batch) -> Batch:
    """Leave out the unlabelled cases."""
    keep = cases.y != UNLABELLED
    if keep.all():
        return cases
    tsckit.notify(f"leaving out {len(cases) - keep.sum()} cases that have no label")
    return cases.take(keep)


def _shuffled_by_class(y: Codes, seed: int) -> Array:
    """Positions grouped by class, in random order within each. Class codes play no part."""
    order = np.random.default_rng(seed).permutation(len(y))
    first_rows = np.full(y.max() + 1, len(y))
    np.minimum.at(first_rows, y, np.arange(len(y)))
    return order[np.argsort(first_rows[y[order]], kind="stable")]


def stratified_folds(y: Codes, folds: int, seed: int) -> Array:
    """Each case's fold. Fold sizes differ by at most one, overall and within each class."""
    fold = np.empty(len(y), dtype=np.intp)
    fold[_shuffled_by_class(y, seed)] = np.arange(len(y)) % folds
    return fold


def _held_out(y: Codes, share: float, seed: int) -> Array:
    """A mask of that share of each class, always leaving a case to train on."""
    order = _shuffled_by_class(y, seed)
    held_out = np.zeros(len(y), dtype=bool)
    for rows in np.split(order, np.flatnonzero(np.diff(y[order])) + 1):
        held_out[rows[: min(int(len(rows) * share + 0.5), len(rows) - 1)]] = True
    return held_out

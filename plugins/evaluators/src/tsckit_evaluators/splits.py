"""Reads the data of a batch evaluation, and divides it."""

import numpy as np

import tsckit
from tsckit import Batch, DataError, Source
from tsckit.data import UNLABELLED, drop_unlabelled, with_length_range
from tsckit.toolkit import Stratified

_MOST_RARE_CLASSES = 2000


def read_train_and_test(
    data: Source, test: Source | None, test_size: float, seed: int
) -> tuple[Batch, Batch]:
    """The given test data or the source's own split; failing both, a stratified random split."""
    train = data.read()
    test = test or data.test_split()
    if test is None:
        cases = divisible(train, data.title)
        held_out = Stratified(cases.y, seed).hold_out(test_size)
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


def divisible(cases: Batch, title: str) -> Batch:
    """The labelled cases, marked so that a model of any part accepts the lengths of the rest."""
    cases = drop_unlabelled(cases)
    if len(cases) < 2:
        raise DataError(f"{title} has {len(cases)} labelled case(s), too few to divide")
    classes = np.count_nonzero(np.bincount(cases.y))
    if classes > max(_MOST_RARE_CLASSES, len(cases) / 2):
        raise DataError(
            f"{title} has {classes:,} classes in {len(cases):,} cases, so its label looks like an "
            f"id or a measurement; beyond {_MOST_RARE_CLASSES:,} classes, they must have two cases "
            "each on average"
        )
    return with_length_range(cases)

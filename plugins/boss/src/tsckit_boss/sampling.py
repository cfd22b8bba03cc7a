"""Choosing cases: samples that respect their classes, and folds that respect their groups."""

import numpy as np

from tsckit import Batch
from tsckit.data import Array, Codes
from tsckit.toolkit import Splitter, Stratified
from tsckit_boss.kernel._kernels import random_numbers, sample_rows

_FOLDS = 16  # one for each bit


def in_proportion(labels: Codes, size: int, seed: int) -> Array:
    """Positions, in order, of `size` cases: one of each class, then the classes in proportion."""
    if size == len(labels):
        return np.arange(size)
    return np.sort(_shuffled(labels, seed).sample(size))


def choose_queries(labels: Codes, sample: int, seed: int, count: int) -> Array | None:
    """The places in a member's sample of the cases to score it on, or None for all.

    The classes take turns, so that a rare class is scored too.
    """
    if count >= sample:
        return None
    return _shuffled(labels[sample_rows(labels, sample, seed)], seed).sample(count, balanced=True)


def fold_bits(data: Batch) -> Array | None:
    """For each case, the bit of the fold that tests it, and those that may not learn from it.

    A case's nearest neighbour is often from its own group, or a window that overlaps it, and says
    nothing about new data. None means that the cases have no such relatives.
    """
    if data.groups is None and data.first_rows is None:
        return None
    splitter = Splitter(data)
    if splitter.method == "random":
        return None
    bits = np.zeros((len(data), 2), np.uint16)
    for fold, (train, test) in enumerate(splitter.folds(_FOLDS, 0)):
        bits[test, 0] = 1 << fold
        bits[~train, 1] |= 1 << fold
    return bits


def _shuffled(labels: Codes, seed: int) -> Stratified:
    """Saved members are rebuilt from their seeds, so the order must not depend on NumPy's."""
    return Stratified(labels, np.argsort(random_numbers(seed, len(labels))))

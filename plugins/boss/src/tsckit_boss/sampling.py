"""Random choices of cases that respect their classes."""

import numpy as np

from tsckit.data import Array, Codes
from tsckit.toolkit import Stratified
from tsckit_boss.kernel._kernels import random_numbers, sample_rows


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


def _shuffled(labels: Codes, seed: int) -> Stratified:
    """Saved members are rebuilt from their seeds, so the order must not depend on NumPy's."""
    return Stratified(labels, np.argsort(random_numbers(seed, len(labels))))

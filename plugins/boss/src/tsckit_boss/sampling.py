"""Random choices of cases that respect their classes."""

import numpy as np

from tsckit.data import Array, Codes
from tsckit_boss.kernel._kernels import random_numbers, sample_rows


def in_proportion(labels: Codes, size: int, seed: int) -> Array:
    """Positions, in order, of `size` cases: one of each class, then the classes in proportion."""
    if size == len(labels):
        return np.arange(size)
    shuffled, ranks = _ranks_in_class(labels, seed)
    shares = ranks / np.bincount(labels)[labels[shuffled]]
    return np.sort(shuffled[np.argsort(shares, kind="stable")[:size]])


def choose_queries(labels: Codes, sample: int, seed: int, count: int) -> Array | None:
    """The places in a member's sample of the cases to score it on, or None for all.

    The classes take turns, so that a rare class is scored too.
    """
    if count >= sample:
        return None
    shuffled, ranks = _ranks_in_class(labels[sample_rows(labels, sample, seed)], seed)
    return shuffled[np.argsort(ranks, kind="stable")[:count]]


def _ranks_in_class(labels: Codes, seed: int) -> tuple[Array, Array]:
    """The positions in a random order, and how many of its own class come before each."""
    shuffled = np.argsort(random_numbers(seed, len(labels)))
    by_class = np.argsort(labels[shuffled], kind="stable")
    grouped = labels[shuffled[by_class]]
    ranks = np.empty(len(labels), np.intp)
    ranks[by_class] = np.arange(len(labels)) - np.searchsorted(grouped, grouped)
    return shuffled, ranks

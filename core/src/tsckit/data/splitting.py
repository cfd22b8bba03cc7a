"""Choosing cases so that each class gets its share."""

import numpy as np

from tsckit.data.batch import Array, Codes


class Stratified:
    """Labelled cases in a random order, from which folds, held-out parts and samples are drawn.

    Args:
        y: The class code of each case; none may be -1.
        order: A seed, or the positions of all the cases in an order of the caller's own.

    Which code a class has plays no part in any choice.
    """

    def __init__(self, y: Codes, order: int | Array) -> None:
        if not isinstance(order, np.ndarray):
            order = np.random.default_rng(order).permutation(len(y))
        self._y, self._order, self._sizes = y, order, np.bincount(y)
        by_class = order[np.argsort(y[order], kind="stable")]
        # For each case, how many of its own class come before it in the order.
        self._ranks = np.empty(len(y), dtype=np.intp)
        self._ranks[by_class] = np.arange(len(y)) - _starts(self._sizes)[y[by_class]]

    def folds(self, count: int) -> Array:
        """Each case's fold. Fold sizes differ by at most one, overall and within each class."""
        first_rows = np.full(len(self._sizes), len(self._y))
        np.minimum.at(first_rows, self._y, np.arange(len(self._y)))
        appearance = np.argsort(first_rows)
        starts = np.empty_like(self._sizes)
        starts[appearance] = _starts(self._sizes[appearance])
        fold: Array = (starts[self._y] + self._ranks) % count
        return fold

    def first(self, counts: Array) -> Array:
        """A mask of the first `counts[c]` cases of each class `c`."""
        chosen: Array = self._ranks < counts[self._y]
        return chosen

    def hold_out(self, share: float, *, round_up: bool = False) -> Array:
        """A mask of that share of each class, which always leaves one of its cases out."""
        wanted = np.ceil(self._sizes * share) if round_up else np.floor(self._sizes * share + 0.5)
        return self.first(np.minimum(wanted, self._sizes - 1))

    def sample(self, size: int, *, balanced: bool = False) -> Array:
        """The positions of `size` cases: one of each class, and then the classes in proportion.

        With `balanced` the classes go on taking turns instead, which favours the rare ones.
        """
        turns = self._ranks if balanced else self._ranks / self._sizes[self._y]
        return self._order[np.argsort(turns[self._order], kind="stable")[:size]]


def _starts(sizes: Array) -> Array:
    starts: Array = np.cumsum(sizes) - sizes
    return starts

"""The training cases: their weights, their groups, and reading them in blocks."""

from collections.abc import Iterator
from typing import Self

import attrs
import numpy as np

from tsckit import Batch, DataError
from tsckit.data import Array, Codes, Floats
from tsckit.toolkit import CancelToken, Stratified
from tsckit_quartet.arrays import slices

FOLDS = 5
_FEWEST_OF_A_CLASS = 32  # in a sample, or a very rare class could not be learnt
_VALUES_AT_ONCE = 2**16
_LIGHTEST = 1e-12  # beside its class's heaviest case, a lighter one counts as absent


@attrs.frozen(eq=False)
class Cases:
    """The cases of a Batch that count. Their series are never copied all at once.

    A weight is split in two. The mean weight of a class multiplies that class's final probability:
    members that fit their training cases perfectly would barely notice it. The rest, a case's
    weight relative to its class, goes to each member.

    Attributes:
        data: All that was given.
        rows: The positions in `data` of the cases that the other fields describe.
        y: Their classes.
        weights: Their relative weights.
        groups: A code for each one's group, or None.
        class_factors: The mean weight of each class, with 1 as the largest.
    """

    data: Batch
    rows: Array
    y: Codes
    weights: Floats
    groups: Array | None
    class_factors: Floats

    @classmethod
    def of(cls, data: Batch, class_weights: Floats | None) -> Self:
        """The cases with any weight. `class_weights` of None gives each class the same total."""
        classes = len(data.schema.classes)
        weights = np.ones(len(data)) if data.weights is None else data.weights
        heaviest = np.zeros(classes)
        np.maximum.at(heaviest, data.y, weights)
        counts = np.ones(classes) if class_weights is None else class_weights
        rows = np.flatnonzero((weights > _LIGHTEST * heaviest[data.y]) & (counts[data.y] > 0))
        if not len(rows):
            raise DataError("every case has a weight of zero")
        y = data.y[rows]
        weights, sizes = weights[rows] / heaviest[y], np.bincount(y, minlength=classes)
        means = np.bincount(y, weights, classes) / np.maximum(sizes, 1)
        if class_weights is None:
            factors = (sizes > 0) / np.maximum(sizes, 1)
        else:
            factors = means * (heaviest / heaviest[y].max()) * (counts / counts[y].max())
        groups = None if data.groups is None else _group_codes(data.groups[rows])
        return cls(data, rows, y, weights / means[y], groups, factors / factors.max())

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def classes(self) -> int:
        """How many classes the model has. Some may have no case here."""
        return len(self.class_factors)

    def take(self, chosen: Array) -> Self:
        """Some of the cases, by their positions here."""
        groups = None if self.groups is None else self.groups[chosen]
        rows, y, weights = self.rows[chosen], self.y[chosen], self.weights[chosen]
        return attrs.evolve(self, rows=rows, y=y, weights=weights, groups=groups)

    def sample(self, size: int, seed: int) -> Self:
        """At most `size` cases, in their order: a few of every class, the rest in proportion."""
        if size >= len(self):
            return self
        shuffled = Stratified(self.y, seed)
        fewest = min(_FEWEST_OF_A_CLASS, size // (4 * self.classes))
        is_assured = shuffled.first(np.full(self.classes, fewest))
        order = shuffled.sample(size)
        chosen = np.concatenate([np.flatnonzero(is_assured), order[~is_assured[order]]])
        return self.take(np.sort(chosen[:size]))

    def stood_for(self, sample: Self) -> Floats:
        """For each class, the cases here that one of a sample stands for; 0 if it has none."""
        whole, kept = (np.bincount(it.y, it.weights, self.classes) for it in (self, sample))
        counts: Floats = whole / np.where(kept > 0, kept, np.inf)
        return counts

    def representative_sample(self, size: int, seed: int) -> Self:
        """A sample to fit instead of them all. Its factors undo its favour to rare classes."""
        if (sample := self.sample(size, seed)) is self:
            return self
        factors = self.class_factors * self.stood_for(sample)
        return attrs.evolve(sample, class_factors=factors / factors.max())

    def blocks(self) -> list[Array]:
        """The positions in `data` of a few cases at a time."""
        step = max(1, _VALUES_AT_ONCE // self.data.cases[0].size)
        return [self.rows[block] for block in slices(len(self), step)]

    def series(self, token: CancelToken) -> Iterator[Floats]:
        """The series as given, a block at a time."""
        for rows in self.blocks():
            token.check()
            yield self.data.cases[rows]

    def held_out_together(self) -> Array:
        """A code for each case. Those with the same code are never split by an inner test.

        These are the groups, unless no class is in two of them. Then each group is cut into
        stretches of successive cases, which is the most independence that the data offers.
        """
        if self.groups is None:
            return np.arange(len(self))
        if can_be_tested(self.y, self.groups).any():
            return np.unique(self.groups, return_inverse=True)[1]
        order, sizes = np.argsort(self.groups, kind="stable"), np.bincount(self.groups)
        ranks = np.empty(len(self), np.intp)
        ranks[order] = np.arange(len(self)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        stretches = FOLDS * self.groups + FOLDS * ranks // sizes[self.groups]
        return np.unique(stretches, return_inverse=True)[1]

    def folds(self, seed: int) -> Array:
        """Each case's fold, with whole groups in each and the classes spread evenly."""
        units = self.held_out_together()
        labels = self.y[np.unique(units, return_index=True)[1]]
        folds: Array = Stratified(labels, seed).folds(FOLDS)[units]
        return folds


def can_be_tested(y: Codes, units: Array) -> Array:
    """For each case, whether its class would still be learnt with its unit held out."""
    any_unit = np.zeros(y.max() + 1, units.dtype)
    any_unit[y] = units
    testable: Array = np.bincount(y, units != any_unit[y])[y] > 0
    return testable


def _group_codes(groups: Array) -> Array:
    """Codes in order of appearance. A case whose group is unknown is a group by itself."""
    codes: dict[object, int] = {}
    known = (object() if group is None or group != group else group for group in groups.tolist())
    return np.fromiter((codes.setdefault(group, len(codes)) for group in known), np.intp)

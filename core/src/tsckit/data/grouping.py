"""The groups that cases belong to, and how whole groups are shared out."""

import itertools
from collections.abc import Iterator

import attrs
import numpy as np

from tsckit.data.batch import Array, Batch, Codes, Floats
from tsckit.data.labels import is_missing, label_text

NO_GROUPS = "none"
UNKNOWN_GROUP = "(unknown)"


@attrs.frozen(eq=False)
class Groups:
    """Cases that belong together.

    Attributes:
        kind: What a group is, such as "subject" or "recording".
        names: Each group's text, in order of appearance. Cases with none are one, "(unknown)".
        codes: For each case, the position of its group in `names`.
    """

    kind: str
    names: tuple[str, ...]
    codes: Array

    @property
    def known(self) -> set[str]:
        """The names, without that of the cases that have none."""
        return {*self.names} - {UNKNOWN_GROUP}


def groups_of(cases: Batch) -> Groups | None:
    """The cases' groups, or else the recordings of windows; None if grouping is off."""
    if cases.schema.group_name == NO_GROUPS:
        return None
    if cases.groups is not None:
        return _coded(cases.schema.group_name or "group", cases.groups)
    return recordings_of(cases)


def recordings_of(cases: Batch) -> Groups | None:
    """The recordings, if every case is a window. Windows without ids are of one recording."""
    if cases.first_rows is None or any(map(is_missing, _distinct_objects(cases.first_rows))):
        return None
    return _coded("recording", np.zeros(len(cases)) if cases.given_ids is None else cases.ids)


def _distinct_objects(values: Array) -> set[object]:
    return set(values.tolist()) if values.dtype == object else set()


def _coded(kind: str, values: Array) -> Groups:
    items = values.astype(str).tolist() if values.dtype.kind in "mM" else values.tolist()
    names: dict[str, int] = {}
    index = {item: names.setdefault(_name(item), len(names)) for item in dict.fromkeys(items)}
    codes = np.fromiter(map(index.__getitem__, items), dtype=np.intp, count=len(items))
    return Groups(kind, tuple(names), codes)


def _name(value: object) -> str:
    return UNKNOWN_GROUP if is_missing(value) else label_text(value) or UNKNOWN_GROUP


class GroupShares:
    """Each group's share of each of its classes. Groups are numbered from 0, and none is empty."""

    def __init__(self, groups: Array, y: Codes) -> None:
        sizes = np.bincount(y)
        pairs, counts = np.unique(groups * len(sizes) + y, return_counts=True)
        self._owners, self._classes = np.divmod(pairs, len(sizes))
        self._shares = counts / sizes[self._classes]
        self._groups, self._sizes = groups, np.bincount(groups)
        self._ends = np.cumsum(np.bincount(self._owners)).tolist()
        self.spread = np.bincount(self._classes)  # in how many groups each class lies

    def __len__(self) -> int:
        return len(self._sizes)

    def folds(self, count: int, seed: int) -> Array:
        """Each case's fold. The weightiest groups go first, each where its classes are scarcest."""
        order = np.random.default_rng(seed).permutation(len(self))
        weights = np.bincount(self._owners, self._shares**2).round(12)
        order = order[np.argsort(-weights[order], kind="stable")]
        count = min(count, len(self))
        loads, sizes = np.zeros((len(self.spread), count)), np.zeros(count)
        fold = np.empty(len(self), np.intp)
        for group, classes, shares in self._each(order):
            crowding = (shares[:, None] * loads[classes]).sum(axis=0)
            fold[group] = best = np.lexsort((sizes, crowding))[0]
            loads[classes, best] += shares
            sizes[best] += self._sizes[group]
        return fold[self._groups]

    def hold_out(self, share: float, seed: int) -> Array:
        """A mask of random groups with about that share of each class, and never all of one."""
        held, left = np.zeros(len(self.spread)), self.spread.copy()
        chosen = np.zeros(len(self), bool)
        order = np.random.default_rng(seed).permutation(len(self))
        for group, classes, shares in self._each(order):
            nearer = (shares * (held[classes] + shares / 2 - share)).sum() < 0
            if left[classes].min() > 1 and (nearer or not held[classes].any()):
                chosen[group] = True
                held[classes] += shares
                left[classes] -= 1
        return chosen[self._groups]

    def _each(self, order: Array) -> Iterator[tuple[int, Array, Floats]]:
        spans = list(itertools.starmap(slice, itertools.pairwise([0, *self._ends])))
        for group in order.tolist():
            yield group, self._classes[spans[group]], self._shares[spans[group]]

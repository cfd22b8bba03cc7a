"""The folds of a scikit-learn splitter."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import tsckit
from tsckit import Batch, DataError
from tsckit.data import UNLABELLED, Array
from tsckit.toolkit import groups_of


def is_splitter(value: object) -> bool:
    """Whether it divides cases as scikit-learn's splitters do."""
    return hasattr(value, "split") and hasattr(value, "get_n_splits")


class GivenFolds:
    """Iterating gives the positions, among the labelled cases, of those to train on and to test.

    The splitter sees the unlabelled cases too, so that its own positions are the user's.
    """

    def __init__(self, splitter: Any, cases: Batch) -> None:
        labelled = cases.y != UNLABELLED
        y = tsckit.as_batch(cases)[1][cases.y] if labelled.all() else cases.y
        groups = groups_of(cases)
        given = groups and (groups.codes if _has_objects(cases.groups) else cases.groups)
        kind, place = type(splitter).__name__, np.cumsum(labelled) - 1
        try:
            X = (
                cases.X if cases.first_rows is None else np.empty((len(cases), 1))
            )  # windows are big
            parts = splitter.split(X, y.astype(str) if y.dtype == object else y, given)
            every = [[place[rows][labelled[rows]] for rows in part] for part in parts]
        except (ValueError, IndexError) as error:
            raise DataError(f"{kind} cannot divide this data: {error}") from error
        self._parts = [(train, test) for train, test in every if len(test)]
        if not self._parts or not all(len(train) for train, _ in self._parts):
            raise DataError(f"{kind} left a fold with no labelled case to train on or to test")
        tested = np.concatenate([test for _, test in self._parts])
        self.repeats_cases = len(np.unique(tested)) < len(tested)
        self.name, self.speaks_for = f"{len(self)} fold{'s' * (len(self) > 1)} by {kind}", ""
        if groups and self._divides(groups.codes[labelled]):
            self.speaks_for = "more cases from these same groups or recordings only"
            tsckit.notify(f"{kind} puts cases of one {groups.kind} on both sides of a fold")

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        return iter(self._parts)

    def _divides(self, groups: Array) -> bool:
        return any(np.isin(groups[test], groups[train]).any() for train, test in self._parts)


def _has_objects(groups: Array | None) -> bool:
    """Whether the groups are absent, or may be of kinds that scikit-learn cannot sort."""
    return groups is None or groups.dtype == object or bool((groups != groups).any())

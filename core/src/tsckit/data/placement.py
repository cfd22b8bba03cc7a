"""Which cases are windows on the same rows: as their source says, or as their values show."""

import functools

import attrs
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsckit.data.batch import Array, Batch, Floats
from tsckit.data.grouping import recordings_of
from tsckit.data.overlapping import Overlapping

_Series = Floats | Overlapping
_SHORTEST = 8  # in shorter cases, an overlap cannot be told from chance
_LONGEST_HEAD = 16
_COMPARED = 64  # steps of a possible overlap
_TRIES = 4  # possible overlaps of one case
_SPARE_BITS = 10  # a match must be this much rarer than the best that chance would offer
_PROBES = 64
_LEAST_SHARE = 0.05
_BLOCK = 2**18  # values
_MISSING = -0.7390851332151607  # stands for NaN, so that gaps match too


@attrs.frozen(eq=False)
class Windows:
    """Where each case lies.

    Attributes:
        recordings: The number of each case's recording, or of its run of overlapping cases.
        starts: The row of that recording at which the case starts.
        length: The rows in a case.
        stated: The source said so, and the values were not looked at.
    """

    recordings: Array
    starts: Array
    length: int
    stated: bool

    def touching(self, chosen: Array) -> Array:
        """A mask of the cases that share a row with one in the mask `chosen`, these included."""
        places = self.recordings * (int(np.ptp(self.starts)) + 2 * self.length) + self.starts
        taken = np.sort(places[chosen])
        near: Array = taken.searchsorted(places + self.length) > taken.searchsorted(
            places - self.length, "right"
        )
        return near


def find_windows(cases: Batch) -> Windows | None:
    """None if the source states no windows, and under a twentieth of the cases overlap."""
    if (recordings := recordings_of(cases)) and cases.first_rows is not None:
        starts = cases.first_rows.astype(np.int64)
        return Windows(recordings.codes, starts, cases.cases.shape[-1], stated=True)
    if not (heads := _Heads.of(cases)) or not heads.share_in(heads.X):
        return None
    following, shifts = heads.successors(heads.X, np.arange(len(cases)))
    if (following >= 0).sum() < max(2, _LEAST_SHARE * len(cases)):
        return None
    _link_neighbours(heads.X, following, shifts)
    return Windows(*_runs(following, shifts), heads.X.shape[2], stated=False)


def cases_overlap(train: Batch, test: Batch) -> bool:
    """Whether a sample shows that test cases run on into training cases, value for value."""
    heads = _Heads.of(train) if train.cases.shape[1:] == test.cases.shape[1:] else None
    return heads is not None and heads.share_in(_as_series(test)) >= _LEAST_SHARE


class _Heads:
    """An index of the first few steps of each case, in which to look up every step of others."""

    def __init__(self, X: _Series) -> None:
        self.X, self._size = X, min(max(X.shape[2] // 4, _SHORTEST // 2), _LONGEST_HEAD)
        blocks = (X[rows][:, :, : self._size] for rows in _blocks(len(X), X))
        self._keys = np.concatenate([_keys(_mixed(block), self._size)[:, 0] for block in blocks])
        self._sorted = np.sort(self._keys)

    @classmethod
    def of(cls, cases: Batch) -> "_Heads | None":
        shape = cases.cases.shape
        usable = all(shape) and shape[-1] >= _SHORTEST and not cases.schema.nominal
        return cls(_as_series(cases)) if usable else None

    def share_in(self, X: _Series) -> float:
        """The share of a sample of those cases in which another case starts."""
        count = min(len(X), _PROBES)
        # Steps of the golden ratio cover the data evenly, and fall in with no period of it.
        spread = (np.arange(count) * 0.6180339887 % 1 * len(X)).astype(np.intp)
        rows = np.arange(count) if count == len(X) else spread
        return np.count_nonzero(self.successors(X, rows)[0] >= 0) / count

    def successors(self, X: _Series, rows: Array) -> tuple[Array, Array]:
        """For each of those cases, the first of ours that starts within it (or -1), and where."""
        following, shifts = np.full(len(rows), -1), np.zeros(len(rows), np.int64)
        order = None
        for block in _blocks(len(rows), X):
            start, values = block.start, _mixed(X[rows[block]])
            keys = _keys(values[:, 1:], self._size)
            places = self._sorted.searchsorted(keys)
            found = self._sorted.take(places, mode="clip") == keys
            if not found.any():
                continue
            order = np.argsort(self._keys, kind="stable") if order is None else order
            changes = np.cumsum(values[:, 1:] != values[:, :-1], axis=1)
            found &= changes[:, self._size - 1 :] > changes[:, : keys.shape[1]]  # not flat
            for _ in range(_TRIES):
                open_rows = np.flatnonzero(found.any(axis=1))
                steps = found[open_rows].argmax(axis=1)
                others = order[places[open_rows, steps]]
                sure = self._confirmed(values[open_rows], steps + 1, others)
                sure &= (others != rows[start + open_rows]) | (X is not self.X)
                following[start + open_rows[sure]] = others[sure]
                shifts[start + open_rows[sure]] = steps[sure] + 1
                found[open_rows, steps] = found[open_rows[sure]] = False
        return following, shifts

    def _confirmed(self, values: Floats, shifts: Array, others: Array) -> Array:
        """Whether the values from each shift on agree with the other case for too long for chance.

        They need not agree to the end, since a table may hold several channels one after another.
        """
        theirs = _mixed(self.X[others][:, :, :_COMPARED])
        padded = np.pad(values, [(0, 0), (0, theirs.shape[1])], constant_values=np.nan)
        ours = sliding_window_view(padded, theirs.shape[1], axis=1)[np.arange(len(values)), shifts]
        agreed = np.where(np.logical_and.accumulate(ours == theirs, axis=1), theirs, np.nan)
        steps = np.diff(agreed)
        changes = (abs(steps) > 0).sum(axis=1)
        kinds = np.minimum(_distinct(agreed), _distinct(steps))  # a walk has few kinds of step
        # A few values that never repeat may be digits, or measurements that no two cases share.
        kinds = np.where((kinds >= changes) & (changes > 2), self._kinds, kinds)
        needed = np.log2(len(self.X) * self.X.shape[2]) + _SPARE_BITS
        sure: Array = changes * np.log2(kinds) >= needed
        return sure

    @functools.cached_property
    def _kinds(self) -> int:
        return len(np.unique(_mixed(self.X[:_PROBES][:, :, :_COMPARED])))


def _distinct(rows: Floats) -> Array:
    counts: Array = (np.diff(np.sort(rows)) > 0).sum(axis=1) + 1
    return counts


def _as_series(cases: Batch) -> _Series:
    return cases.cases if cases.cases.ndim == 3 else cases.X[:, None]


def _blocks(count: int, X: _Series) -> list[slice]:
    size = max(1, _BLOCK // (X.shape[1] * X.shape[2]))
    return [slice(start, start + size) for start in range(0, count, size)]


def _mixed(X: Floats) -> Floats:
    """Cases x steps: a number for all the channels, which is equal where they are."""
    return _weighted_sum([np.where(np.isnan(part), _MISSING, part) for part in X.swapaxes(0, 1)])


def _keys(values: Floats, size: int) -> Floats:
    """A number for each run of `size` steps."""
    count = values.shape[1] - size + 1
    return _weighted_sum([values[:, step : step + count] for step in range(size)])


def _weighted_sum(terms: list[Floats]) -> Floats:
    """Term by term, since the rounding of a matrix product depends on where a value stands."""
    total = terms[0]
    with np.errstate(all="ignore"):
        for term in terms[1:]:
            total = total * _MISSING + term
    return total


def _link_neighbours(X: _Series, following: Array, shifts: Array) -> None:
    """Carry runs through stretches that are too flat to look up, by the order of the cases."""
    step = int(np.bincount(shifts[following >= 0]).argmax())
    for row in np.flatnonzero(following[:-1] < 0).tolist():
        if np.array_equal(X[row][:, step:], X[row + 1][:, :-step], equal_nan=True):
            following[row], shifts[row] = row + 1, step


def _runs(following: Array, shifts: Array) -> tuple[Array, Array]:
    """Each case's run and start, from the case that follows it. A ring is cut where it is met."""
    after, shift = following.tolist(), shifts.tolist()
    runs, starts, count = [-1] * len(after), [0] * len(after), 0
    for first in range(len(after)):
        path, row = [], first
        while row >= 0 and runs[row] < 0:
            path.append(row)
            runs[row], row = count, after[row]
        run = count if row < 0 else runs[row]
        count += run == count
        start = 0 if row < 0 else starts[row]
        for row in reversed(path):
            start -= shift[row]
            runs[row], starts[row] = run, start
    return np.array(runs), np.array(starts)

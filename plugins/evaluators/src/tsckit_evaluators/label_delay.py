"""Labels that arrive some rows late.

A learner only predicts a row that has no label. So a delayed stream is an ordinary one, in which
each row comes twice: first without its label, and `delay` rows later with it. Any online classifier
can take that a batch at a time, at its own speed.
"""

import collections
from typing import NamedTuple

import numpy as np

from tsckit import Batch, concatenate
from tsckit.data import UNLABELLED, Array, Codes


class Feed(NamedTuple):
    """What the learners are given for one batch of the stream.

    Attributes:
        rows: The batch's rows. After the first `head`, each is followed by one whose label arrives.
        head: How many rows come before any label is due. With no delay, it is all of them.
        scored: For each row of the batch, whether it has a label and a weight above 0.
        newest: For each row of the batch, the latest label that had arrived; None with no delay.
    """

    rows: Batch
    head: int
    scored: Array
    newest: Codes | None = None

    def place(self, row: int) -> int:
        """Where a row of the batch is in `rows`."""
        return row + max(row - self.head, 0)

    def rows_at(self, places: Array) -> Array:
        """The row of the batch at each place, or the one after which that place's label arrives."""
        rows: Array = places - (np.maximum(places - self.head + 1, 0) >> 1)
        return rows

    def predictions(self, answers: Codes) -> Codes:
        """Of the answers for `rows`, those for the batch's own."""
        if self.head == len(answers):
            return answers
        return np.concatenate([answers[: self.head], answers[self.head :: 2]])


class LabelDelay:
    """Holds the last `delay` rows, whose labels are still to come."""

    def __init__(self, delay: int) -> None:
        self._delay, self._held = delay, 0
        self._waiting: collections.deque[Batch] = collections.deque()
        self._newest = 0  # before any label, the first class stands in, as in MOA

    def feed(self, batch: Batch) -> Feed:
        """Take the next batch of the stream."""
        if not self._delay:
            return Feed(batch, len(batch), is_learnt(batch))
        batch = batch.replace(ids=batch.ids)  # so that a message names the stream's own row
        due = self._push(batch)
        rows = _interleave(batch, due)
        head = 2 * len(batch) - len(rows)
        return Feed(rows, head, is_learnt(batch), self._newest_labels(rows, head))

    def _push(self, batch: Batch) -> list[Batch]:
        """Hold some rows, and give up those that are now due."""
        self._waiting.append(batch)
        self._held += len(batch)
        due = []
        while (excess := self._held - self._delay) > 0:
            oldest = self._waiting.popleft()
            if excess < len(oldest):
                self._waiting.appendleft(oldest.take(slice(excess, None)))
            due.append(oldest.take(slice(excess)))
            self._held -= len(due[-1])
        return due

    def _newest_labels(self, rows: Batch, head: int) -> Codes:
        labels: Codes = np.full(1 + head, self._newest, np.int32)
        labels = np.append(labels, rows.y[head + 1 :: 2])
        if not (counted := is_learnt(rows)[head + 1 :: 2]).all():
            kept = np.append(np.ones(1 + head, bool), counted)
            labels = labels[kept][kept.cumsum() - 1]
        self._newest = labels[-1]
        return labels[:-1]


def _interleave(batch: Batch, due: list[Batch]) -> Batch:
    """The batch without its labels. Each of its last rows is followed by one of those due."""
    n, n_due = len(batch), sum(map(len, due))
    head, order = n - n_due, np.arange(n_due, 2 * n_due + n)
    order[head::2], order[head + 1 :: 2] = np.arange(n, n_due + n), np.arange(n_due)
    parts = [*due, batch.replace(y=np.full(n, UNLABELLED, np.int32))]
    if batch.cases.ndim == 3:  # series may need padding
        return concatenate(parts).take(order)
    # A table's values are copied only once, since a fast learner takes no longer than a copy.
    X = np.empty((n + n_due, batch.X.shape[1]))
    X[:head], X[head::2] = batch.X[:head], batch.X[head:]
    start = head + 1
    for part in due:
        X[start : start + 2 * len(part) : 2] = part.X
        start += 2 * len(part)
    return concatenate([part.replace(X=part.X[:, :0]) for part in parts]).take(order).replace(X=X)


def is_learnt(batch: Batch) -> Array:
    """Which rows have a label and a weight above 0. Only those are scored and learnt."""
    labelled: Array = batch.y != UNLABELLED
    return labelled if batch.weights is None else labelled & (batch.weights > 0)

"""The base of classifiers that learn one row at a time."""

import abc
from collections.abc import Iterator, Mapping, Set
from typing import Any, Self

import attrs
import numpy as np

from tsckit.base.classifier import Classifier, without_labels
from tsckit.data.alignment import recode
from tsckit.data.arrays import as_batch
from tsckit.data.batch import UNLABELLED, Array, Batch, Codes
from tsckit.data.convert import learn_shape
from tsckit.data.labels import label_array, label_text, object_array
from tsckit.errors import DataError

_PIECE = 16_384


class OnlineClassifier(Classifier):
    """Write `_start`, `_learn` and `_predict_proba`; override `_test_then_train` for speed.

    Classes are indexed in declared order, then by first appearance. `schema_.classes` grows only
    between calls, and only when a class's first row has been predicted, so no backend can look
    ahead. An empty learner must predict uniform probabilities.
    """

    @abc.abstractmethod
    def _start(self) -> None:
        """Become an empty learner of `shape_.length` features."""

    @abc.abstractmethod
    def _learn(self, data: Batch) -> None:
        """Learn labelled rows, in order."""

    def _test_then_train(self, data: Batch) -> Array:
        """For each row, the code predicted just before learning it. Some may be unlabelled."""
        codes = np.empty(len(data), dtype=np.int32)
        for position in range(len(data)):
            row = data.take(slice(position, position + 1))
            codes[position] = self._predict(without_labels(row))[0]
            self._fit(row)
        return codes

    def _fit(self, data: Batch) -> None:
        labelled = data.y != UNLABELLED
        if labelled.any():
            self._learn(data if labelled.all() else data.take(labelled))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:  # type: ignore[override]
        """Forget everything, then learn the rows in order."""
        batch, labels = self._training_batch(X, y, sample_weight)
        usable = batch.y != UNLABELLED
        if not (usable if batch.weights is None else usable & (batch.weights > 0)).any():
            raise DataError(f"{self.name} needs a labelled row whose weight is not zero")
        self._forget()
        self._train(batch, labels, None)
        return self

    def partial_fit(
        self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Learn more rows. `classes` declares labels ahead of their rows; it is never required."""
        self._train(*self._training_batch(X, y, sample_weight), classes)
        return self

    def test_then_train(
        self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None
    ) -> Array:
        """For each row, the label predicted just before learning it; None before any class."""
        codes = self.test_then_train_codes(X, y, classes, sample_weight)
        if codes.min(initial=0) == UNLABELLED:
            return _pick(object_array([*self.labels_.tolist(), None]), codes)
        return _pick(self.labels_, codes)

    def test_then_train_codes(
        self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None
    ) -> Codes:
        """`test_then_train`, as codes into `schema_.classes`, with -1 for None."""
        batch, labels = self._training_batch(X, y, sample_weight)
        data = self._admit(batch, labels, classes)
        codes = np.full(len(data), UNLABELLED, dtype=np.int32)
        for rows, newcomer in self._runs(data):
            if newcomer is not None:
                row = without_labels(data.take(slice(rows.start, rows.stop)))
                if len(self.labels_):
                    codes[rows] = self._checked_codes(self._predict(row), row)
                self._declare(labels[newcomer : newcomer + 1])
                self._learn(self._in_own_codes(data, rows))
            elif len(self.labels_):
                run = self._in_own_codes(data, rows)
                codes[rows] = self._checked_codes(self._test_then_train(run), run)
        return codes

    def learn_one(self, x: Any, y: Any) -> None:
        """Learn one row, given as a sequence or as a dict by column name."""
        self.partial_fit(self._one_row(x), [y])

    def predict_one(self, x: Any) -> Any:
        """The label of one row; None before any class."""
        return self.predict(self._one_row(x)).item(0) if self.__sklearn_is_fitted__() else None

    def __sklearn_is_fitted__(self) -> bool:
        return len(vars(self).get("labels_", ())) > 0

    def _one_row(self, x: Any) -> Batch:
        """A column that a dict lacks is missing, unless a key is unknown and so may be misspelt."""
        if not isinstance(x, Mapping):
            return as_batch([x])[0]
        cells = {str(name): cell for name, cell in x.items()}
        known = self.schema_.columns if "schema_" in vars(self) else ()
        if cells.keys() <= set(known):
            cells = dict.fromkeys(known) | cells
        row = as_batch([list(cells.values())])[0]
        return row.replace(schema=attrs.evolve(row.schema, columns=tuple(cells)))

    def _train(self, batch: Batch, labels: Array, classes: Any) -> None:
        data = self._admit(batch, labels, classes)
        for rows, newcomer in self._runs(data):
            if newcomer is not None:
                self._declare(labels[newcomer : newcomer + 1])
            self._fit(self._in_own_codes(data, rows))

    def _admit(self, batch: Batch, labels: Array, classes: Any) -> Batch:
        """Convert a batch, and start the model at the first. A refused batch changes nothing."""
        if "schema_" in vars(self):
            return self._align(batch, labels, classes)
        shape = learn_shape(batch, self)
        try:
            self._adopt(attrs.evolve(batch.schema, classes=(), declared=0), shape, labels[:0])
            data = self._align(batch, labels, classes)
            self._start()
        except BaseException:
            self._forget()
            raise
        return data

    def _align(self, batch: Batch, labels: Array, classes: Any) -> Batch:
        """Convert a batch, and take on its new nominal values and declared classes."""
        data = self._converted(batch)
        if classes is not None:
            self._declare(label_array(list(classes) if isinstance(classes, Set) else classes))
        self._declare(labels[: batch.schema.declared])
        if data.schema.nominal != self.schema_.nominal:
            schema = attrs.evolve(self.schema_, nominal=data.schema.nominal)
            self._adopt(schema, self.shape_, self.labels_)
        return data

    def _declare(self, labels: Array) -> None:
        """Append those labels that are not classes yet."""
        known = set(self.schema_.classes)
        texts = {label_text(label): position for position, label in enumerate(labels)}
        new = {text: position for text, position in texts.items() if text not in known}
        if not new:
            return
        labels = labels[list(new.values())]
        if len(self.labels_):
            alike = labels.dtype.kind == self.labels_.dtype.kind
            labels = np.concatenate([self.labels_, labels], dtype=None if alike else object)
        classes = (*self.schema_.classes, *new)
        self._adopt(attrs.evolve(self.schema_, classes=classes), self.shape_, labels)

    def _runs(self, data: Batch) -> Iterator[tuple[slice, int | None]]:
        """Split the rows so that each class's first row stands alone; give its code in `data`."""
        known = set(self.schema_.classes)
        unseen = np.array([text not in known for text in data.schema.classes] + [False])
        start = 0
        for row in _first_rows(data.y, unseen):
            if row > start:
                yield slice(start, row), None
            yield slice(row, row + 1), int(data.y[row])
            start = row + 1
        if start < len(data):
            yield slice(start, len(data)), None

    def _in_own_codes(self, data: Batch, rows: slice) -> Batch:
        run = data.take(rows)
        y, _ = recode(run.y, run.schema.classes, self.schema_.classes)
        return run.replace(y=y, schema=self.schema_)


def _pick(labels: Array, codes: Codes) -> Array:
    """`labels[codes]`, in pieces, so that NumPy makes no wider copy of all the codes."""
    picked = np.empty(len(codes), labels.dtype)
    for start in range(0, len(codes), _PIECE):
        piece = slice(start, start + _PIECE)
        labels.take(codes[piece], out=picked[piece], mode="wrap")
    return picked


def _first_rows(y: Codes, wanted: Array) -> Iterator[int]:
    """Where each wanted code first occurs. Looks no further than it must, which is rarely far."""
    start = 0
    while start < len(y) and wanted.any():
        stop = 4 * start + 256
        candidates = start + np.flatnonzero(wanted[y[start:stop]])
        codes, firsts = np.unique(y[candidates], return_index=True)
        yield from np.sort(candidates[firsts]).tolist()
        wanted[codes] = False
        start = stop

"""The base of classifiers that learn one row at a time."""

import abc
import functools
from collections.abc import Callable, Iterator, Mapping, Set
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from tsckit.base.classifier import Classifier, without_labels
from tsckit.base.river_interface import RiverInterface
from tsckit.data.alignment import recode
from tsckit.data.arrays import as_batch
from tsckit.data.batch import UNLABELLED, Array, Batch, Codes
from tsckit.data.convert import convert, learn_shape, refuse_infinities
from tsckit.data.labels import label_array, label_text, object_array
from tsckit.data.texts import kept
from tsckit.errors import DataError
from tsckit.terminal.notices import each_notice_once, notify

_PIECE = 16_384
_FEWEST_TO_MISLEAD = 200  # rows; a tree has hardly begun to split before that


class OnlineClassifier(Classifier, RiverInterface):
    """Write `_start`, `_learn` and `_predict_proba`; override `_test_then_train` for speed.

    Classes are indexed in declared order, then by first appearance. `schema_.classes` grows only
    between calls, and only when a class's first row has been predicted, so no backend can look
    ahead. An empty learner must predict uniform probabilities.

    Attributes:
        finds_infinities: Learning raises FloatingPointError at an infinite value. This saves the
            core a pass over the rows, when they could spoil only a new or an expendable model.
        ignores_order: The order of the rows does not matter, so sorted classes need no notice.
    """

    finds_infinities: ClassVar[bool] = False
    ignores_order: ClassVar[bool] = False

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
            if row.y[0] != UNLABELLED:
                self._learn(row)
        return codes

    def _has_learnt_nothing_from(self, column: int) -> bool:
        """Whether a numeric column has been empty so far, and the model can take it as nominal.

        If so, and text arrives there, the column joins `schema_.nominal` before the next call.
        """
        return False

    def _fit(self, data: Batch) -> None:
        self._start()
        self._learn(data)

    def fit(  # type: ignore[override]
        self, X: Any, y: Any = None, sample_weight: Any = None, *, groups: Any = None
    ) -> Self:
        """Forget everything, then learn the rows in order."""
        self._forget()
        batch, labels = self._training_batch(X, y, sample_weight, groups)
        usable = batch.y != UNLABELLED
        if not (usable if batch.weights is None else usable & (batch.weights > 0)).any():
            raise DataError(f"{self.name} needs a labelled row whose weight is not zero")
        try:
            self.__each_run(self.__learn_run, batch, labels, None)
        except BaseException:
            self._forget()  # half a model must not pass for a whole one
            raise
        return self

    def partial_fit(
        self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Learn more rows. `classes` declares labels ahead of their rows; it is never required."""
        self.__each_run(self.__learn_run, *self._training_batch(X, y, sample_weight), classes)
        return self

    def test_then_train(
        self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None
    ) -> Array:
        """For each row, the label predicted just before learning it; None before any class."""
        codes = self.test_then_train_codes(X, y, classes, sample_weight)
        if len(codes) and codes[0] == UNLABELLED:
            return _pick(object_array([*self.labels_.tolist(), None]), codes)
        return _pick(self.labels_, codes)

    def test_then_train_codes(
        self,
        X: Any,
        y: Any = None,
        classes: Any = None,
        sample_weight: Any = None,
        *,
        expendable: bool = False,
    ) -> Codes:
        """`test_then_train`, as codes into `schema_.classes`, with -1 for None.

        An `expendable` model forgets everything at an error, and so can skip a check of the rows.
        """
        batch, labels = self._training_batch(X, y, sample_weight)
        runs = self.__each_run(self.__test_run, batch, labels, classes, expendable=expendable)
        return runs[0] if len(runs) == 1 else np.concatenate([np.empty(0, np.int32), *runs])

    def prepare(self, X: Any) -> Batch:
        """Check and convert new rows exactly as `predict` does. Their labels are withheld."""
        self.require_fitted()
        batch = self._batch_and_labels(X)[0]
        if late := self.__late_text(batch):  # which the model can make nothing of yet
            values = batch.X.copy()
            values[:, list(late)] = np.nan
            batch = batch.replace(X=values)
        return super().prepare(batch)

    def learn_one(self, x: Any, y: Any) -> None:
        """Learn one row, given as a sequence or as a dict by column name."""
        with each_notice_once(self._notices_given):
            self.partial_fit(self.__one_row(x), [y])

    def predict_one(self, x: Any) -> Any:
        """The label of one row; None before any class."""
        if not self.__sklearn_is_fitted__():
            return None
        with each_notice_once(self._notices_given):
            return self.predict(self.__one_row(x)).item(0)

    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        """The probability of each label for one row; empty before any class."""
        if not self.__sklearn_is_fitted__():
            return {}
        with each_notice_once(self._notices_given):
            proba = self.predict_proba(self.__one_row(x))[0]
        return dict(zip(self.classes_.tolist(), proba.tolist(), strict=True))

    @functools.cached_property
    def _notices_given(self) -> set[str]:
        """A loop over single rows would otherwise repeat a notice for each."""
        return set()

    def __sklearn_is_fitted__(self) -> bool:
        return len(vars(self).get("labels_", ())) > 0

    def __late_text(self, batch: Batch) -> dict[int, int]:
        """The batch's nominal columns that were empty until now, each with our own position."""
        schema = self.schema_
        if not (batch.schema.nominal and self.takes.nominal):
            return {}
        places = {column: column for column in batch.schema.nominal}
        if (names := batch.schema.columns) and schema.columns and names != schema.columns:
            ours = {name: place for place, name in enumerate(schema.columns)}
            places = {column: ours[names[column]] for column in places if names[column] in ours}
        return {
            column: place
            for column, place in places.items()
            if place not in schema.nominal and place < self.shape_.length
            if self._has_learnt_nothing_from(place)
        }

    def __one_row(self, x: Any) -> Batch:
        """A column that a dict lacks is missing, unless a key is unknown and so may be misspelt."""
        if not isinstance(x, Mapping):
            return as_batch([x])[0]
        cells = {str(name): cell for name, cell in x.items()}
        known = self.schema_.columns if "schema_" in vars(self) else ()
        if cells.keys() <= set(known):
            cells = dict.fromkeys(known) | cells
        row = as_batch([list(cells.values())])[0]
        return row.replace(schema=attrs.evolve(row.schema, columns=tuple(cells)))

    def __each_run(
        self,
        work: Callable[[Batch, Array | None], Any],
        batch: Batch,
        labels: Array,
        classes: Any,
        *,
        expendable: bool = False,
    ) -> list[Any]:
        """Call `work(rows, new_label)` on each class's first row alone, and on the runs between."""
        expendable = expendable or "schema_" not in vars(self)
        try:
            data, new_classes = self.__start_or_align(batch, labels, classes, expendable)
            results, start = [], 0
            for row in [*new_classes, len(data)]:
                if row > start:
                    results.append(work(self.__rows(data, start, row), None))
                if row < len(data):
                    results.append(work(self.__rows(data, row, row + 1), new_classes[row]))
                start = row + 1
        except Exception as error:
            if expendable:
                self._forget()
            if isinstance(error, FloatingPointError):
                refuse_infinities(batch)
            raise
        if new_classes and not self.ignores_order and _is_sorted_by_class(data.y):
            notify(
                f"the rows are sorted by class, which can mislead {self.name}, as it learns them "
                "in order: shuffle them, unless that is their real order"
            )
        return results

    def __learn_run(self, run: Batch, new_label: Array | None) -> None:
        if new_label is not None:
            self.__declare(new_label)
            run = run.replace(schema=self.schema_)
        if run.y.min() != UNLABELLED:
            self._learn(run)
        elif run.y.max() != UNLABELLED:
            self._learn(run.take(run.y != UNLABELLED))

    def __test_run(self, run: Batch, new_label: Array | None) -> Codes:
        if not len(self.labels_):
            codes = np.full(len(run), UNLABELLED, dtype=np.int32)
        elif new_label is None:
            return self._checked_codes(self._test_then_train(run), run)
        else:
            codes = self._checked_codes(self._predict(without_labels(run)), run)
        self.__learn_run(run, new_label)
        return codes

    def __rows(self, data: Batch, start: int, stop: int) -> Batch:
        run = data if stop - start == len(data) else data.take(slice(start, stop))
        return run if run.schema is self.schema_ else run.replace(schema=self.schema_)

    def __start_or_align(
        self, batch: Batch, labels: Array, classes: Any, expendable: bool
    ) -> tuple[Batch, dict[int, Array]]:
        """The rows in the model's own codes, and the label of each row that brings a new class.

        Whatever is refused is refused here, before the model changes.
        """
        if first_call := "schema_" not in vars(self):
            schema = attrs.evolve(batch.schema, classes=(), declared=0)
            shape, known = learn_shape(batch, self), labels[:0]
        else:
            schema, shape, known = self.schema_, self.shape_, self.labels_
            if late := dict.fromkeys(self.__late_text(batch).values(), ()):
                schema = attrs.evolve(schema, nominal={**schema.nominal, **late})
        finite = expendable and self.finds_infinities and batch.y.min(initial=0) != UNLABELLED
        data = convert(batch, schema, shape, self, assume_finite=finite)
        texts = schema.classes
        if classes is not None:
            given = label_array(list(classes) if isinstance(classes, Set) else classes)
            texts, known = _extended(texts, known, given)
        if batch.schema.classes[: batch.schema.declared] != texts[: batch.schema.declared]:
            texts, known = _extended(texts, known, labels[: batch.schema.declared])
        rows = list(_first_rows(data, texts))
        final = (*texts, *(data.schema.classes[code] for code in data.y[rows]))
        if first_call or final != schema.classes or data.schema.nominal != self.schema_.nominal:
            nominal = {column: kept(values) for column, values in data.schema.nominal.items()}
            schema = attrs.evolve(schema, classes=texts, nominal=nominal)
            self._check_input(attrs.evolve(schema, classes=final) if rows else schema, shape)
            self._set_core_attributes(schema, shape, known)
        if first_call:
            self._start()
        new_classes = {row: labels[data.y[row : row + 1]] for row in rows}
        y, _ = recode(data.y, data.schema.classes, final)
        return data.replace(y=y, schema=schema), new_classes

    def __declare(self, label: Array) -> None:
        texts, labels = _extended(self.schema_.classes, self.labels_, label)
        self._set_core_attributes(attrs.evolve(self.schema_, classes=texts), self.shape_, labels)


def _extended(texts: tuple[str, ...], labels: Array, more: Array) -> tuple[tuple[str, ...], Array]:
    """Classes and their labels, followed by those of `more` that are not among them."""
    known = set(texts)
    new = {text: at for at, label in enumerate(more) if (text := label_text(label)) not in known}
    if not new:
        return texts, labels
    more = more[list(new.values())]
    if len(labels):
        alike = more.dtype.kind == labels.dtype.kind
        more = np.concatenate([labels, more], dtype=None if alike else object)
    return (*texts, *new), more


def _first_rows(data: Batch, known: tuple[str, ...]) -> Iterator[int]:
    """Where each class that is not known first occurs. It looks no further than it must."""
    if data.schema.classes == known[: len(data.schema.classes)]:
        return
    texts = set(known)
    wanted = np.array([text not in texts for text in data.schema.classes] + [False])
    start = 0
    while start < len(data) and wanted.any():
        stop = 4 * start + 256
        candidates = start + np.flatnonzero(wanted[data.y[start:stop]])
        codes, firsts = np.unique(data.y[candidates], return_index=True)
        yield from np.sort(candidates[firsts]).tolist()
        wanted[codes] = False
        start = stop


def _is_sorted_by_class(y: Codes) -> bool:
    if len(y) < _FEWEST_TO_MISLEAD or np.count_nonzero(np.diff(y[:_FEWEST_TO_MISLEAD])) > 20:
        return False
    later_runs = y[1:][y[1:] != y[:-1]]
    return 0 < len(later_runs) <= y.max() and len({y[0], *later_runs}) > len(later_runs)


def _pick(labels: Array, codes: Codes) -> Array:
    """`labels[codes]`, in pieces, so that NumPy makes no wider copy of all the codes."""
    picked = np.empty(len(codes), labels.dtype)
    for start in range(0, len(codes), _PIECE):
        piece = slice(start, start + _PIECE)
        labels.take(codes[piece], out=picked[piece], mode="wrap")
    return picked

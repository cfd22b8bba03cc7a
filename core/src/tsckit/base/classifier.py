"""The base of all classifiers."""

import abc
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from tsckit.base.part import Part
from tsckit.base.sklearn_interface import SklearnInterface
from tsckit.data.alignment import recode
from tsckit.data.arrays import as_batch, with_groups
from tsckit.data.batch import (
    UNLABELLED,
    Array,
    Batch,
    Codes,
    Floats,
    Schema,
    drop_unlabelled,
)
from tsckit.data.convert import Input, Shape, check, convert, learn_shape
from tsckit.data.frames import read_as_table
from tsckit.data.labels import sorted_order
from tsckit.discovery.registry import installed
from tsckit.errors import DataError, PluginError, StateError, not_fitted_error, quote_list
from tsckit.storage.atomic import check_outputs
from tsckit.terminal.notices import notify
from tsckit.windows.health import seen_in

_CORE_ATTRIBUTES = frozenset({"schema_", "shape_", "labels_", "classes_", "n_features_in_"})


class Classifier(Part, SklearnInterface):
    """Write `_fit` and `_predict_proba`; the public methods check, convert and call them.

    Both receive a Batch in the form that `takes` declares. Its codes, and the columns of the
    probabilities, follow `schema_.classes`. Learnt attributes end in an underscore.
    Helpers of the core start with two underscores where they can, to leave plugins their names.

    Attributes:
        takes: The input that the classifier understands.
        state_version: Raise it when the meaning of `get_state` changes.
        schema_: The columns and classes of the training data.
        shape_: The shape of the training cases.
        labels_: The labels as given, in the order of `schema_.classes`.
        classes_: The labels as given, sorted. Only in an online classifier do the two differ.
    """

    takes = Input("table")
    state_version: ClassVar[int] = 1

    @abc.abstractmethod
    def _fit(self, data: Batch) -> None:
        """Learn from labelled cases. Every class has at least one. Copy any array that you keep."""

    @abc.abstractmethod
    def _predict_proba(self, data: Batch) -> Floats:
        """Cases x classes; each row sums to 1."""

    def _predict(self, data: Batch) -> Array:
        """Class codes. By default the most probable class, the first on a tie."""
        codes: Array = self.__probabilities(data).argmax(axis=1)
        return codes

    def _check_input(self, schema: Schema, shape: Shape) -> None:
        """Raise if the model cannot take such data, before any of it is learnt or loaded."""

    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        """Forget everything, then learn from a Batch or from arrays.

        The options are `groups`, which any cases held out within the fit follow, and
        `sample_weight`. That is not named in the signature, because scikit-learn would then take
        every classifier to support it.
        """
        check_outputs(self.outputs())
        self._forget()
        data, schema, shape, labels = self.__plan_fit(X, y, **options)
        try:
            self._set_core_attributes(schema, shape, labels)
            self._fit(data)
        except BaseException:
            self._forget()  # half a model must not pass for a whole one
            raise
        return self

    def predict(self, X: Any) -> Array:
        """The predicted label of each case, as given in training."""
        data = self.prepare(X)
        return self.labels_[self._checked_codes(self._predict(data), data) if len(data) else []]

    def predict_proba(self, X: Any) -> Floats:
        """Cases x classes, in the order of `classes_`."""
        return self.__probabilities(self.prepare(X)).take(self._order, axis=1)

    def classify(self, X: Any, classes: tuple[str, ...] | None = None) -> tuple[Codes, Floats]:
        """Predicted codes and probabilities from one pass.

        Both follow `classes`, which must include the model's own; by default `schema_.classes`.
        """
        data = self.prepare(X)
        proba = self.__probabilities(data)
        own_rule = type(self)._predict is not Classifier._predict and len(data)
        codes = self._predict(data) if own_rule else proba.argmax(axis=1)
        codes, own = self._checked_codes(codes, data), self.schema_.classes
        if classes is None or classes == own:
            return codes, proba
        columns, known = recode(np.arange(len(own), dtype=np.int32), own, classes)
        if len(known) > len(classes):
            raise DataError(f"{self.name} also has the class {known[len(classes)]!r}")
        placed = np.zeros((len(data), len(classes)))
        placed[:, columns] = proba
        return columns[codes], placed

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy on the labelled cases."""
        batch, _ = self._batch_and_labels(X, y, sample_weight)
        batch = self.__labelled_cases(batch)
        data = self.prepare(batch)
        truth, _ = recode(batch.y, batch.schema.classes, self.schema_.classes)
        if truth.min() >= len(self.labels_):
            notify(
                f"the labels, such as {batch.labels[0]!r}, are none of the classes of {self.name} "
                f"({quote_list(self.schema_.classes)}), so every case counts as wrong"
            )
        return float(np.average(self._predict(data) == truth, weights=batch.weights))

    def prepare(self, X: Any) -> Batch:
        """Check and convert new cases exactly as `predict` does. Their labels are withheld."""
        self.require_fitted()
        return without_labels(
            convert(self._batch_and_labels(X)[0], self.schema_, self.shape_, self)
        )

    def prepare_training(self, X: Any, y: Any = None) -> Batch:
        """Check and convert training cases exactly as `fit` does, without learning them."""
        data, _, shape, _ = self.__plan_fit(X, y)
        return data.replace(schema=attrs.evolve(data.schema, ragged=shape.ragged))

    def check_data(self, train: Batch, test: Batch | None = None) -> None:
        """Raise, without training, the DataError that fitting and then predicting would."""
        train, _ = self._training_batch(train, None)
        shape = learn_shape(train, self)
        for batch in (train, test) if test is not None else (train,):
            check(batch, train.schema, shape, self)
        self._check_input(train.schema, shape)

    def require_fitted(self) -> None:
        """Raise NotFittedError unless there is a model."""
        if not self.__sklearn_is_fitted__():
            raise not_fitted_error(f"{self.name} is not fitted yet: call fit first")

    def describe(self) -> str:
        """What the model has learnt, for `tsc describe MODEL`."""
        return ""

    def check_saveable(self) -> None:
        """Raise StateError, before any training, if the model could not be saved."""

    def get_state(self) -> dict[str, Any]:
        """What was learnt, as JSON values and NumPy arrays. By default, the learnt attributes."""
        return {key: vars(self)[key] for key in self.__learnt() if key not in _CORE_ATTRIBUTES}

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Restore what `get_state` gave; `schema_`, `shape_` and the labels are already set.

        The state may come from an altered file: raise ValueError unless it is safe to use.
        """
        for key, value in state.items():
            if not _is_learnt(key) or key in _CORE_ATTRIBUTES:
                raise ValueError(f"{key!r} is not a learnt attribute")
            setattr(self, key, value)

    @classmethod
    def migrate_state(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        """Bring the state saved under an earlier `state_version` up to date."""
        raise StateError(f"{cls.__name__} cannot read its earlier state version {version}")

    def _batch_and_labels(
        self, X: Any, y: Any = None, sample_weight: Any = None
    ) -> tuple[Batch, Array]:
        if isinstance(X, Batch) or "schema_" not in vars(self):
            return as_batch(X, y, sample_weight)
        X = X if isinstance(X, np.ndarray) else read_as_table(X, self.schema_)
        batch, labels = as_batch(X, y, sample_weight, series=self.shape_.rank == 3)
        if len(batch) and self.schema_.window:
            from tsckit.windows.cutting import cut_if_rows  # here, so that others start sooner

            batch = cut_if_rows(batch, self.schema_)
        return batch, labels

    def _training_batch(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> tuple[Batch, Array]:
        if y is None and not isinstance(X, Batch):
            raise DataError(f"{self.name} requires y to be passed, but the target y is None")
        batch, labels = self._batch_and_labels(X, y, sample_weight)
        if groups is not None:
            batch = with_groups(batch, groups)
        if batch.weights is not None and not self.takes.weights:
            if len(np.unique(batch.weights)) > 1 or not batch.weights.all():
                raise DataError(
                    f"{self.name} cannot use weights (sample_weight), but the rows have them"
                )
            batch = batch.replace(weights=None)
        return batch, labels

    def __plan_fit(self, X: Any, y: Any, **options: Any) -> tuple[Batch, Schema, Shape, Array]:
        """The converted cases, with the schema, shape and sorted labels of a model of them."""
        batch, labels = self._training_batch(X, y, **options)
        batch = self.__labelled_cases(batch)
        present = np.flatnonzero(np.bincount(batch.y))
        order = present[sorted_order(labels[present])]
        classes = tuple(batch.schema.classes[code] for code in order)
        seen = seen_in(batch) if batch.cases.shape[2:] == (batch.schema.window,) else ()
        schema = attrs.evolve(batch.schema, classes=classes, declared=len(classes), seen=seen)
        batch = batch.replace(y=recode(batch.y, batch.schema.classes, classes)[0], schema=schema)
        shape = learn_shape(batch, self)
        data = convert(batch, schema, shape, self)
        self._check_input(schema, shape)
        return data, schema, shape, labels[order]

    def __labelled_cases(self, batch: Batch) -> Batch:
        if not len(labelled := drop_unlabelled(batch)):
            raise DataError(
                f"{self.name} needs labelled cases, but none of the {len(batch)} has a label"
            )
        return labelled

    def _set_core_attributes(self, schema: Schema, shape: Shape, labels: Array) -> None:
        """Set the attributes that the core keeps for every model."""
        if schema.window and not shape.is_window(schema.window):  # a holder has changed the cases
            schema = attrs.evolve(schema, window=0, step=0)
        self._order = sorted_order(labels)
        self.shape_, self.labels_, self.classes_ = shape, labels, labels[self._order]
        self.n_features_in_ = shape.length if shape.rank == 2 else shape.channels
        self.schema_ = schema

    def __learnt(self) -> list[str]:
        return [key for key in vars(self) if _is_learnt(key)]

    def _forget(self) -> None:
        for key in self.__learnt():
            delattr(self, key)

    def __probabilities(self, data: Batch) -> Floats:
        wanted = (len(data), len(self.labels_))
        if not len(data):
            return np.empty(wanted)
        proba = np.asarray(self._predict_proba(data), dtype=np.float64)
        if proba.shape != wanted:
            raise self.__fault(
                f"probabilities of shape {proba.shape}, not cases x classes {wanted}"
            )
        sums = np.einsum("ij->i", proba)
        if not (proba.min() >= 0 and sums.min() > 1 - 1e-6 and sums.max() < 1 + 1e-6):
            row = int(np.argmin((abs(sums - 1) < 1e-6) & (proba >= 0).all(axis=1)))
            raise self.__fault(
                f"the probabilities {proba[row]} for {data.row_name(row)}; "
                "they must be finite, not negative, and sum to 1"
            )
        return proba

    def _checked_codes(self, given: Array, data: Batch) -> Codes:
        codes = np.asarray(given)
        if codes.shape != (len(data),) or codes.dtype.kind not in "iu":
            raise self.__fault(
                f"{codes.dtype} predictions of shape {codes.shape}, not a code per case"
            )
        if len(codes) and not 0 <= codes.min() <= codes.max() < len(self.labels_):
            raise self.__fault(f"class codes outside 0 to {len(self.labels_) - 1}")
        return codes.astype(np.int32, copy=False)

    def __fault(self, what: str) -> PluginError:
        supplier = installed().supplier_of(type(self))
        origin = f" from {supplier.distribution}" if supplier and supplier.distribution else ""
        return PluginError(f"the classifier {self.name!r}{origin} gave {what}")

    def __sklearn_is_fitted__(self) -> bool:
        return "schema_" in vars(self)


def without_labels(batch: Batch) -> Batch:
    """The same cases, so that no backend can see an answer while predicting."""
    if not batch.schema.classes:
        return batch
    return batch.replace(y=np.full(len(batch), UNLABELLED, dtype=np.int32))


def _is_learnt(attribute: str) -> bool:
    return attribute.endswith("_") and not attribute.startswith("_")

"""What the bridges to scikit-learn and aeon share: fitting and predicting on whole arrays."""

import copy
from typing import Any

import numpy as np

from tsckit import Batch, PluginError
from tsckit.data import Array, Codes, Floats
from tsckit.toolkit import quote_list
from tsckit_bridges.bridge import Bridge


class ArrayBridge(Bridge):
    """A classifier with scikit-learn's `fit`, `predict` and perhaps `predict_proba`."""

    # Only in the copy that `classify` makes: the probabilities that it has just found.
    _found: list[Floats] | None = None

    def classify(self, X: Any, classes: tuple[str, ...] | None = None) -> tuple[Codes, Floats]:
        """Predicted codes and probabilities. The library predicts twice only if it must."""
        twin = copy.copy(self)
        twin._found = []
        return Bridge.classify(twin, X, classes)

    def _features(self, data: Batch) -> Any:
        """A copy, since the library may keep it, or write to it."""
        if data.X.ndim == 2 or data.lengths is None or (data.lengths == data.X.shape[2]).all():
            return data.X.copy()
        return [case[:, :length].copy() for case, length in zip(data.X, data.lengths, strict=True)]

    def _fit(self, data: Batch) -> None:
        self.model_ = self._build()
        weights = {} if data.weights is None else {"sample_weight": data.weights}
        with self._blaming_the_library():
            self.model_.fit(self._features(data), self._targets()[data.y], **weights)

    def _predict(self, data: Batch) -> Array:
        """The library's `predict`, which need not give the most probable class.

        Where the probabilities are all 0 or 1, it is asked only about a case of each class.
        """
        if self._found and (self._found[0].max(axis=1) == 1).all():
            codes: Array = self._found[0].argmax(axis=1)
            if not hasattr(self.model_, "predict_proba"):
                return codes
            answers, rows = np.unique(codes, return_index=True)
            if (self._library_predict(data.take(rows)) == answers).all():
                return codes
        return self._library_predict(data)

    def _library_predict(self, data: Batch) -> Array:
        with self._blaming_the_library():
            return self._codes(self.model_.predict(self._features(data)))

    def _predict_proba(self, data: Batch) -> Floats:
        proba = np.zeros((len(data), len(self.labels_)))
        if hasattr(self.model_, "predict_proba"):
            with self._blaming_the_library():
                theirs = self.model_.predict_proba(self._features(data))
                proba[:, self._codes(self.model_.classes_)] = theirs
            proba[~proba.any(axis=1)] = 1 / len(self.labels_)  # one-vs-rest may reject every class
        else:
            proba[np.arange(len(data)), self._library_predict(data)] = 1
        if self._found is not None:
            self._found.append(proba)
        return proba

    def _codes(self, labels: Array) -> Array:
        targets, labels = self._targets(), np.ravel(labels)
        order = np.argsort(targets)
        codes: Array = order.take(np.searchsorted(targets[order], labels), mode="clip")
        if unknown := labels[targets[codes] != labels].tolist():
            raise PluginError(
                f"{self.spec} answered {unknown[0]!r}, but the labels that it learnt are "
                f"{quote_list(targets.tolist())}"
            )
        return codes

"""river's classifiers."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import tsckit
from tsckit import Batch
from tsckit.data import Array, Floats
from tsckit_bridges.bridge import Bridge, cells_of
from tsckit_bridges.objects import parameters_of


class RiverBridge(tsckit.OnlineClassifier, Bridge):
    """A river classifier. A row is a dict by column name, with text for nominal values."""

    library = distribution = package = "river"
    seed_name = "seed"
    base = "river.base:Classifier"

    @classmethod
    def _is_classifier(cls, model: Any) -> bool:
        return super()._is_classifier(_last_step(model))

    def _input(self, model: Any) -> tsckit.Input:
        weighted = "w" in parameters_of(type(_last_step(model)).learn_one)
        # An object may hold an encoder, so it is left to refuse text itself.
        cls: Any = type(model)
        nominal = not self._named or "nominal_attributes" in parameters_of(cls)
        return tsckit.Input("table", nominal=nominal, missing=True, weights=weighted)

    def _start(self) -> None:
        nominal = [self._keys()[column] for column in self.schema_.nominal]
        self.model_ = self._build(nominal_attributes=nominal) if nominal else self._build()

    def _keys(self) -> Sequence[Any]:
        """The key of each column: the one that river's rows had, else its name or number."""
        if not (self.shape_.rank == 2 and self.schema_.columns):
            return range(self.shape_.length if self.shape_.rank == 2 else 0)
        given = {str(key): key for key in self.schema_.layout.get("river", ())}
        return [given.get(name, name) for name in self.schema_.columns]

    def _rows(self, data: Batch) -> Iterator[dict[Any, Any]]:
        """Missing values are left out, as river expects."""
        names = self._keys() or range(data.X.shape[1])
        cells = cells_of(data) if data.schema.nominal else data.X
        rows = map(dict, map(zip, itertools.repeat(names), cells.tolist()))
        if not np.isnan(data.X).any():
            return rows
        return ({name: cell for name, cell in row.items() if cell == cell} for row in rows)

    def _classes(self) -> dict[Any, int]:
        """The code of each label as river sees it; a binary learner needs False and True."""
        if self.model_._multiclass:
            return {label: code for code, label in enumerate(self._targets().tolist())}
        if len(self.labels_) > 2:
            raise tsckit.DataError(f"{self.spec} takes two classes, but there are more")
        # The first class alone must settle it, since the second may come much later.
        first = self.schema_.classes[0].lower() in ("true", "1", "1.0")
        return {first != bool(code): code for code in range(len(self.labels_))}

    def _run(self, data: Batch, *, test: bool, train: bool) -> Array:
        classes, model = self._classes(), self.model_
        labels = list(classes)
        weights = [None] * len(data) if data.weights is None else data.weights.tolist()
        answers = []
        with self._blaming_the_library():
            for row, code, weight in zip(self._rows(data), data.y.tolist(), weights, strict=True):
                if test:
                    answers.append(classes.get(model.predict_one(row), 0))
                if not train or code < 0:
                    continue
                if weight is None:
                    model.learn_one(row, labels[code])
                else:
                    model.learn_one(row, labels[code], w=weight)
        return np.array(answers, dtype=np.int32)

    def _learn(self, data: Batch) -> None:
        self._run(data, test=False, train=True)

    def _predict(self, data: Batch) -> Array:
        return self._run(data, test=True, train=False)

    def _test_then_train(self, data: Batch) -> Array:
        return self._run(data, test=True, train=True)

    def _predict_proba(self, data: Batch) -> Floats:
        classes = self._classes()
        with self._blaming_the_library():
            try:
                answers = [self.model_.predict_proba_one(row) for row in self._rows(data)]
            except NotImplementedError:
                return np.eye(len(classes))[self._predict(data)]
        votes = np.array([[answer.get(label, 0.0) for label in classes] for answer in answers])
        votes[votes.sum(axis=1) == 0] = 1
        proba: Floats = votes / votes.sum(axis=1, keepdims=True)
        return proba


def _last_step(model: Any) -> Any:
    while hasattr(model, "_last_step"):
        model = model._last_step
    return model

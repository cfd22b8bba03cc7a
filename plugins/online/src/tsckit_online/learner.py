"""What the two classifiers share: driving the compiled engine."""

import abc
import copy
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from tsckit import Batch, DataError, Input, OnlineClassifier, Schema, Shape
from tsckit.data import Array, Codes, Floats
from tsckit_online._engine import MOST_CATEGORIES, MOST_CLASSES, Engine, Shortcut, has_infinity

_COPY_COST = 32  # copying a model takes as long as scanning this many times its bytes
_LEAST_WORTH_A_COPY = 8 << 20


class CompiledLearner(OnlineClassifier):
    """The public methods try a Shortcut first, and otherwise are the base class's."""

    takes = Input("table", missing=True, nominal=True, weights=True)
    _shortcut: Shortcut | None = None

    @abc.abstractmethod
    def _growth(self) -> dict[str, Any] | None:
        """The engine's settings for growing a tree, or None for a single Naive Bayes leaf."""

    def _start(self) -> None:
        self.engine_ = self._new_engine()
        self._renew_shortcut()

    def _learn(self, data: Batch) -> None:
        self._run(data.X, data.y, data.weights, None)

    def _test_then_train(self, data: Batch) -> Codes:
        answers = np.empty(len(data), dtype=np.int32)
        self._run(data.X, data.y, data.weights, answers)
        return answers

    def _predict(self, data: Batch) -> Codes:
        answers = np.empty(len(data), dtype=np.int32)
        self.engine_.run(data.X, answers=answers)
        return answers

    def _predict_proba(self, data: Batch) -> Floats:
        return self.engine_.probabilities(data.X)

    def _run(self, X: Floats, y: Codes, weights: Floats | None, answers: Codes | None) -> None:
        self.engine_.run(X, y, weights, answers)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:  # type: ignore[override]
        """Forget everything, then learn the rows. Weights that sum to 1 or less are scaled up."""
        if sample_weight is not None or (isinstance(X, Batch) and X.weights is not None):
            weights = self._training_batch(X, y, sample_weight)[0].weights
            # A weight counts rows, and no spread can be measured from one row's worth.
            if weights is not None and weights.max(initial=0) < 1 and 0 < weights.sum() < 1 + 1e-6:
                sample_weight = weights / weights.mean()
        return super().fit(X, y, sample_weight)

    def predict(self, X: Any) -> Array:
        """The predicted label of each row, as given in training."""
        answer = self._shortcut.step_table(X, None) if self._shortcut else None
        return super().predict(X) if answer is None else answer

    def partial_fit(
        self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Learn more rows. `classes` declares labels ahead of their rows; it is never required."""
        if self._step_table(X, y, classes, sample_weight) is None:
            super().partial_fit(X, y, classes, sample_weight)
        return self

    def test_then_train(
        self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None
    ) -> Array:
        """For each row, the label predicted just before learning it; None before any class."""
        answer = self._step_table(X, y, classes, sample_weight)
        return super().test_then_train(X, y, classes, sample_weight) if answer is None else answer

    def test_then_train_codes(
        self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None
    ) -> Codes:
        """`test_then_train`, as codes into `schema_.classes`, with -1 for None."""
        general = super().test_then_train_codes
        if sample_weight is not None or not self._are_plain(X, y):
            return general(X, y, classes, sample_weight)
        # A refused call must teach nothing. Either look for infinities first, which is a pass
        # over all of X, or let the engine meet them and be ready to undo its work.
        own_bytes = self.engine_.n_bytes if "engine_" in vars(self) else 0
        if X.nbytes < _COPY_COST * own_bytes + _LEAST_WORTH_A_COPY:
            return (general if has_infinity(X) else self._test_then_train_plain)(X, y, classes)
        before = copy.deepcopy(vars(self))
        try:
            return self._test_then_train_plain(X, y, classes)
        except (FloatingPointError, DataError):
            self.__dict__ = before
        return general(X, y, classes)  # which names the row

    def _test_then_train_plain(self, X: Floats, y: Array, classes: Any) -> Codes:
        """Only the first row of each class needs the general way."""
        general = super().test_then_train_codes
        labels = np.ascontiguousarray(y, dtype=np.int64)
        codes = np.empty(len(y), dtype=np.int32)  # each row's label, until its answer replaces it
        start = 0
        while start < len(y):
            if self._shortcut and classes is None:
                known = self._shortcut.code_whole_labels(labels[start:], codes[start:])
                rows = slice(start, start + known)
                self._run(X[rows], codes[rows], None, codes[rows])
                start = rows.stop
            if start < len(y):
                row = slice(start, start + 1)
                codes[row] = general(X[row], y[row], classes)
                start, classes = start + 1, None
        return codes

    def learn_one(self, x: Any, y: Any) -> None:
        """Learn one row, given as a sequence or as a dict by column name."""
        if not self._shortcut or self._shortcut.step(x, y) < 0:
            super().learn_one(x, y)

    def predict_one(self, x: Any) -> Any:
        """The label of one row; None before any class."""
        code = self._shortcut.step(x, None) if self._shortcut else -1
        return super().predict_one(x) if code < 0 else self.labels_.item(code)

    def get_state(self) -> dict[str, Any]:
        """The engine's state, as one array."""
        return {"tape": self.engine_.serialise()}

    def set_state(self, state: Mapping[str, Any]) -> None:
        """The engine checks the array as it reads it."""
        engine = self._new_engine(np.ascontiguousarray(state["tape"], dtype=np.float64))
        if engine.n_classes != max(len(self.labels_), 1):
            raise ValueError("the learner has more classes than labels")
        self.engine_ = engine
        self._renew_shortcut()

    def set_params(self, **params: Any) -> Self:
        """Change settings, and return self. What has been learnt is kept."""
        super().set_params(**params)
        if "engine_" in vars(self):
            self.set_state(self.get_state())
        return self

    def _new_engine(self, saved: Floats | None = None) -> Engine:
        nominal = np.zeros(self.shape_.length, dtype=bool)
        nominal[list(self.schema_.nominal)] = True
        engine = Engine(nominal.tobytes(), self._growth(), saved)
        engine.reserve_classes(len(self.labels_))
        return engine

    def _align(self, batch: Batch, labels: Array, classes: Any) -> Batch:
        self._limit_classes(len(labels))
        return super()._align(batch, labels, classes)

    def _limit_classes(self, count: int) -> None:
        if count > MOST_CLASSES:
            raise DataError(
                f"{self.name} takes at most {MOST_CLASSES:,} classes, but there are {count:,} or "
                "more: is the label an id or a measurement?"
            )

    def _adopt(self, schema: Schema, shape: Shape, labels: Array) -> None:
        self._limit_classes(len(labels))
        for column, texts in schema.nominal.items():
            if len(texts) > MOST_CATEGORIES:
                raise DataError(
                    f"{self.name} takes at most {MOST_CATEGORIES:,} values in a nominal column: "
                    f"is column {schema.column_name(column)} an id?"
                )
        if "engine_" in vars(self):
            self.engine_.reserve_classes(len(labels))
        super()._adopt(schema, shape, labels)
        self._renew_shortcut()

    def _forget(self) -> None:
        super()._forget()
        self._renew_shortcut()

    def _renew_shortcut(self) -> None:
        started = "engine_" in vars(self)
        self._shortcut = Shortcut(self.engine_, self.schema_, self.labels_) if started else None

    def _step_table(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> Array | None:
        shortcut = self._shortcut
        if shortcut is None or y is None or sample_weight is not None:
            return None
        if classes is not None and not shortcut.knows(classes):
            return None
        return shortcut.step_table(X, y)

    def _are_plain(self, X: Any, y: Any) -> bool:
        """Whether these are arrays of numbers and whole labels that need no conversion."""
        if not (type(X) is type(y) is np.ndarray and X.ndim == 2 and y.shape == X.shape[:1]):
            return False
        if "engine_" in vars(self) and self.engine_.nominal != bytes(X.shape[1]):
            return False
        whole = y.dtype.kind in "iu" and np.can_cast(y.dtype, np.int64)
        floats = X.dtype == np.float64 and X.flags.c_contiguous and X.flags.aligned
        if not (whole and floats and X.size):
            return False
        return int(y.max()) - int(y.min()) < MOST_CLASSES

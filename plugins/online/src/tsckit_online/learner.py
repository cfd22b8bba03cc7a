"""What the classifiers share: driving the compiled engine."""

import abc
from collections.abc import Mapping
from typing import Any, Generic, Self, TypeVar

import numpy as np

from tsckit import (
    Batch,
    DataError,
    Input,
    LimitError,
    OnlineClassifier,
    Schema,
    Shape,
    TsckitError,
    notify,
)
from tsckit.data import Array, Codes, Floats
from tsckit.units import format_size
from tsckit_online._engine import MOST_CATEGORIES, MOST_CLASSES, Engine, SingleRows

_STATE_KEY = "tape"  # fixed by format 1
_FREE_TEXTS = 100_000  # nominal values, whose texts take about as much as Python itself
_TEXT_BYTES = 400  # measured: a short text, in the indexes of the reader and the model

AnyEngine = TypeVar("AnyEngine", bound=Engine)


class CompiledLearner(OnlineClassifier, Generic[AnyEngine]):
    """A call with one plain row goes straight to the engine; all else is the base class's.

    Attributes:
        engine_: The learner itself.
        rows_: What reads single rows for it. It knows the schema as of the latest batch.
    """

    takes = Input("table", missing=True, nominal=True, weights=True)
    finds_infinities = True
    _per_tree = ""  # words for a message

    @abc.abstractmethod
    def _make_engine(self, nominal: bytes, saved: Floats | None) -> AnyEngine:
        """An engine with the present settings. `nominal` has a flag for each column."""

    def _threads(self, data: Batch) -> int:
        return 1

    def model_bytes(self) -> int:
        """The memory that the model takes, as its `memory_limit` counts it; 0 before any row."""
        return self.engine_.n_bytes if hasattr(self, "engine_") else 0

    def _check_input(self, schema: Schema, shape: Shape) -> None:
        if len(schema.classes) > MOST_CLASSES:
            raise DataError(
                f"{self.name} takes at most {MOST_CLASSES:,} classes, but there are "
                f"{len(schema.classes):,} or more: is the label an id or a measurement?"
            )
        for column, texts in schema.nominal.items():
            if len(texts) > MOST_CATEGORIES:
                raise DataError(
                    f"{self.name} takes at most {MOST_CATEGORIES:,} values in a nominal column: "
                    f"is column {schema.column_name(column)} an id?"
                )

    def _has_learnt_nothing_from(self, column: int) -> bool:
        return self._current_engine().is_unused(column)

    def _start(self) -> None:
        self._use(self._checked_limit(self._new_engine()))

    def _checked_limit(self, engine: AnyEngine) -> AnyEngine:
        least = engine.least_memory(max(len(self.labels_), 2))
        if engine.memory_limit < least:
            raise LimitError(
                f"{self.name}: memory_limit={format_size(engine.memory_limit)} cannot hold two "
                f"leaves of {self.shape_.length:,} features{self._per_tree}; "
                f"give at least {format_size(least + least // 20)}"
            )
        return engine

    def _learn(self, data: Batch) -> None:
        self._run(data, None)

    def _test_then_train(self, data: Batch) -> Codes:
        answers = np.empty(len(data), dtype=np.int32)
        self._run(data, answers)
        return answers

    def _predict(self, data: Batch) -> Codes:
        answers = np.empty(len(data), dtype=np.int32)
        self._current_engine().run(data.X, answers=answers, threads=self._threads(data))
        return answers

    def _predict_proba(self, data: Batch) -> Floats:
        return self._current_engine().probabilities(data.X, self._threads(data))

    def predict(self, X: Any) -> Array:
        """The predicted label of each row, as given in training."""
        answer = self.rows_.step_table(X, None) if hasattr(self, "rows_") else None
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

    def learn_one(self, x: Any, y: Any) -> None:
        """Learn one row, given as a sequence or as a dict by column name."""
        if not hasattr(self, "rows_") or self.rows_.step(x, y) < 0:
            super().learn_one(x, y)

    def predict_one(self, x: Any) -> Any:
        """The label of one row; None before any class."""
        code = self.rows_.step(x, None) if hasattr(self, "rows_") else -1
        return super().predict_one(x) if code < 0 else self.labels_.item(code)

    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        """The probability of each label for one row; empty before any class."""
        table = self.rows_.as_table(x) if hasattr(self, "rows_") else None
        if table is None:
            return super().predict_proba_one(x)
        (proba,) = self._current_engine().probabilities(table, 1).tolist()
        return dict(zip(self.labels_.tolist(), proba, strict=True))

    def get_state(self) -> dict[str, Any]:
        """The engine's state, as one array."""
        return {_STATE_KEY: self._current_engine().serialise()}

    def set_state(self, state: Mapping[str, Any]) -> None:
        """The engine checks the array as it reads it."""
        engine = self._new_engine(np.ascontiguousarray(state[_STATE_KEY], dtype=np.float64))
        if engine.n_classes > max(len(self.labels_), 1):
            raise ValueError("the learner has more classes than labels")
        self._use(engine)

    def set_params(self, **params: Any) -> Self:
        """Change settings, and return self. What has been learnt is kept, as far as it fits."""
        if not hasattr(self, "engine_"):
            return super().set_params(**params)
        old, settings = self._current_engine(), self.get_params()
        try:
            super().set_params(**params)
            engine = self._new_engine(old.serialise())
            if engine.memory_limit < old.memory_limit:
                self._checked_limit(engine).shrink_to_limit()
        except TsckitError:
            super().set_params(**settings)
            raise
        self._use(engine)
        return self

    def _nominal_flags(self) -> bytes:
        nominal = np.zeros(self.shape_.length, dtype=bool)
        nominal[list(self.schema_.nominal)] = True
        return nominal.tobytes()

    def _new_engine(self, saved: Floats | None = None) -> AnyEngine:
        return self._make_engine(self._nominal_flags(), saved)

    def _use(self, engine: AnyEngine) -> None:
        engine.reserve_classes(len(self.labels_))
        self.engine_, self.rows_ = engine, SingleRows(engine, self.schema_, self.labels_)

    def _current_engine(self) -> AnyEngine:
        """The engine, suited to any classes and nominal columns that are new since it last ran."""
        if self.rows_.schema is not self.schema_:
            engine = self.engine_
            if len(self.schema_.nominal) > len(self.rows_.schema.nominal):
                engine = self._new_engine(engine.serialise(self._nominal_flags()))
            self._use(engine)
        return self.engine_

    def _run(self, data: Batch, answers: Codes | None) -> None:
        engine = self._current_engine()
        self._check_texts(engine.memory_limit)
        had_room = not engine.limit_reached
        engine.run(data.X, data.y, data.weights, answers, self._threads(data))
        if had_room and engine.limit_reached:
            notify(
                f"{self.name} has reached its memory_limit of {format_size(engine.memory_limit)}; "
                "its least promising leaves now keep only class counts"
            )

    def _check_texts(self, memory_limit: int) -> None:
        """Texts cannot be dropped to make room, as a leaf's statistics can."""
        counts = {column: len(texts) for column, texts in self.schema_.nominal.items()}
        if sum(counts.values()) > (most := _FREE_TEXTS + memory_limit // _TEXT_BYTES):
            column = self.schema_.column_name(max(counts, key=counts.__getitem__))
            raise LimitError(
                f"{self.name}: memory_limit={format_size(memory_limit)} holds {most:,} nominal "
                f"values, but there are more, most of them in column {column}; if that is an id, "
                "leave it out, and otherwise raise memory_limit"
            )

    def _step_table(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> Array | None:
        if y is None or sample_weight is not None or not hasattr(self, "rows_"):
            return None
        if classes is not None and not self.rows_.knows(classes):
            return None
        return self.rows_.step_table(X, y)

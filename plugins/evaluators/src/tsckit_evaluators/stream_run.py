"""Several online classifiers making one pass over a stream."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tsckit import Batch, OnlineClassifier, Predictions, Result, Sink, recode
from tsckit.toolkit import model_from_state, model_to_state
from tsckit_evaluators.scoreboard import Scoreboard


class StreamRun:
    """The models, their scores, and the number of rows that they have been through."""

    def __init__(
        self, classifiers: Sequence[OnlineClassifier], new_scoreboard: Callable[[], Scoreboard]
    ) -> None:
        self._models = [classifier.clone() for classifier in classifiers]
        self._specs = [classifier.spec for classifier in classifiers]
        self._boards = [new_scoreboard() for _ in classifiers]
        self._seconds = [0.0 for _ in classifiers]
        self.classes: tuple[str, ...] = ()
        self.n_rows = 0

    def step(self, batch: Batch, sink: Sink | None) -> None:
        """Have each model predict and then learn each row."""
        y, self.classes = recode(batch.y, batch.schema.classes, self.classes)
        for position, (model, board) in enumerate(zip(self._models, self._boards, strict=True)):
            started = time.perf_counter()
            codes = model.test_then_train_codes(batch)
            self._seconds[position] += time.perf_counter() - started
            predicted, self.classes = recode(codes, model.schema_.classes, self.classes)
            board.add(y, predicted, batch.weights, len(self.classes))
            if sink:
                sink(
                    Predictions(
                        classifier=position,
                        ids=batch.ids,
                        classes=self.classes,
                        y=y,
                        predicted=predicted,
                    )
                )
        self.n_rows += len(batch)

    def status(self) -> str:
        """The running accuracies, in one line."""
        parts = [f"{self.n_rows:,} rows"]
        names = [spec.partition(":")[0] for spec in self._specs]
        for name, spec, board in zip(names, self._specs, self._boards, strict=True):
            if board.n_scored:
                overall, lately = board.accuracies()
                shown = name if names.count(name) == 1 else spec
                parts.append(f"{shown} {overall:.2%} (lately {lately:.1%})")
        return "  ".join(parts)

    def results(self, data: str, evaluator: str, *, interrupted: bool) -> list[Result]:
        """The scores so far."""
        return [
            Result(
                classifier=spec,
                data=data,
                evaluator=evaluator,
                n_scored=board.n_scored,
                metrics=board.metrics(),
                seconds={"test_then_train": seconds},
                classes=self.classes,
                confusion=self._confusion(board),
                curves=board.curves(),
                interrupted=interrupted,
                split="each row predicted before it is learnt",
                speaks_for="what comes next in the same stream",
                per_class=board.per_class(self.classes),
            )
            for spec, board, seconds in zip(self._specs, self._boards, self._seconds, strict=True)
        ]

    def get_state(self) -> dict[str, Any]:
        """For a checkpoint, after at least one row."""
        return {
            "rows": self.n_rows,
            "classes": self.classes,
            "models": [model_to_state(model) for model in self._models],
            "scores": [board.get_state() for board in self._boards],
            "seconds": self._seconds,
        }

    def set_state(self, state: Mapping[str, Any], origin: str) -> None:
        """Take up a saved run of the same classifiers."""
        for position, board in enumerate(self._boards):
            model = model_from_state(state["models"][position], origin)
            if not isinstance(model, OnlineClassifier) or model.name != self._models[position].name:
                raise ValueError("it holds another classifier than it names")
            self._models[position] = model
            self._seconds[position] = float(state["seconds"][position])
            board.set_state(state["scores"][position])
        self.n_rows, self.classes = int(state["rows"]), tuple(map(str, state["classes"]))

    def _confusion(self, board: Scoreboard) -> Any:
        if len(board.confusion) != len(self.classes):
            return None
        whole = (board.confusion == board.confusion.round()).all() and board.confusion.max() < 2**53
        return board.confusion.astype(np.int64 if whole else np.float64)

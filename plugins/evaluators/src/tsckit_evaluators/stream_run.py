"""Several online classifiers making one pass over a stream."""

import bisect
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tsckit import Batch, OnlineClassifier, Predictions, Result, Schema, Sink, Source, recode
from tsckit.toolkit import model_from_state, model_to_state
from tsckit_evaluators.label_delay import LabelDelay
from tsckit_evaluators.learner_log import LearnerLog
from tsckit_evaluators.scoreboard import Scoreboard

_ROWS_BETWEEN_NOTICES = 1000  # one change is usually found many times


class StreamRun:
    """The models, their scores, and the number of rows that they have been through."""

    def __init__(
        self,
        classifiers: Sequence[OnlineClassifier],
        new_scoreboard: Callable[[], Scoreboard],
        delay: int,
    ) -> None:
        self._delay = LabelDelay(delay)
        self._logs = [LearnerLog(classifier.clone()) for classifier in classifiers]
        self._specs = [classifier.spec for classifier in classifiers]
        self._boards = [new_scoreboard() for _ in classifiers]
        names = [spec.partition(":")[0] for spec in self._specs]
        pairs = zip(names, self._specs, strict=True)
        self._names = [name if names.count(name) == 1 else spec for name, spec in pairs]
        self._quiet_until = [0 for _ in classifiers]
        self.classes: tuple[str, ...] = ()
        self.n_rows = 0

    def step(
        self, batch: Batch, sink: Sink | None, defer: Callable[[Callable[[], object]], None]
    ) -> None:
        """Have each model predict and then learn each row. The scoring is given to `defer`."""
        y, self.classes = recode(batch.y, batch.schema.classes, self.classes)
        feed = self._delay.feed(batch)
        newest = feed.newest
        if newest is not None and batch.schema.classes:
            newest, _ = recode(newest, batch.schema.classes, self.classes)
        for position, (log, board) in enumerate(zip(self._logs, self._boards, strict=True)):
            codes = log.test_then_train(feed)
            predicted, self.classes = recode(codes, log.model.schema_.classes, self.classes)
            scored = (y, predicted.copy(), batch.weights)  # a model may use its array again
            defer(functools.partial(board.add, *scored, len(self.classes), newest))
            if sink:
                sink(
                    Predictions(
                        classifier=position,
                        ids=batch.ids,
                        starts_at=batch.starts_at,
                        ends_at=batch.ends_at,
                        classes=self.classes,
                        y=y,
                        predicted=predicted,
                    )
                )
        self.n_rows += len(batch)

    def pass_over(self, batch: Batch) -> None:
        """Take rows that a checkpoint covers, since the labels of the last are still to come."""
        self._delay.feed(batch)

    def limited_schemas(self) -> list[Schema]:
        """Those of the models that have a memory limit, after at least one row."""
        return [log.model.schema_ for log in self._logs if getattr(log.model, "memory_limit", None)]

    def status(self) -> str:
        """The running accuracies, and any latest drift, in one line."""
        parts = [f"{self.n_rows:,} rows"]
        for name, log, board in zip(self._names, self._logs, self._boards, strict=True):
            if board.n_scored:
                overall, lately = board.accuracies()
                drift = f", drift at {log.drifts[-1]:,}" if log.drifts else ""
                parts.append(f"{name} {overall:.2%} (lately {lately:.1%}{drift})")
        return "  ".join(parts)

    def drift_notices(self) -> Iterator[str]:
        """A sentence for each drift found since the last call, but none soon after another."""
        for position, log in enumerate(self._logs):
            drifts = log.drifts or []
            while (at := bisect.bisect_left(drifts, self._quiet_until[position])) < len(drifts):
                self._quiet_until[position] = drifts[at] + _ROWS_BETWEEN_NOTICES
                yield f"{self._names[position]} found a drift at row {drifts[at]:,}"

    def results(self, data: Source, evaluator: str, *, interrupted: bool) -> list[Result]:
        """The scores so far."""
        return [
            Result(
                classifier=spec,
                data=data.title,
                evaluator=evaluator,
                n_scored=board.n_scored,
                metrics=board.metrics(),
                seconds={"test_then_train": log.seconds},
                classes=self.classes,
                confusion=self._confusion(board),
                curves=board.curves(),
                interrupted=interrupted,
                split="each row predicted before it is learnt",
                speaks_for="what comes next in the same stream",
                baseline=board.baselines()[0],
                no_change=board.baselines()[1],
                per_class=board.per_class(self.classes),
                drifts=None if log.drifts is None else np.array(log.drifts, np.int64),
                drift_points=[point for point in data.drift_points() if point[0] < self.n_rows],
                cost_curves=log.cost_curves(),
            )
            for spec, log, board in zip(self._specs, self._logs, self._boards, strict=True)
        ]

    def get_state(self) -> dict[str, Any]:
        """For a checkpoint, after at least one row."""
        return {
            "rows": self.n_rows,
            "classes": self.classes,
            "models": [model_to_state(log.model) for log in self._logs],
            "scores": [board.get_state() for board in self._boards],
            "seconds": [log.seconds for log in self._logs],
            "logs": [log.get_state() for log in self._logs],
        }

    def set_state(self, state: Mapping[str, Any], origin: str) -> None:
        """Take up a saved run of the same classifiers."""
        self.n_rows, self.classes = int(state["rows"]), tuple(map(str, state["classes"]))
        for position, (log, board) in enumerate(zip(self._logs, self._boards, strict=True)):
            model = model_from_state(state["models"][position], origin)
            if not isinstance(model, OnlineClassifier) or model.name != log.model.name:
                raise ValueError("it holds another classifier than it names")
            log.model, log.seconds = model, float(state["seconds"][position])
            board.set_state(state["scores"][position])
            noted = state["logs"][position] if "logs" in state else None
            log.set_state(noted, self.n_rows, board.n_scored)

    def _confusion(self, board: Scoreboard) -> Any:
        if len(board.confusion) != len(self.classes):
            return None
        whole = (board.confusion == board.confusion.round()).all() and board.confusion.max() < 2**53
        return board.confusion.astype(np.int64 if whole else np.float64)

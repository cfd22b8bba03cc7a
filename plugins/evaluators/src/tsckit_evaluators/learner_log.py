"""Runs one learner along a stream, and notes its drifts, its size and its speed."""

import math
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from tsckit import OnlineClassifier, PluginError
from tsckit.data import Array, Codes
from tsckit_evaluators.label_delay import Feed, is_learnt

_MOST_POINTS = 256
_FIRST_SPACING = 1024  # rows; each call of a learner costs as much as a few hundred


class LearnerLog:
    """A model, and what has been noted of it. Rows are the stream's, counted from 0.

    Attributes:
        seconds: The time that the model has taken.
        drifts: The row at which it found each drift; None if it does not look for them.
    """

    def __init__(self, model: OnlineClassifier) -> None:
        self.model, self.seconds = model, 0.0
        self.drifts: list[int] | None = [] if _offers(model, "drift_rows") else None
        self._rows = self._scored = self._learnt = 0
        self._spacing = _FIRST_SPACING
        self._points: list[tuple[float, ...]] = []  # rows, scored rows, seconds and bytes so far

    def test_then_train(self, feed: Feed) -> Codes:
        """The predictions for a batch of the stream, in the model's own codes."""
        answers, start, n = [], 0, len(feed.scored)
        while start < n:
            to_point = self._spacing - self._rows % self._spacing
            # Only a learner that adapts can shrink, so only that one is measured within a batch.
            stop = n if self.drifts is None else min(n, start + to_point)
            answers.append(self._run(feed, start, stop))
            if stop - start >= to_point:
                self._add_point()
            start = stop
        return feed.predictions(answers[0] if len(answers) == 1 else np.concatenate(answers))

    def cost_curves(self) -> dict[str, Array]:
        """The model's size at each point, and its speed since the point before."""
        measured = self._points[-1][0] if self._points else 0
        points = [*self._points, self._point()] if self._rows > measured else self._points
        rows, scored, seconds, size = np.reshape(points, (-1, 4)).T
        curves = {"rows": rows.astype(np.int64), "scored": scored.astype(np.int64)}
        spent = np.diff(seconds, prepend=0)
        curves["rows_per_second"] = np.diff(rows, prepend=0) / np.where(spent > 0, spent, np.nan)
        return curves if np.isnan(size).any() else curves | {"model_bytes": size.astype(np.int64)}

    def get_state(self) -> dict[str, Any]:
        """What has been noted, apart from `seconds`."""
        return {
            "counts": (self._learnt, self._spacing),
            "points": np.reshape(self._points, (-1, 4)),
            "drifts": np.array(self.drifts or (), np.int64),
        }

    def set_state(self, state: Mapping[str, Any] | None, rows: int, scored: int) -> None:
        """Carry on after that many rows. A checkpoint of format 1 may have no state."""
        self._rows, self._scored, self._learnt = rows, scored, scored
        if state is None:
            return
        self._learnt, self._spacing = map(int, state["counts"])
        self._points = list(map(tuple, state["points"].astype(float).reshape(-1, 4).tolist()))
        if self.drifts is not None:
            self.drifts = list(map(int, state["drifts"]))
        if self._learnt < 0 or self._spacing < 1:
            raise ValueError("its counts are inconsistent")

    def _run(self, feed: Feed, start: int, stop: int) -> Codes:
        first, whole = feed.place(start), stop - start == len(feed.scored)
        rows = feed.rows if whole else feed.rows.take(slice(first, feed.place(stop)))
        started = time.perf_counter()
        codes = self.model.test_then_train_codes(rows, expendable=True)  # an error ends the run
        self.seconds += time.perf_counter() - started
        if self.drifts is not None:
            places = self._drift_places(np.flatnonzero(is_learnt(rows)))
            self.drifts += (self._rows - start + feed.rows_at(first + places)).tolist()
        self._rows += stop - start
        self._scored += int(np.count_nonzero(feed.scored[start:stop]))
        return codes

    def _drift_places(self, learnt: Array) -> Array:
        """Of the places of the rows just learnt, those at which the model found a drift."""
        model: Any = self.model
        given = np.asarray(model.drift_rows(self._learnt) if len(learnt) else (), np.int64)
        found = np.sort(given, axis=None) - self._learnt
        if len(found) and not 0 <= found[0] <= found[-1] < len(learnt):
            raise PluginError(
                f"the classifier {model.name!r} has learnt {self._learnt + len(learnt)} rows, but "
                f"its drift_rows({self._learnt}) gave {given}"
            )
        self._learnt += len(learnt)
        return learnt[found]

    def _point(self) -> tuple[float, ...]:
        model: Any = self.model
        size = model.model_bytes() if _offers(model, "model_bytes") else math.nan
        return self._rows, self._scored, self.seconds, size

    def _add_point(self) -> None:
        self._points.append(self._point())
        if len(self._points) >= _MOST_POINTS:
            self._points = self._points[1::2]
            self._spacing = max(2 * self._spacing, 2 * self._rows // _MOST_POINTS)


def _offers(model: OnlineClassifier, method: str) -> bool:
    return callable(getattr(model, method, None))

"""Answers for windows: from rows that a program gives as they come, and for `tsc predict`."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tsckit.api.save_load import fitted_model
from tsckit.base.classifier import Classifier
from tsckit.data.alignment import match_columns
from tsckit.data.arrays import as_batch
from tsckit.data.batch import UNLABELLED, Batch, Codes, Floats, Schema
from tsckit.errors import DataError, ParameterError
from tsckit.storage.atomic import PathLike
from tsckit.terminal.notices import each_notice_once
from tsckit.windows.cutting import Cutter
from tsckit.windows.health import too_empty, warnings_for
from tsckit.windows.recording import Rows


class Answer(NamedTuple):
    """The prediction for one window.

    Attributes:
        id: Its recording.
        start: The time of its first row as text, or else that row's number from 0.
        end: The same for its last row.
        prediction: The label, or None if too much of the window is missing.
        warning: Why the prediction is not to be trusted, or "".
        proba: The probability of each class in the model's `classes_`; NaN with no prediction.
    """

    id: Any
    start: str | int
    end: str | int
    prediction: Any
    warning: str
    proba: tuple[float, ...]


class Live:
    """Give rows as they come, and get the answers for the windows that they finish.

    Args:
        model: A model of windows, or its file. It gives the window, step, rate and channels.
        step: Another step between windows, in rows or as a duration.
        rate: The rate of rows that come without times, if it is not the model's.
    """

    def __init__(
        self,
        model: Classifier | PathLike,
        step: int | str | None = None,
        rate: float | str | None = None,
    ) -> None:
        self.model = fitted_model(model)
        if not self.model.schema_.window:
            raise ParameterError("the model was not trained on windows: fit it with window=")
        self._cutter = Cutter(None, step, rate, like=self.model.schema_)
        self._said: set[str] = set()
        warm_up(self.model)

    def feed(self, rows: Any, times: Any = None, recording: Any = 0) -> list[Answer]:
        """Take rows x channels, or one row as a list or as a dict by channel name.

        `times` are in seconds, or dates. Without them, no gap or change of rate can be seen.
        Each `recording`, such as one for each device, is cut on its own.
        """
        with each_notice_once(self._said):
            table = self._as_table(rows)
            if times is not None:
                times = np.atleast_1d(times)
                times = times if times.dtype.kind in "iufmM" else times.astype("datetime64")
            # Copies, since the caller may fill the same arrays again.
            times = None if times is None else times.copy()
            block = Rows(table.X.copy(), table.schema, times=times, recording=recording)
            return self._answers(self._cutter.feed(block))

    def finish(self) -> list[Answer]:
        """End the feed. A change of rate holds rows back, which may finish one more window."""
        with each_notice_once(self._said):
            return self._answers(self._cutter.finish())

    def _as_table(self, rows: Any) -> Batch:
        if isinstance(rows, Mapping):
            names = self.model.schema_.columns or tuple(rows)
            if not rows.keys() & set(names):
                raise DataError(f"the row has none of the model's channels, such as {names[0]!r}")
            rows = [[rows.get(name) for name in names]]
        elif np.ndim(rows) < 2:
            rows = np.reshape(rows, (-1, 1) if self.model.shape_.channels == 1 else (1, -1))
        return as_batch(rows)[0]

    def _answers(self, batches: Iterable[Batch]) -> list[Answer]:
        answers: list[Answer] = []
        labels, classes = [*self.model.labels_.tolist(), None], self.model.classes_.tolist()
        for windows in batches:
            codes, proba, warnings = judge(self.model, windows)
            places = np.array([windows.ids, windows.starts_at, windows.ends_at], dtype=object)
            shares = map(tuple, proba[:, list(map(labels.index, classes))].tolist())
            answers += map(Answer, *places.tolist(), [labels[c] for c in codes], warnings, shares)
        return answers


def judge(model: Classifier, windows: Batch) -> tuple[Codes, Floats, list[str]]:
    """As `classify`, with each window's warning. One that cannot be answered gets -1 and NaN."""
    windows = match_columns(windows, model.schema_)
    empty = too_empty(windows.X) | np.isinf(windows.X).any(axis=(1, 2))
    codes = np.full(len(windows), UNLABELLED, dtype=np.int32)
    proba = np.full((len(windows), len(model.labels_)), np.nan)
    codes[~empty], proba[~empty] = model.classify(windows.take(~empty) if empty.any() else windows)
    return codes, proba, warnings_for(windows.X, empty, model.schema_)


def warm_up(model: Classifier) -> None:
    """Answer a made-up window, so that the first real one waits for nothing that is lazy."""
    import logging  # noqa: F401 (a notice would import it)

    schema, times = model.schema_, np.arange(model.schema_.window)
    low, high, _ = np.nan_to_num(schema.seen or [(0, 1, 0)] * model.shape_.channels).T
    values = low + (high - low) * (times[:, None] * 0.618 % 1)
    rows = Rows(values, Schema(columns=schema.columns), times=times / (schema.rate or 1))
    for windows in Cutter(like=schema).cut([rows], 1):
        judge(model, windows)

"""One classifier's running scores along a stream, in memory that does not grow with its length."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tsckit.data import Array, Codes, Floats
from tsckit_evaluators._scoring import FIXED_COLUMNS, score_rows
from tsckit_evaluators.metrics import MOST_CLASSES_IN_A_MATRIX, class_scores, kappa

MOST_CURVE_POINTS = 4096
_RECENT_ROW = np.dtype(
    [("weight", "f8"), ("label", "i4"), ("predicted", "i4"), ("repeated", "u1"), ("major", "u1")],
    align=True,
)
_TOTAL, _WINDOW, _FADED = range(3)


class Scoreboard:
    """The arrays that `score_rows` updates, and the scores that follow from them.

    Attributes:
        tallies: Sums of weight over all rows, the window, and all rows faded. The columns are:
            all, correct, same label as the row before, label is the majority, then for each class
            label and prediction. Of the window's, only those of the labels are kept up.
        recent: The window's rows, as a ring. Unused entries have weight 0.
        chunks: The weight, and the correct weight, of each run of `chunk_rows` scored rows.
        confusion: True x predicted class; empty once there are too many classes.
        emphasis: What the latest row's weight was multiplied by in the faded tally.
    """

    def __init__(self, *, chunk: int, window: int, fading: float) -> None:
        self.n_scored, self.chunk_rows, self.fading, self.emphasis = 0, chunk, fading, 1.0
        self.tallies = np.zeros((3, FIXED_COLUMNS + 2))
        self.recent = np.zeros(window, _RECENT_ROW)
        self.chunks = np.zeros((MOST_CURVE_POINTS, 2))
        self.confusion = np.zeros((1, 1))

    @property
    def n_classes(self) -> int:
        """The number of classes that there is room for; at least 1."""
        return int(self.tallies.shape[1] - FIXED_COLUMNS) // 2

    def add(
        self,
        y: Codes,
        predicted: Codes,
        weights: Floats | None,
        n_classes: int,
        newest: Codes | None = None,
    ) -> None:
        """Score rows. A prediction of -1 is wrong; a label of -1 or a weight of 0 skips the row.

        If labels are late, `newest` has the latest that was known at each row.
        """
        self._reserve(n_classes)
        score_rows(self, y, predicted, weights, newest)

    def metrics(self) -> dict[str, float]:
        """Accuracy and the three kappas: over all rows, over the window, and faded."""
        tallies = {
            "": self.tallies[_TOTAL],
            "window_": self._window_tally(),
            "fading_": self.tallies[_FADED],
        }
        return {
            prefix + name: score
            for prefix, tally in tallies.items()
            for name, score in _scores(tally).items()
        }

    def accuracies(self) -> tuple[float, float]:
        """Over all rows, and faded. Quick at any window size."""
        return _scores(self.tallies[_TOTAL])["accuracy"], _scores(self.tallies[_FADED])["accuracy"]

    def baselines(self) -> tuple[float, float]:
        """The accuracy of always answering the commonest class, and of repeating the last label."""
        tally = self.tallies[_TOTAL] / (self.tallies[_TOTAL, 0] or math.nan)
        _, _, repeated, _ = tally[:FIXED_COLUMNS].tolist()
        return float(tally[FIXED_COLUMNS::2].max()), repeated

    def per_class(self, classes: Sequence[str]) -> dict[str, dict[str, float]]:
        """Recall, precision and count over all rows; none once there are too many classes."""
        labelled, predicted = self.tallies[_TOTAL, FIXED_COLUMNS:].reshape(-1, 2).T
        return class_scores(classes, self.confusion.diagonal(), labelled, predicted)

    def curves(self) -> dict[str, Array]:
        """Accuracy so far, and within each chunk, against the number of rows scored."""
        points = -(-self.n_scored // self.chunk_rows)
        weight, correct = self.chunks[:points].T
        return {
            "rows": np.minimum(np.arange(1, points + 1) * self.chunk_rows, self.n_scored),
            "cumulative_accuracy": correct.cumsum() / weight.cumsum(),
            "chunk_accuracy": correct / weight,
        }

    def get_state(self) -> dict[str, Any]:
        """Everything that has been counted."""
        return {
            "counts": (self.n_scored, self.chunk_rows, self.emphasis),
            "recent": self.recent.view(np.uint8),
            **{name: getattr(self, name) for name in ("tallies", "chunks", "confusion")},
        }

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Restore a new Scoreboard that has the same settings. Raises ValueError if unsound."""
        scored, chunk_rows, emphasis = state["counts"]
        self.n_scored, self.chunk_rows = int(scored), int(chunk_rows)
        self.emphasis = float(emphasis)
        self._reserve((state["tallies"].shape[1] - FIXED_COLUMNS) // 2)
        for name in ("tallies", "chunks", "confusion"):
            setattr(self, name, state[name].astype(float).reshape(getattr(self, name).shape))
        self.recent.view(np.uint8)[:] = state["recent"]
        labels, predicted = self.recent["label"], self.recent["predicted"]
        if not (
            0 <= self.n_scored < self.chunk_rows * MOST_CURVE_POINTS < 2**62
            and 0 <= labels.min() <= labels.max() < self.n_classes
            and -1 <= predicted.min() <= predicted.max() < self.n_classes
        ):
            raise ValueError("its scores are inconsistent")

    def _reserve(self, n_classes: int) -> None:
        if (added := n_classes - self.n_classes) > 0:
            self.tallies = np.pad(self.tallies, [(0, 0), (0, 2 * added)])
            fits = n_classes <= MOST_CLASSES_IN_A_MATRIX
            self.confusion = np.pad(self.confusion, (0, added)) if fits else np.zeros((0, 0))

    def _window_tally(self) -> Floats:
        rows = self.recent
        weight, label, predicted = rows["weight"], rows["label"], rows["predicted"]
        series = (True, label == predicted, rows["repeated"] != 0, rows["major"] != 0)
        tally = np.empty(self.tallies.shape[1])
        tally[:FIXED_COLUMNS] = [(weight * hit).sum() for hit in series]
        tally[FIXED_COLUMNS::2] = np.bincount(label, weight, self.n_classes)
        tally[FIXED_COLUMNS + 1 :: 2] = np.bincount(predicted + 1, weight, self.n_classes + 1)[1:]
        return tally


def _scores(tally: Floats) -> dict[str, float]:
    shares = tally / (tally[0] or math.nan)
    accuracy, repeated, major = shares[1:FIXED_COLUMNS].tolist()
    labelled, predicted = shares[FIXED_COLUMNS:].reshape(-1, 2).T
    one_class = np.count_nonzero(labelled + predicted) == 1 and accuracy == 1
    return {
        "accuracy": accuracy,
        "kappa": kappa(accuracy, 1 if one_class else float((labelled * predicted).sum())),
        "kappa_temporal": kappa(accuracy, repeated),
        "kappa_m": kappa(accuracy, major),
    }

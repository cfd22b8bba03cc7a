"""Predicts the class whose running mean is nearest."""

import numpy as np

import tsckit
from tsckit import rules
from tsckit.data.batch import Floats


@tsckit.define
class Example(tsckit.OnlineClassifier):
    """Nearest centroid, learnt row by row."""

    rate: float = tsckit.param(0.05, "How far a row moves its mean.", rules.real(above=0, most=1))

    def _start(self) -> None:
        self.means_: dict[int, Floats] = {}  # by class code, since classes can appear at any time

    def _learn(self, data: tsckit.Batch) -> None:
        for row, code in zip(data.X, data.y.tolist(), strict=True):
            mean = self.means_.get(code, row)
            self.means_[code] = mean + self.rate * (row - mean)

    def _predict_proba(self, data: tsckit.Batch) -> Floats:
        distances = np.full((len(data), len(self.classes_)), np.inf)
        for code, mean in self.means_.items():
            distances[:, code] = ((data.X - mean) ** 2).sum(axis=1)
        nearest = distances == distances.min(axis=1, keepdims=True)
        proba: Floats = nearest / nearest.sum(axis=1, keepdims=True)
        return proba

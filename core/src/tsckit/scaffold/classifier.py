"""Predicts the class whose mean is nearest."""

import numpy as np

import tsckit
from tsckit import rules
from tsckit.data.batch import Floats


@tsckit.define
class Example(tsckit.Classifier):
    """Nearest centroid."""

    takes = tsckit.Input("series", multivariate=True)

    power: float = tsckit.param(2.0, "1 is Manhattan distance, 2 Euclidean.", rules.real(least=1))

    def _fit(self, data: tsckit.Batch) -> None:
        # X is cases x channels x length, and y holds codes from 0. Attributes that end in an
        # underscore are saved with the model.
        codes = range(len(self.classes_))
        self.centroids_ = np.stack([data.X[data.y == code].mean(axis=0) for code in codes])

    def _predict_proba(self, data: tsckit.Batch) -> Floats:
        distances = [
            (abs(data.X - mean) ** self.power).sum(axis=(1, 2)) for mean in self.centroids_
        ]
        proba: Floats = np.eye(len(self.classes_))[np.argmin(distances, axis=0)]
        return proba

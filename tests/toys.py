"""Small, plainly correct parts for testing the framework without any plugin."""

import numpy as np

import tsckit
from tsckit import param, rules


@tsckit.define
class Nearest(tsckit.Classifier):
    """One nearest neighbour on series."""

    takes = tsckit.Input("series", multivariate=True)
    power: float = param(2.0, "The power of the distance.", rules.real(above=0))
    random_state: int | None = param(0, "Unused.", rules.seed)
    log_path: str | None = param(None, "Where to write the seed.", rules.output_path)

    def _fit(self, data):
        self.cases_, self.codes_ = data.X.copy(), data.y.copy()
        if self.log_path:
            with tsckit.atomic_write(self.log_path) as file:
                file.write(str(self.random_state).encode())

    def _predict_proba(self, data):
        distances = (abs(data.X[:, None] - self.cases_) ** self.power).sum(axis=(2, 3))
        return np.eye(len(self.classes_))[self.codes_[distances.argmin(axis=1)]] * 0.8 + 0.2 / len(
            self.classes_
        )


@tsckit.define
class Lookup(tsckit.Classifier):
    """Remembers whole rows of a table."""

    takes = tsckit.Input("table", nominal=True, missing=True)

    def _fit(self, data):
        self.answers_ = {
            str(row): code for row, code in zip(data.X.tolist(), data.y.tolist(), strict=True)
        }

    def _predict_proba(self, data):
        return np.eye(len(self.classes_))[
            [self.answers_.get(str(row), 0) for row in data.X.tolist()]
        ]


@tsckit.define
class Majority(tsckit.OnlineClassifier):
    """Counts the classes."""

    def _start(self):
        self.counts_ = {}

    def _learn(self, data):
        for code in data.y.tolist():
            self.counts_[code] = self.counts_.get(code, 0) + 1

    def _predict_proba(self, data):
        counts = np.array([self.counts_.get(code, 0) + 1.0 for code in range(len(self.classes_))])
        return np.tile(counts / counts.sum(), (len(data), 1))


@tsckit.define
class Waves(tsckit.Source):
    """Noisy sine waves of three frequencies."""

    n: int = param(30, "The number of series.", rules.integer(1), bare=True)
    length: int = param(20, "Their length.", rules.integer(1))
    noise: float = param(0.1, "The spread of the noise.", rules.real(least=0))
    seed: int = param(0, "The seed.", rules.integer())

    def _batches(self, size):
        random = np.random.default_rng(self.seed)
        schema = tsckit.Schema(classes=("slow", "mid", "fast"), declared=3)
        for start in range(0, self.n, size):
            y = np.arange(start, min(start + size, self.n)) % 3
            X = np.sin(np.outer(y + 1, np.linspace(0, 6, self.length)))
            yield tsckit.Batch(X + random.normal(0, self.noise, X.shape), y, schema)


for _toy in (Nearest, Lookup, Majority, Waves):
    tsckit.register(_toy.__name__.lower(), _toy)

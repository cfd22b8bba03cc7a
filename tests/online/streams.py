"""Seeded streams for the tests."""

import numpy as np

from tsckit import Batch, Schema

CPU_LEVELS = ("baseline", "avx2", "avx512")


def blobs(rows=2000, features=4, classes=3, seed=0, spread=1.0):
    """Arrays X and y: a normal cloud per class."""
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=rows)
    centres = random.normal(size=(classes, features))
    return centres[y] + spread * random.normal(size=(rows, features)), y


def as_stream(X, y, nominal=None, weights=None, columns=()):
    classes = tuple(map(str, range(max(y) + 1)))
    values = {j: tuple(f"v{k}" for k in range(size)) for j, size in (nominal or {}).items()}
    schema = Schema(columns=columns, nominal=values, classes=classes, declared=len(classes))
    return Batch(X, y, schema, weights=weights)


def awkward(seed, rows=500):
    """A stream with a random mix of what tends to break learners."""
    random = np.random.default_rng(seed)
    features = random.choice([1, 2, 3, 5, 8, 9, 12, 17, 26])
    X, y = blobs(rows, features, random.choice([2, 3, 7]), seed, random.choice([0.2, 1, 4]))
    kinds = ["plain", "plain", "whole", "constant", "copy", "offset", "scaled", "sparse"]
    kinds += ["nominal"] * random.choice([0, 0, 3, 30])
    nominal = {}
    for j in range(features):
        match random.choice(kinds):
            case "whole":
                X[:, j] = X[:, j].round()
            case "constant":
                X[:, j] = y % 2 if random.random() < 0.2 else 3
            case "copy":
                X[:, j] = X[:, 0]
            case "offset":
                X[:, j] += 1e9
            case "scaled":
                X[:, j] *= 10.0 ** random.choice([-90, -40, -12, -3, 6, 40, 90, 120])
            case "sparse":
                X[:, j] *= random.random(rows) < 0.05
            case "nominal":  # later rows bring new values
                X[:, j] = np.minimum(abs(X[:, j]).round() % 6, 1 + np.arange(rows) // 80)
                nominal[j] = 6
    X[random.random(X.shape) < random.choice([0, 0, 0.02, 0.5])] = np.nan
    y[random.random(rows) < 0.02] = -1
    weights = random.choice([0, 0.1, 0.7, 1, 3.3], rows) if random.random() < 0.4 else None
    if weights is not None and seed % 2:
        weights = weights**3 * 1e-4
    return as_stream(X, y, nominal, weights)


def drifting(seed, rows=1200):
    """An awkward stream whose classes change places twice."""
    batch = awkward(seed, rows)
    moved = (batch.y + np.arange(rows) * 3 // rows) % len(batch.schema.classes)
    return batch.replace(y=np.where(batch.y < 0, -1, moved).astype(np.int32))

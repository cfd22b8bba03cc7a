"""Small tables in each layout, and comparisons of batches."""

import numpy as np
from numpy.testing import assert_array_equal

NAN = np.nan


def holds(batch, X, labels=None, ids=None):
    assert_array_equal(batch.X, np.array(X, dtype=float), strict=True)
    assert batch.labels.tolist() == (labels or [None] * len(batch))
    assert ids is None or batch.ids.tolist() == ids


def decoded(batch):
    """The rows, with nominal codes as text and NaN as None."""
    rows = np.where(np.isnan(batch.X), None, batch.X.astype(object)).tolist()
    for column, texts in batch.schema.nominal.items():
        for row in rows:
            row[column] = None if row[column] is None else texts[int(row[column])]
    return rows


def assert_same(batch, other):
    assert decoded(batch) == decoded(other)
    assert batch.labels.tolist() == other.labels.tolist()
    assert batch.ids.tolist() == other.ids.tolist()


def as_text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def _values(*shape):
    return (np.random.default_rng(0).normal(size=shape) * 2000).round(2).tolist()


LABELS = ["ok", "arrêt", "fuite"]


def wide():
    rows = [[101 + 3 * n, *values, LABELS[n % 3]] for n, values in enumerate(_values(12, 6))]
    return [["id", *(f"t{step}" for step in range(1, 7)), "label"], *rows]


def long():
    rows = [
        [f"pump{case}", f"2024-01-{10 + step} 08:30:00", *values, LABELS[case % 3]]
        for case, steps in enumerate(_values(4, 5, 2))
        for step, values in enumerate(steps)
    ]
    return [["id", "time", "flow", "pressure", "label"], *rows]


def stream():
    rows = [
        [x, ["north", "süd"][n % 2], y, LABELS[n % 3]] for n, (x, y) in enumerate(_values(12, 2))
    ]
    return [["speed", "site", "load", "state"], *rows]

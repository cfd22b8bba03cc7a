"""A saved state that was altered is refused, or else works. It never crashes or hangs.

Set MUTATIONS for a longer run.
"""

import os

import numpy as np
import pytest

import tsckit
from tests.online.test_drift import flipping
from tests.online.test_tree import EAGER
from tsckit_online import ADWIN

MUTATIONS = int(os.environ.get("MUTATIONS", 600))
ODD_VALUES = [-1, 0, 0.5, 1, 2, 5, 4096, 2**31 - 2, 2**53, 1e-320, 1e300, -1e300, np.nan, np.inf]


def mutations(good):
    """Copies with a few numbers changed, or with a stretch removed or repeated."""
    random, whole_numbers = np.random.default_rng(0), np.flatnonzero(good % 1 == 0)
    for _ in range(MUTATIONS):
        altered = good.copy()
        for _ in range(random.choice([1, 1, 1, 4])):
            at = random.choice(whole_numbers if random.random() < 0.7 else len(good))
            altered[at] = random.choice(
                [*ODD_VALUES, good[at] + 1, good[at] - 1, random.choice(good)]
            )
        if random.random() < 0.1:
            altered = np.append(altered[:at], altered[max(at + random.integers(-9, 9), 0) :])
        yield altered


@pytest.mark.parametrize("spec", ["hat", "arf:trees=3", "arf:trees=2,memory_limit=120kB"])
def test_a_learner(spec):
    batch, refused = flipping(1700, 800), 0
    model = tsckit.classifier(spec, **EAGER).fit(batch.take(slice(900)))
    assert len(model.drift_rows())
    later = batch.take(slice(1500, None))
    for altered in mutations(model.get_state()["tape"]):
        try:
            model.set_state({"tape": altered})
        except ValueError:
            refused += 1
            continue
        model.test_then_train(later)
        assert model.predict_proba(later).shape == (200, 2)
        assert model.describe()
    assert 0.2 < refused / MUTATIONS < 0.8


def test_a_detector():
    values = np.random.default_rng(0).random(1500) < np.repeat([0.1, 0.1, 0.9], 500)
    detector, refused = ADWIN(), 0
    detector.update(values[:1000])
    load, (good,) = detector._detector.__reduce__()
    for altered in mutations(good):
        try:
            detector._detector = load(altered)
        except ValueError:
            refused += 1
            continue
        width = detector.width
        cuts = detector.update(values[1000:])
        assert 0 < detector.width <= width + 500
        assert cuts.any() == (detector.width < width + 500)
    assert 0.1 < refused / MUTATIONS < 0.8

"""The probabilities of one row are those of a table of that row."""

import numpy as np
import pytest

import tsckit


@pytest.mark.parametrize("name", ["nb", "ht:grace_period=20", "hat", "arf:trees=2"])
def test_predict_proba_one_follows_a_growing_stream(name):
    model, random = tsckit.classifier(name), np.random.default_rng(0)
    assert model.predict_proba_one({"size": 1.0, "kind": "a"}) == {}
    for row in range(120):
        label = [7, -1, 3][row % (1 + row // 40)]
        size, kind = label + random.normal(), "abcd"[row % (1 + row // 30)]
        if row:
            expected = zip(model.classes_, model.predict_proba([[size, kind]])[0], strict=True)
            assert model.predict_proba_one({"kind": kind, "size": size}) == dict(expected)
        model.learn_one({"size": size, "kind": kind}, label)
    with pytest.raises(tsckit.DataError):
        model.predict_proba_one({"size": np.inf, "kind": "a"})

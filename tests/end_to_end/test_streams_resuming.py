"""A checkpoint gives the result of an unbroken run, though its file has grown meanwhile."""

import numpy as np
import pytest

import tsckit


@pytest.mark.parametrize("limit", ["300kB", None])
def test_a_forest_whose_empty_column_gains_text(limit, tmp_path, caplog):
    X = np.random.default_rng(0).random((9000, 4)).round(3)
    lines = ["a,b,c,d,valve,label\n"] + [
        f"{a},{b},{c},{d},{'open' * (row >= 6500)},{'yes' if a + b + c > 1.5 else 'no'}\n"
        for row, (a, b, c, d) in enumerate(X.tolist())
    ]
    path, forest = tmp_path / "log.csv", tsckit.classifier("arf", trees=3, memory_limit=limit)
    using = tsckit.evaluator("prequential", checkpoint_path=tmp_path / "run")
    path.write_text("".join(lines[:6000]))
    tsckit.evaluate(forest, path, using=using)
    assert ("has reached its memory_limit" in caplog.text) == bool(limit)
    path.write_text("".join(lines))
    resumed = tsckit.evaluate(forest, path, using=using)
    assert resumed.metrics == tsckit.evaluate(forest, path).metrics
    assert ("'valve' has gained text, so the run starts again" in caplog.text) == bool(limit)

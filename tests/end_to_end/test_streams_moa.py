"""Every prediction, node count and metric against MOA's own outputs."""

import json
import math
import os
import platform
from pathlib import Path

import numpy as np
import pytest

import tsckit
from tsckit_evaluators.scoreboard import Scoreboard

SHARED = os.environ.get("TSCKIT_TEST_DATA")
FOLDER = Path(SHARED).resolve() / "moa" if SHARED else Path(__file__).with_name("moa")
CASES = [
    pytest.param(case, id=case["name"])
    for case in json.loads((FOLDER / "manifest.json").read_text())["cases"]
    if case["kind"] == "predictions"
]
OUR_NAMES = {
    "grace": "grace_period",
    "min_branch": "min_branch_fraction",
    "bins": "split_points",
    "binary": "binary_splits",
    "remove_poor": "remove_poor_features",
    "speed": "drift_speed",
}


def settings_of(moa):
    settings = {OUR_NAMES.get(key, key): value for key, value in moa.items() if key != "type"}
    if "leaf" in settings:
        settings["leaf"] = settings["leaf"].lower()
    if settings.pop("no_preprune", False):
        settings["preprune"] = False
    return settings


def stream_of(case):
    if name := case["stream"].get("file"):
        return tsckit.source(FOLDER.parent / "streams" / name).read()
    batch = tsckit.source("rbf", n=case["n"], **settings_of(case["stream"])).read()
    return (
        batch.replace(weights=np.resize(case["weights"], len(batch)))
        if case.get("weights")
        else batch
    )


@pytest.mark.parametrize("case", CASES)
def test_case(case):
    theirs, labels, degenerate = np.loadtxt(FOLDER / case["file"], np.int32, delimiter=",").T.copy()
    batch = stream_of(case)
    assert (batch.y == labels).all()
    if not case.get("weights"):
        check_metrics(case["result"], batch, theirs)
    model = tsckit.classifier(case["learner"]["type"], **settings_of(case["learner"]))
    ours = model.test_then_train_codes(batch)
    if case["group"] == "quirk":
        return  # MOA's faults decide these trees; tests/online has the right behaviour
    if case.get("libm_sensitive") and platform.libc_ver()[0] != "glibc":
        pytest.skip("MOA's own answer depends on the last bit of exp and log")
    assert np.flatnonzero((ours != theirs) & (degenerate == 0)).tolist() == []
    if model.name == "ht":
        size, result = model.size, case["result"]
        assert (size.nodes, size.leaves, size.depth) == (
            result["nodes"],
            result["leaves"],
            result["depth"],
        )


def check_metrics(result, batch, predicted):
    board = Scoreboard(chunk=100, window=1000, fading=0.999)
    board.add(batch.y, predicted, None, len(batch.schema.classes))
    averagings = {"": "cumulative", "window_": "window_1000", "fading_": "fading_0.999"}
    expected = {
        prefix + name.replace("kappa_t", "kappa_temporal"): math.nan if value is None else value
        for prefix, averaging in averagings.items()
        for name, value in result[averaging].items()
    }
    assert board.metrics() == pytest.approx(expected, rel=1e-9, abs=1e-11, nan_ok=True)


def test_logarithms_rescue_the_rows_on_which_moas_products_underflow():
    result = tsckit.evaluate("nb", "rbf:n=2000,features=5000")
    assert result.metrics["accuracy"] == 0.9845  # MOA: 0.8040

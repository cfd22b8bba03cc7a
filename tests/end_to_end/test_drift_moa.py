"""ADWIN's cuts, the adaptive tree's predictions and the forest's accuracy against MOA's outputs."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import tsckit
from tests.end_to_end.test_streams_moa import settings_of
from tests.online.reference_drift import JavaRandom
from tsckit_online import ADWIN

SHARED = os.environ.get("TSCKIT_TEST_DATA")
FOLDER = Path(SHARED).resolve() / "moa_drift" if SHARED else Path(__file__).with_name("moa_drift")
CASES = json.loads((FOLDER / "manifest.json").read_text())["cases"]


def cases(group):
    return pytest.mark.parametrize(
        "case", [case for case in CASES if case["group"] == group], ids=lambda case: case["name"]
    )


def source_of(stream, **more):
    settings = {key: source_of(v) if isinstance(v, dict) else v for key, v in stream.items()}
    return tsckit.source(settings.pop("type"), **settings, **more)


def replay(case):
    """Our model after the case's stream, and for each row our answer, MOA's, and its flag."""
    theirs, labels, degenerate = np.loadtxt(FOLDER / case["file"], np.int32, delimiter=",").T
    if name := case["stream"].get("file"):
        batch = tsckit.source(FOLDER.parent / "streams" / name).read()
    else:
        batch = source_of(case["stream"], n=case["n"]).read()
    assert (batch.y == labels).all()
    model = tsckit.classifier(case["learner"]["type"], **settings_of(case["learner"]))
    return model, model.test_then_train_codes(batch), theirs, labels, degenerate


@cases("hat")
def test_every_prediction_of_the_adaptive_tree(case):
    model, ours, theirs, _, degenerate = replay(case)
    assert np.flatnonzero((ours != theirs) & (degenerate == 0)).tolist() == []
    size, result = model.size, case["result"]
    assert (size.nodes, size.leaves, size.depth) == (
        result["nodes"],
        result["leaves"],
        result["depth"],
    )


@cases("arf")
def test_the_forest_is_as_accurate_along_the_stream(case):
    _, ours, theirs, labels, _ = replay(case)
    gain = (ours == labels).astype(int) - (theirs == labels)
    assert gain.mean() > -0.01
    assert min(part.mean() for part in np.array_split(gain, 4)) > -0.025


def values_of(sequence):
    random = JavaRandom(sequence["seed"])
    for count, first, last in sequence["segments"]:
        for i in range(count):
            level, draw = first + (last - first) * i / count, random.uniform()
            yield {"bits": float(draw < level), "noisy": level + draw, "exact": level}[
                sequence["kind"]
            ]


@cases("adwin")
def test_every_cut_of_adwin(case):
    values = list(values_of(case["sequence"]))
    assert np.cumsum(values)[-1] == case["result"]["sum_of_values"]
    lines = np.genfromtxt(FOLDER / case["file"], delimiter=",")
    counts, cuts, rises = lines[:, 0].astype(int), lines[:, 1] == 1, lines[:, 2] == 1
    single, whole, rising = (ADWIN(delta=case["delta"], clock=case["clock"]) for _ in range(3))
    states = [(single.update(x), single.width, single.mean, single.variance) for x in values]
    np.testing.assert_allclose(np.array(states)[counts - 1], lines[:, [1, 3, 4, 5]], 1e-9, 1e-9)
    assert (np.flatnonzero(whole.update(values)) + 1).tolist() == counts[cuts].tolist()
    if case["clock"] == 32:
        found = np.flatnonzero(rising.update(values, rises_only=True)) + 1
        assert found.tolist() == counts[rises].tolist()

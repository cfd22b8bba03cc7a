"""Late labels, with the real learners."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import tsckit
from tsckit.data.batch import texts_of

SHARED = os.environ.get("TSCKIT_TEST_DATA")
MOA_CASES = [
    "ht_weather_0",
    "ht_weather_29",
    "nb_electricity_47",
    "hat_weather_999",
    "hat_weather_999",
]


def predictions(spec, source, delay):
    made = []
    tsckit.evaluate(spec, source, using=f"prequential:delay={delay}", sink=made.append)
    return np.concatenate([texts_of(rows.predicted, rows.classes) for rows in made])


@pytest.mark.skipif(not SHARED, reason="TSCKIT_TEST_DATA is not set")
@pytest.mark.parametrize("name", MOA_CASES)
def test_every_prediction_is_moas(name):
    folder = Path(SHARED).resolve() / "moa_drift"
    cases = json.loads((folder / "manifest.json").read_text())["cases"]
    [case] = [case for case in cases if case["name"] == f"delay_{name}"]
    theirs, _, degenerate = np.loadtxt(folder / case["file"], np.int32, delimiter=",").T
    source = tsckit.source(folder.parent / "streams" / case["stream"]["file"])
    ours = predictions(case["learner"]["type"], source, case["delay"])
    theirs = texts_of(theirs, next(source.batches()).schema.classes)
    assert np.flatnonzero((ours != theirs) & (degenerate == 0)).tolist() == []


@pytest.mark.parametrize(
    ("spec", "rows"),
    [
        ("ht", 9000),
        ("nb", 9000),
        ("hat", 9000),
        ("arf:trees=3", 9000),
        ("arf", 6000),
        ("river:HoeffdingTreeClassifier", 300),
    ],
)
def test_a_delayed_run_equals_the_plain_loop(spec, rows):
    data = tsckit.source(f"join:before=(sea),after=(sea:function=3,seed=2),position=4000,n={rows}")
    batch, delay = data.read(), 17
    X, labels = batch.X.tolist(), batch.labels.tolist()
    model = tsckit.classifier(spec).partial_fit(batch.take(slice(1)))
    expected = ["0"] * (delay + 1)
    for row in range(delay + 1, rows):
        expected.append(model.predict_one(X[row]))
        model.learn_one(X[row - delay], labels[row - delay])
    assert predictions(spec, data, delay).tolist() == expected


@pytest.mark.parametrize("spec", ["hat", "arf:trees=3"])
def test_drifts_are_placed_in_the_stream_and_survive_a_checkpoint(tmp_path, spec):
    parts = "before=(agrawal),after=(agrawal:function=3,seed=2)"
    batch = tsckit.source(f"join:{parts},position=9000,width=0,n=14000").read()
    random, delay = np.random.default_rng(0), 300
    y = np.where(random.random(len(batch)) < 0.2, -1, batch.y)
    batch = batch.replace(y=y, weights=random.choice([0, 1, 1, 2], len(batch)))
    learnt = np.flatnonzero((y >= 0) & (batch.weights > 0))
    model = tsckit.classifier(spec).fit(batch.take(learnt[learnt < len(batch) - delay]))

    using = tsckit.evaluator("prequential", delay=delay)
    unbroken = tsckit.evaluate(spec, batch, using=using)
    assert unbroken.drifts.tolist() == (learnt[model.drift_rows()] + delay).tolist()
    assert ((unbroken.drifts > 9000 + delay) & (unbroken.drifts < 10_000)).any()

    using.set_params(checkpoint_path=tmp_path / "run")
    tsckit.evaluate(spec, batch.take(slice(9450)), using=using)
    resumed = tsckit.evaluate(spec, batch, using=using)
    assert (resumed.metrics, resumed.drifts.tolist()) == (
        unbroken.metrics,
        unbroken.drifts.tolist(),
    )

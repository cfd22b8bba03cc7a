"""Any classifier runs under any evaluator on any source, or is refused with the reason."""

import json

import numpy as np
import pytest
from aeon.benchmarking.resampling import stratified_resample_data

import tsckit
from tests.support import tsc
from tsckit.data import join
from tsckit.toolkit import Splitter, cases_overlap
from tsckit_evaluators.resamplers import resample_rows
from tsckit_files import export

ONLINE = ["nb", "ht", "river:HoeffdingTreeClassifier", "sklearn:GaussianNB"]
SERIES = ["boss", "rboss:ensemble_size=10", "mcnn:steps=2,filters=32,moving_average=[],n_jobs=1"]
random = np.random.default_rng(0)
y = np.arange(24) % 2
SOURCES = {
    "table": "rbf:n=40",
    "series": "cbf:n=24,length=16",
    "channels": (random.normal(size=(24, 2, 16)), y),
    "ragged": ([random.normal(size=12 + row % 5) for row in range(24)], y),
    "text": ([[*random.normal(size=9), "abc"[row % 3]] for row in range(24)], y),
}


def refusal(spec, evaluator, source):
    if spec in SERIES:
        return "online" if evaluator == "prequential" else {"text": "must be numbers"}.get(source)
    text = "numbers only" if "sklearn" in spec else None
    return {"channels": "one channel", "ragged": "one length", "text": text}.get(source)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("evaluator", ["holdout", "cv:2", "resample:2", "prequential"])
@pytest.mark.parametrize("spec", ONLINE + SERIES)
def test_every_combination(spec, evaluator, source):
    if reason := refusal(spec, evaluator, source):
        with pytest.raises((tsckit.DataError, tsckit.ParameterError), match=reason):
            tsckit.evaluate(spec, SOURCES[source], using=evaluator)
    else:
        result = tsckit.evaluate(spec, SOURCES[source], using=evaluator)
        assert result.n_scored >= 6
        assert 0 <= result.metrics["accuracy"] <= 1


@pytest.mark.parametrize(
    ("arguments", "evaluator"),
    [
        ("boss nb --data cbf", "holdout"),
        ("ht nb --data rbf:n=60", "prequential"),
        ("boss nb --data rbf:n=60", "cv"),
    ],
)
def test_the_command_picks_an_evaluator_and_prints_a_line_per_classifier(arguments, evaluator):
    lines = [
        json.loads(line) for line in tsc("evaluate", *arguments.split(), "--json").splitlines()
    ]
    assert [(line["classifier"], line["evaluator"]) for line in lines] == [
        (name, evaluator) for name in arguments.split()[:2]
    ]


def test_the_python_resampler_equals_aeons():
    labels = random.choice(["10", "2", "-1"], 50)
    X = np.arange(50.0).reshape(50, 1, 1)
    for number in (1, 7):
        theirs = stratified_resample_data(X[:20], labels[:20], X[20:], labels[20:], number)
        train, test = resample_rows(tsckit.source((X, labels)).read(), 20, number, "python")
        assert (train.tolist(), test.tolist()) == (
            theirs[0].ravel().tolist(),
            theirs[2].ravel().tolist(),
        )


@pytest.mark.parametrize("using", ["prequential", "cv"])
@pytest.mark.parametrize(
    "spec",
    ["ht", "ht:grace_period=20,delta=0.1,tau=0.2", "nb", "hat", "arf:trees=3,max_features=1.0"],
)
def test_the_evaluators_learn_from_small_weights(spec, using):
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 3)) + 5 * y[:, None]
    assert tsckit.evaluate(spec, (X, y, np.full(200, 0.005)), using=using).metrics["accuracy"] > 0.9


def test_published_data_sets_keep_their_resamples(shared_data):
    for path in sorted(shared_data.glob("ucr/*/*_TRAIN.*")):
        train, test = (
            tsckit.source(path.with_name(path.name.replace("TRAIN", part))).read()
            for part in ("TRAIN", "TEST")
        )
        assert not cases_overlap(train, test), path
        assert Splitter(join(train, test)).method == "random", path


def test_an_exported_recording_and_its_windows_read_back_alike(tmp_path):
    export("pump:2,rows=1500", path := tmp_path / "raw.csv")
    cut = tsckit.source("pump:2,rows=1500,window=2s").read()
    from_file = tsckit.source(path, window="2s").read()
    for field in ("X", "labels", "ids", "first_rows"):
        np.testing.assert_array_equal(getattr(from_file, field), getattr(cut, field))
    export(cut, path)
    again = tsckit.source(path).read()
    np.testing.assert_array_equal(again.X, cut.X)
    assert (again.groups.tolist(), again.schema.rate) == (cut.ids.tolist(), 50)

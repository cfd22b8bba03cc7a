"""Any classifier runs under any evaluator on any source, or is refused with the reason."""

import json

import numpy as np
import pytest
from aeon.benchmarking.resampling import stratified_resample_data

import tsckit
from tests.support import tsc
from tsckit_evaluators.resamplers import resample_rows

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

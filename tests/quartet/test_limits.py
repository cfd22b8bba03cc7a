"""Memory and time limits, estimates, many cases, and Ctrl-C."""

import re
import signal
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest

import tsckit
from tests.growth import measure
from tests.quartet.cases import NAMES, batch, small, waves
from tsckit.toolkit import fingerprint
from tsckit.units import parse_size
from tsckit_quartet import classifiers
from tsckit_quartet.fitting import planning, timing
from tsckit_quartet.fitting.cases import Cases

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads resident memory from /proc")


def noise(cases, channels, length, classes=3):
    return np.random.default_rng(0).normal(size=(cases, channels, length)), np.arange(
        cases
    ) % classes


@on_linux
@pytest.mark.memory
@pytest.mark.parametrize(
    ("spec", "shape"),
    [
        ("quartet:n_jobs=1", (20, 1, 24)),
        ("quartet:n_jobs=2", (1200, 2, 20)),
        ("mrhydra:n_jobs=2", (300, 1, 30, 100)),
        ("quartet:size=0.2,n_jobs=2", (20, 1, 20_000)),
        ("quant:trees=20,n_jobs=1", (600, 30, 64)),
    ],
)
def test_the_estimate_bounds_the_peak(spec, shape):
    found = measure(spec, *noise(*shape))
    assert found.fit_bytes <= found.estimate["peak_bytes"] <= 2.5 * found.fit_bytes


@on_linux
@pytest.mark.memory
@pytest.mark.parametrize(
    ("name", "limit", "shape"),
    [
        ("quartet", "90MB", (4000, 2, 24)),
        ("mrhydra", "100MB", (600, 1, 40)),
        ("quant", "50MB", (3000, 8, 64)),
    ],
)
def test_fitting_and_predicting_stay_within_the_limit(name, limit, shape):
    found = measure(f"{name}:n_jobs=4,memory_limit={limit}", *noise(*shape), predict=600)
    assert max(found.predict_bytes, found.estimate["peak_bytes"]) <= parse_size(limit)
    assert "to fit in memory" in found.notices


def test_an_impossible_limit_names_the_least_that_works_whatever_the_threads(monkeypatch):
    monkeypatch.setattr(timing, "_OPERATIONS_PER_THREAD", 1)
    X, y = waves(900)
    with pytest.raises(tsckit.LimitError, match="the memory limit of 1") as refusal:
        tsckit.classifier("quartet:memory_limit=1MB").fit(X, y)
    least = parse_size(re.search(r"\S+$", str(refusal.value))[0]) + 2**20
    one, many = (tsckit.classifier("quartet", memory_limit=least, n_jobs=n) for n in (1, 4))
    assert fingerprint(one.fit(X, y).get_state()) == fingerprint(many.fit(X, y).get_state())
    assert one.score(*waves(seed=1)) > 0.95


def test_without_a_limit_the_fit_suits_the_free_memory(monkeypatch, caplog):
    monkeypatch.setattr(planning, "free_memory", lambda: parse_size("120MB"))
    model, (X, y) = tsckit.classifier("multirocket"), waves(600, length=20)
    assert model.estimate(X, y).peak_bytes < parse_size("120MB")
    assert model.fit(X, y).score(*waves(length=20, seed=1)) > 0.95
    assert "to fit in memory" in caplog.text


@pytest.mark.parametrize("name", NAMES)
def test_the_plan_for_many_cases_is_small_and_linear(name):
    design = tsckit.classifier(name).design()
    plans = [
        planning.choose_plan(design, planning.Problem(cases, (3, 128), 4, False, 0), 2**40)
        for cases in (100_000, 1_000_000)
    ]
    assert plans[0].share == 1
    assert plans[0].peak_bytes() + 100_000 * 3 * 128 * 8 < 2**30
    assert plans[1].operations() < 10 * plans[0].operations()


@pytest.mark.parametrize("name", ["quartet", "hydra", "quant"])
def test_cases_that_come_in_chunks_may_be_sorted_by_class(name, monkeypatch):
    for size in ("_CHUNK", "_SAMPLE", "_TREE_CASES"):
        monkeypatch.setattr(planning, size, 300)
    model = small(name)
    design = model.design()._replace(most_equations=400)
    monkeypatch.setattr(type(model), "design", lambda _: design)
    X, y = waves(1500, classes=4)
    rows = np.concatenate(
        [np.flatnonzero(y == label)[: 30 if label == 3 else None] for label in range(4)]
    )
    assert model.fit(X[rows], y[rows]).score(*waves(80, classes=4, seed=1)) > 0.9


def test_a_sample_keeps_some_of_a_very_rare_class():
    y = np.repeat([0, 1, 2], [9000, 980, 20])
    sample = Cases.of(batch(np.zeros((len(y), 1, 1)), y), None).sample(1000, seed=0)
    assert np.bincount(sample.y) == pytest.approx([883, 97, 20], abs=1)
    assert np.ptp(sample.rows[sample.y == 0]) > 8800


@pytest.mark.memory
def test_the_series_are_never_copied_all_at_once(monkeypatch):
    monkeypatch.setattr(classifiers, "_MOST_EQUATIONS", 200)
    model, data = small("hydra", groups=1), batch(*noise(20_000, 4, 100))
    model.fit(data.take(slice(20)))
    tracemalloc.start()
    try:
        model.fit(data).predict(data)
        assert tracemalloc.get_traced_memory()[1] < data.X.nbytes / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", NAMES)
def test_the_estimate_gives_the_size_of_the_model(name, tmp_path):
    X, y = waves(60, noise=1)
    tsckit.save(tsckit.classifier(name).fit(X, y), tmp_path / "model")
    size = (tmp_path / "model").stat().st_size
    assert tsckit.estimate(name, X, y).model_bytes == pytest.approx(size, rel=0.1)


def test_an_ample_time_limit_changes_nothing():
    X, y = waves(300, noise=1)
    free, timed = (small("quartet", time_limit=limit).fit(X, y) for limit in (None, "1h"))
    assert fingerprint(free.get_state()) == fingerprint(timed.get_state())


def test_a_short_time_limit_gives_a_good_model_of_fewer_cases(caplog):
    X, y = waves(60_000, length=100)  # many seconds' work in full
    order = np.argsort(y)
    model = small("quartet", n_jobs=1).fit(X[:9], y[:9]).set_params(time_limit=1, size=0.3)
    X, y, started = X[order], y[order], time.process_time()
    model.fit(X, y)
    assert time.process_time() - started < 1.2
    assert "the time limit allows" in caplog.text
    assert model.score(*waves(length=100, seed=1)) > 0.95


def test_a_time_limit_that_allows_nothing_is_an_error():
    with pytest.raises(tsckit.LimitError, match="too short to fit even 32"):
        small("quartet", time_limit="1ms").fit(*waves())


@pytest.mark.parametrize("spec", ["quartet:size=8,n_jobs=2", "quant:trees=10000,n_jobs=1"])
def test_ctrl_c_stops_a_long_fit(spec):
    code = (
        "import numpy as np, scipy.linalg, time, tsckit\n"
        "X, y = np.random.default_rng(0).normal(size=(4000, 2, 200)), np.arange(4000) % 2\n"
        f"model = tsckit.classifier({spec!r}); print(flush=True)\n"
        "try: model.fit(X, y)\n"
        "except KeyboardInterrupt: print('stopped', hasattr(model, 'classes_'))\n"
        "print(time.process_time())"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as child:
        child.stdout.readline()
        time.sleep(0.4)
        child.send_signal(signal.SIGINT)
        *words, seconds = child.stdout.read().split()
    assert words == ["stopped", "False"]
    assert float(seconds) < 15  # the whole fit takes minutes

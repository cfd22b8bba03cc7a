"""The memory limit, the estimator and the time contract. `benchmarks/` holds the exact timings."""

import re
import signal
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest

import tsckit
from tests.boss.cases import waves
from tests.growth import measure
from tsckit.toolkit import CancelToken
from tsckit.units import parse_size
from tsckit_boss import BOSS, RBOSS, estimate
from tsckit_boss.estimating import memory, timing
from tsckit_boss.training_set import TrainingSet

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads resident memory from /proc")


def noise(cases, length):
    return np.random.default_rng(0).normal(size=(cases, length)), np.arange(cases) % 2


@on_linux
@pytest.mark.memory
@pytest.mark.parametrize(
    ("spec", "shape", "change"),
    [
        ("boss", (20, 24), np.asarray),
        ("boss:n_jobs=2", (8000, 24), np.asarray),
        ("rboss:ensemble_size=6,n_jobs=2", (300, 3000), np.asarray),
        ("rboss:ensemble_size=2,n_jobs=1", (3000, 400), np.zeros_like),
        ("rboss:ensemble_size=2,n_jobs=1", (3000, 400), np.float32),
        ("rboss:ensemble_size=2,n_jobs=1", (3000, 400), lambda X: np.insert(X, 5, np.nan, axis=1)),
    ],
)
def test_the_estimate_bounds_the_peak_closely(spec, shape, change):
    X, y = noise(*shape)
    found = measure(spec, change(X), y)
    assert found.fit_bytes <= found.estimate["peak_bytes"] <= 2 * max(found.fit_bytes, 10 * 2**20)


@on_linux
@pytest.mark.memory
@pytest.mark.parametrize("limit", ["10MB", "25MB", "70MB"])
def test_fitting_and_predicting_stay_within_the_limit(limit):
    spec = f"rboss:ensemble_size=24,n_jobs=4,memory_limit={limit}"
    found = measure(spec, *noise(1500, 600), predict=40)
    assert max(found.predict_bytes, found.estimate["peak_bytes"]) <= parse_size(limit)


def test_the_limit_holds_whatever_sizes_a_model_has_noted_for_its_bags():
    X, y = noise(200, 300)
    model = RBOSS(ensemble_size=50, n_jobs=1, memory_limit="12MB").fit(X, y)
    ensemble = model.ensemble_
    understated = [member._replace(bag_bytes=member.bag_bytes // 10) for member in ensemble.members]
    assert sum(ensemble.bag_sizes()) > parse_size("12MB")
    expected = model.predict_proba(X[:9])
    model.ensemble_ = type(ensemble)(ensemble.training, understated, ensemble.weights)
    tracemalloc.start()
    try:
        assert model.predict_proba(X[:9]).tolist() == expected.tolist()
        assert tracemalloc.get_traced_memory()[1] < parse_size("12MB")
    finally:
        tracemalloc.stop()


def test_threads_go_first_and_the_model_stays_the_same(caplog):
    X, y = waves(400, 300)
    free = RBOSS(ensemble_size=30, n_jobs=8).fit(X, y)
    tight = RBOSS(ensemble_size=30, n_jobs=8, memory_limit="12MB").fit(X, y)
    assert "using 1 of 8 threads" in caplog.text
    assert "rebuild the rest" in caplog.text
    assert "instead of" not in caplog.text
    assert tight.members_ == free.members_
    assert tight.predict_proba(X[:40]).tolist() == free.predict_proba(X[:40]).tolist()
    assert tight.explain(X).evidence.tolist() == free.explain(X).evidence.tolist()


def test_an_impossible_limit_names_the_smallest_that_works(caplog):
    X, y = waves(600, 300)
    with pytest.raises(tsckit.LimitError, match="smallest that would work") as refusal:
        RBOSS(memory_limit="1MB").fit(X, y)
    least = parse_size(re.search(r"\S+$", str(refusal.value))[0])
    with pytest.raises(tsckit.LimitError):
        RBOSS(memory_limit=least - 0.11 * 2**20).fit(X, y)
    one, many = (RBOSS(memory_limit=least, n_jobs=n).fit(X, y) for n in (1, 4))
    assert "cases instead of 420" in caplog.text
    assert one.members_ == many.members_
    assert one.score(*waves(30, 300, seed=1)) > 0.9
    assert one.train_estimate().shape == (600, 3)


@on_linux
@pytest.mark.memory
@pytest.mark.parametrize("name", ["boss", "rboss"])
def test_a_fit_beyond_the_machine_is_refused_at_once(name):
    script = (
        "import numpy as np, psutil, resource, tsckit\n"
        f"X, model = np.zeros((20_000, 1000)), tsckit.classifier('{name}')\n"
        "room = psutil.Process().memory_info().vms + 200 * 2**20\n"
        "resource.setrlimit(resource.RLIMIT_AS, (room, room))\n"
        "model.fit(X, np.arange(len(X)) % 2)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert re.search(r"LimitError: this fit needs .* only .* is free", done.stderr)


def test_threads_are_shed_to_suit_the_machine(monkeypatch):
    needs, wanted = memory.MemoryModel((5000, 1, 1000), True), memory.FitSizes(5000, 5000, 64)
    room = needs.peak_bytes(wanted._replace(threads=3))
    monkeypatch.setattr(memory, "free_memory", lambda: room)
    assert memory.fit_to_machine(needs, wanted).threads == 3


@pytest.mark.parametrize("kind", [BOSS, RBOSS])
def test_the_estimate_gives_the_size_of_the_model(kind, tmp_path):
    X, y = waves(100, 150)
    tsckit.save(kind().fit(X, y), tmp_path / "model")
    size = (tmp_path / "model").stat().st_size
    assert estimate(kind(), X, y).model_bytes == pytest.approx(size, rel=0.1)


def test_a_time_limit_replaces_the_number_of_candidates():
    X, y = waves(30, 120, noise=2)
    timed = RBOSS(time_limit="1h", ensemble_size=1, guided_selection=False).fit(X, y)
    assert timed.members_ == RBOSS(ensemble_size=10_000).fit(X, y).members_


def test_without_the_filter_a_timed_fit_stops_when_full():
    model = RBOSS(time_limit="1h", filter_by_accuracy=False, max_ensemble_size=7).fit(*waves())
    assert len(model.members_) == 7


def test_a_short_contract_on_large_data_gives_a_good_model(caplog):
    X, y = waves(8000, 300)  # several seconds' work in full
    started = time.process_time()
    model = RBOSS(time_limit=0.3, n_jobs=1).fit(X, y)
    assert time.process_time() - started < 0.5
    assert "to stay within the time limit" in caplog.text
    assert model.score(*waves(30, 300, seed=1)) > 0.9


def test_a_busy_machine_gets_a_sample_that_its_share_of_the_time_can_afford():
    X, y = waves(8000, 300)
    training, own = TrainingSet(X, y.astype(np.int32), 8000, 8000), time.thread_time()

    def lose_three_quarters(*_):
        nonlocal own
        time.sleep(3 * (time.thread_time() - own))
        own = time.thread_time()

    before = signal.signal(signal.SIGPROF, lose_three_quarters)
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    try:
        sample = timing.affordable_sample(training, 1.0)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
    space = training._replace(sample=sample, scored=sample).workspace(CancelToken())
    started = time.thread_time()
    space.score_member(0, 82, 12, True, 0)
    assert 20 * (time.thread_time() - started) < 0.6  # ideally 0.25; heedless of the load, 1


def test_with_no_time_at_all_it_builds_the_cheapest_member(caplog):
    X, y = waves()
    model = RBOSS(time_limit="0.001ms").fit(X, y)
    assert "cheapest" in caplog.text
    assert [(m.window, m.word_length) for m in model.members_] == [(58, 8)]
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)

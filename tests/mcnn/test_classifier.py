"""The classifier, on small networks and series whose classes are known by construction."""

import logging
import math
import pickle
import random
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import tsckit
from tests.mcnn.plain import TRANSFORMATIONS, plain_copy
from tests.mcnn.plain_classifier import PlainClassifier
from tests.mutation import ROUNDS, mutated
from tsckit.storage.container import read_state, write_state
from tsckit_mcnn import MCNN, MCNNClassifier, classifier
from tsckit_mcnn.scaling import Scaling, sample_cases
from tsckit_mcnn.search import GRID, hold_out, search_grid
from tsckit_mcnn.time_limit import schedule


def waves(cases=30, length=48, seed=0):
    """Noisy sines of random phase; the class is the frequency."""
    chance = np.random.default_rng(seed)
    codes = np.arange(cases) % 3
    angles = np.linspace(0, 2 * np.pi, length) * (2 + 2 * codes[:, None])
    X = np.sin(angles + chance.uniform(0, 7, (cases, 1))) + chance.normal(0, 0.2, angles.shape)
    return X, np.array(["slow", "medium", "fast"])[codes]


def quick(**settings):
    return MCNNClassifier(**{"filters": 32, "steps": 60, "n_jobs": 1} | settings)


X, Y = waves()
NEW_X, NEW_Y = waves(60, seed=1)


@pytest.fixture(scope="module")
def model():
    return quick().fit(X, Y)


def test_learns(model):
    assert model.score(NEW_X, NEW_Y) > 0.95
    assert len(model.loss_curve_) == 60
    assert model.loss_curve_[-1] < model.loss_curve_[0] / 2


@pytest.mark.parametrize(
    "settings",
    [
        {"precision": "float32"},
        {"slice_ratio": 1},
        {"slice_ratio": 0.5},
        {"moving_average": [], "downsample": []},
        {"kernel_size": 7.0, "pool_factor": np.int64(2), "filters": np.int64(20)},
        {"filters": 256, "steps": 25},
    ],
    ids=str,
)
def test_learns_under_other_settings(settings):
    assert quick(**settings).fit(X, Y).score(NEW_X, NEW_Y) > 0.9


@pytest.mark.parametrize("sparse", [False, True])
def test_a_fit_takes_the_steps_of_the_plain_script(sparse, monkeypatch):
    monkeypatch.setattr(classifier, "SPARSE_IS_FASTER", sparse)
    series, codes = np.stack([X, NEW_X[:30] * 5 + 2], axis=1), np.arange(30) % 3
    ours = quick(filters=64, steps=6, precision="float32", device="cpu").fit(series, codes)
    generator = torch.Generator().manual_seed(0)
    start = MCNN(
        (2, 43), 3, 5, 8, TRANSFORMATIONS, filters=64, batch_norm=True, generator=generator
    )
    plain = PlainClassifier(plain_copy(start), 43, generator).fit(series, codes, steps=6)
    assert_allclose(ours.loss_curve_, plain.losses, rtol=2e-3)
    assert_allclose(ours.predict_proba(series), plain.predict_proba(series), atol=5e-3)


def test_the_defaults_on_gunpoint(shared_data):
    train, test = (
        np.loadtxt(shared_data / f"ucr/GunPoint/GunPoint_{split}.tsv")
        for split in ("TRAIN", "TEST")
    )
    fitted = MCNNClassifier(n_jobs=1).fit(train[:, 1:], train[:, 0])
    assert fitted.score(test[:, 1:], test[:, 0]) >= 0.97


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-9, 0), (1e300, 0), (1e-300, 0)])
def test_units_do_not_matter(scale, offset):
    assert quick().fit(X * scale + offset, Y).score(NEW_X * scale + offset, NEW_Y) > 0.95


def test_each_channel_has_its_own_scale():
    def channels(series):
        return np.stack([np.full_like(series, 7e8), series * 1e-9], axis=1)

    assert quick().fit(channels(X), Y).score(channels(NEW_X), NEW_Y) > 0.95


def test_the_level_of_a_series_can_be_its_class():
    noise = np.random.default_rng(0).normal(size=(40, 30))
    levels = np.arange(40) % 2
    series = 1e9 + noise + 3 * levels[:, None]
    assert quick().fit(series[:20], levels[:20]).score(series[20:], levels[20:]) == 1


@pytest.mark.parametrize("levels", [1e3, 1e9])
def test_each_series_may_have_its_own_large_offset(levels, tmp_path):
    offsets = np.random.default_rng(0).normal(0, levels, (90, 1))
    tsckit.save(quick().fit(X + offsets[:30], Y), tmp_path / "model")
    assert tsckit.load(tmp_path / "model").score(NEW_X + offsets[30:], NEW_Y) > 0.95


def test_large_offsets_and_small_shapes_can_both_tell_the_class():
    def with_levels(series, labels):
        high = np.arange(len(series)) % 2
        return series + 1e9 * high[:, None], np.char.add(labels, high.astype(str))

    assert quick(steps=100).fit(*with_levels(X, Y)).score(*with_levels(NEW_X, NEW_Y)) > 0.95


def test_scaling_finds_rare_events_among_many_cases():
    series = np.zeros((20_000, 1, 200))
    series[7, 0, 5] = 1e-9
    sample = sample_cases(series)
    assert not sample.any()
    assert Scaling.learn(series, sample).apply(series[7:8])[0, 0, 5] > 10


def test_a_fit_does_not_copy_its_input():
    many, codes = np.tile(X, (8000, 1)), np.tile(np.arange(3), 80_000)
    tracemalloc.start()
    quick(steps=2).fit(many, codes)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < many.nbytes * 0.6


def test_one_wild_reading_does_not_flatten_the_rest():
    spoilt = X.copy()
    spoilt[0, 10] = 1e30
    assert quick().fit(spoilt, Y).score(NEW_X, NEW_Y) > 0.9


def test_rare_events_keep_their_size_order():
    series = np.zeros((3, 1, 1000))
    series[:, 0, 5] = 1e-9, 2e-9, 4e-9
    assert (np.diff(Scaling.learn(series, series).apply(series)[:, 0, 5]) > 1).all()


def test_extreme_new_values_give_probabilities(model):
    assert_allclose(model.predict_proba(np.sign(NEW_X) * 1e308).sum(axis=1), 1)


def test_gaps_and_unequal_lengths():
    def ragged(seed):
        cases = [waves(30, 40 + case, seed)[0][case] for case in range(30)]
        for case in cases:
            case[7] = np.nan
        return cases

    assert quick().fit(ragged(0), Y).score(ragged(1), Y) > 0.9


@pytest.mark.parametrize(("cases", "length"), [(1, 5), (2, 1), (4, 2)])
def test_tiny_data(cases, length):
    series, labels = np.arange(cases * length).reshape(cases, length), np.arange(cases) // 2
    assert_array_equal(quick().fit(series, labels).predict(series), labels)


def test_flat_series_give_the_class_shares():
    proba = quick().fit(np.ones((8, 20)), [0, 1] * 4).predict_proba(np.ones((1, 20)))
    assert_allclose(proba, 0.5, atol=0.1)


def test_windows_vote():
    model = quick(slice_ratio=46 / 48, steps=10).fit(X, Y)
    series = torch.from_numpy(model.scaling_.apply(NEW_X[:, None]))
    windows = series.unfold(2, model.network_.ts_shape[1], 1).unbind(2)
    assert len(windows) == 3
    with torch.no_grad():
        votes = [model.network_(window).softmax(1).numpy() for window in windows]
    assert_allclose(model.predict_proba(NEW_X), np.mean(votes, axis=0), atol=1e-5)


def test_a_prediction_does_not_depend_on_its_company(model):
    alone = np.concatenate([model.predict_proba(case[None]) for case in NEW_X])
    assert_allclose(model.predict_proba(NEW_X), alone, atol=1e-5)


def test_prediction_does_not_copy_its_input(model):
    many = np.tile(NEW_X, (50, 1))
    tracemalloc.start()
    model.predict_proba(many)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < many.nbytes / 2


def test_a_seed_repeats_and_torch_is_left_alone(model):
    state = torch.get_rng_state()
    again, other = quick().fit(X, Y), quick(random_state=1, n_jobs=2, steps=2).fit(X, Y)
    assert_array_equal(again.predict_proba(NEW_X), model.predict_proba(NEW_X))
    assert other.loss_curve_[0] != model.loss_curve_[0]
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == 1


def test_the_callers_modes_do_not_matter(model):
    with torch.inference_mode(), torch.autocast("cpu"):
        proba = quick().fit(X, Y).predict_proba(NEW_X)
    assert_array_equal(proba, model.predict_proba(NEW_X))


def test_the_callers_default_type_does_not_matter():
    torch.set_default_dtype(torch.float64)
    try:
        assert quick().fit(X, Y).score(NEW_X, NEW_Y) > 0.95
    finally:
        torch.set_default_dtype(torch.float32)


def test_threads_may_fit_and_predict_at_once(model):
    with ThreadPoolExecutor(3) as pool:
        fitted = pool.submit(quick().fit, X, Y)
        answers = [*pool.map(model.predict_proba, [NEW_X] * 6)]
    for proba in (*answers, fitted.result().predict_proba(NEW_X)):
        assert_array_equal(proba, model.predict_proba(NEW_X))


def test_a_time_limit_ends_training_and_a_generous_one_changes_nothing(model, caplog):
    assert 1 <= len(quick(steps=10**9, time_limit="200ms").fit(X, Y).loss_curve_) < 10**4
    assert len(quick(time_limit=1e-9).fit(X, Y).loss_curve_) == 1
    assert "room for one step at most" in caplog.text
    assert_array_equal(quick(time_limit="1h").fit(X, Y).loss_curve_, model.loss_curve_)


def test_the_schedule_runs_to_its_end_under_a_time_limit(monkeypatch):
    assert list(schedule(4, math.inf)) == [0, 0.25, 0.5, 0.75]
    monkeypatch.setattr(time, "monotonic", iter(range(101)).__next__)
    shares = list(schedule(10**6, deadline=100))
    assert shares == sorted(shares)
    assert 0.95 < shares[-1] < 1


def test_search_refits_its_best_cell(tmp_path):
    fitted = quick(search=True, steps=15).fit(X, Y)
    results = fitted.search_results_
    assert {(cell["kernel_size"], cell["pool_factor"]) for cell in results} == set(GRID)
    best = min(results, key=lambda cell: cell["log_loss"])
    direct = quick(kernel_size=best["kernel_size"], pool_factor=best["pool_factor"], steps=15)
    tsckit.save(fitted, tmp_path / "model")
    loaded = tsckit.load(tmp_path / "model")
    assert_array_equal(loaded.predict_proba(NEW_X), direct.fit(X, Y).predict_proba(NEW_X))
    assert loaded.search_results_ == results


def test_search_cannot_learn_noise_from_windows_of_its_validation_cases():
    noise, labels = np.random.default_rng(0).normal(size=(40, 40)), np.arange(40) % 2
    model = quick(moving_average=[], downsample=[], kernel_size=0.2)
    assert model.fit(noise, labels).score(noise, labels) == 1
    results = model.set_params(search=True).fit(noise, labels).search_results_
    assert min(cell["error"] for cell in results) >= 0.25


def cases_of(codes, **fields):
    schema = tsckit.Schema(classes=tuple("abc"))
    return tsckit.Batch(np.zeros((len(codes), 1, 10)), codes, schema, **fields)


def test_the_search_holds_out_whole_groups():
    groups = np.repeat(np.arange(20), 5)
    kept, held_out = hold_out(cases_of(groups % 2, groups=groups), 0)
    assert (kept.sum(), held_out.sum()) == (80, 20)
    assert not set(groups[kept]) & set(groups[held_out])


def test_the_search_trains_on_no_window_that_overlaps_a_held_out_one():
    kept, held_out = hold_out(cases_of(np.zeros(50), first_rows=2 * np.arange(50)), 0)
    assert np.flatnonzero(held_out).tolist() == list(range(40, 50))
    assert np.flatnonzero(kept).tolist() == list(range(36))


def test_hold_out_leaves_every_class_in_training():
    codes = np.repeat([0, 1, 2], [1, 2, 20])
    assert np.bincount(codes[hold_out(cases_of(codes), 0)[1]]).tolist() == [0, 1, 4]


@pytest.mark.parametrize(
    ("codes", "seconds", "notice"), [([0, 1], math.inf, "skipping"), ([0, 0], 0, "0 of 9")]
)
def test_a_search_that_cannot_run_says_so(codes, seconds, notice, caplog):
    assert search_grid(None, cases_of(codes), 0, time.monotonic() + seconds) == []
    assert notice in caplog.text


def test_saved_and_pickled_models_agree(model, tmp_path):
    tsckit.save(model, tmp_path / "model")
    state = torch.get_rng_state()
    for restored in (tsckit.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(restored.predict_proba(NEW_X), model.predict_proba(NEW_X))
        assert restored.describe() == model.describe()
    assert torch.equal(torch.get_rng_state(), state)


def altered(model, path, part, **changes):
    tsckit.save(model, path)
    saved = read_state(path, "model")
    saved[part].update(changes)
    write_state(path, "model", saved)
    return path


def test_a_model_from_a_gpu_loads_on_the_cpu(model, tmp_path, caplog):
    with caplog.at_level(logging.WARNING):
        loaded = tsckit.load(altered(model, tmp_path / "model", "params", device="cuda:99"))
    assert "the CPU will predict" in caplog.text
    assert_array_equal(loaded.predict(NEW_X), model.predict(NEW_X))


@pytest.mark.parametrize(
    "changes",
    [
        {"window": 10**12},
        {"taps": 3},
        {"pool_factor": 0},
        {"weights": {}},
        {"weights": {"dense.bias": np.array([np.nan])}},
        {"scaling": np.zeros((2, 1))},
        {"scaling": np.ones((2, 2))},
        {"scaling": np.array([[0.0], [1], [0]])},
        {"loss_curve": np.zeros(0)},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_an_altered_model_is_refused(model, tmp_path, changes):
    with pytest.raises(tsckit.StateError, match="valid model"):
        tsckit.load(altered(model, tmp_path / "model", "state", **changes))


def test_a_small_file_cannot_ask_for_a_huge_network(model, tmp_path):
    huge = {"filters": 2048, "downsample": list(range(1, 10_000))}
    with pytest.raises(tsckit.StateError, match="too few weights"):
        tsckit.load(altered(model, tmp_path / "model", "params", **huge))


def test_a_mutated_model_is_refused_or_gives_probabilities(model, tmp_path):
    path, refused = tmp_path / "model", 0
    tsckit.save(model, path)
    saved = read_state(path, "model")
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        part = chance.choice(["state", "state", "params"])
        changed = mutated(saved[part], chance, favourite="weights")
        write_state(path, "model", saved | {part: changed}, sync=False)
        try:
            loaded = tsckit.load(path)
        except tsckit.StateError:
            refused += 1
            continue
        assert_allclose(loaded.predict_proba(NEW_X[:2]).sum(axis=1), 1, err_msg=f"seed {seed}")
        assert "training steps" in loaded.describe()
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize(
    "spec", ["kernel_size=0.95", "slice_ratio=0", "batch_size=1", "downsample=[0]", "device=gpu"]
)
def test_bad_settings_are_named(spec):
    with pytest.raises(tsckit.ParameterError, match=spec.split("=")[0]):
        tsckit.classifier(f"mcnn:{spec}")


def test_an_absent_device_is_named():
    with pytest.raises(tsckit.ParameterError, match="'cuda:99' is not present"):
        quick(device="cuda:99").fit(X, Y)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_cuda_is_the_default(model):
    assert model.network_.output.weight.is_cuda


def test_slow_imports_wait_until_they_are_needed():
    script = """
import sys, tsckit, tsckit_mcnn
tsckit.list_plugins()
assert "torch" not in sys.modules
tsckit.classifier("mcnn:steps=1,filters=32").fit([[1.0, 2], [2, 1]], [0, 1]).predict([[1.0, 2]])
assert "torch._dynamo" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)

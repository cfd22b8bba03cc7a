"""What users may rely on, for all six classifiers."""

import subprocess
import sys

import numpy as np
import pytest
import threadpoolctl

import tsckit
from tests.quartet.cases import NAMES, batch, small, waves
from tsckit.toolkit import fingerprint
from tsckit_quartet.fitting import matrices, timing

each_classifier = pytest.mark.parametrize("name", NAMES)


@each_classifier
@pytest.mark.parametrize("shape", [(1, 60), (3, 30)], ids=str)
def test_it_learns_with_its_defaults(name, shape):
    model = tsckit.classifier(name).fit(*waves(45, *shape))
    assert model.score(*waves(90, *shape, seed=1)) > 0.97
    assert "features" in model.describe()


@each_classifier
def test_the_model_is_the_same_for_any_threads_and_cpu(name, monkeypatch):
    monkeypatch.setattr(timing, "_OPERATIONS_PER_THREAD", 1)
    data = batch(*waves(700, 2, 20, noise=1), groups=np.arange(700) // 9)
    found = set()
    for threads, level in [(1, "avx512"), (3, "avx2"), (2, "baseline")]:
        monkeypatch.setenv("TSCKIT_CPU", level)
        model = small(name, n_jobs=threads).fit(data)
        found.add(fingerprint([model.get_state(), model.predict_proba(data.X[:150] + 0.1)]))
    assert len(found) == 1


@each_classifier
def test_an_answer_does_not_depend_on_its_batch(name):
    model, (X, _) = small(name).fit(*waves(channels=2)), waves(83, 2, noise=1, seed=1)
    apart = [model.predict_proba(part) for part in np.split(X, [1, 2, 5, 22])]
    assert (np.concatenate(apart) == model.predict_proba(X)).all()


@each_classifier
def test_units_and_offsets_do_not_matter(name):
    (X, y), (test, _) = waves(channels=4), waves(channels=4, seed=1)
    gains, offsets = np.array([[1e-200], [1e300], [1], [-0.0]]), np.array([[0], [0], [1e9], [5]])
    wanted = small(name).fit(X * (gains != 0), y).predict_proba(test * (gains != 0))
    found = small(name).fit(X * gains + offsets, y).predict_proba(test * gains + offsets)
    np.testing.assert_allclose(found, wanted, atol=0.04)


@each_classifier
@pytest.mark.parametrize("spread", [1e6, 1e9, 1e12])
def test_shape_amplitude_and_level_are_seen_beside_a_huge_offset_for_each_case(name, spread):
    def cases(seed):
        X, y = waves(80, 2, classes=2, seed=seed)
        offsets = spread * np.random.default_rng(seed).uniform(1, 2, (80, 2, 1))
        is_loud, is_high = np.arange(80) % 8 == 2, np.arange(80) % 8 == 4
        X[is_loud] *= 5
        offsets[is_high] += 5 * spread
        return X + offsets, y + 2 * is_loud + 3 * is_high

    model, (X, y) = small(name).fit(*cases(0)), cases(1)
    assert model.score(X, y) > 0.93
    assert (model.predict_proba(X[5:6]) == model.predict_proba(X)[5]).all()


def test_a_few_far_cases_leave_the_levels_of_the_others_as_evidence():
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 40)) + 2 * y[:, None]
    X[:100:9] += 1e9
    assert small("quartet").fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.95


@each_classifier
def test_amplitude_is_evidence_unless_series_are_normalised(name):
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 50)) * (1 + 2 * y[:, None])
    assert small(name).fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.95
    assert small(name, normalise=True).fit(X[:100], y[:100]).score(X[100:], y[100:]) < 0.7


@each_classifier
@pytest.mark.parametrize("length", [1, 2, 9, 16, 17])
def test_short_series(name, length):
    y = np.arange(80) % 2
    X = np.random.default_rng(0).normal(size=(80, 2, length)) + 5 * y[:, None, None]
    assert small(name).fit(X[:40], y[:40]).score(X[40:], y[40:]) > 0.9


@each_classifier
def test_ragged_series_with_gaps(name):
    def ragged(seed):
        parts = [waves(15, 2, length, seed=seed + length) for length in (30, 41, 50)]
        X = [case for part, _ in parts for case in part]
        X[3][0, 7] = np.nan
        return X, np.concatenate([y for _, y in parts])

    assert small(name).fit(*ragged(0)).score(*ragged(1)) > 0.9


@each_classifier
def test_series_that_are_all_alike_give_the_class_frequencies(name):
    model = small(name).fit(np.full((30, 2, 20), 3.3), np.arange(30) // 21)
    for level in (3.3, -8):
        assert model.predict_proba(np.full((1, 2, 20), level))[0] == pytest.approx([0.7, 0.3], 0.05)


@each_classifier
@pytest.mark.parametrize("labels", [[0], [0, 0, 0], [0, 1, 2], [0, 1, 0, 1, 0, 1, 2]], ids=str)
def test_lone_cases_and_classes(name, labels):
    X = waves(21, noise=0.1)[0][3 * np.arange(len(labels)) + labels]
    assert small(name).fit(X, labels).predict(X).tolist() == labels


@each_classifier
def test_values_far_outside_the_training_data(name):
    X, y = waves()
    model = small(name).fit(X, y)
    assert np.isfinite(model.predict_proba(X * 1e11)).all()
    X[20, 0, 5] = -1.7e308
    with pytest.raises(tsckit.DataError, match=r"row 20 .* -1.7e\+308, .* standard deviations"):
        model.predict(X)


@pytest.mark.parametrize("code", [-1e12, 9.9e37, 1.7e308])
def test_a_training_value_that_would_flatten_the_other_cases_is_refused(code):
    (X, y), test = waves(channels=2), waves(channels=2, seed=1)
    X[20, 1, 5] = X[30:35, 1, 9] = code
    with pytest.raises(tsckit.DataError, match=r"row \d+ .* value \S+e\+\d+ in channel 1"):
        small("quartet").fit(X, y)
    assert small("quartet", normalise=True).fit(X, y).score(*test) > 0.9


@pytest.mark.parametrize("where", [np.s_[7], np.s_[:, 0, 3:6]], ids=["a whole case", "every case"])
def test_so_is_one_that_fills_a_case_or_is_in_every_case(where):
    X, y = waves()
    X[where] = 9.9e37
    with pytest.raises(tsckit.DataError, match=r"9.9e\+37 in channel 0"):
        small("quant").fit(X, y)


def test_far_levels_bursts_flags_and_lesser_spikes_are_taken():
    X, y = waves()
    spiked = X.copy()
    spiked[5, 0, 7] = 1e8
    assert small("quartet").fit(spiked, y).score(*waves(seed=1)) > 0.9
    flags = 1e-17 * X + (y == 2)[:, None, None] * (X > 0)
    for series in (X + 1e12 * y[:, None, None], X + 1e9 * (X > 1.2), flags):
        assert (small("quant").fit(series, y).predict(series)[y == 2] == 2).all()


def test_a_case_that_is_too_large_is_refused():
    with pytest.raises(tsckit.DataError, match="cut the series into windows"):
        small("quartet").fit(np.zeros((2, 2, 500_001)), [0, 1])


def test_blas_has_one_thread_during_a_fit_and_its_own_number_afterwards(monkeypatch):
    def threads():
        found = threadpoolctl.threadpool_info()
        return {library["num_threads"] for library in found if library["user_api"] == "blas"}

    during, solve = [], matrices.solve
    monkeypatch.setattr(matrices, "solve", lambda *given: during.append(threads()) or solve(*given))
    with threadpoolctl.threadpool_limits(2, "blas"):
        before = threads()
        small("hydra", n_jobs=2).fit(*waves())
        assert (during, threads()) == ([{1}], before)


def test_predicting_needs_no_scipy_and_neither_does_quant(tmp_path):
    tsckit.save(small("quartet").fit(*waves()), tmp_path / "m.tsc")
    code = (
        "import sys, numpy as np, tsckit; tsckit.load('m.tsc').predict(np.ones((1, 1, 40)));"
        "tsckit.classifier('quant').fit(np.eye(4), [0, 1, 0, 1]);"
        "assert not {'scipy', 'threadpoolctl', 'matplotlib'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)


@each_classifier
def test_a_view_of_overlapping_windows_is_as_good_as_a_copy(name):
    rows = np.random.default_rng(0).normal(size=(600, 3)) * np.repeat([1, 3], 300)[:, None]
    view, y = np.lib.stride_tricks.sliding_window_view(rows, 24, axis=0)[::4], np.arange(145) // 73
    answers = [small(name).fit(batch(X, y)).predict_proba(batch(X, y)) for X in (view, view.copy())]
    np.testing.assert_allclose(*answers, atol=1e-9)

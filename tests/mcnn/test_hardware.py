"""Forks, slow steps, and as much of CUDA's handling as runs without a GPU."""

import math
import os
import subprocess
import sys
import time

import numpy as np
import pytest
import torch

from tsckit_mcnn import MCNN, MCNNClassifier, classifier
from tsckit_mcnn.fast_path import kernel_threads
from tsckit_mcnn.hardware import cuda_settings, find_device
from tsckit_mcnn.time_limit import affordable_sample


def test_a_child_forked_after_a_fit_can_fit_and_predict():
    script = """
import copy, os, signal, numpy as np, tsckit
X, y = np.random.default_rng(0).normal(size=(20, 100)), np.arange(20) % 2
model = tsckit.classifier("mcnn:steps=2,n_jobs=2,filters=224").fit(X, y)
expected = model.predict_proba(X)
if not os.fork():
    signal.alarm(30)
    model.clone().fit(X, y)
    os._exit(not np.allclose(copy.deepcopy(model).predict_proba(X), expected, atol=1e-4))
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.skipif(os.cpu_count() < 2, reason="there is one core")
@pytest.mark.parametrize(("filters", "torch_threads"), [(64, 1), (32, 2)])
def test_torch_leaves_the_cores_to_kernels_that_do_the_work(filters, torch_threads, monkeypatch):
    monkeypatch.setattr(classifier, "SPARSE_IS_FASTER", True)
    X, seen = np.eye(4), set()
    model = MCNNClassifier(filters=filters, steps=1, n_jobs=2, device="cpu")
    with torch.nn.modules.module.register_module_forward_hook(
        lambda *_: seen.add((torch.get_num_threads(), kernel_threads()))
    ):
        model.fit(X, [0, 1, 0, 1]).predict(X)
    assert seen == {(torch_threads, 2)}
    assert kernel_threads() == 1


@pytest.fixture
def slow_clock(monkeypatch):
    """A clock that only the network moves on, by a second for 32 windows."""
    clock, classify = [0.0], MCNN.classify

    def slow_classify(network, features):
        clock[0] += len(features) / 32
        return classify(network, features)

    monkeypatch.setattr(MCNN, "classify", slow_classify)
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    return time.monotonic


def fit_noise(cases, length, **settings):
    X = np.random.default_rng(0).normal(size=(cases, length))
    return MCNNClassifier(filters=32, n_jobs=1, **settings).fit(X, np.arange(cases) % 2)


@pytest.mark.parametrize("limit", [1, 3, 20])
def test_a_time_limit_holds_when_a_full_step_would_take_a_second(slow_clock, limit):
    model = fit_noise(8, 30, time_limit=limit)
    assert 0.7 * limit < slow_clock() <= limit
    assert len(model.loss_curve_) >= 10


def test_a_time_limit_holds_when_the_search_holds_out_too_many_cases_to_score(slow_clock):
    model = fit_noise(5000, 30, time_limit=100, search=True, steps=2)
    assert slow_clock() <= 100
    assert len(model.search_results_) == 9


def test_a_short_time_limit_leaves_out_the_whitening_of_long_kernels(slow_clock, caplog):
    fit_noise(4, 30, time_limit=1, kernel_size=1000, steps=1)
    assert "no room to decorrelate 1000 taps" in caplog.text


def test_a_short_time_limit_shortens_only_the_default_filters_of_wide_data(slow_clock, caplog):
    X, y = np.random.default_rng(0).normal(size=(2, 150, 500)), [0, 1]
    model = MCNNClassifier(time_limit=0.1, n_jobs=1, device="cpu")
    assert model.fit(X, y).network_.kernel_size == 8
    assert "filters of only 8 taps, not 64" in caplog.text
    assert model.set_params(kernel_size=12).fit(X, y).network_.kernel_size == 12


def test_a_short_time_limit_measures_fewer_of_huge_cases(slow_clock):
    X = np.broadcast_to(np.float32(0), (70, 200, 2000))
    sizes = [len(affordable_sample(X, seconds)) for seconds in (0, 1, 10, math.inf)]
    assert sizes == [2, 7, 64, 64]


def test_parallel_jobs_take_the_gpus_in_turn(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for job in range(3):
        monkeypatch.setenv("TSCKIT_JOB", str(job))
        assert find_device("auto") == find_device("cuda") == torch.device("cuda", job % 2)
        assert find_device("cuda:0").index == 0


@pytest.mark.skipif(not hasattr(torch.backends.cudnn, "conv"), reason="needs torch 2.9")
def test_cuda_settings_are_restored(monkeypatch):
    cudnn, matmul = torch.backends.cudnn, torch.backends.cuda.matmul
    monkeypatch.setattr(cudnn, "benchmark", True)

    def current():
        return (
            cudnn.deterministic,
            cudnn.benchmark,
            cudnn.conv.fp32_precision,
            matmul.fp32_precision,
        )

    before = current()
    for tf32, precision in ((False, "ieee"), (True, "tf32")):
        with cuda_settings(tf32=tf32):
            assert current() == (True, False, precision, precision)
        assert current() == before
        assert cudnn.allow_tf32  # which torch refuses to read if its two interfaces disagree
        assert not matmul.allow_tf32

"""Forks, slow steps, and as much of CUDA's handling as runs without a GPU."""

import subprocess
import sys
import time

import numpy as np
import pytest
import torch

from tsckit_mcnn import MCNN, MCNNClassifier
from tsckit_mcnn.hardware import cuda_settings, find_device


def test_a_child_forked_after_a_fit_can_fit_and_predict():
    script = """
import copy, os, signal, numpy as np, tsckit
X, y = np.random.default_rng(0).normal(size=(20, 100)), np.arange(20) % 2
model = tsckit.classifier("mcnn:steps=2,n_jobs=2").fit(X, y)
expected = model.predict_proba(X)
if not os.fork():
    signal.alarm(30)
    model.clone().fit(X, y)
    os._exit(not np.allclose(copy.deepcopy(model).predict_proba(X), expected, atol=1e-4))
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("limit", [1, 3, 20])
def test_a_time_limit_holds_when_a_full_step_would_take_a_second(monkeypatch, limit):
    clock, features = [0.0], MCNN.features

    def slow_features(network, series):
        clock[0] += len(series) / 32
        return features(network, series)

    monkeypatch.setattr(MCNN, "features", slow_features)
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    X = np.random.default_rng(0).normal(size=(8, 30))
    model = MCNNClassifier(filters=32, time_limit=limit, n_jobs=1).fit(X, np.arange(8) % 2)
    assert 0.7 * limit < clock[0] <= limit
    assert len(model.loss_curve_) >= 10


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

"""MCNN through `tsc`, with the other plugins."""

import contextlib
import csv
import json
import os
import pty
import subprocess

import pytest

from tests.support import TSC, tsc, tsc_error

pytest.importorskip("tsckit_mcnn", reason="the extra `mcnn` is not installed")

QUICK = "mcnn:filters=32,steps=100,moving_average=[3,5],n_jobs=1"


def test_evaluate_beside_rboss():
    lines = tsc("evaluate", QUICK, "rboss", "--data", "cbf:n=60", "--json").splitlines()
    results = [json.loads(line) for line in lines]
    assert [result["classifier"].split(":")[0] for result in results] == ["mcnn", "rboss"]
    assert results[0]["metrics"]["accuracy"] > 0.9


def test_fit_describe_and_predict(tmp_path):
    data, model = tmp_path / "series.ts", tmp_path / "model.tsc"
    tsc("export", "cbf:n=30", "-o", data)
    tsc("fit", QUICK, "--data", data, "-o", model)
    assert "5 branches" in tsc("describe", model)
    rows = csv.DictReader(tsc("predict", model, "--data", data).splitlines())
    labels = [line.rsplit(":", 1)[1] for line in data.read_text().splitlines()[-30:]]
    assert [row["prediction"] for row in rows] == labels


def test_an_absent_device_is_one_clear_message(tmp_path):
    message = tsc_error("fit", "mcnn:device=cuda:99", "--data", "cbf", "-o", tmp_path / "model")
    assert "'cuda:99' is not present" in message
    assert not list(tmp_path.iterdir())


def test_a_terminal_shows_the_loss(tmp_path):
    spec = "mcnn:filters=32,steps=1e9,time_limit=3s,n_jobs=1"
    command = [*TSC, "fit", spec, "--data", "cbf:n=30", "-o", tmp_path / "model"]
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # how Linux reports that the terminal has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert b"loss 0." in shown

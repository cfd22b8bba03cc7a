"""From files as they lie to honest scores, saved models and live answers, by `tsc` alone."""

import csv
import io
import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import tsckit
from tests.support import TSC, run_tsc, tsc

QUICK = "quant:trees=50"
PLAN = """
classifiers = ["quant:trees=10"]
data = [{ spec = "walks/", test = "next_week/", sweep = { window = ["1s", 100] } }]
"""


@pytest.fixture
def recordings():
    folder = Path(os.environ.get("TSCKIT_TEST_DATA") or "unset", "recordings").resolve()
    if not folder.is_dir():
        pytest.skip("TSCKIT_TEST_DATA does not name the folder of public data sets")
    return folder


@pytest.fixture(scope="module")
def walks(tmp_path_factory):
    """A folder with `walks/`, `next_week/monday.csv` and a model of the first."""
    folder = tmp_path_factory.mktemp("recordings")
    for name, seed in (("walks/a", 0), ("walks/b", 1), ("walks/c", 2), ("next_week/monday", 3)):
        (folder / name).parent.mkdir(exist_ok=True)
        rows = tsckit.source(f"pump:1,rows=3000,seed={seed}").read()
        columns = [rows.times, *rows.X.T.round(3), rows.labels]
        lines = [["time", *rows.schema.columns, "state"], *zip(*columns, strict=True)]
        (folder / f"{name}.csv").write_text("".join(",".join(map(str, x)) + "\n" for x in lines))
    tsc("fit", "quartet", "--data", "walks/,window=2.5s", "-o", "walks.tsc", cwd=folder)
    return folder


def result(*arguments, **options):
    found = json.loads(tsc("evaluate", *arguments, "--json", **options))
    return found[0] if isinstance(found, list) else found


def answers(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_anomalies_on_unseen_recordings(recordings, tmp_path):
    data = f"{recordings}/skab/,label=anomaly,ignore=changepoint,window=32,step=16"
    scored = result("quartet", "--data", data)
    assert "whole recordings" in scored["split"]
    assert scored["metrics"]["accuracy"] > 0.8  # the majority gives 0.65
    tsc("fit", QUICK, "--data", data, "-o", model := tmp_path / "m.tsc")
    rows = answers(tsc("predict", model, "--data", recordings / "skab/valve1/1.csv.gz"))
    assert (rows[0]["start"], rows[0]["end"][:10]) == ("2020-03-09 10:34:33", "2020-03-09")
    assert {row["prediction"] for row in rows} == {"0.0", "1.0"}


def test_bearing_faults_at_unseen_loads(recordings, tmp_path):
    data, model = f"{recordings}/cwru/train,window=1024", tmp_path / "m.tsc"
    tsc("fit", QUICK, "--data", data, "-o", model)
    saved = result(model, "--data", recordings / "cwru/test")["metrics"]["accuracy"]
    assert saved > 0.9
    assert (
        result(QUICK, "--data", data, "--test", recordings / "cwru/test")["metrics"]["accuracy"]
        == saved
    )


@pytest.mark.parametrize(("state", "least"), [(1, 0.95), (2, 0.6), (3, 0.9), (4, 0.6)])
def test_hydraulic_states_in_unseen_runs(recordings, tmp_path, state, least):
    data = f"{recordings}/hydraulic,labels=profile.txt.gz,label={state},group=[1,2,3,4]"
    scored = result(QUICK, "--data", data, "--using", "holdout")
    assert "whole group" in scored["split"]
    assert scored["metrics"]["accuracy"] > least
    states = np.loadtxt(recordings / "hydraulic/profile.txt.gz", dtype=int)[:, :4]
    cases = tsckit.source(data).read()
    assert cases.labels.tolist() == list(map(str, states[:, state - 1]))
    assert ((cases.groups[1:] != cases.groups[:-1]) == np.diff(states, axis=0).any(axis=1)).all()
    tsc("fit", QUICK, "--data", data, "-o", model := tmp_path / "m.tsc")
    if state == 1:
        assert len(answers(tsc("predict", model, "--data", recordings / "hydraulic"))) == 2205


def test_a_saved_model_is_scored_drawn_and_fed(walks):
    assert result("walks.tsc", "--data", "next_week/", cwd=walks)["metrics"]["accuracy"] > 0.9
    tsc("plot", "next_week/monday.csv", "--model", "walks.tsc", "-o", "monday.png", cwd=walks)
    assert (walks / "monday.png").read_bytes().startswith(b"\x89PNG")
    expected = tsc("predict", "walks.tsc", "--data", "next_week/monday.csv", cwd=walks)
    follow = ["tail", "-n", "+1", "-f", "next_week/monday.csv"]
    with subprocess.Popen(follow, stdout=subprocess.PIPE, cwd=walks) as tail:
        assert live_answers(tail, walks, 24) == expected


def live_answers(feed, folder, count, start=lambda: None):
    """What `feed | tsc predict` prints while the feed is still open. It is ended afterwards."""
    command = ["timeout", "60", *TSC, "predict", "walks.tsc", "--data", "-"]
    with subprocess.Popen(
        command, stdin=feed.stdout, stdout=subprocess.PIPE, text=True, cwd=folder
    ) as predict:
        try:
            start()
            printed = "".join(predict.stdout.readline() for _ in range(1 + count))
        finally:
            feed.terminate()
    assert predict.returncode == 0
    return printed


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def broker(tmp_path):
    """A Mosquitto broker on a free loopback port: the options that reach it, and its log."""
    program = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not (program and shutil.which("mosquitto_sub") and shutil.which("mosquitto_pub")):
        pytest.skip("Mosquitto is not installed: apt-get install mosquitto mosquitto-clients")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings, log = tmp_path / "mosquitto.conf", tmp_path / "mosquitto.log"
    settings.write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 10000\n"
        "log_dest stderr\nlog_type information\nlog_type subscribe\n"
    )
    with log.open("w") as file, subprocess.Popen([program, "-c", settings], stderr=file) as server:
        try:
            wait_for(lambda: " running" in log.read_text())
            yield ["-h", "127.0.0.1", "-p", str(port), "-t", "pump/1", "-q", "1"], log
        finally:
            server.terminate()


def test_a_real_broker_feeds_json_lines(walks, broker):
    options, log = broker
    rows = answers((walks / "next_week/monday.csv").read_text())[900:1275]
    lines = [json.dumps({k: float(v) for k, v in row.items() if k != "state"}) for row in rows]
    (walks / "feed.jsonl").write_text("\n".join(lines) + "\n")
    lines[200] = lines[200][:20]

    def publish():
        wait_for(lambda: "pump/1" in log.read_text())
        messages = "\n".join(lines) + "\n"
        subprocess.run(["mosquitto_pub", *options, "-l"], input=messages, text=True, check=True)

    with subprocess.Popen(["mosquitto_sub", *options], stdout=subprocess.PIPE) as subscriber:
        printed = live_answers(subscriber, walks, 3, publish)
    assert printed == tsc("predict", "walks.tsc", "--data", "feed.jsonl", cwd=walks)
    assert [row["prediction"] for row in answers(printed)] == ["ok", "worn", "worn"]


def test_a_plan_sweeps_over_the_window(walks):
    (walks / "plan.toml").write_text(PLAN)
    done = run_tsc("run", "plan.toml", "--out", "results", cwd=walks)
    assert done.returncode == 0, done.stderr
    tsc("report", "results", cwd=walks)
    table = answers((walks / "results/results.csv").read_text())
    assert len({row["data_fingerprint"] for row in table}) == len(table) == 2
    assert min(float(row["accuracy"]) for row in table) > 0.6

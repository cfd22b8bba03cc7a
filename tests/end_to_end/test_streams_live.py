"""`tsc` on streams, with real pipes, signals and terminals."""

import json
import os
import pty
import select
import signal
import subprocess
import time

import pytest

import tsckit
from tests.support import TSC, tsc, tsc_error
from tsckit.storage.container import read_state

ROWS = b"heat,valve,state\n" + b"1.0,shut,ok\n9.0,open,hot\n1.2,shut,ok\n9.3,open,hot\n" * 5


def read_until(descriptor, wanted):
    seen, deadline = b"", time.monotonic() + 60
    while wanted not in seen:
        assert select.select([descriptor], [], [], deadline - time.monotonic())[0], seen
        more = os.read(descriptor, 4096)
        assert more, seen
        seen += more
    return seen


@pytest.fixture
def start():
    started = []

    def launch(*arguments, stderr=subprocess.PIPE):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
        environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
        command = [*TSC, *map(str, arguments)]
        started.append(subprocess.Popen(command, bufsize=0, env=environment, **pipes))
        return started[-1]

    yield launch
    for process in started:
        with process:
            process.kill()


def test_rows_from_a_pipe_are_answered_as_they_arrive(start):
    process = start("evaluate", "nb", "--data", "-", "--predictions", "-", "--json")
    process.stdin.write(ROWS)
    read_until(process.stdout.fileno(), b"19,hot,hot")
    process.stdin.write(b"9.1,open,\n")
    read_until(process.stdout.fileno(), b"20,,hot")
    process.stdin.write(b"-7,ajar,cold\n")
    read_until(process.stdout.fileno(), b"21,cold,")
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    result = json.loads(process.stderr.read().splitlines()[-1])
    assert (result["n_scored"], result["interrupted"]) == (21, True)


def test_a_terminal_shows_running_scores_while_the_pipe_is_silent(start):
    ours, theirs = pty.openpty()
    process = start("evaluate", "ht", "nb", "--data", "-", stderr=theirs)
    os.close(theirs)
    process.stdin.write(ROWS)
    read_until(ours, b"20 rows  ht ")
    process.send_signal(signal.SIGINT)
    assert b"20 predictions scored so far (interrupted)" in process.stdout.read()
    os.close(ours)


def test_a_killed_run_resumes_to_the_result_of_an_unbroken_one(start, tmp_path):
    checkpoint = tmp_path / "run.tsc"
    using = f"prequential:checkpoint_path={checkpoint}"
    command = ["evaluate", "ht:memory_limit=1MB", "nb", "--json", "--data"]
    process = start(*command, "rbf:n=1e12,drift_speed=1e-4", "--using", using)
    while not checkpoint.exists():
        assert process.poll() is None
        time.sleep(0.02)
    process.kill()
    process.wait()
    rows = read_state(checkpoint, "prequential checkpoint")["run"]["rows"] + 100_001
    data = f"rbf:n={rows},drift_speed=1e-4"
    resumed, unbroken = (
        [
            json.loads(line) | {"seconds": 0, "cost_curves": 0, "evaluator": ""}
            for line in output.splitlines()
        ]
        for output in (tsc(*command, data, "--using", using), tsc(*command, data))
    )
    assert resumed == unbroken
    assert resumed[0]["n_scored"] == rows


def test_a_tree_is_fitted_saved_and_described(tmp_path):
    tsc("fit", "ht", "--data", "rbf:n=10000", "-o", tmp_path / "tree.tsc")
    described = tsc("describe", tmp_path / "tree.tsc")
    assert "11 nodes, 6 leaves" in described
    assert "\n  if att" in described


@pytest.mark.parametrize("name", ["nb", "ht", "hat", "arf:trees=2"])
def test_an_infinite_value_late_in_a_stream_is_named(name):
    batch = tsckit.source("sea:20000").read()
    batch.X[17_000, 1] = -float("inf")
    with pytest.raises(tsckit.DataError, match=r"row 17,?000 .* infinite value in column"):
        tsckit.evaluate(name, batch)


def test_an_infinite_value_in_a_file_is_named(tmp_path):
    (tmp_path / "rows.csv").write_bytes(ROWS + b"inf,shut,ok\n")
    message = tsc_error("evaluate", "ht", "--data", tmp_path / "rows.csv")
    assert "heat" in message
    assert "row 20" in message or "line 22" in message

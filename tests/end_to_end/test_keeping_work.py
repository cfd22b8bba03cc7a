"""Stopping a pipe keeps what was done, and no output replaces an input."""

import os
import pty
import signal
import subprocess
import time

import pytest

import tsckit
from tests.support import TSC, tsc, tsc_error
from tsckit.results import ResultsFolder

HEADER = b"heat,valve,state\n"
ROWS = b"1.0,shut,ok\n9.0,open,hot\n1.2,shut,ok\n9.3,open,hot\n" * 5
STOPS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_bytes(HEADER + ROWS)
    return tmp_path


def waiting(*arguments, rows=HEADER + ROWS, **streams):
    """A command that has taken these rows from its pipe, and waits for more."""
    import psutil

    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "stdout": subprocess.PIPE}
    data = ["-"] if arguments[0] == "export" else ["--data", "-"]
    process = subprocess.Popen([*TSC, *arguments, *data], bufsize=0, **pipes | streams)
    process.stdin.write(rows)
    watched, asleep, deadline = psutil.Process(process.pid), 0, time.monotonic() + 60
    while asleep < 8:
        assert process.poll() is None
        assert time.monotonic() < deadline
        asleep = asleep + 1 if watched.status() == psutil.STATUS_SLEEPING else 0
        time.sleep(0.05)
    return process


def stop(process, number):
    with process:
        process.send_signal(number)
        return process.wait(60)


def rows_learnt(path):
    return sum(tsckit.load(path).engine_.node(0)[1])


@pytest.mark.parametrize("number", STOPS)
def test_a_stopped_fit_saves_its_model_without_the_unfinished_line(number):
    process = waiting("fit", "ht", "-o", "m.tsc", rows=HEADER + ROWS + b"9.0,open,h")
    assert stop(process, number) == 0
    assert rows_learnt("m.tsc") == 20
    assert tsckit.load("m.tsc").classes_.tolist() == ["hot", "ok"]


def test_a_fit_outlives_its_terminal():
    ours, theirs = pty.openpty()
    process = waiting("fit", "nb", "-o", "m.tsc", stderr=theirs, stdout=theirs)
    os.close(theirs)
    os.close(ours)
    process.send_signal(signal.SIGHUP)
    assert stop(process, signal.SIGHUP) in (0, -signal.SIGHUP)
    assert rows_learnt("m.tsc") == 20


def test_a_batch_classifier_trains_on_what_has_arrived():
    rows = tsc("export", "cbf:n=30,length=32", "-o", "-").encode()
    assert stop(waiting("fit", "boss", "-o", "m.tsc", rows=rows), signal.SIGINT) == 0
    assert len(tsckit.load("m.tsc").ids_) == 30


@pytest.mark.parametrize(("name", "number"), [("e.csv", STOPS[0]), ("e.arff.gz", STOPS[1])])
def test_a_stopped_export_keeps_the_rows_that_have_arrived(name, number):
    assert stop(waiting("export", "-o", name), number) == 0
    assert tsckit.source(name).read().labels.tolist() == ["ok", "hot"] * 10


def test_cv_scores_the_rows_that_have_arrived(in_a_folder):
    process = waiting("evaluate", "nb", "--using", "cv", "--predictions", "p.csv")
    assert stop(process, signal.SIGINT) == 0
    assert len((in_a_folder / "p.csv").read_text().splitlines()) == 21


def test_a_fit_stopped_before_any_row_keeps_the_old_model(in_a_folder):
    (in_a_folder / "m.tsc").write_text("old")
    assert stop(waiting("fit", "ht", "-o", "m.tsc", rows=b""), signal.SIGINT) == 130
    assert (in_a_folder / "m.tsc").read_text() == "old"


@pytest.mark.parametrize("number", [*STOPS, signal.SIGKILL])
def test_stopped_predictions_are_kept(in_a_folder, number):
    tsckit.fit("nb", "rows.csv", "m.tsc")
    status = stop(waiting("predict", "m.tsc", "-o", "p.csv"), number)
    assert status == (-number if number == signal.SIGKILL else 0)
    assert (in_a_folder / "p.csv").read_text() == tsc("predict", "m.tsc", "--data", "rows.csv")


@pytest.mark.parametrize("number", STOPS)
def test_a_stopped_evaluation_keeps_its_predictions_and_scores(in_a_folder, number):
    stop(waiting("evaluate", "nb", "--predictions", "p.csv", "--out", "R"), number)
    assert len((in_a_folder / "p.csv").read_text().splitlines()) == 21
    folder = ResultsFolder("R")
    assert [folder.cell(slot.key).result.n_scored for slot in folder.slots()] == [20]


@pytest.mark.parametrize(
    "command", ["fit nb -o out", "predict m.tsc -o out", "evaluate nb --predictions out"]
)
def test_the_rows_before_an_error_on_a_pipe_are_kept(in_a_folder, command):
    tsckit.fit("nb", "rows.csv", "m.tsc")
    with waiting(*command.split()) as process:
        process.communicate(b"1,2,3,4,5,6\n" * 500)
    assert process.returncode == 1
    lines = 0 if command.startswith("fit") else (in_a_folder / "out").read_text().count("\n")
    assert (lines - 1 if lines else rows_learnt("out")) >= 20


@pytest.mark.parametrize(
    "command", ["fit nb -o out", "predict m.tsc -o out", "evaluate nb --predictions out"]
)
def test_the_rows_that_come_together_with_an_infinite_value_are_kept(in_a_folder, command):
    tsckit.fit("nb", "rows.csv", "m.tsc")
    rows = HEADER + ROWS + b"inf,shut,ok\n"
    done = subprocess.run(
        [*TSC, *command.split(), "--data", "-"], input=rows, capture_output=True, check=False
    )
    assert done.returncode == 1
    assert b"row 20 (counting from 0) has an infinite value" in done.stderr
    lines = 0 if command.startswith("fit") else (in_a_folder / "out").read_text().count("\n")
    assert (lines - 1 if lines else rows_learnt("out")) == 20


def test_a_file_that_fails_leaves_the_old_output(in_a_folder):
    (in_a_folder / "rows.csv").write_bytes(HEADER + ROWS * 1000 + b"inf,shut,ok\n")
    (in_a_folder / "out").write_text("old")
    tsc_error("fit", "nb", "--data", "rows.csv", "-o", "out")
    assert (in_a_folder / "out").read_text() == "old"


@pytest.mark.parametrize(
    ("name", "using"), [("d.fold1.csv", "cv"), ("d.resample1.csv", "resample")]
)
def test_a_derived_output_never_replaces_an_input(in_a_folder, name, using):
    tsc("export", "cbf:n=30", "-o", name)
    before = (in_a_folder / name).read_bytes()
    spec = "rboss:ensemble_size=2,train_estimate_path=d.csv"
    assert "also an input" in tsc_error("evaluate", spec, "--data", name, "--using", using)
    assert (in_a_folder / name).read_bytes() == before


@pytest.mark.parametrize("output", ["/dev/stdout", "/dev/fd/1", "/dev/fd/3"])
def test_an_output_that_the_shell_appends_to_is_appended_to(in_a_folder, output):
    (in_a_folder / "log").write_text("earlier\n")
    command = f'"$@" -o {output} >> log 3>> log'
    tsckit.fit("nb", "rows.csv", "m.tsc")
    arguments = ["predict", "m.tsc", "--data", "rows.csv"]
    subprocess.run(["sh", "-c", command, "sh", *TSC, *arguments], check=True)
    assert (in_a_folder / "log").read_text() == "earlier\n" + tsc(*arguments)


@pytest.mark.parametrize("module", ["click", "numpy", "tsckit_online.learner"])
def test_an_early_ctrl_c_prints_no_traceback(module):
    program = (
        "import os, signal, sys\n"
        "def hook(event, arguments):\n"
        f"    if event == 'import' and arguments[0].startswith({module.partition('.')[0]!r}):\n"
        "        os.kill(os.getpid(), signal.SIGINT)\n"
        "sys.addaudithook(hook)\n"
        "from tsckit.__main__ import main; main()"
    )
    command = [TSC[0], "-c", program, "evaluate", "nb", "--data", "rbf:n=100"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "Interrupted.\n")

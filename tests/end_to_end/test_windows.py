"""Windows with the real classifiers, in real processes."""

import os
import subprocess
import sys

import pytest

import tsckit
from tsckit.units import parse_size

GROWTH = """
import re, sys, pathlib, tsckit
status = pathlib.Path("/proc/self/status")
kilobytes = lambda key: int(re.search(key + r":\\s+(\\d+)", status.read_text())[1])
model = tsckit.classifier(sys.argv[1])
cases = tsckit.source("pump:rows=100000,window=500,step=50").read()
pathlib.Path("/proc/self/clear_refs").write_text("5")
before = kilobytes("VmRSS")
model.fit(cases)
print(1024 * (kilobytes("VmHWM") - before), cases.X.nbytes)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads resident memory from /proc")
@pytest.mark.memory
@pytest.mark.parametrize("spec", ["rboss:ensemble_size=3,", "quartet:"])
def test_overlapping_windows_are_fitted_within_the_limit(spec):
    command = [sys.executable, "-c", GROWTH, f"{spec}memory_limit=80MB"]
    grown, copy = map(int, subprocess.check_output(command).split())
    assert grown <= parse_size("80MB") < copy


def test_each_window_of_a_pipe_is_answered_before_the_next_row(tmp_path):
    model = tsckit.fit("rboss:ensemble_size=9", "pump:2,window=40,step=15", tmp_path / "m.tsc")
    values = tsckit.source("pump:1,rows=100,seed=1").read().X
    lines = [",".join(map(repr, row)) + "\n" for row in values.tolist()]
    command = [sys.executable, "-m", "tsckit", "predict", tmp_path / "m.tsc", "--data", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        os.write(process.stdin.fileno(), ",".join(model.schema_.columns).encode() + b"\n")
        sent = 0
        for number, expected in enumerate(model.predict(values)):
            end = 40 + 15 * number
            os.write(process.stdin.fileno(), "".join(lines[sent:end]).encode())
            if not sent:
                assert process.stdout.readline() == "id,start,end,prediction,warning\n"
            assert process.stdout.readline() == f"0,{end - 40},{end - 1},{expected},\n"
            sent = end
    assert process.returncode == 0


def test_a_window_is_explained_by_its_id_and_start():
    model = tsckit.fit("rboss:ensemble_size=9", "pump:2,window=1s")
    explanation = tsckit.explain(model, "pump:2", case="pump2,3.0")
    assert (explanation.series == tsckit.source("pump:2").read().X[6150:6200].T).all()

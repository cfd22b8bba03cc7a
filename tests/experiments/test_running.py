import re
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

import tsckit
from tests.experiments.helpers import (
    answers,
    fits,
    job_numbers,
    stamps,
    start_tsc,
    wait_until,
    write_plan,
)
from tests.experiments.moody import Moody
from tests.support import run_tsc, tsc
from tests.toys import Nearest
from tsckit.results import ResultsFolder
from tsckit_experiments import compare, run


def test_running_again_does_only_what_is_missing_damaged_or_changed(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("x,class\n" + "1,a\n2,b\n" * 10)
    plan = {"classifiers": ["nb", "ht"], "data": ["rbf:200", table], "evaluator": "resample:2"}
    plan["name"], out = "edited", tmp_path / "out"
    assert run(plan, out).n_computed == 8
    first, before = answers(out), stamps(out)
    assert run(plan, out)[1:] == (0, 8, [])
    assert stamps(out) == before

    missing, cut, flipped, swapped, *others = sorted((out / "cells").iterdir())
    missing.unlink()
    cut.write_bytes(cut.read_bytes()[:-10])
    content = bytearray(flipped.read_bytes())
    content[100] ^= 1  # among the predictions, so the record is sound
    flipped.write_bytes(content)
    swapped.write_bytes(others[0].read_bytes())
    assert run(plan, out, jobs=1)[1:] == (4, 4, [])
    assert answers(out) == first

    table.write_text("x,class\n" + "1,a\n3,b\n" * 10)
    assert run(plan, out, jobs=1)[1:] == (4, 4, [])
    plan["classifiers"] = [{"spec": "nb", "name": "Renamed"}, "ht:tau=0.1"]
    assert run(plan | {"evaluator": "resample:3"}, out, jobs=1)[1:] == (8, 4, [])
    assert compare(out)[0].classifiers == ["Renamed", "ht:tau=0.1"]


def test_a_new_version_of_a_plugin_is_a_change(tmp_path, moody_env):
    plan = write_plan(tmp_path, 'classifiers = ["moody", "nb"]\ndata = ["cbf:9"]')
    tsc("run", plan, "--out", tmp_path / "out", "--jobs", 1, env=moody_env)
    site, root = moody_env["PYTHONPATH"].split(":")
    subprocess.run(["cp", "-r", site, tmp_path / "site"], check=True)
    [about] = (tmp_path / "site").glob("*/METADATA")
    about.write_text(about.read_text().replace("1.0", "1.1"))
    upgraded = moody_env | {"PYTHONPATH": f"{tmp_path / 'site'}:{root}"}
    assert "1 computed, 1 already" in tsc("run", plan, "--out", tmp_path / "out", env=upgraded)


def test_cells_that_fail_are_recorded_and_the_others_finish(tmp_path, moody_env):
    plan = f"""
        classifiers = [
            {{ spec = 'moody:seeds=[1],folder="{tmp_path}"', name = "M", sweep.mood = [
                "angry", "dead", "gone", "waiting", "noisy"
            ] }},
        ]
        data = ["cbf:9"]
        evaluator = "resample:3"
        timeout = "2s"
    """
    arguments = ["run", write_plan(tmp_path, plan), "--out", tmp_path / "out", "--jobs", 1]
    done = run_tsc(*arguments, env=moody_env)
    assert done.returncode == 1
    assert done.stdout.endswith("11 computed, 0 already done, 4 failed\n")
    assert "Traceback" not in done.stderr
    assert "worth knowing" in done.stderr
    reasons = {
        (classifier, resample): seen.reason
        for classifier, _, resample, seen in compare(tmp_path / "out")[0].observations()
        if seen.status == "failed"
    }
    assert len(reasons) == 4
    for mood, text in {
        "angry": "ZeroDivisionError: <b>no</b> & never",
        "dead": "its process crashed (Killed",
        "gone": "SystemExit",
        "waiting": "timed out after 2s",
    }.items():
        assert reasons[f"M, mood={mood}", 1].startswith(text)
        assert f"M, mood={mood} on cbf:9 (resample 1) failed: {text}" in done.stderr
    assert "in _be_angry" in reasons["M, mood=angry", 1]
    assert reasons["M, mood=dead", 1].endswith("last words")
    (tmp_path / "go").touch()
    assert "1 computed, 11 already done, 3 failed" in run_tsc(*arguments, env=moody_env).stdout


def waiting_plan(folder):
    """Six cells, of which the fourth waits for the file `go`."""
    text = f"""
        classifiers = ['moody:waiting,seeds=[3],folder="{folder}"']
        data = ["cbf:9"]
        evaluator = "resample:6"
    """
    return ["run", write_plan(folder, text), "--out", folder / "out", "--jobs", 1]


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_killed_run_takes_its_classifiers_own_processes_with_it(tmp_path, moody_env):
    text = f"""classifiers = ['moody:fertile,folder="{tmp_path}"']\ndata = ["cbf:9"]"""
    arguments = ["run", write_plan(tmp_path, text), "--out", tmp_path / "out"]
    with start_tsc(*arguments, env=moody_env) as process:
        try:
            [helper] = wait_until(lambda: list(tmp_path.glob("helper-*")))
        finally:
            process.kill()
    wait_until(lambda: not is_running(int(helper.name.split("-")[1])), seconds=30)


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 130)])
def test_a_kill_loses_only_the_cell_in_flight(tmp_path, moody_env, how, status):
    arguments = waiting_plan(tmp_path)
    with start_tsc(*arguments, env=moody_env) as process:
        try:
            wait_until(lambda: len(fits(tmp_path)) == 4 and len(stamps(tmp_path / "out")) == 3)
        finally:
            process.send_signal(how)
        assert process.wait(60) == status
        assert "Traceback" not in process.stderr.read()
    child = fits(tmp_path)[-1][1]
    wait_until(lambda: not is_running(child))
    statuses = [seen.status for *_, seen in compare(tmp_path / "out")[0].observations()]
    assert statuses == ["ok"] * 3 + ["missing"] * 3
    (tmp_path / "go").touch()
    assert "3 computed, 3 already done" in tsc(*arguments, env=moody_env)
    assert len(answers(tmp_path / "out")) == 6
    assert not [*(tmp_path / "out").rglob("*.tmp"), *(tmp_path / "out").rglob("*.running")]


def test_two_runs_of_a_plan_take_turns_and_another_plan_need_not_wait(tmp_path, moody_env):
    arguments = waiting_plan(tmp_path)
    with start_tsc(*arguments, env=moody_env) as first:
        try:
            wait_until(lambda: len(fits(tmp_path)) == 4)
            second = start_tsc(*arguments, env=moody_env)
            assert "waiting for another run" in second.stderr.readline()
            other = {"classifiers": ["nb"], "data": ["cbf:9"], "evaluator": "resample:6"}
            assert run(other | {"name": "other"}, tmp_path / "out", jobs=1).n_computed == 6
        finally:
            (tmp_path / "go").touch()
        assert "6 computed" in first.communicate()[0]
        assert "0 computed, 6 already done" in second.communicate()[0]
    assert len(fits(tmp_path)) == 6
    assert len(answers(tmp_path / "out")) == 12


def test_data_edited_during_a_run_is_not_filed_under_its_old_fingerprint(tmp_path, moody_env):
    arguments = waiting_plan(tmp_path)
    arguments[1].write_text(arguments[1].read_text().replace("cbf:9", "t.csv"))
    (tmp_path / "t.csv").write_text("x,y,class\n" + "1,5,a\n2,6,b\n" * 10)
    with start_tsc(*arguments, env=moody_env) as process:
        try:
            wait_until(lambda: len(fits(tmp_path)) == 4)
            (tmp_path / "t.csv").write_text("x,y,class\n" + "1,5,a\n2,6,b\n" * 11)
        finally:
            (tmp_path / "go").touch()
        printed, errors = process.communicate()
    assert "3 computed, 0 already done, 3 failed" in printed
    assert "changed during the run" in errors


@pytest.mark.parametrize(
    ("jobs", "n_jobs", "processes", "threads"), [(None, -1, 2, 1), (1, -1, 1, 2), (None, 2, 1, 2)]
)
def test_processes_times_threads_is_the_number_of_cores(
    tmp_path, monkeypatch, jobs, n_jobs, processes, threads
):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    if tsckit.resolve_threads(-1) < 2:
        pytest.skip("needs two cores")
    classifiers = [Moody(folder=str(tmp_path), n_jobs=n_jobs)]
    plan = {"classifiers": classifiers, "data": ["cbf:9"], "evaluator": "resample:4"}
    run(plan, tmp_path / "out", jobs=jobs)
    assert len({pid for _, pid, _ in fits(tmp_path)}) == processes
    assert {count for *_, count in fits(tmp_path)} == {threads}
    assert not any(is_running(pid) for _, pid, _ in fits(tmp_path))


def test_processes_share_the_memory(tmp_path, moody_env):
    text = 'classifiers = ["moody:curious"]\ndata = ["cbf:9"]\nevaluator = "resample:2"'
    plan, env = write_plan(tmp_path, text), moody_env | {"TSCKIT_MEMORY": "1GB"}
    for jobs in (1, 2):
        done = run_tsc("run", plan, "--out", tmp_path / str(jobs), "--jobs", jobs, env=env)
        free = [int(count) for count in re.findall(r"(\d+) bytes free", done.stderr)]
        assert free
        assert all(0.6 * 2**30 / jobs < count < 2**30 / jobs for count in free)


def test_each_child_has_a_number(tmp_path, moody_env):
    assert job_numbers(tmp_path, "--jobs", 2, env=moody_env) == ["0", "1"]


def test_each_cell_has_its_own_output_file_beside_the_plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = {"classifiers": [Nearest(log_path="seed.txt")], "data": ["cbf:9", "cbf:12"]}
    run(plan | {"evaluator": "resample:2"}, "out", jobs=1)
    assert sorted(path.read_text() for path in tmp_path.glob("seed.*.txt")) == list("0011")


def test_arrays_are_data_and_are_known_by_their_content(tmp_path):
    X, y = np.arange(40.0).reshape(20, 2), np.arange(20) // 10
    plan = {"classifiers": ["nb"], "data": [(X, y)], "evaluator": "cv"}
    assert run(plan, tmp_path).n_computed == 1
    assert run(plan | {"data": [(X.copy(), y)]}, tmp_path).n_reused == 1
    assert run(plan | {"data": [(X + 1, y)]}, tmp_path).n_computed == 1


def test_a_script_with_its_own_classifier_needs_no_main_guard(tmp_path):
    script = """if True:
        import numpy as np, tsckit, tsckit_experiments

        @tsckit.define
        class Last(tsckit.Classifier):
            def _fit(self, data): pass
            def _predict_proba(self, data): return np.eye(3)[[2] * len(data)]

        tsckit.register("last", Last)
        print(tsckit_experiments.run({"classifiers": ["last"], "data": ["cbf:9"]}, "out"))
    """
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert b"1 computed" in done.stdout, done.stderr
    folder = ResultsFolder(tmp_path / "out")
    assert folder.cell(folder.slots()[0].key).result.metrics["accuracy"] == pytest.approx(1 / 3)


def test_a_run_reuses_what_evaluate_kept(tmp_path):
    tsc("evaluate", "ht", "nb", "--data", "rbf:500", "--out", tmp_path)
    assert run({"classifiers": ["nb", "ht"], "data": ["rbf:500"]}, tmp_path)[1:] == (0, 2, [])

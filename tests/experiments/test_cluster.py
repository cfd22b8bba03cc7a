"""A real scheduler and real workers, on loopback. The workers cannot see the plan's files."""

import contextlib
import json
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.experiments.helpers import answers, fits, job_numbers, start_tsc, wait_until, write_plan
from tests.support import run_tsc, tsc, tsc_error

distributed = pytest.importorskip("distributed")


class Cluster:
    def __init__(self, folder, env, stack):
        self.folder, self.env, self.stack = folder, env, stack
        about = folder / "scheduler.json"
        options = ["--port", "0", "--scheduler-file", about]
        self.scheduler = self._start("scheduler", options, env)
        wait_until(lambda: about.exists() and about.read_text().rstrip().endswith("}"))
        self.address = json.loads(about.read_text())["address"]
        self.client = stack.enter_context(distributed.Client(self.address, set_as_default=False))

    def _start(self, program, options, env):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", program, *loopback, *options]
        process = subprocess.Popen(command, cwd=self.folder, env=env, stderr=subprocess.DEVNULL)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def add_worker(self, name, *options, **env):
        options = [self.address, "--name", name, "--nthreads", "1", "--no-nanny", *options]
        worker = self._start("worker", [*options, "--local-directory", name], self.env | env)
        wait_until(lambda: name in self.worker_names())
        return worker

    def worker_names(self):
        return [about["name"] for about in self.client.scheduler_info()["workers"].values()]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, moody_env):
    with contextlib.ExitStack() as stack:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), moody_env, stack)
        cluster.workers = [cluster.add_worker(name) for name in ("one", "two")]
        yield cluster


def test_results_equal_the_local_ones_without_shared_files(cluster, tmp_path):
    rows = "".join(f"{i % 7},{'red' if i % 3 else f'c{i // 4000}'},k{i % 3}\n" for i in range(9000))
    (tmp_path / "stream.csv").write_text("x,colour,class\n" + rows)
    for split in ("train", "test"):
        tsc("export", f"cbf:12,split={split}", "-o", tmp_path / f"C_{split.upper()}.ts")
    plan = """
        classifiers = ["nb", "ht"]
        data = ["rbf:300", "stream.csv", { train = "C_TRAIN.ts", test = "C_TEST.ts" }]
    """
    arguments = ["run", write_plan(tmp_path, plan), "--out"]
    tsc(*arguments, tmp_path / "local", "--jobs", 1)
    assert "6 computed" in tsc(*arguments, tmp_path / "dask", "--scheduler", cluster.address)
    assert answers(tmp_path / "dask") == answers(tmp_path / "local")
    wait_until(lambda: not any(psutil.Process(it.pid).children() for it in cluster.workers))


def test_a_crash_or_a_timeout_fails_one_cell_and_spares_the_workers(cluster, tmp_path):
    plan = f"""
        classifiers = ["moody:dead", "moody:angry", 'moody:waiting,folder="{tmp_path}"', "nb"]
        data = ["cbf:9"]
        timeout = 2
    """
    options = ["--out", tmp_path / "out", "--scheduler", cluster.address]
    done = run_tsc("run", write_plan(tmp_path, plan), *options, env=cluster.env)
    assert done.returncode == 1
    assert "1 computed, 0 already done, 3 failed" in done.stdout
    assert all(text in done.stderr for text in ("crashed", "ZeroDivisionError", "timed out"))
    assert [worker.poll() for worker in cluster.workers] == [None, None]


def test_a_worker_that_lacks_a_plugin_is_named(cluster, tmp_path):
    plan = write_plan(tmp_path, 'classifiers = ["nb"]\ndata = ["rbf:100"]')
    bare = cluster.add_worker("bare", TSCKIT_PLUGINS="evaluators,generators,experiments")
    (tmp_path / "tsckit_experiments.py").write_text("raise ModuleNotFoundError('absent')")
    empty = cluster.add_worker("empty", PYTHONPATH=str(tmp_path))
    try:
        message = tsc_error("run", plan, "--out", tmp_path / "out", "--scheduler", cluster.address)
    finally:
        bare.kill()
        empty.kill()
        wait_until(lambda: len(cluster.worker_names()) == 2)
    assert "the worker bare (tcp://127.0.0.1:" in message
    assert message.count("lacks the plugin tsckit-online") == 1
    assert re.search(r"the worker empty \S+ cannot load tsckit-experiments .*absent", message)


def test_the_children_of_one_machines_workers_have_different_numbers(cluster, tmp_path):
    assert job_numbers(tmp_path, "--scheduler", cluster.address, env=cluster.env) == ["0", "1"]


def test_nothing_listens_beyond_loopback(cluster):
    for process in (cluster.scheduler, *cluster.workers):
        sockets = [item for item in psutil.net_connections() if item.pid == process.pid]
        assert {it.laddr.ip for it in sockets if it.status == "LISTEN"} == {"127.0.0.1"}


def test_a_worker_with_other_code_is_refused_until_it_has_the_same(cluster, tmp_path):
    original = Path(pytest.importorskip("tsckit_generators").__file__).parent
    edited = shutil.copytree(original, tmp_path / "site" / original.name) / "__init__.py"
    edited.write_text(edited.read_text() + "# edited\n")
    plan = write_plan(tmp_path, 'classifiers = ["nb"]\ndata = ["rbf:100"]')
    arguments = ["run", plan, "--out", tmp_path / "out", "--scheduler", cluster.address]
    other = cluster.add_worker("other", PYTHONPATH=str(tmp_path / "site"))
    try:
        message = tsc_error(*arguments)
        assert re.search(r"worker other \S+ has other code in tsckit_generators", message)
        shutil.copy(original / "__init__.py", edited)
        assert "1 computed" in tsc(*arguments)
    finally:
        other.kill()
        wait_until(lambda: len(cluster.worker_names()) == 2)


def waiting_plan(folder):
    for split in ("train", "test"):
        tsc("export", f"cbf:12,split={split}", "-o", folder / f"C_{split.upper()}.ts")
    text = f"""
        classifiers = ['moody:waiting,seeds=[3],folder="{folder}"']
        data = [{{ folder = "." }}]
        evaluator = "resample:8"
    """
    return ["run", write_plan(folder, text), "--out"]


def test_killing_a_worker_midway_changes_nothing(cluster, tmp_path):
    arguments = waiting_plan(tmp_path)
    options = [tmp_path / "dask", "--scheduler", cluster.address]
    with start_tsc(*arguments, *options, env=cluster.env) as process:
        try:
            [child] = wait_until(lambda: [pid for seed, pid, _ in fits(tmp_path) if seed == 3])
            [victim] = [it for it in cluster.workers if it.pid == psutil.Process(child).ppid()]
            victim.kill()
            wait_until(lambda: sum(seed == 3 for seed, *_ in fits(tmp_path)) == 2)
        finally:
            (tmp_path / "go").touch()
        printed, errors = process.communicate(timeout=120)
    assert "8 computed" in printed, errors
    tsc(*arguments, tmp_path / "local", "--jobs", 1, env=cluster.env)
    assert answers(tmp_path / "dask") == answers(tmp_path / "local")


def test_losing_the_last_worker_is_said_and_a_new_one_carries_on(tmp_path, moody_env):
    with contextlib.ExitStack() as stack:
        cluster = Cluster(tmp_path, moody_env, stack)
        worker = cluster.add_worker("one")
        options = [tmp_path / "out", "--scheduler", cluster.address]
        process = stack.enter_context(start_tsc(*waiting_plan(tmp_path), *options, env=moody_env))
        stack.callback(process.kill)
        wait_until(lambda: any(seed == 3 for seed, *_ in fits(tmp_path)))
        worker.kill()
        assert any("no workers: start one" in line for line in process.stderr)
        (tmp_path / "go").touch()
        cluster.add_worker("two")
        assert "8 computed" in process.communicate(timeout=120)[0]


def test_a_scheduler_that_is_not_there_is_one_message(tmp_path, moody_env):
    plan = write_plan(tmp_path, 'classifiers = ["nb"]\ndata = ["cbf:9"]')
    impatient = moody_env | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "200ms"}
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        options = ["--out", tmp_path / "out", "--scheduler", address]
        assert f"cannot reach a Dask scheduler at {address}" in tsc_error(
            "run", plan, *options, env=impatient
        )


def test_losing_the_scheduler_is_one_message(tmp_path, moody_env):
    impatient = moody_env | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}
    with contextlib.ExitStack() as stack:
        cluster = Cluster(tmp_path, moody_env, stack)
        cluster.add_worker("one")
        cluster.client.close()
        options = [tmp_path / "out", "--scheduler", cluster.address]
        process = stack.enter_context(start_tsc(*waiting_plan(tmp_path), *options, env=impatient))
        stack.callback(process.kill)
        wait_until(lambda: any(seed == 3 for seed, *_ in fits(tmp_path)))
        cluster.scheduler.kill()
        _, errors = process.communicate(timeout=120)
    assert process.returncode == 1
    assert "lost the scheduler" in errors
    assert "Traceback" not in errors


def test_a_workers_threads_share_its_memory_limit(tmp_path, moody_env):
    plan = write_plan(tmp_path, 'classifiers = ["moody:curious"]\ndata = ["cbf:9"]')
    with contextlib.ExitStack() as stack:
        cluster = Cluster(tmp_path, moody_env, stack)
        cluster.add_worker("small", "--nthreads", "2", "--memory-limit", "1GiB")
        options = ["--out", tmp_path / "out", "--scheduler", cluster.address]
        done = run_tsc("run", plan, *options, env=moody_env)
    assert 2**28 < int(re.search(r"(\d+) bytes free", done.stderr)[1]) < 2**29

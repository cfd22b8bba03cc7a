"""Threads and free memory, against made-up cgroup trees and in real processes."""

import math
import os
import subprocess
import sys
from functools import partial

import psutil
import pytest

import tsckit
from tsckit.config import cgroups
from tsckit.toolkit import free_memory

MB = 2**20


def process_in(tmp_path, membership, mounts, files):
    """A folder like /proc/self. `mounts` has each mount's root, folder, type and options."""
    lines = ["27 1 254:0 / / rw,relatime - ext4 /dev/vda rw"] + [
        f"30 27 0:26 {root} {tmp_path / folder} rw,nosuid shared:4 - {kind} cgroup {options}"
        for root, folder, kind, options in mounts
    ]
    for name, text in {
        "self/cgroup": membership,
        "self/mountinfo": "\n".join(lines),
        **files,
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    return tmp_path / "self"


def test_a_slurm_task_is_bound_by_its_job_in_v2(tmp_path):
    files = {
        "fs/slurm/cpu.max": "800000 100000",
        "fs/slurm/job/cpu.max": "125000 50000",
        "fs/slurm/job/memory.max": 1000 * MB,
        "fs/slurm/job/memory.high": "max",
        "fs/slurm/job/memory.current": 900 * MB,
        "fs/slurm/job/memory.stat": f"anon {500 * MB}\nfile {390 * MB}\nshmem {90 * MB}\n"
        f"inactive_file {200 * MB}\nactive_file {100 * MB}\nslab_reclaimable {10 * MB}",
        "fs/slurm/job/task/cpu.max": "max 100000",
        "fs/slurm/job/task/memory.max": 800 * MB,
        "fs/slurm/job/task/memory.current": 50 * MB,
        "fs/slurm/other/cpu.max": "100000 100000",
        "fs/slurm/other/memory.max": MB,
    }
    process = process_in(tmp_path, "0::/slurm/job/task", [("/", "fs", "cgroup2", "rw")], files)
    assert cgroups.cpu_quota(process) == 3
    assert cgroups.memory_left(process) == 410 * MB
    (tmp_path / "fs/slurm/job/task/memory.high").write_text(str(150 * MB))
    assert cgroups.memory_left(process) == 100 * MB


@pytest.mark.parametrize(("root", "group"), [("/docker/abc", ""), ("/", "docker/abc/")])
def test_docker_in_v1_is_seen_from_inside_and_from_outside(tmp_path, root, group):
    membership = "5:cpuset:/\n4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/"
    mounts = [
        (root, "cpu,cpuacct", "cgroup", "rw,cpu,cpuacct"),
        (root, "memory", "cgroup", "rw,memory"),
        ("/elsewhere", "other", "cgroup", "rw,memory"),
        ("/", "unified", "cgroup2", "rw"),
    ]
    files = {
        f"cpu,cpuacct/{group}cpu.cfs_quota_us": 50000,
        f"cpu,cpuacct/{group}cpu.cfs_period_us": 100000,
        f"memory/{group}memory.limit_in_bytes": 512 * MB,
        f"memory/{group}memory.usage_in_bytes": 300 * MB,
        f"memory/{group}memory.stat": f"inactive_file {MB}\ntotal_inactive_file {100 * MB}",
        "other/memory.limit_in_bytes": MB,
    }
    process = process_in(tmp_path, membership, mounts, files)
    assert cgroups.cpu_quota(process) == 1
    assert cgroups.memory_left(process) == 312 * MB


def test_no_quota_and_no_cgroups_set_no_limit(tmp_path):
    files = {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}
    unlimited = process_in(tmp_path, "1:cpu:/", [("/", "cpu", "cgroup", "rw,cpu")], files)
    for process in (unlimited, tmp_path / "missing"):
        assert cgroups.cpu_quota(process) == cgroups.memory_left(process) == math.inf


def test_threads_and_memory_follow_the_cgroup(tmp_path, monkeypatch):
    files = {"fs/cpu.max": "100000 100000", "fs/memory.max": 90 * MB, "fs/memory.current": 30 * MB}
    process = process_in(tmp_path, "0::/", [("/", "fs", "cgroup2", "rw")], files)
    monkeypatch.setattr(cgroups, "cpu_quota", partial(cgroups.cpu_quota, process))
    monkeypatch.setattr(cgroups, "memory_left", partial(cgroups.memory_left, process))
    assert [tsckit.resolve_threads(n_jobs) for n_jobs in (-1, -2, None, 3)] == [1, 1, 1, 3]
    assert (free_memory(), free_memory(jobs=3)) == (60 * MB, 20 * MB)


def test_the_variable_caps_memory(monkeypatch):
    monkeypatch.setenv("TSCKIT_MEMORY", str(psutil.Process().memory_info().rss + 100 * MB))
    assert free_memory() == pytest.approx(100 * MB, abs=5 * MB)
    monkeypatch.setenv("TSCKIT_MEMORY", "1kB")
    assert free_memory() == 0
    monkeypatch.setenv("TSCKIT_MEMORY", "lots")
    with pytest.raises(tsckit.ParameterError, match="TSCKIT_MEMORY: 'lots' is not"):
        free_memory()


def printed_by(program, **env):
    command = [sys.executable, "-c", f"from tsckit.toolkit import free_memory\n{program}"]
    return list(map(int, subprocess.check_output(command, env=os.environ | env).split()))


@pytest.mark.memory
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_each_process_has_its_own_address_space():
    program = (
        "import psutil, resource\nfree_memory()\n"
        "room = psutil.Process().memory_info().vms + 100 * 2**20\n"
        "resource.setrlimit(resource.RLIMIT_AS, (room, room))\n"
        "print(free_memory(), free_memory(jobs=2))"
    )
    assert printed_by(program) == pytest.approx([100 * MB] * 2, abs=5 * MB)


@pytest.mark.memory
@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_the_workers_of_joblib_share_the_memory(backend):
    pytest.importorskip("joblib")
    program = (
        "from joblib import Parallel, delayed\n"
        f"print(free_memory(), *Parallel(3, '{backend}')([delayed(free_memory)()] * 3))"
    )
    alone, *shares = printed_by(program, TSCKIT_MEMORY="1200MB")
    assert alone > 1000 * MB
    assert all(300 * MB < share < 400 * MB for share in shares)

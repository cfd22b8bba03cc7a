"""What the benchmarks share: the table row, fair timing, and finding the peers."""

import gc
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

TSC = [str(Path(sys.executable).with_name("tsc"))]
# Libraries' own pools get one thread on both sides; rows that use more ask for them.
ONE_THREAD = {f"{pool}_NUM_THREADS": "1" for pool in ("OPENBLAS", "MKL", "NUMBA")}


class Row(NamedTuple):
    """One comparison. Times are seconds for the same work; `target` is the least ratio wanted."""

    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    target: float = 2
    peak_bytes: int | None = None
    note: str = ""
    avx2: float | None = None  # our time with the kernels capped at AVX2

    @property
    def ratio(self):
        return None if self.theirs is None else self.theirs / self.ours


def mean_row(work, rows, target):
    """The geometric mean of some rows."""
    ours = statistics.geometric_mean(row.ours for row in rows)
    theirs = statistics.geometric_mean(row.theirs for row in rows)
    peers = "/".join(dict.fromkeys(row.peer for row in rows))
    avx2 = statistics.geometric_mean(row.avx2 for row in rows) if rows[0].avx2 else None
    return Row(work, ours, peers, theirs, target, avx2=avx2)


def on_avx2(measure):
    """A measurement with our kernels capped at AVX2. Only models made within it are affected."""
    with mock.patch.dict(os.environ, TSCKIT_CPU="avx2"):
        return measure()


def best_time(call, budget=1.0, most=25):
    """The least wall time of repeated calls: one at least, and more while the budget lasts.

    Use it alike for both sides, and warm up first whatever compiles on its first call.
    """
    # A collection that went through every peer's modules would add half a second to some call.
    gc.collect()
    gc.freeze()
    times = []
    while not times or (sum(times) < budget and len(times) < most):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def run_command(command, **options):
    """Run a command that must succeed; give its wall time and peak resident bytes."""
    # A child starts with its parent's peak, so a small parent in between does the measuring.
    measure = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)[2])"
    )
    wrapped = [sys.executable, "-S", "-c", measure, *map(str, command)]
    as_users_have_it = {name: value for name, value in os.environ.items() if name not in ONE_THREAD}
    done = subprocess.run(wrapped, capture_output=True, text=True, env=as_users_have_it, **options)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    seconds, kilobytes = done.stdout.split()
    return float(seconds), int(kilobytes) * 1024


def best_command(command, repeats=3, **options):
    """The fastest of a few runs of a command: (seconds, peak bytes)."""
    return min(run_command(command, **options) for _ in range(repeats))


def data_folder():
    """The public data sets."""
    folder = os.environ.get("TSCKIT_TEST_DATA")
    if not folder:
        sys.exit("Set TSCKIT_TEST_DATA to the folder of public data sets: see docs/benchmarks.md.")
    return Path(folder).resolve()


def moa_jar():
    """MOA's jar, which the capymoa wheel holds."""
    package = Path(importlib.util.find_spec("capymoa").origin).parent
    return next(package.rglob("moa.jar"))


def moa_runs(learner, rows, streams, repeats=3):
    """For each stream, the `rows`, `seconds` and `accuracy` of a warm MOA: see MoaBench.java."""
    program = Path(__file__).with_name("MoaBench.java")
    command = ["java", "-cp", moa_jar(), program, learner, rows, repeats, *streams]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return list(map(json.loads, done.stdout.splitlines()))

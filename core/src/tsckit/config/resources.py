"""What `n_jobs` and `random_state` mean, and how much memory is free."""

import contextlib
import os
import sys

import numpy as np

from tsckit.config import cgroups
from tsckit.errors import ParameterError
from tsckit.units import parse_size

SURELY_FREE = 64 * 2**20  # below this, asking the system costs more than it tells


def resolve_threads(n_jobs: int | None) -> int:
    """Threads to use: None is 1, -1 is all cores, -2 all but one.

    "All cores" are those that the process may run on, within its CPU quota. `OMP_NUM_THREADS`
    caps them, so that workers of joblib, Dask and `tsc run`, which set it, share the machine.
    """
    if n_jobs is None or n_jobs > 0:
        return int(n_jobs or 1)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cap = os.environ.get("OMP_NUM_THREADS", "")
    usable = min(cores or 1, cgroups.cpu_quota(), int(cap) if cap.isdecimal() else sys.maxsize)
    return max(1, int(usable + 1 + n_jobs))


def free_memory(jobs: int = 1) -> int:
    """The bytes that this process may still take, or that each of `jobs` new children of it may.

    It is the least that is left by the machine, the cgroups, `ulimit -v` and `TSCKIT_MEMORY`. A
    worker of joblib or multiprocessing counts on an equal share with the others of its pool.
    """
    import psutil

    used = psutil.Process().memory_info()
    pool = [used.rss, *_resident_in_other_workers()]
    free = min(psutil.virtual_memory().available, cgroups.memory_left())
    total = free + sum(pool)
    if cap := os.environ.get("TSCKIT_MEMORY"):
        try:
            total = min(total, parse_size(cap))
        except ParameterError as error:
            raise ParameterError(f"TSCKIT_MEMORY: {error}") from None
    share = min(free, total / len(pool) - used.rss) / jobs
    if sys.platform == "linux":  # other systems do not enforce it
        address_space = psutil.Process().rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            share = min(share, address_space - used.vms)
    return max(0, int(share))


def _resident_in_other_workers() -> list[int]:
    """If this process is in a pool, the resident bytes of its parent's other Python children."""
    import multiprocessing

    import psutil

    if multiprocessing.parent_process() is None:
        return []
    own, resident = psutil.Process(), []
    for other in psutil.Process(os.getppid()).children():
        with contextlib.suppress(psutil.Error):  # it may end meanwhile
            helps_the_pool = "resource_tracker" in " ".join(other.cmdline())
            if other != own and other.exe() == own.exe() and not helps_the_pool:
                resident.append(other.memory_info().rss)
    return resident


def resolve_seed(random_state: "int | np.random.RandomState | None") -> int:
    """A whole-number seed: the one given, a draw from a RandomState, or a fresh one for None."""
    if random_state is None:
        return int.from_bytes(os.urandom(4)) >> 1
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(random_state.randint(2**31 - 1))

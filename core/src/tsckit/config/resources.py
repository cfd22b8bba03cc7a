"""What `n_jobs` and `random_state` mean."""

import os

import numpy as np


def resolve_threads(n_jobs: int | None) -> int:
    """Threads to use: None is 1, -1 is all cores, -2 all but one.

    `OMP_NUM_THREADS` caps "all cores", so that workers of joblib, Dask and `tsc run`, which set
    it, do not oversubscribe the machine.
    """
    if n_jobs is None or n_jobs > 0:
        return int(n_jobs or 1)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cap = os.environ.get("OMP_NUM_THREADS", "")
    usable = min(cores or 1, int(cap)) if cap.isdecimal() else cores or 1
    return max(1, usable + 1 + int(n_jobs))


def resolve_seed(random_state: "int | np.random.RandomState | None") -> int:
    """A whole-number seed: the one given, a draw from a RandomState, or a fresh one for None."""
    if random_state is None:
        return int.from_bytes(os.urandom(4)) >> 1
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(random_state.randint(2**31 - 1))

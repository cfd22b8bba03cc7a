"""What runs on a Dask worker. Cells go to its children, so a crash or a timeout spares it."""

import contextlib
import itertools
import pickle
import tempfile
import threading
from pathlib import Path
from typing import Any

import filelock

from tsckit import list_plugins
from tsckit.results import clear_caches, installed_version
from tsckit.toolkit import free_memory
from tsckit_experiments.processes.pool import ChildPool
from tsckit_experiments.running.computing import Outcome, compute, other_code

# Under "plugin" and "library", the version of each distribution; under "source", hashes.
Versions = dict[str, dict[str, str | None]]

_children_by_run: dict[str, ChildPool] = {}
_claims_by_run: dict[str, contextlib.ExitStack] = {}
_lock = threading.Lock()


def mismatch(needed: Versions) -> str | None:
    """How the software now on this machine differs from what a plan needs."""
    clear_caches()  # a worker outlives edits and upgrades, which its new children would load
    if fault := version_mismatch({kind: needed[kind] for kind in ("plugin", "library")}):
        return fault
    changed = other_code(needed["source"])
    return f"has other code in {changed}: install the same there" if changed else None


def version_mismatch(needed: Versions) -> str | None:
    """How this process differs from the distributions and versions that a plan needs."""
    have = {row["distribution"]: row["version"] for row in list_plugins() if not row["error"]}
    have |= {name: installed_version(name) for name in needed["library"]}
    faults = [
        f"has {name} {have[name]}, not {version}" if have.get(name) else f"lacks the {kind} {name}"
        for kind, versions in needed.items()
        for name, version in versions.items()
        if have.get(name) != version
    ]
    return " and ".join(faults) or None


def compute_cell(
    task: bytes, data: bytes, run: str, needed: Versions, timeout: float | None
) -> tuple[Outcome, bytes]:
    """A cell's outcome and its file. The task comes pickled, so the scheduler needs no plugin."""
    from distributed import get_worker

    worker = get_worker()
    with _lock:
        if run not in _children_by_run:
            if fault := mismatch(needed):  # it may have joined after the first check
                name = worker_name(worker.name, worker.address)
                return Outcome(f"the worker {name} {fault}", []), b""
            numbers = _claim_job_numbers(run, worker.state.nthreads)
            _children_by_run[run] = ChildPool(memory=_memory_per_thread(worker), numbers=numbers)
        children = _children_by_run[run]
    with tempfile.TemporaryDirectory(dir=worker.local_directory) as folder:
        path = Path(folder, "cell")
        outcome = compute(children, pickle.loads(task), data, path, timeout)
        return outcome, b"" if outcome.error else path.read_bytes()


def _claim_job_numbers(run: str, n: int) -> list[int]:
    """The lowest numbers that no other worker of the run on this machine holds."""
    claims, numbers = _claims_by_run.setdefault(run, contextlib.ExitStack()), list[int]()
    for number in itertools.count():
        if len(numbers) == n:
            break
        path = Path(tempfile.gettempdir(), f"tsckit-{run}-{number}.lock")
        with contextlib.suppress(filelock.Timeout):
            claims.enter_context(filelock.FileLock(path, timeout=0, thread_local=False))
            claims.callback(path.unlink, missing_ok=True)
            numbers.append(number)
    return numbers


def _memory_per_thread(worker: Any) -> int:
    """Dask's limit does not see the children, so they are told their share of what it leaves."""
    threads, limit = worker.state.nthreads, worker.memory_manager.memory_limit
    share = free_memory(threads)
    return min(share, (limit - worker.monitor.get_process_memory()) // threads) if limit else share


def end_run(run: str) -> None:
    """Stop a run's children, and with them any of its cells that are still going."""
    with _lock:
        _children_by_run.setdefault(run, ChildPool()).close()
        _claims_by_run.pop(run, contextlib.ExitStack()).close()


def worker_name(name: object, address: str) -> str:
    """A worker, for a message."""
    return address if name in (None, address) else f"{name} ({address})"

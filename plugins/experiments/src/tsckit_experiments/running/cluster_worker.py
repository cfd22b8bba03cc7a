"""What runs on a Dask worker. Cells go to its children, so a crash or a timeout spares it."""

import pickle
import tempfile
import threading
from pathlib import Path
from typing import Any

from tsckit import list_plugins
from tsckit.results import installed_version
from tsckit.toolkit import free_memory
from tsckit_experiments.processes.pool import ChildPool
from tsckit_experiments.running.computing import Outcome, compute

# Under "plugin" and "library", the version of each distribution.
Versions = dict[str, dict[str, str | None]]

_children_by_run: dict[str, ChildPool] = {}
_lock = threading.Lock()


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
    if fault := version_mismatch(needed):  # it may have joined after the first check
        return Outcome(f"the worker {worker_name(worker.name, worker.address)} {fault}", []), b""
    with _lock:
        if run not in _children_by_run:
            _children_by_run[run] = ChildPool(memory=_memory_per_thread(worker))
        children = _children_by_run[run]
    with tempfile.TemporaryDirectory(dir=worker.local_directory) as folder:
        path = Path(folder, "cell")
        outcome = compute(children, pickle.loads(task), data, path, timeout)
        return outcome, b"" if outcome.error else path.read_bytes()


def _memory_per_thread(worker: Any) -> int:
    """Dask's limit does not see the children, so they are told their share of what it leaves."""
    threads, limit = worker.state.nthreads, worker.memory_manager.memory_limit
    share = free_memory(threads)
    return min(share, (limit - worker.monitor.get_process_memory()) // threads) if limit else share


def end_run(run: str) -> None:
    """Stop a run's children, and with them any of its cells that are still going."""
    with _lock:
        _children_by_run.setdefault(run, ChildPool()).close()


def worker_name(name: object, address: str) -> str:
    """A worker, for a message."""
    return address if name in (None, address) else f"{name} ({address})"

"""Runs cells on a Dask cluster, which needs no share in this machine's files."""

import contextlib
import logging
import threading
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import cloudpickle

from tsckit import PluginError, TsckitError, atomic_write, notify
from tsckit.results import installed_version
from tsckit_experiments.plans.loading import Plan
from tsckit_experiments.plans.tasks import Task, TaskGroup
from tsckit_experiments.running import cluster_worker, packing
from tsckit_experiments.running.cluster_worker import Versions
from tsckit_experiments.running.computing import Outcome

try:
    import dask
    import distributed
    from distributed.utils import silence_logging_cmgr
except ImportError as error:
    raise PluginError(
        'a scheduler needs Dask: run `pip install ".[dask]"` in the tsckit checkout'
    ) from error

# Further data sets wait until the scheduler holds less than this.
_MOST_BYTES_QUEUED = 1024**3
_MOST_CELLS_QUEUED = 10_000
_CORE = "tsckit-core"


def run_on_cluster(
    plan: Plan, groups: Sequence[TaskGroup], scratch: Path, address: str
) -> Iterator[tuple[Task, Outcome]]:
    """Yield each cell as it ends, having written it to `scratch` under its key."""
    needed = _needed(groups)
    run = uuid.uuid4().hex
    with _connected(address) as client, _watching_workers(client):
        _check_workers(client, needed)
        queue = _Queue(client, scratch, {"run": run, "needed": needed, "timeout": plan.timeout})
        try:
            for group in groups:
                while queue.full:
                    yield queue.take()
                yield from queue.add(group, plan.folder)
            while queue.tasks:
                yield queue.take()
        except CancelledError as error:
            raise TsckitError(
                f"lost the scheduler at {address}; the cells that ended are kept"
            ) from error
        finally:
            if client.status == "running":
                with contextlib.suppress(OSError):
                    client.run(cluster_worker.end_run, run, on_error="ignore")


@contextlib.contextmanager
def _connected(address: str) -> Iterator[Any]:
    # Data goes in the graph on purpose: scattered data would be lost with its worker.
    settings = {"distributed.admin.large-graph-warning-threshold": "1TB"}
    # Dask logs a traceback for each broken connection, which this module reports in one line.
    with dask.config.set(settings), silence_logging_cmgr(logging.CRITICAL):
        connect: Any = distributed.Client
        try:
            client = connect(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise TsckitError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        with client:
            yield client


@contextlib.contextmanager
def _watching_workers(client: Any) -> Iterator[None]:
    """Say so whenever the cluster has no workers. Others may yet join, so the run waits."""
    ended = threading.Event()

    def watch() -> None:
        told = False
        with contextlib.suppress(Exception):  # the run itself reports a lost scheduler
            while not ended.is_set():
                if (empty := not client.nthreads()) and not told:
                    notify("the cluster has no workers: start one, and the run goes on")
                told = empty
                ended.wait(1)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _needed(groups: Sequence[TaskGroup]) -> Versions:
    """The distributions, versions and source that the cells will record as having made them."""
    records = [
        record
        for group in groups
        for task in group.tasks
        for record in task.records(data=not packing.reads_files(group))
    ]
    plugins = {record["distribution"]: record["version"] for record in records}
    plugins.pop("", None)  # the program's own classes travel with their cells
    libraries = {name: version for it in records for name, version in it["libraries"].items()}
    libraries[_CORE] = installed_version(_CORE)
    sources = {name: digest for it in records for name, digest in it["sources"].items()}
    return {"plugin": plugins, "library": libraries, "source": sources}


def _check_workers(client: Any, needed: Versions) -> None:
    answers = client.run(cluster_worker.mismatch, needed, on_error="return")
    if faults := {address: answer for address, answer in answers.items() if answer}:
        names = client.run(lambda dask_worker: dask_worker.name)
        raise PluginError(
            "; ".join(
                f"the worker {cluster_worker.worker_name(names.get(at), at)} "
                + (fault if isinstance(fault, str) else f"cannot load tsckit-experiments ({fault})")
                for at, fault in faults.items()
            )
        )


class _Queue:
    """The cells that the scheduler has, each with its share of its data's bytes."""

    def __init__(self, client: Any, scratch: Path, settings: dict[str, Any]) -> None:
        self._client, self._scratch, self._settings = client, scratch, settings
        watch: Any = distributed.as_completed
        self._ended = watch(loop=client.loop, with_results=True, raise_errors=False)
        self._bytes = 0
        self.tasks: dict[str, tuple[Task, int]] = {}

    @property
    def full(self) -> bool:
        return self._bytes > _MOST_BYTES_QUEUED or len(self.tasks) > _MOST_CELLS_QUEUED

    def add(self, group: TaskGroup, folder: Path) -> Iterator[tuple[Task, Outcome]]:
        """Submit a data set's cells; yield them as failed if it cannot be sent."""
        try:
            with contextlib.chdir(folder):
                packed = packing.pack_for_workers(group)
        except (TsckitError, OSError) as error:
            yield from ((task, Outcome(str(error), [])) for task in group.tasks)
            return
        run = self._settings["run"]
        futures = self._client.map(
            cluster_worker.compute_cell,
            [cloudpickle.dumps(task) for task in group.tasks],
            key=[f"cell-{task.planned.key}{run}" for task in group.tasks],
            data=self._client.submit(bytes, packed, key=f"data-{group.key}{run}"),
            **self._settings,
        )
        share = len(packed) // len(futures)
        self._bytes += share * len(futures)
        self.tasks |= {f.key: (task, share) for f, task in zip(futures, group.tasks, strict=True)}
        self._ended.update(futures)
        while self._ended.has_ready():
            yield self.take()

    def take(self) -> tuple[Task, Outcome]:
        """Wait for a cell to end."""
        future, reply = next(self._ended)
        task, share = self.tasks.pop(future.key)
        self._bytes -= share
        if isinstance(reply, BaseException):
            raise CancelledError from reply
        if not isinstance(reply[0], Outcome):  # Dask's (type, error, traceback)
            return task, Outcome(f"{type(reply[1]).__name__}: {reply[1]}", [])
        outcome, content = reply
        if outcome.error is None:
            with atomic_write(self._scratch / task.planned.key, sync=False) as file:
                file.write(content)
        return task, outcome

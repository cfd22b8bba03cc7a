"""Runs cells in processes on this machine."""

import contextlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import cloudpickle

from tsckit import resolve_threads
from tsckit.toolkit import free_memory
from tsckit_experiments.plans.loading import Plan
from tsckit_experiments.plans.tasks import Task, TaskGroup
from tsckit_experiments.processes.pool import ChildPool
from tsckit_experiments.running.computing import Outcome, compute


def run_locally(
    plan: Plan, groups: Sequence[TaskGroup], scratch: Path, jobs: int | None
) -> Iterator[tuple[Task, Outcome]]:
    """Yield each cell as it ends, having written it to `scratch` under its key."""
    cores = resolve_threads(-1)
    jobs = jobs or max(1, cores // _most_threads_asked_for(plan))
    jobs = min(jobs, sum(len(group.tasks) for group in groups))
    children = ChildPool(max(1, cores // jobs), free_memory(jobs), plan.folder)
    with contextlib.ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(jobs))
        stack.callback(children.close)
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        tasks = {}
        for group in groups:
            data = cloudpickle.dumps((group.data_set, group.stamps))
            for task in group.tasks:
                path = scratch / task.planned.key
                tasks[threads.submit(compute, children, task, data, path, plan.timeout)] = task
        for future in as_completed(tasks):
            yield tasks[future], future.result()


def _most_threads_asked_for(plan: Plan) -> int:
    """`n_jobs=-1` needs no room, since it takes only its process's share of the cores."""
    asked = (item.classifier.get_params(deep=False).get("n_jobs") for item in plan.classifiers)
    return max([1, *(n_jobs for n_jobs in asked if isinstance(n_jobs, int))])

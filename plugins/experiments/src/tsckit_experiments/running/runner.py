"""Runs a plan: finds the cells that are still to do, and keeps each as it ends."""

import contextlib
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import filelock

import tsckit
from tsckit import ParameterError, StateError, rules
from tsckit.results import PlannedCell, ResultsFolder, clear_caches, resample_numbers, write_cell
from tsckit.toolkit import PathLike, each_notice_once
from tsckit_experiments.ownership import require_replaceable
from tsckit_experiments.plans.loading import Plan, load_plan
from tsckit_experiments.plans.tasks import Task, TaskGroup, expand, inputs_of
from tsckit_experiments.running.computing import Outcome
from tsckit_experiments.running.local import run_locally
from tsckit_experiments.running.plan_names import plan_name

_KNOWN_WRITERS = ("tsckit-boss", "tsckit-mcnn", "tsckit-evaluators")


class Summary(NamedTuple):
    """What a run did. `failures` has each failed cell and the reason."""

    folder: Path
    n_computed: int
    n_reused: int
    failures: list[tuple[PlannedCell, str]]

    @property
    def n_cells(self) -> int:
        """The number of cells in the plan."""
        return self.n_computed + self.n_reused + len(self.failures)

    def __repr__(self) -> str:
        return f"<Summary: {self}>"

    def __str__(self) -> str:
        return (
            f"{self.n_cells} cells in {self.folder}: {self.n_computed} computed, "
            f"{self.n_reused} already done, {len(self.failures)} failed"
        )


def run(
    plan: PathLike | Mapping[str, Any],
    out: PathLike,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Summary:
    """Run the cells of a plan that are missing, failed, damaged or changed.

    A cell that fails does not raise: it is recorded, logged and listed in the Summary.

    Args:
        plan: A TOML file, or a dict with the same content, in which parts may also be objects.
        out: The results folder.
        jobs: The number of local processes. By default, as many as the cores allow.
        scheduler: The address of a Dask scheduler, to run there instead.
    """
    if jobs is not None and scheduler is not None:
        raise ParameterError("give jobs or a scheduler, not both: a cluster's workers are its jobs")
    if jobs is not None and not rules.integer(1).accepts(jobs):
        raise ParameterError(f"jobs must be a whole number from 1, not {jobs!r}")
    clear_caches()
    with each_notice_once():
        loaded = load_plan(plan)
        with contextlib.chdir(loaded.folder):
            groups = expand(loaded)
            inputs = inputs_of(groups)
            _check_cell_outputs(groups, inputs)
        ResultsFolder.create(out, inputs)
        folder = ResultsFolder(Path(out).absolute())
        name = plan_name(loaded, groups, folder)
        with _scratch_folder(folder, name) as scratch:
            cells = [task.planned for group in groups for task in group.tasks]
            folder.write_plan(name, cells)
            _list_absent(folder.plan_path(name).with_suffix(".absent"), loaded.absent)
            to_do = _still_to_do(folder, groups)
            n_to_do = sum(len(group.tasks) for group in to_do)
            ended = _compute(loaded, to_do, scratch, jobs, scheduler)
            failures = _keep(ended, n_to_do, scratch, folder)
    n_reused = len({planned.key for planned in cells}) - n_to_do
    return Summary(Path(out), n_to_do - len(failures), n_reused, failures)


def _list_absent(path: Path, names: list[str]) -> None:
    """The report says which classifiers a plan left out."""
    path.unlink(missing_ok=True)
    if names:
        with tsckit.atomic_write(path, sync=False) as file:
            file.write("\n".join(names).encode(errors="replace"))


def _check_cell_outputs(groups: Sequence[TaskGroup], inputs: list[Path]) -> None:
    """A cell writes `a.csv` as `a.TAG.csv`, and its evaluator may add to the tag."""
    wanted: dict[Path, dict[str, Task]] = {}
    for task in (task for group in groups for task in group.tasks):
        for path in (*task.classifier.outputs(), *task.evaluator.outputs()):
            wanted.setdefault(path, {})[task.tag] = task
    for output, tasks in wanted.items():
        for path in output.parent.iterdir():
            tag = path.name.removeprefix(f"{output.stem}.").partition(".")[0]
            if tag in tasks and path.suffix == output.suffix:
                tsckit.check_outputs([path], inputs)
                # Only the files of tsckit's own parts can be known by their content.
                if all(it["distribution"] in _KNOWN_WRITERS for it in tasks[tag].records()):
                    require_replaceable([path])


@contextlib.contextmanager
def _scratch_folder(folder: ResultsFolder, plan: str) -> Iterator[Path]:
    """Where cells in flight are. Runs of one plan take turns, so none repeats another's work."""
    path = folder.plan_path(plan)
    scratch, lock = path.with_suffix(".running"), filelock.FileLock(path.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        tsckit.notify(f"waiting for another run of {plan!r} in this folder to end")
        lock.acquire()
    try:
        scratch.mkdir(exist_ok=True)
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()


def _still_to_do(folder: ResultsFolder, groups: Sequence[TaskGroup]) -> list[TaskGroup]:
    """Data that a plan names twice, such as a point that two sweeps share, is done once."""
    to_do = []
    for group in {group.key: group for group in reversed(groups)}.values():
        distinct = {task.planned.key: task for task in reversed(group.tasks)}.values()
        if tasks := [task for task in reversed(distinct) if not _is_done(folder, task.planned.key)]:
            to_do.append(group._replace(tasks=tasks))
    return to_do[::-1]


def _is_done(folder: ResultsFolder, key: str) -> bool:
    try:
        cell = folder.cell(key, verify_predictions=True)
    except StateError as error:
        tsckit.notify(f"{error}; computing it again")
        return False
    return cell is not None and cell.result is not None


def _compute(
    plan: Plan, groups: Sequence[TaskGroup], scratch: Path, jobs: int | None, scheduler: str | None
) -> Iterator[tuple[Task, Outcome]]:
    if groups and scheduler is not None:
        from tsckit_experiments.running.cluster import run_on_cluster

        yield from run_on_cluster(plan, groups, scratch, scheduler)
    elif groups:
        yield from run_locally(plan, groups, scratch, jobs)


def _keep(
    ended: Any, total: int, scratch: Path, folder: ResultsFolder
) -> list[tuple[PlannedCell, str]]:
    """Move each cell into the folder as it ends, and give the failures."""
    failures = []
    told: set[tuple[str, ...]] = set()
    with tsckit.progress("Cells", total) as bar, contextlib.closing(ended):
        for done, (task, outcome) in enumerate(ended, start=1):
            planned, path = task.planned, folder.cell_path(task.planned.key)
            _tell(task, outcome, told)
            if outcome.error is None:
                (scratch / planned.key).replace(path)
            else:
                failures.append((planned, outcome.error))
                if not _is_done(folder, planned.key):  # another plan may have computed it
                    with write_cell(path, task.header) as cell:
                        cell.finish(None, outcome.error)
            bar.update(done, f"{done} of {total}" + f", {len(failures)} failed" * bool(failures))
    return failures


def _tell(task: Task, outcome: Outcome, told: set[tuple[str, ...]]) -> None:
    """Give each notice once for a data set, and each failure once for all its resamples."""
    planned = task.planned
    where = f"{planned.classifier} on {planned.data}"
    news: dict[tuple[str, ...], str] = {
        (planned.data, it): f"{where}: {it}" for it in outcome.notices
    }
    if outcome.error is not None:
        reason = outcome.error.partition("\n")[0]
        where += f" (resample {planned.resamples[0]})" * bool(resample_numbers(task.evaluator))
        news[planned.classifier, planned.data, reason] = f"{where} failed: {reason}"
    for topic, message in news.items():
        if topic not in told:
            tsckit.notify(message)
    told.update(news)

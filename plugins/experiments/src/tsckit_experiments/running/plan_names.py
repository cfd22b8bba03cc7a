"""The name of a plan in a results folder. A plan replaces any earlier one of its name."""

import os
from collections.abc import Sequence

import tsckit
from tsckit.results import ResultsFolder
from tsckit.toolkit import fingerprint
from tsckit_experiments.plans.loading import Plan
from tsckit_experiments.plans.tasks import TaskGroup


def plan_name(plan: Plan, groups: Sequence[TaskGroup], folder: ResultsFolder) -> str:
    """The name that it was given, or else one from its file or from what it asks for."""
    return _file_plan_name(plan, folder) or _dict_plan_name(groups)


def _file_plan_name(plan: Plan, folder: ResultsFolder) -> str:
    """A plan goes by its file's name, or by its path if another file has that name here."""
    if plan.file is None:
        return plan.name
    root, note = folder.path.resolve(), folder.plan_path(plan.name).with_suffix(".origin")
    origin = os.path.relpath(plan.file.resolve(), root)
    earlier = os.fsdecode(note.read_bytes()) if note.exists() else origin
    if folder.plan_path(origin).exists() or (earlier != origin and (root / earlier).is_file()):
        return origin
    with tsckit.atomic_write(note, sync=False) as file:
        file.write(os.fsencode(origin))
    return plan.name


def _dict_plan_name(groups: Sequence[TaskGroup]) -> str:
    """A dict with no name takes the place only of one that asked for the same things."""
    asked = {
        fingerprint([(it["name"], it["params"]) for it in task.records(data=True)])
        for group in groups
        for task in group.tasks
    }
    return f"dict {fingerprint(sorted(asked))[:16]}"

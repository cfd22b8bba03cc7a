"""The memory-limit estimator: what a fit will take, and the largest fit that a limit allows.

A fit holds one copy of the training series and one workspace for each thread. A workspace is
sized for the worst case and claimed at the start, and a member is only a row of numbers until a
prediction needs its bags. The peak therefore follows from the shape of the data alone.
"""

import bisect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tsckit import Batch, LimitError, notify
from tsckit.units import format_size
from tsckit_boss.kernel._kernels import MAX_VALUES, matcher_bytes, most_bags_bytes, workspace_bytes
from tsckit_boss.members import pool_size, windows

MB = 2**20
FEWEST_CASES = 16
PER_CANDIDATE = 1000  # its score, its time, and its row in a checkpoint

_FIXED = 5 * MB  # code that runs for the first time, and the allocator's slack
_PROGRESS_BAR = 8 * MB  # the library that draws it
_PER_THREAD = MB // 2
_PER_CASE = 160  # labels, ids, and sorting them
_PER_SETTING = 72  # an entry of RBOSS's pool, or a tenth of what BOSS notes of a window
_PER_ESTIMATE_CELL = 160  # one probability of the train estimate, on its way to text
_ASSUMED_FREE = 64 * MB  # below this, asking the system costs more than it tells
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class Plan(NamedTuple):
    """The size of a fit: the cases that the model keeps, those in each member, and threads."""

    cases: int
    sample: int
    threads: int


class Footprint(NamedTuple):
    """What decides the memory of a fit, apart from its Plan.

    Attributes:
        shape: Cases, channels and length of the training data.
        keeps_words: Whether a workspace cuts several members from one transform, as BOSS does.
        extra: Bytes taken whatever the plan, such as for converting the input.
    """

    shape: tuple[int, ...]
    keeps_words: bool
    extra: int = 0

    def series_bytes(self, cases: int) -> int:
        """The model's copy of that many training series."""
        return 8 * cases * self.shape[1] * self.shape[2]

    def thread_bytes(self, plan: Plan) -> int:
        """One thread's workspace."""
        length = self.shape[2]
        space = workspace_bytes(
            plan.cases, plan.sample, length, windows(length)[0], self.keeps_words
        )
        return space + _PER_THREAD + _PER_CASE * plan.sample

    def peak_bytes(self, plan: Plan) -> int:
        """The most that resident memory can grow during the fit."""
        cases, channels, length = self.shape
        grid = channels * pool_size(length)
        bookkeeping = _FIXED + self.extra + _PER_CASE * cases + _PER_SETTING * grid
        return bookkeeping + self.series_bytes(plan.cases) + plan.threads * self.thread_bytes(plan)

    def prediction_bytes(self, plan: Plan) -> int:
        """What predicting needs beside the bags that it keeps: room to rebuild any member's."""
        length = self.shape[2]
        largest = most_bags_bytes(plan.sample, length - windows(length)[0] + 1)
        return self.peak_bytes(plan) + plan.threads * (largest + matcher_bytes(plan.sample, length))


def progress_bytes() -> int:
    """The memory that showing progress would take."""
    return _PROGRESS_BAR if sys.stderr is not None and sys.stderr.isatty() else 0


def train_estimate_bytes(cases: int, classes: int) -> int:
    """The memory that writing the train estimate takes."""
    return _PER_ESTIMATE_CELL * cases * (classes + 2)


def intake_bytes(given: Any, data: Batch, ragged: bool) -> int:
    """The memory that it took to turn the caller's `X` into `data`."""
    given = given.X if isinstance(given, Batch) else given
    size = data.X.nbytes
    if isinstance(given, np.ndarray) and given.dtype.kind in "biuf":
        if np.may_share_memory(given, data.X):
            return 0
        if given.size == data.X.size and not ragged and not np.isnan(given.max()):
            return size  # only its type or its layout changed
        size = max(size, 8 * given.size)
    elif ragged and not hasattr(given, "columns"):
        size = max(size, 8 * len(given) * max(map(np.size, given)))  # padded to the longest
    return size * (7 if ragged else 4)


def fit_to_limit(footprint: Footprint, wanted: Plan, limit: int) -> Plan:
    """The best plan whose fit and predictions stay within `limit`.

    Threads go first. The cases are chosen for one thread, so `n_jobs` never changes the model.
    """

    def fits(plan: Plan) -> bool:
        return footprint.prediction_bytes(plan) <= limit

    def sampling(size: int) -> Plan:
        # Series that members could draw on may take as much memory as the work on them.
        affordable = footprint.thread_bytes(Plan(size, size, 1)) // footprint.series_bytes(1)
        proportional = -(-size * wanted.cases // wanted.sample)
        return Plan(min(wanted.cases, max(size, affordable, min(proportional, 2 * size))), size, 1)

    plan = wanted._replace(threads=1)
    if not fits(plan):
        fewest = min(FEWEST_CASES, wanted.sample)
        if not fits(sampling(fewest)):
            least = format_size(footprint.prediction_bytes(sampling(fewest)))
            raise LimitError(
                f"a memory limit of {format_size(limit)} is too small for this data: "
                f"the smallest that would work is {least}"
            )
        size = _largest(fewest, wanted.sample, lambda size: fits(sampling(size)))
        cases = _largest(sampling(size).cases, wanted.cases, lambda n: fits(Plan(n, size, 1)))
        plan = Plan(cases, size, 1)
    return shed_threads(plan._replace(threads=wanted.threads), fits)


def fit_to_machine(footprint: Footprint, plan: Plan) -> Plan:
    """Shed threads until the fit suits the memory that is free now, or refuse it."""
    advice = "give rboss a memory_limit, and it will train on what fits"
    if plan.sample * footprint.shape[2] > MAX_VALUES:
        raise LimitError(f"a member can learn from at most {MAX_VALUES:,} values: {advice}")
    if footprint.peak_bytes(plan) <= _ASSUMED_FREE:
        return plan
    free, alone = free_bytes(), plan._replace(threads=1)
    if footprint.peak_bytes(alone) > free:
        raise LimitError(
            f"this fit needs {format_size(footprint.peak_bytes(alone))} of memory, "
            f"but only {format_size(free)} is free: {advice}"
        )
    fitted = shed_threads(plan, lambda fewer: footprint.peak_bytes(fewer) <= free)
    report_cuts(f"the {format_size(free)} of memory that is free", plan, fitted)
    return fitted


def shed_threads(plan: Plan, fits: Callable[[Plan], bool]) -> Plan:
    """The plan with as many of its threads as fit, and at least one."""
    threads = _largest(1, plan.threads, lambda count: fits(plan._replace(threads=count)))
    return plan._replace(threads=threads)


def share_for_prediction(
    footprint: Footprint, plan: Plan, limit: int | None, bags: int
) -> tuple[int, int]:
    """The threads that may build bags, and the bytes of the `bags` in all that may be kept.

    Memory does more for a prediction as kept bags than as threads. Half of what is free is left.
    """
    room = footprint.prediction_bytes(plan) + bags
    if room > _ASSUMED_FREE:
        room = min(room, footprint.series_bytes(plan.cases) + free_bytes() // 2)
    room = min(room, limit or room)
    plan = shed_threads(plan, lambda fewer: footprint.prediction_bytes(fewer) + bags <= room)
    return plan.threads, room - footprint.prediction_bytes(plan)


def report_cuts(limit: str, wanted: Plan, plan: Plan) -> None:
    """Tell the user what a limit cost them, if anything."""
    cuts = [
        text.format(f"{after:,}", f"{before:,}")
        for text, before, after in (
            ("using {} of {} threads", wanted.threads, plan.threads),
            ("each member learns from {} cases instead of {}", wanted.sample, plan.sample),
            ("the model keeps {} of the {} training cases", wanted.cases, plan.cases),
        )
        if after < before
    ]
    if cuts:
        notify(f"to stay within {limit}: {'; '.join(cuts)}")


def free_bytes() -> int:
    """The memory that this process can still take, within its container and address space."""
    import resource

    import psutil

    used = psutil.Process().memory_info()
    bounds = [psutil.virtual_memory().available]
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY:
        bounds.append(address_space - used.vms)
    limits = [path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.exists()]
    bounds += [int(limit) - used.rss for limit in limits if limit.isdecimal()]
    return max(0, int(min(bounds)))


def _largest(low: int, high: int, allowed: Callable[[int], bool]) -> int:
    """The largest allowed number up to `high`, where `low` is known to be allowed."""
    return low + bisect.bisect(range(low + 1, high + 1), False, key=lambda n: not allowed(n))

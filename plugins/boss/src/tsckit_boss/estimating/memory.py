"""The memory-limit estimator: what a fit will take, and the largest fit that a limit allows.

A fit holds one copy of the training series and one workspace for each thread. A workspace is
sized for the worst case and claimed at the start, and a member is only a row of numbers until a
prediction needs its bags; BOSS keeps a few of those from the fit, up to a fixed size. The peak
therefore follows from the shape of the data alone.
"""

import bisect
import sys
from collections.abc import Callable
from typing import NamedTuple

from tsckit import LimitError, notify
from tsckit.toolkit import SURELY_FREE, free_memory
from tsckit.units import format_size
from tsckit_boss.kernel._kernels import MAX_VALUES, matcher_bytes, most_bags_bytes, workspace_bytes
from tsckit_boss.members import pool_size, windows

MB = 2**20
FEWEST_CASES = 16
PER_CANDIDATE = 1000  # its score, its time, and its row in a checkpoint

_MOST_CACHED = 8 * MB
_FIXED = 5 * MB  # code that runs for the first time, and the allocator's slack
_PROGRESS_BAR = 8 * MB  # the library that draws it
_PER_THREAD = MB // 2
_PER_CASE = 160  # labels, ids, and sorting them
_PER_SETTING = 72  # an entry of RBOSS's pool, or a tenth of what BOSS notes of a window
_PER_ESTIMATE_CELL = 160  # one probability of the train estimate, on its way to text


class Limits(NamedTuple):
    """The most threads and bytes that a model may use."""

    threads: int
    memory_limit: int | None


class FitSizes(NamedTuple):
    """The size of a fit: the cases that the model keeps, those in each member, and threads."""

    cases: int
    sample: int
    threads: int


class MemoryModel(NamedTuple):
    """What decides the memory of a fit, apart from its FitSizes.

    Attributes:
        shape: Cases, channels and length of the training data.
        keeps_words: Whether a workspace cuts several members from one transform, as BOSS does.
        extra: Bytes taken whatever the sizes, such as for converting the input.
    """

    shape: tuple[int, ...]
    keeps_words: bool
    extra: int = 0

    def series_bytes(self, cases: int) -> int:
        """The model's copy of that many training series."""
        return 8 * cases * self.shape[1] * self.shape[2]

    @property
    def cache_bytes(self) -> int:
        """The room for bags that BOSS cuts from the words that it has anyway."""
        cases, channels, length = self.shape
        most = 2 * channels * len(windows(length)) * most_bags_bytes(cases, length)
        return min(_MOST_CACHED, most) if self.keeps_words else 0

    def thread_bytes(self, sizes: FitSizes) -> int:
        """One thread's workspace."""
        length = self.shape[2]
        space = workspace_bytes(
            sizes.cases, sizes.sample, length, windows(length)[0], self.keeps_words
        )
        return space + _PER_THREAD + _PER_CASE * sizes.sample

    def peak_bytes(self, sizes: FitSizes) -> int:
        """The most that resident memory can grow during the fit."""
        cases, channels, length = self.shape
        grid = channels * pool_size(length)
        bookkeeping = _FIXED + self.extra + _PER_CASE * cases + _PER_SETTING * grid
        workspaces = sizes.threads * self.thread_bytes(sizes)
        return bookkeeping + self.cache_bytes + self.series_bytes(sizes.cases) + workspaces

    def prediction_bytes(self, sizes: FitSizes) -> int:
        """What predicting needs beside the bags that it keeps: room to rebuild any member's."""
        length = self.shape[2]
        largest = most_bags_bytes(sizes.sample, length - windows(length)[0] + 1)
        per_thread = largest + matcher_bytes(sizes.sample, length)
        return self.peak_bytes(sizes) + sizes.threads * per_thread


def progress_bytes() -> int:
    """The memory that showing progress would take."""
    return _PROGRESS_BAR if sys.stderr is not None and sys.stderr.isatty() else 0


def train_estimate_bytes(cases: int, classes: int) -> int:
    """The memory that writing the train estimate takes."""
    return _PER_ESTIMATE_CELL * cases * (classes + 2)


def fit_to_limit(needs: MemoryModel, wanted: FitSizes, limit: int) -> FitSizes:
    """The largest sizes whose fit and predictions stay within `limit`.

    Threads go first. The cases are chosen for one thread, so `n_jobs` never changes the model.
    """

    def fits(sizes: FitSizes) -> bool:
        return needs.prediction_bytes(sizes) <= limit

    def sampling(size: int) -> FitSizes:
        # Series that members could draw on may take as much memory as the work on them.
        affordable = needs.thread_bytes(FitSizes(size, size, 1)) // needs.series_bytes(1)
        proportional = -(-size * wanted.cases // wanted.sample)
        cases = max(size, affordable, min(proportional, 2 * size))
        return FitSizes(min(wanted.cases, cases), size, 1)

    sizes = wanted._replace(threads=1)
    if not fits(sizes):
        fewest = min(FEWEST_CASES, wanted.sample)
        if not fits(sampling(fewest)):
            least = format_size(needs.prediction_bytes(sampling(fewest)))
            raise LimitError(
                f"a memory limit of {format_size(limit)} is too small for this data: "
                f"the smallest that would work is {least}"
            )
        size = _largest(fewest, wanted.sample, lambda size: fits(sampling(size)))
        cases = _largest(sampling(size).cases, wanted.cases, lambda n: fits(FitSizes(n, size, 1)))
        sizes = FitSizes(cases, size, 1)
    return shed_threads(sizes._replace(threads=wanted.threads), fits)


def fit_to_machine(needs: MemoryModel, sizes: FitSizes) -> FitSizes:
    """Shed threads until the fit suits the memory that is free now, or refuse it."""
    advice = "give rboss a memory_limit, and it will train on what fits"
    if sizes.sample * needs.shape[2] > MAX_VALUES:
        raise LimitError(f"a member can learn from at most {MAX_VALUES:,} values: {advice}")
    if needs.peak_bytes(sizes) <= SURELY_FREE:
        return sizes
    free, alone = free_memory(), sizes._replace(threads=1)
    if needs.peak_bytes(alone) > free:
        raise LimitError(
            f"this fit needs {format_size(needs.peak_bytes(alone))} of memory, "
            f"but only {format_size(free)} is free: {advice}"
        )
    fitted = shed_threads(sizes, lambda fewer: needs.peak_bytes(fewer) <= free)
    report_cuts(f"the {format_size(free)} of memory that is free", sizes, fitted)
    return fitted


def shed_threads(sizes: FitSizes, fits: Callable[[FitSizes], bool]) -> FitSizes:
    """The sizes with as many of their threads as fit, and at least one."""
    threads = _largest(1, sizes.threads, lambda count: fits(sizes._replace(threads=count)))
    return sizes._replace(threads=threads)


def share_for_prediction(
    needs: MemoryModel, sizes: FitSizes, limit: int | None, bags: int
) -> tuple[int, int]:
    """The threads that may build bags, and the bytes for keeping them, of `bags` in all.

    Memory does more for a prediction as kept bags than as threads. Half of what is free is left.
    """
    room = SURELY_FREE
    if needs.prediction_bytes(sizes) + bags > room:
        room = needs.series_bytes(sizes.cases) + free_memory() // 2
    room = min(room, limit or room)
    sizes = shed_threads(sizes, lambda fewer: needs.prediction_bytes(fewer) + bags <= room)
    return sizes.threads, room - needs.prediction_bytes(sizes)


def report_cuts(limit: str, wanted: FitSizes, sizes: FitSizes) -> None:
    """Tell the user what a limit cost them, if anything."""
    cuts = [
        text.format(f"{after:,}", f"{before:,}")
        for text, before, after in (
            ("using {} of {} threads", wanted.threads, sizes.threads),
            ("each member learns from {} cases instead of {}", wanted.sample, sizes.sample),
            ("the model keeps {} of the {} training cases", wanted.cases, sizes.cases),
        )
        if after < before
    ]
    if cuts:
        notify(f"to stay within {limit}: {'; '.join(cuts)}")


def _largest(low: int, high: int, allowed: Callable[[int], bool]) -> int:
    """The largest allowed number up to `high`, where `low` is known to be allowed."""
    return low + bisect.bisect(range(low + 1, high + 1), False, key=lambda n: not allowed(n))

"""Watches over an RBOSS search: its deadline, its checkpoints and its progress bar."""

import math
import time

from tsckit import notify, progress
from tsckit.toolkit import CancelToken, Progress, WorkerPool
from tsckit.units import format_duration
from tsckit_boss.estimating import memory, timing
from tsckit_boss.kernel._kernels import Workspace
from tsckit_boss.members import WORD_LENGTHS, Member, windows
from tsckit_boss.search.checkpoint import SearchCheckpoint, Snapshot
from tsckit_boss.search.rounds import Search
from tsckit_boss.training_set import TrainingSet

# The search ends this early, to leave time for stopping the threads and releasing their memory.
_MARGIN_SHARE, _MARGIN_SECONDS = 0.04, 0.008
_CASES_PER_SAMPLED_CASE = 3  # copying more would take time from the search
_SECONDS_PER_ESTIMATE_CELL = 2e-6
_PROGRESS_DELAY = 0.5
_SHORTEST_LIMIT_WITH_PROGRESS = 2  # starting the bar takes too much of a shorter one


class Deadline:
    """A time limit, which may be infinite, that runs from `started`."""

    def __init__(self, limit: float, started: float) -> None:
        self.limit, self._started = limit, started

    @property
    def elapsed(self) -> float:
        """The seconds used."""
        return time.perf_counter() - self._started

    @property
    def left(self) -> float:
        """The seconds left for searching."""
        return self.limit * (1 - _MARGIN_SHARE) - _MARGIN_SECONDS - self.elapsed

    def fit_sizes(self, sizes: memory.FitSizes, training: TrainingSet) -> memory.FitSizes:
        """Shrink the samples if the time would buy too few members, and say so."""
        if self.limit == math.inf:
            return sizes
        sample = timing.affordable_sample(training, max(self.left, 0))
        if sample == sizes.sample:
            return sizes
        fitted = memory.FitSizes(
            min(sizes.cases, _CASES_PER_SAMPLED_CASE * sample), sample, sizes.threads
        )
        memory.report_cuts(f"the time limit of {format_duration(self.limit)}", sizes, fitted)
        return fitted


class SearchMonitor:
    """Runs a search from `start`. `estimate_cells` is the size of a train estimate to follow."""

    def __init__(
        self,
        search: Search,
        deadline: Deadline,
        checkpoint: SearchCheckpoint | None,
        start: Snapshot,
        *,
        estimate_cells: int,
    ) -> None:
        self._search, self._deadline, self._checkpoint = search, deadline, checkpoint
        self._start, self._estimate_cells = start, estimate_cells

    def run(self, threads: int, *, show_progress: bool) -> None:
        """Search to the end. Whatever stops it, the checkpoint has all that was scored."""
        shown = show_progress and self._deadline.limit >= _SHORTEST_LIMIT_WITH_PROGRESS
        with (
            WorkerPool(threads, self._search.training.workspace) as pool,
            progress("Fitting rboss", 1, delay=_PROGRESS_DELAY if shown else math.inf) as bar,
        ):
            watched = bar.visible or self._checkpoint or self._search.goal.timed
            try:
                self._save()  # the seed and the sizes, which a second run might choose otherwise
                self._update(pool, bar)
                self._search.run(pool, (lambda _: self._update(pool, bar)) if watched else None)
            finally:
                pool.token.cancel()
                self._save()

    def _update(self, pool: WorkerPool[Workspace], bar: Progress) -> None:
        search, deadline = self._search, self._deadline
        if self._checkpoint and self._checkpoint.due:
            self._save()
        if search.goal.timed:
            pool.token.cancel_after(deadline.left - self._closing_seconds(pool.threads))
        if bar.visible:
            count = len(search.scored)
            done = max(count / search.goal.candidates, deadline.elapsed / deadline.limit)
            bar.update(done, f"{count:,} candidates")

    def _closing_seconds(self, threads: int) -> float:
        seconds = self._checkpoint.write_seconds if self._checkpoint else 0.0
        if self._estimate_cells:
            seconds += self._estimate_cells * _SECONDS_PER_ESTIMATE_CELL
            seconds += 1.15 * self._search.rescoring_seconds() / threads
        return seconds

    def _save(self) -> None:
        if self._checkpoint:
            scored = list(self._search.scored.values())
            self._checkpoint.save(
                self._start._replace(seconds=self._deadline.elapsed, scored=scored)
            )


def cheapest_member(training: TrainingSet, seed: int) -> tuple[TrainingSet, list[Member]]:
    """What there is to fall back on when time runs out before the first member."""
    sample = min(training.sample, memory.FEWEST_CASES)
    training = training._replace(sample=sample, scored=sample)
    recipe = (0, windows(training.series.shape[2])[-1], min(WORD_LENGTHS), False, seed)
    correct, bag_bytes = training.workspace(CancelToken()).score_member(*recipe)
    notify(
        "the time limit ran out before any member was built, so the model is the cheapest one: "
        f"the longest window, on {sample} cases"
    )
    return training, [Member(*recipe, correct, sample, bag_bytes)]

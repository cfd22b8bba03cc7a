"""Watches over an RBOSS search: its time contract, its checkpoints and its progress bar."""

import math
import time

from tsckit import notify, progress
from tsckit.toolkit import Progress
from tsckit.units import format_duration
from tsckit_boss.crew import Crew
from tsckit_boss.estimating import memory, timing
from tsckit_boss.kernel._kernels import Brake, Workspace
from tsckit_boss.members import WORD_LENGTHS, Member, windows
from tsckit_boss.search.checkpoint import Checkpoint, Snapshot
from tsckit_boss.search.rounds import Search
from tsckit_boss.training_set import TrainingSet

# The search ends this early, to leave time for stopping the threads and releasing their memory.
_MARGIN_SHARE, _MARGIN_SECONDS = 0.04, 0.008
_CASES_PER_SAMPLED_CASE = 3  # copying more would take time from the search
_SECONDS_PER_ESTIMATE_CELL = 2e-6
_PROGRESS_DELAY = 0.5
_SHORTEST_LIMIT_WITH_PROGRESS = 2  # starting the bar takes too much of a shorter one


class Contract:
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

    def fit_plan(self, plan: memory.Plan, training: TrainingSet) -> memory.Plan:
        """Shrink the samples if the time would buy too few members, and say so."""
        if self.limit == math.inf:
            return plan
        sample = timing.affordable_sample(training, max(self.left, 0))
        if sample == plan.sample:
            return plan
        fitted = memory.Plan(
            min(plan.cases, _CASES_PER_SAMPLED_CASE * sample), sample, plan.threads
        )
        memory.report_cuts(f"the time limit of {format_duration(self.limit)}", plan, fitted)
        return fitted


class Supervisor:
    """Runs a search from `start`. `estimate_cells` is the size of a train estimate to follow."""

    def __init__(
        self,
        search: Search,
        contract: Contract,
        checkpoint: Checkpoint | None,
        start: Snapshot,
        *,
        estimate_cells: int,
    ) -> None:
        self._search, self._contract, self._checkpoint = search, contract, checkpoint
        self._start, self._estimate_cells = start, estimate_cells

    def run(self, threads: int, *, show_progress: bool) -> None:
        """Search to the end. Whatever stops it, the checkpoint has all that was scored."""
        shown = show_progress and self._contract.limit >= _SHORTEST_LIMIT_WITH_PROGRESS
        with (
            Crew(threads, self._search.training.workspace) as crew,
            progress("Fitting rboss", 1, delay=_PROGRESS_DELAY if shown else math.inf) as bar,
        ):
            watched = bar.visible or self._checkpoint or self._search.goal.timed
            try:
                self._attend(crew, bar)
                self._search.run(crew, (lambda: self._attend(crew, bar)) if watched else None)
            finally:
                crew.brake.pull()
                self._save()

    def _attend(self, crew: Crew[Workspace], bar: Progress) -> None:
        search, contract = self._search, self._contract
        if self._checkpoint and self._checkpoint.due:
            self._save()
        if search.goal.timed:
            crew.brake.allow(contract.left - self._closing_seconds(crew.threads))
        if bar.visible:
            count = len(search.scored)
            done = max(count / search.goal.candidates, contract.elapsed / contract.limit)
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
            self._checkpoint.write(
                self._start._replace(seconds=self._contract.elapsed, scored=scored)
            )


def cheapest_member(training: TrainingSet, seed: int) -> tuple[TrainingSet, list[Member]]:
    """What there is to fall back on when time runs out before the first member."""
    sample = min(training.sample, memory.FEWEST_CASES)
    training = training._replace(sample=sample, scored=sample)
    recipe = (0, windows(training.series.shape[2])[-1], min(WORD_LENGTHS), False, seed)
    correct, bag_bytes = training.workspace(Brake()).score_member(*recipe)
    notify(
        "the time limit ran out before any member was built, so the model is the cheapest one: "
        f"the longest window, on {sample} cases"
    )
    return training, [Member(*recipe, correct, sample, bag_bytes)]

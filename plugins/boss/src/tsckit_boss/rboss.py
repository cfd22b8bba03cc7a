"""RBOSS: randomised BOSS, with limits on time and memory."""

import math
import sys
from typing import Any

from tsckit import Batch, define, notify, param, resolve_threads, rules
from tsckit.data import Array, Overlapping
from tsckit.toolkit import PathLike, plain_params
from tsckit.units import format_size, parse_duration, parse_size
from tsckit_boss.base import DictionaryClassifier, Fitted
from tsckit_boss.ensemble import Ensemble
from tsckit_boss.estimating import memory, timing
from tsckit_boss.estimating.memory import Limits
from tsckit_boss.estimating.timing import useful_threads
from tsckit_boss.kernel._kernels import Workspace
from tsckit_boss.members import WORD_LENGTHS, Member, pool_size
from tsckit_boss.sampling import fold_bits, in_proportion
from tsckit_boss.search.checkpoint import SearchCheckpoint, Snapshot
from tsckit_boss.search.monitor import Deadline, SearchMonitor, cheapest_member
from tsckit_boss.search.rounds import ROUND, Goal, Search
from tsckit_boss.search.selection import RANDOM_PICKS, SURROGATE_BYTES
from tsckit_boss.training_set import TrainingSet

FAST_ESTIMATE_CASES = 500
_CANDIDATE_COST = 2  # threads pay off sooner than for a plain transform of as many values
_GUIDED_PULL = 12  # about how steeply guidance favours the more accurate settings
_UNCHECKED = ("n_jobs", "checkpoint_path", "train_estimate_path")  # they leave the model as it is


@define
class RBOSS(DictionaryClassifier):
    """Randomised BOSS (Middlehurst et al. 2019): keeps the best of a sample of the settings."""

    keeps_words = False
    quick_settings = "ensemble_size=30"

    ensemble_size: int = param(
        250, "Candidates to build, over all channels. A time limit replaces it.", rules.integer(1)
    )
    max_ensemble_size: int = param(
        50,
        "Members to keep for each channel. Without the filter it only ends a timed fit.",
        rules.integer(1),
    )
    filter_by_accuracy: bool = param(
        True, "Keep the most accurate candidates. If false, keep them all.", rules.flag
    )
    use_weights: bool = param(
        True, "Weigh each member's vote by its accuracy to the fourth power.", rules.flag
    )
    train_proportion: float | None = param(
        0.7,
        "The share of the training cases that each member draws; none is all.",
        rules.optional(rules.real(above=0, most=1)),
    )
    max_train_instances: int | None = param(
        None, "The most training cases that a member draws.", rules.integer(2)
    )
    fast_train_estimate: bool = param(
        False, f"Score each candidate on at most {FAST_ESTIMATE_CASES} of its cases.", rules.flag
    )
    guided_selection: bool = param(
        True, "Let a Gaussian process steer the choice of candidates.", rules.flag
    )
    time_limit: float | str | None = param(
        None, "Build candidates for this long, and return within it.", rules.duration
    )
    memory_limit: int | str | None = param(
        None, "The most that resident memory may grow, in fitting or predicting.", rules.size
    )
    checkpoint_path: PathLike | None = param(
        None, "Save progress to this file, and resume from it if it exists.", rules.output_path
    )

    def limits(self) -> Limits:
        """The threads and memory that predictions may use."""
        limit = None if self.memory_limit is None else parse_size(self.memory_limit)
        return Limits(resolve_threads(self.n_jobs), limit)

    def memory_model(self, given: Any, data: Batch, ragged: bool) -> memory.MemoryModel:
        """The memory model of a fit on `given`, which the core has converted to `data`."""
        needs = super().memory_model(given, data, ragged)
        goal = self._goal(needs.shape)
        surrogates = min(needs.shape[1], goal.candidates // RANDOM_PICKS) * goal.guided
        search = SURROGATE_BYTES * surrogates + memory.PER_CANDIDATE * goal.candidates
        return needs._replace(extra=needs.extra + search)

    def choose_sizes(self, needs: memory.MemoryModel) -> memory.FitSizes:
        """The samples wanted, or the largest that the memory limit allows."""
        cases, _, length = needs.shape
        drawn = math.floor(cases * (self.train_proportion or 1) + 1e-9)
        sample = int(min(cases, max(2, drawn), self.max_train_instances or cases))
        goal = self._goal(needs.shape)
        threads, limit = self.limits()
        tasks = min(goal.candidates, ROUND) if goal.guided else goal.candidates
        threads = useful_threads(threads, tasks, _CANDIDATE_COST * sample * length)
        wanted = sizes = memory.FitSizes(cases, sample, threads)
        if limit is not None:
            sizes = memory.fit_to_limit(needs, wanted, limit)
            memory.report_cuts(f"the memory limit of {format_size(limit)}", wanted, sizes)
        return memory.fit_to_machine(needs, sizes)

    def predict_seconds(self, data: Batch, sizes: memory.FitSizes) -> float:
        """Time a few candidates, and scale up to all of them."""
        goal = self._goal(data.cases.shape)

        def probe(space: Workspace, window: int, turn: int, queries: Array) -> float:
            word_length = WORD_LENGTHS[2 * turn % len(WORD_LENGTHS)]
            correct, _ = space.score_member(0, window, word_length, turn % 2 == 0, turn, 0, queries)
            return math.exp(_GUIDED_PULL * goal.guided * correct / len(queries))

        training = self._training_set(data.cases, data.y, sizes.sample)
        tasks = goal.candidates
        if self.train_estimate_path:  # which scores the members again
            tasks += min(tasks, goal.members * data.cases.shape[1])
        seconds = timing.predict_seconds(training, sizes, tasks, probe, keeps_words=False)
        return min(seconds, goal.seconds)

    def _build(self, data: Batch, needs: memory.MemoryModel, seed: int, started: float) -> Fitted:
        sizes = self.choose_sizes(needs)
        folds = fold_bits(data)
        checkpoint = self._checkpoint(data, folds, seed)
        start = checkpoint.load() if checkpoint else None
        deadline = Deadline(self._seconds, started - (start.seconds if start else 0))
        if start:
            notify(f"resuming from {self.checkpoint_path}, after {len(start.scored)} candidates")
        else:
            sizes = deadline.fit_sizes(sizes, self._training_set(data.cases, data.y, sizes.sample))
            start = Snapshot(seed, sizes.cases, sizes.sample, 0.0, [])

        kept = in_proportion(data.y, start.cases, start.seed)
        training = self._training_set(data.cases[kept], data.y[kept], start.sample)
        if folds is not None:
            training = training._replace(folds=folds[kept])
        search = Search(training, self._goal(needs.shape), start.seed, start.scored)
        limit = self.limits().memory_limit
        room_for_bar = limit is None or needs.peak_bytes(sizes) + memory.progress_bytes() <= limit
        cells = len(data) * len(data.schema.classes) if self.train_estimate_path else 0
        SearchMonitor(search, deadline, checkpoint, start, estimate_cells=cells).run(
            sizes.threads, show_progress=room_for_bar
        )

        members = search.members()
        if not members:
            training, members = cheapest_member(training, start.seed)
        ensemble = Ensemble(training, members, [self._weight(member) for member in members])
        if limit is not None and (count := ensemble.keepable(self.limits())) < len(members):
            notify(
                f"to stay within the memory limit of {format_size(limit)}: predictions will keep "
                f"the bags of {count} of the {len(members)} members, and rebuild the rest each time"
            )
        return Fitted(ensemble, kept)

    @property
    def _seconds(self) -> float:
        return math.inf if self.time_limit is None else parse_duration(self.time_limit)

    def _goal(self, shape: tuple[int, ...]) -> Goal:
        _, channels, length = shape
        pool, timed = channels * pool_size(length), self.time_limit is not None
        candidates, members = int(self.ensemble_size), int(self.max_ensemble_size)
        if timed:
            candidates = pool if self.filter_by_accuracy else channels * members
        if not self.filter_by_accuracy:
            members = candidates
        # Where the whole pool is sure to be built, its order is of no use.
        guided = bool(self.guided_selection) and (timed or candidates < pool)
        return Goal(min(candidates, pool), members, guided, self._seconds)

    def _training_set(self, series: Array | Overlapping, labels: Array, sample: int) -> TrainingSet:
        scored = min(sample, FAST_ESTIMATE_CASES) if self.fast_train_estimate else sample
        return TrainingSet(series, labels, sample, scored)

    def _weight(self, member: Member) -> float:
        return max(member.accuracy**4, sys.float_info.min) if self.use_weights else 1.0

    def _checkpoint(self, data: Batch, folds: Array | None, seed: int) -> SearchCheckpoint | None:
        if not self.checkpoint_path:
            return None
        settings = {k: value for k, value in plain_params(self).items() if k not in _UNCHECKED}
        settings["random_state"] = None if self.random_state is None else seed
        settings["time_limit"] = None if self.time_limit is None else self._seconds
        settings["memory_limit"] = self.limits().memory_limit
        return SearchCheckpoint(self.checkpoint_path, data, folds, settings)

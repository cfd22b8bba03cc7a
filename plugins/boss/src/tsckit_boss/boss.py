"""The full BOSS ensemble."""

import itertools

import numpy as np

from tsckit import Batch, define, progress, resolve_threads
from tsckit.data import Array
from tsckit.toolkit import WorkerPool
from tsckit_boss.base import DictionaryClassifier, Fitted
from tsckit_boss.ensemble import BagCache, Ensemble
from tsckit_boss.estimating import memory, timing
from tsckit_boss.estimating.timing import useful_threads
from tsckit_boss.kernel._kernels import Workspace
from tsckit_boss.members import Member, TopK, windows
from tsckit_boss.sampling import fold_bits
from tsckit_boss.training_set import TrainingSet

RETAINED_PERCENT = 92
MOST_MEMBERS = 500
_WINDOW_COST = 5  # in members: a window makes ten of them from one transform
_STRIDE = 7
_SCOUTS = 2  # windows that are scored before the threshold says which bags are worth keeping


@define
class BOSS(DictionaryClassifier):
    """Bag of SFA Symbols (Schäfer 2015): tries every window, and keeps those near the best."""

    keeps_words = True

    def choose_sizes(self, needs: memory.MemoryModel) -> memory.FitSizes:
        """All the cases, and as many threads as help and fit."""
        cases, channels, length = needs.shape
        tasks = channels * len(windows(length))
        threads = useful_threads(resolve_threads(self.n_jobs), tasks, _WINDOW_COST * cases * length)
        return memory.fit_to_machine(needs, memory.FitSizes(cases, cases, threads))

    def predict_seconds(self, data: Batch, sizes: memory.FitSizes) -> float:
        """Time a few windows, and scale up to all of them."""
        best = 0

        def probe(space: Workspace, window: int, turn: int, queries: Array) -> float:
            nonlocal best
            for _, _, correct, _ in space.score_window(0, window, _threshold(best), queries):
                best = max(best, correct)
            return 1

        training = TrainingSet(data.cases, data.y, sizes.sample, sizes.sample)
        tasks = data.cases.shape[1] * len(windows(data.cases.shape[2]))
        return timing.predict_seconds(training, sizes, tasks, probe, keeps_words=True)

    def _build(self, data: Batch, needs: memory.MemoryModel, seed: int, started: float) -> Fitted:
        cases, channels, length = needs.shape
        sizes = self.choose_sizes(needs)
        folds = fold_bits(data)
        training = TrainingSet(data.cases[np.arange(cases)], data.y.copy(), cases, cases, folds)
        best = [0] * channels
        found: list[list[Member]] = [[] for _ in range(channels)]
        cache = BagCache(needs.cache_bytes, {})  # saves the first prediction's time
        # Striding across the grid meets a good window, and so raises the threshold, early.
        grid = windows(length)
        order = [window for offset in range(_STRIDE) for window in grid[offset::_STRIDE]]
        tasks, scouts = list(itertools.product(range(channels), order)), order[:_SCOUTS]

        def work(space: Workspace, task: tuple[int, int]) -> None:
            # Scoring stops below a threshold that is never above the final one, so the order in
            # which the threads finish cannot change the ensemble.
            channel, window = task
            scores = space.score_window(channel, window, _threshold(best[channel]))
            for _, _, correct, _ in scores:
                best[channel] = max(best[channel], correct)
            for norm, word_length, correct, bag_bytes in scores:
                member = Member(channel, window, word_length, norm, 0, correct, cases, bag_bytes)
                found[channel].append(member)
                if window not in scouts and correct >= _threshold(best[channel]):
                    cache.offer(member, space.window_bags, word_length, norm)

        with (
            WorkerPool(
                sizes.threads, lambda token: training.workspace(token, keeps_words=True)
            ) as pool,
            progress("Fitting boss", len(tasks)) as bar,
        ):
            pool.run(work, tasks, bar.update)
        members = [member for candidates in found for member in retain(candidates)]
        held = {member: cache.held[member] for member in members if member in cache.held}
        return Fitted(Ensemble(training, members, [1.0] * len(members), held), np.arange(cases))


def retain(candidates: list[Member], most: int = MOST_MEMBERS) -> list[Member]:
    """The candidates of one channel that are near the best."""
    threshold = _threshold(max(member.correct for member in candidates))
    best = TopK(most)
    for member in sorted(candidates, key=lambda member: (not member.norm, member.window)):
        if member.correct >= threshold:
            best.offer(member)
    return best.members()


def _threshold(best: int) -> int:
    return -(-RETAINED_PERCENT * best // 100)

"""A fitted ensemble: its members' bags, built when first needed, and their votes."""

import bisect
import itertools
import math
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from tsckit import progress
from tsckit.data import Array, Codes, Floats, Overlapping
from tsckit.toolkit import CancelToken, WorkerPool
from tsckit_boss.estimating import memory
from tsckit_boss.estimating.memory import Limits
from tsckit_boss.estimating.timing import useful_threads
from tsckit_boss.kernel._kernels import Bags, Matcher, Workspace
from tsckit_boss.members import Member, from_table, to_table
from tsckit_boss.training_set import TrainingSet

_COPIED_VALUES = 2**18  # of windows that overlap, at one time
_ROUNDING = 1e-9  # far more than the relative error of a sum of weights
_FEW_CASES = 32  # not worth dividing between threads
_MOST_CASES_PER_TASK = 1024


class BagCache:
    """Bags within `room` bytes. What it holds changes no answer, so threads may race for the room.

    Attributes:
        held: The bags, by member. Each has been charged what it really takes.
    """

    def __init__(self, room: int, held: dict[Member, Bags]) -> None:
        self.held = dict(held)
        self._room = room - sum(bags.nbytes for bags in held.values())
        self._lock = threading.Lock()

    def offer(self, member: Member, build: Callable[..., Bags], *arguments: object) -> None:
        """Build a member's bags if they are expected to fit, and hold them if they do."""
        with self._lock:
            if member.bag_bytes > self._room:
                return
            self._room -= member.bag_bytes
        bags = build(*arguments)
        with self._lock:
            self._room += member.bag_bytes - bags.nbytes
            if self._room >= 0:
                self.held[member] = bags


class Ensemble:
    """Members, their weights and the training set. Several threads may predict at once."""

    def __init__(
        self,
        training: TrainingSet,
        members: list[Member],
        weights: list[float],
        from_fit: dict[Member, Bags] | None = None,
    ) -> None:
        self.training, self.members, self.weights = training, members, weights
        self._from_fit = from_fit or {}
        self._kept: list[Bags] | None = None
        # By process: a forked child would wait for ever on a lock that a parent's thread held.
        self._locks: dict[int, threading.Lock] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Ensemble, (self.training, self.members, self.weights)

    def vote(self, X: Floats | Overlapping, classes: int, limits: Limits) -> Floats:
        """Each class's share of the members' weight, for each case."""
        votes = self._tally(X, classes, limits, slice(None), math.inf)
        votes /= votes.sum(axis=1, keepdims=True)
        return votes

    def winners(self, X: Floats | Overlapping, classes: int, limits: Limits) -> Array:
        """The class that leads each case's `vote`, from only as many members as it takes."""
        margin = _ROUNDING * sum(self.weights)
        # Backwards, since long windows have few positions, which makes their members the quickest.
        votes = self._tally(X, classes, limits, slice(None, None, -1), margin)
        winners: Array = votes.argmax(axis=1)
        if set(self.weights) != {1}:  # the order of a sum of fractions may decide a near tie
            close = (votes >= votes.max(axis=1, keepdims=True) - margin).sum(axis=1) > 1
            if len(rows := np.flatnonzero(close)):
                tied = X.part(rows) if isinstance(X, Overlapping) else X[rows]
                winners[rows] = self.vote(tied, classes, limits).argmax(axis=1)
        return winners

    def bags(self, limits: Limits) -> Iterator[tuple[slice, list[Bags]]]:
        """The bags of all members, in order: those that are kept, then a few more at a time."""
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if self._kept is None:
                self._kept, self._from_fit = self._keep(limits), {}
        if self._kept:
            yield slice(len(self._kept)), self._kept
        if len(self._kept) < len(self.members):
            threads, _ = self._share(limits)
            with WorkerPool(threads, self.training.workspace) as pool:
                for begin in range(len(self._kept), len(self.members), threads):
                    part = slice(begin, begin + threads)
                    built = pool.run(_build, self.members[part])
                    yield part, built
                    built.clear()  # before the next are built, whoever still holds the list

    def keepable(self, limits: Limits) -> int:
        """How many members' bags there is the memory to keep between predictions."""
        return self._count_within(self._share(limits)[1])

    def bag_sizes(self) -> list[int]:
        """The bytes that each member's bags take."""
        return [member.bag_bytes for member in self.members]

    def leave_one_out(self, classes: int, limits: Limits) -> Floats:
        """For each kept case, the weight of the members scored on it that vote for each class."""
        training = self.training
        votes = np.zeros((len(training.labels), classes))

        def work(space: Workspace, member: Member) -> tuple[Codes, Codes]:
            return space.leave_one_out(*member.recipe, training.queries(member.seed))

        threads, _ = self._share(limits)
        with WorkerPool(threads, training.workspace) as pool:
            for begin in range(0, len(self.members), 4 * threads):
                part = slice(begin, begin + 4 * threads)
                found = pool.run(work, self.members[part])
                for (cases, neighbours), weight in zip(found, self.weights[part], strict=True):
                    votes[cases, training.labels[neighbours]] += weight
        return votes

    def get_state(self) -> dict[str, Any]:
        """Plain values from which `from_state` restores the ensemble."""
        members = {"members": to_table(self.members), "weights": np.array(self.weights)}
        return self.training._asdict() | members

    @classmethod
    def from_state(cls, state: Mapping[str, Any], shape: tuple[int, int], classes: int) -> Self:
        """Restore an ensemble for cases of this shape. Raises ValueError unless it is sound."""
        series, labels, sample, scored = (state[field] for field in TrainingSet._fields[:4])
        folds = state.get("folds")
        if series.dtype != np.float64 or series.shape[1:] != shape:
            raise ValueError("its training series do not match its shape")
        if not np.isfinite([series.min(), series.max()]).all():
            raise ValueError("its training series are not finite")
        if labels.dtype != np.int32 or labels.shape != series.shape[:1]:
            raise ValueError("its training labels do not match its series")
        if not 0 <= labels.min() <= labels.max() < classes:
            raise ValueError("its training labels do not match its classes")
        if folds is not None and (folds.dtype != np.uint16 or folds.shape != (len(series), 2)):
            raise ValueError("its folds do not match its series")
        if {type(sample), type(scored)} != {int} or not 0 < scored <= sample <= len(series):
            raise ValueError("its samples do not fit its training series")
        members, weights = from_table(state["members"], *shape, sample), state["weights"]
        if weights.shape != (len(members),) or not 0 < weights.min() <= weights.max() <= 1:
            raise ValueError("its weights do not match its members")
        return cls(TrainingSet(series, labels, sample, scored, folds), members, weights.tolist())

    def _count_within(self, room: int) -> int:
        return bisect.bisect(list(itertools.accumulate(self.bag_sizes())), room)

    def _keep(self, limits: Limits) -> list[Bags]:
        """The bags of as many of the first members as there is the memory for."""
        threads, room = self._share(limits)
        wanted, cache = self.members[: self._count_within(room)], BagCache(room, self._from_fit)
        if missing := [member for member in wanted if member not in cache.held]:
            with (
                WorkerPool(min(threads, len(missing)), self.training.workspace) as pool,
                progress("Building bags", len(missing)) as bar,
            ):
                pool.run(lambda space, m: cache.offer(m, _build, space, m), missing, bar.update)
        return [cache.held[m] for m in itertools.takewhile(cache.held.__contains__, wanted)]

    def _tally(
        self, X: Floats | Overlapping, classes: int, limits: Limits, order: slice, margin: float
    ) -> Floats:
        """The weight for each class. A case's vote ends once it is sure to be won by `margin`."""
        votes = np.zeros((len(X), classes))
        limited = limits.memory_limit is not None and len(X) > _FEW_CASES
        threads = self._share(limits)[0] if limited else limits.threads
        size = max(1, _COPIED_VALUES // X[0].size if isinstance(X, Overlapping) else len(X))
        for part, bags in self.bags(limits):
            weights, to_come = self.weights[part][order], sum(self.weights[part.start :]) + margin
            for rows in (slice(start, start + size) for start in range(0, len(X), size)):
                self._add_votes(X[rows], bags[order], weights, votes[rows], to_come, threads)
        return votes

    def _share(self, limits: Limits) -> tuple[int, int]:
        """The threads for building members, and the bytes for keeping their bags."""
        training = self.training
        needs = memory.MemoryModel(training.series.shape, keeps_words=False)
        threads = useful_threads(limits.threads, len(self.members), training.values)
        sizes = memory.FitSizes(len(training.labels), training.sample, threads)
        bags = sum(self.bag_sizes())
        return memory.share_for_prediction(needs, sizes, limits.memory_limit, bags)

    def _add_votes(
        self,
        X: Floats,
        bags: list[Bags],
        weights: list[float],
        votes: Floats,
        to_come: float,
        threads: int,
    ) -> None:
        """Threads split the cases, so each case adds up its votes in the same order."""

        def work(token: CancelToken, cases: slice) -> None:
            matcher = Matcher(X[cases], self.training.sample, token)
            matcher.vote(bags, weights, self.training.labels, votes[cases], to_come)

        if len(X) <= _FEW_CASES:
            work(CancelToken(), slice(None))
            return
        parts = 2 * threads if threads > 1 else 1
        step = min(_MOST_CASES_PER_TASK, -(-len(X) // (parts * _FEW_CASES)) * _FEW_CASES)
        tasks = [slice(begin, begin + step) for begin in range(0, len(X), step)]
        threads = useful_threads(threads, len(tasks), step * X.shape[2] * len(bags) // 4)
        with WorkerPool(threads) as pool, progress("Predicting", len(tasks)) as bar:
            pool.run(work, tasks, bar.update)


def _build(space: Workspace, member: Member) -> Bags:
    return space.build_bags(*member.recipe)

"""A fitted ensemble: its members' bags, built when first needed, and their votes."""

import bisect
import itertools
import threading
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from tsckit import progress
from tsckit.data import Floats
from tsckit_boss.crew import Crew, useful_threads
from tsckit_boss.estimating import memory
from tsckit_boss.kernel._kernels import Bags, Brake, Matcher, Workspace
from tsckit_boss.members import Member, from_table, to_table
from tsckit_boss.training_set import TrainingSet

_BLOCK = 32  # cases that the kernels transform together
_MOST_CASES_PER_TASK = 1024


class Allowance(NamedTuple):
    """What an ensemble may use while it predicts."""

    threads: int
    memory_limit: int | None


class Ensemble:
    """Members, their weights and the training set. Several threads may predict at once."""

    def __init__(self, training: TrainingSet, members: list[Member], weights: list[float]) -> None:
        self.training, self.members, self.weights = training, members, weights
        self._kept: list[Bags] | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Ensemble, (self.training, self.members, self.weights)

    def vote(self, X: Floats, classes: int, allowance: Allowance) -> Floats:
        """Each class's share of the members' weight, for each case."""
        votes = np.zeros((len(X), classes))
        limited = allowance.memory_limit is not None and len(X) > _BLOCK
        threads = self._share(allowance)[0] if limited else allowance.threads
        for part, bags in self.bags(allowance):
            self._add_votes(X, bags, self.weights[part], votes, threads)
        votes /= votes.sum(axis=1, keepdims=True)
        return votes

    def bags(self, allowance: Allowance) -> Iterator[tuple[slice, list[Bags]]]:
        """The bags of all members, in order: those that are kept, then a few more at a time."""
        with self._lock:
            if self._kept is None:
                self._kept = self.build(self.members[: self.keepable(allowance)], allowance)
        if self._kept:
            yield slice(len(self._kept)), self._kept
        if len(self._kept) < len(self.members):
            threads, _ = self._share(allowance)
            with Crew(threads, self.training.workspace) as crew:
                for begin in range(len(self._kept), len(self.members), threads):
                    part = slice(begin, begin + threads)
                    built = _build(crew, self.members[part])
                    yield part, built
                    built.clear()  # before the next are built, whoever still holds the list

    def build(self, members: list[Member], allowance: Allowance) -> list[Bags]:
        """The bags of some members."""
        if not members:
            return []
        with Crew(min(len(members), self._share(allowance)[0]), self.training.workspace) as crew:
            return _build(crew, members)

    def keepable(self, allowance: Allowance) -> int:
        """How many members' bags there is the memory to keep between predictions."""
        totals = list(itertools.accumulate(self.bag_sizes()))
        return bisect.bisect(totals, self._share(allowance)[1])

    def bag_sizes(self) -> list[int]:
        """The bytes that each member's bags take."""
        return [member.bag_bytes for member in self.members]

    def leave_one_out(self, classes: int, allowance: Allowance) -> Floats:
        """For each kept case, the weight of the members scored on it that vote for each class."""
        training = self.training
        votes = np.zeros((len(training.labels), classes))
        found = {}

        def work(space: Workspace, number: int) -> None:
            member = self.members[number]
            found[number] = space.leave_one_out(*member.recipe, training.queries(member.seed))

        threads, _ = self._share(allowance)
        with Crew(threads, training.workspace) as crew:
            for begin in range(0, len(self.members), 4 * threads):
                numbers = range(len(self.members))[begin : begin + 4 * threads]
                crew.run(work, numbers)
                for number in numbers:  # in order, so that the sums do not depend on the threads
                    cases, neighbours = found.pop(number)
                    votes[cases, training.labels[neighbours]] += self.weights[number]
        return votes

    def get_state(self) -> dict[str, Any]:
        """Plain values from which `from_state` restores the ensemble."""
        members = {"members": to_table(self.members), "weights": np.array(self.weights)}
        return self.training._asdict() | members

    @classmethod
    def from_state(cls, state: Mapping[str, Any], shape: tuple[int, int], classes: int) -> Self:
        """Restore an ensemble for cases of this shape. Raises ValueError unless it is sound."""
        series, labels, sample, scored = (state[field] for field in TrainingSet._fields)
        if series.dtype != np.float64 or series.shape[1:] != shape:
            raise ValueError("its training series do not match its shape")
        if not np.isfinite([series.min(), series.max()]).all():
            raise ValueError("its training series are not finite")
        if labels.dtype != np.int32 or labels.shape != series.shape[:1]:
            raise ValueError("its training labels do not match its series")
        if not 0 <= labels.min() <= labels.max() < classes:
            raise ValueError("its training labels do not match its classes")
        if {type(sample), type(scored)} != {int} or not 0 < scored <= sample <= len(series):
            raise ValueError("its samples do not fit its training series")
        members, weights = from_table(state["members"], *shape, sample), state["weights"]
        if weights.shape != (len(members),) or not 0 < weights.min() <= weights.max() <= 1:
            raise ValueError("its weights do not match its members")
        return cls(TrainingSet(series, labels, sample, scored), members, weights.tolist())

    def _share(self, allowance: Allowance) -> tuple[int, int]:
        """The threads for building members, and the bytes for keeping their bags."""
        training = self.training
        footprint = memory.Footprint(training.series.shape, keeps_words=False)
        threads = useful_threads(allowance.threads, len(self.members), training.values)
        plan = memory.Plan(len(training.labels), training.sample, threads)
        bags = sum(self.bag_sizes())
        return memory.share_for_prediction(footprint, plan, allowance.memory_limit, bags)

    def _add_votes(
        self, X: Floats, bags: list[Bags], weights: list[float], votes: Floats, threads: int
    ) -> None:
        """Threads split the cases, so each case adds up its votes in the same order."""

        def work(brake: Brake, cases: slice) -> None:
            matcher = Matcher(X[cases], self.training.sample, brake)
            matcher.vote(bags, weights, self.training.labels, votes[cases])

        if len(X) <= _BLOCK:
            return work(Brake(), slice(None))
        step = min(_MOST_CASES_PER_TASK, -(-len(X) // (2 * threads * _BLOCK)) * _BLOCK)
        tasks = [slice(begin, begin + step) for begin in range(0, len(X), step)]
        threads = useful_threads(threads, len(tasks), step * X.shape[2] * len(bags) // 4)
        done = itertools.count(threads, threads)
        with Crew(threads, lambda brake: brake) as crew, progress("Predicting", len(tasks)) as bar:
            return crew.run(work, tasks, lambda: bar.update(next(done)))


def _build(crew: Crew[Workspace], members: list[Member]) -> list[Bags]:
    built = {}

    def work(space: Workspace, number: int) -> None:
        built[number] = space.build_bags(*members[number].recipe)

    with progress("Building bags", len(members)) as bar:
        crew.run(work, range(len(members)), lambda: bar.update(len(built)))
    return [built[number] for number in range(len(members))]

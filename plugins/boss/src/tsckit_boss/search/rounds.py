"""RBOSS's search: rounds of candidates, scored in parallel and admitted in order."""

import contextlib
import itertools
import math
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tsckit.toolkit import Cancelled, WorkerPool
from tsckit_boss.kernel._kernels import Workspace, random_numbers
from tsckit_boss.members import Member, Recipe, TopK
from tsckit_boss.search.selection import Candidates, GuidedCandidates
from tsckit_boss.training_set import TrainingSet

# Guidance learns between rounds only, so that the threads cannot change what it picks.
ROUND = 20
# On long series the shortest windows can take a hundred times as long as the others.
_MOST_TIME_FOR_ONE = 0.15


class Goal(NamedTuple):
    """What to search for.

    Attributes:
        candidates: How many to build, over all channels.
        members: How many of the best to keep for each channel.
        guided: Whether a surrogate picks the candidates.
        seconds: The time limit, which may be infinite.
    """

    candidates: int
    members: int
    guided: bool
    seconds: float

    @property
    def timed(self) -> bool:
        """Whether time may run out first."""
        return self.seconds < math.inf


class Search:
    """The state of one search.

    Attributes:
        scored: Every candidate so far, by its recipe, with those known from a checkpoint.
        built: The number of candidates in the rounds that are over.
    """

    def __init__(
        self, training: TrainingSet, goal: Goal, seed: int, known: Iterable[Member] = ()
    ) -> None:
        _, channels, length = training.series.shape
        self.training, self.goal = training, goal
        self.scored = {member.recipe: member for member in known}
        self.built = 0
        kind = GuidedCandidates if goal.guided else Candidates
        seeds = random_numbers(seed, channels).tolist()
        self._candidates = [kind(channel, length, seeds[channel]) for channel in range(channels)]
        self._best = [TopK(goal.members) for _ in range(channels)]
        self._needed = [0] * channels
        self._seconds: dict[Recipe, float] = {}
        self._round: list[Recipe] = []

    def run(self, pool: WorkerPool[Workspace], report: Callable[[int], object] | None) -> None:
        """Search until the goal is met, or the pool's token stops a candidate."""
        size = ROUND if self.goal.guided else max(2 * ROUND, 4 * pool.threads)
        while self.built < self.goal.candidates:
            self._round = self._pick(min(size, self.goal.candidates - self.built))
            tasks = [recipe for recipe in self._round if recipe not in self.scored]
            if pool.threads > 1 and not self.goal.timed:
                tasks.sort(key=lambda recipe: recipe[1])  # the slowest first, to finish together
            with contextlib.suppress(Cancelled):  # what was scored in time still counts
                pool.run(self._score, tasks, report)
            finished = [self.scored[recipe] for recipe in self._round if recipe in self.scored]
            for member in finished:
                if member.correct >= 0:
                    self._candidates[member.channel].learn(member)
                    self._best[member.channel].offer(member)
            self.built += len(finished)
            if len(finished) < len(self._round):
                return
            if not self.goal.guided:  # a surrogate needs the poor scores in full too
                self._needed = [best.needed for best in self._best]

    def members(self) -> list[Member]:
        """The best so far."""
        return [member for best in self._best for member in best.members()]

    def rescoring_seconds(self) -> float:
        """The thread time that it would take to score again all that may end up as members."""
        recipes = {*(member.recipe for member in self.members()), *self._round} & self.scored.keys()
        known = list(self._seconds.values())
        usual = sum(known) / max(1, len(known))
        costs = sorted((self._seconds.get(recipe, usual) for recipe in recipes), reverse=True)
        return sum(costs[: self.goal.members * len(self._candidates)])

    def _pick(self, count: int) -> list[Recipe]:
        """The channels take turns. They have equally many settings, so they run out together."""
        channels = len(self._candidates)
        picks = [
            self._candidates[(self.built + turn) % channels].take(len(range(turn, count, channels)))
            for turn in range(min(count, channels))
        ]
        return [recipe for row in itertools.zip_longest(*picks) for recipe in row if recipe]

    def _score(self, space: Workspace, recipe: Recipe) -> None:
        started = time.perf_counter()
        training = self.training
        needed, queries = self._needed[recipe[0]], training.queries(recipe[4])
        most_seconds = _MOST_TIME_FOR_ONE * self.goal.seconds
        correct, bag_bytes = space.score_member(*recipe, needed, queries, most_seconds)
        self._seconds[recipe] = time.perf_counter() - started
        self.scored[recipe] = Member(*recipe, correct, training.scored, bag_bytes)

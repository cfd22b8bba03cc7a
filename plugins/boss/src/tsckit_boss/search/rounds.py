"""RBOSS's search: rounds of candidates, scored in parallel and admitted in order."""

import itertools
import math
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tsckit_boss.crew import Crew
from tsckit_boss.kernel._kernels import Workspace, random_numbers
from tsckit_boss.members import Member, Recipe, Roster
from tsckit_boss.search.selection import GuidedPool, Pool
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
        kind = GuidedPool if goal.guided else Pool
        seeds = random_numbers(seed, channels).tolist()
        self._pools = [kind(channel, length, seeds[channel]) for channel in range(channels)]
        self._rosters = [Roster(goal.members) for _ in range(channels)]
        self._needed = [0] * channels
        self._seconds: dict[Recipe, float] = {}
        self._round: list[Recipe] = []

    def run(self, crew: Crew[Workspace], between: Callable[[], object] | None) -> None:
        """Search until the goal is met, or the crew's brake stops a candidate."""
        size = ROUND if self.goal.guided else max(2 * ROUND, 4 * crew.threads)
        while self.built < self.goal.candidates:
            self._round = self._pick(min(size, self.goal.candidates - self.built))
            tasks = [recipe for recipe in self._round if recipe not in self.scored]
            if crew.threads > 1 and not self.goal.timed:
                tasks.sort(key=lambda recipe: recipe[1])  # the slowest first, to finish together
            crew.run(self._score, tasks, between)
            finished = [self.scored[recipe] for recipe in self._round if recipe in self.scored]
            for member in finished:
                if member.correct >= 0:
                    self._pools[member.channel].learn(member)
                    self._rosters[member.channel].offer(member)
            self.built += len(finished)
            if len(finished) < len(self._round):
                return
            if not self.goal.guided:  # a surrogate needs the poor scores in full too
                self._needed = [roster.needed for roster in self._rosters]

    def members(self) -> list[Member]:
        """The best so far."""
        return [member for roster in self._rosters for member in roster.members()]

    def rescoring_seconds(self) -> float:
        """The thread time that it would take to score again all that may end up as members."""
        recipes = {*(member.recipe for member in self.members()), *self._round} & self.scored.keys()
        known = list(self._seconds.values())
        usual = sum(known) / max(1, len(known))
        costs = sorted((self._seconds.get(recipe, usual) for recipe in recipes), reverse=True)
        return sum(costs[: self.goal.members * len(self._pools)])

    def _pick(self, count: int) -> list[Recipe]:
        """The channels take turns. Their pools are of one size, so they run out together."""
        channels = len(self._pools)
        picks = [
            self._pools[(self.built + turn) % channels].take(len(range(turn, count, channels)))
            for turn in range(min(count, channels))
        ]
        return [recipe for row in itertools.zip_longest(*picks) for recipe in row if recipe]

    def _score(self, space: Workspace, recipe: Recipe) -> None:
        started = time.perf_counter()
        training = self.training
        needed, queries = self._needed[recipe[0]], training.queries(recipe[4])
        patience = _MOST_TIME_FOR_ONE * self.goal.seconds
        correct, bag_bytes = space.score_member(*recipe, needed, queries, patience)
        self._seconds[recipe] = time.perf_counter() - started
        self.scored[recipe] = Member(*recipe, correct, training.scored, bag_bytes)

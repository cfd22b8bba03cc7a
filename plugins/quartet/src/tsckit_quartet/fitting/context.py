"""What the members of one fit share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tsckit.data import Array, Floats
from tsckit_quartet.arrays import feature_table
from tsckit_quartet.features.transform import Recipe, Sample, Transform
from tsckit_quartet.features.views import SERIES, Views
from tsckit_quartet.fitting.cases import Cases
from tsckit_quartet.fitting.planning import Plan
from tsckit_quartet.fitting.workers import Workers
from tsckit_quartet.kernel._kernels import LANES
from tsckit_quartet.model.ensemble import case_blocks
from tsckit_quartet.model.members import Member
from tsckit_quartet.model.scaler import Scaler


class Fit(NamedTuple):
    """One fit in progress.

    Attributes:
        plan: Its sizes.
        cases: All that it learns from.
        scaler: Prepares their series.
        sample: The cases that transforms are drawn from.
        folds: Each case's fold, if any member is tested by folds.
        tested: The positions of the cases whose left-out answers calibrate the model.
        workers: Its threads.
    """

    plan: Plan
    cases: Cases
    scaler: Scaler
    sample: Sample
    folds: Array
    tested: Array
    workers: Workers

    def draw(
        self, recipes: tuple[Recipe, ...], random: np.random.Generator
    ) -> tuple[Transform, ...]:
        """A transform from each recipe."""
        tasks = list(zip(recipes, random.spawn(len(recipes)), strict=True))
        token = self.workers.token
        return tuple(
            self.workers.run(lambda task: task[0].draw(self.sample, task[1], token), tasks)
        )

    def for_blocks(
        self, cases: Cases, work: Callable[[Views, slice], None], operations: float = 0
    ) -> None:
        """Call `work` with each block of scaled cases, and its place. `operations` is per case."""

        def read(block: slice) -> None:
            if cases is self.cases and len(cases) == len(self.sample.y):  # all are scaled already
                work(Views(self.sample.views[SERIES][block]), block)
            else:
                work(Views(self.scaler.scale(cases.data, cases.rows[block])), block)

        blocks = case_blocks(len(cases), self.plan.shape, self.workers.threads)
        self.workers.run(read, blocks, operations * len(cases))

    def scores(self, member: Member, positions: Array) -> Floats:
        """A member's scores for the cases at some positions."""
        scores, token = np.empty((len(positions), self.cases.classes)), self.workers.token
        widest = max(transform.size for transform in member.transforms)

        def score(views: Views, block: slice) -> None:
            table = feature_table(widest, LANES)
            scores[block] = member.scores(views, self.cases.classes, table, token)

        self.for_blocks(self.cases.take(positions), score)
        return scores

"""Grows a forest of extremely randomised trees."""

import numpy as np

from tsckit.data import Array, Floats
from tsckit_quartet.arrays import aligned_zeros, feature_table, round_up, slices
from tsckit_quartet.features.transform import Transform
from tsckit_quartet.features.views import Views
from tsckit_quartet.fitting.calibration import LeftOut, sharpness
from tsckit_quartet.fitting.cases import Cases
from tsckit_quartet.fitting.context import Fit
from tsckit_quartet.fitting.planning import TEST_TREES, ForestDesign
from tsckit_quartet.kernel import _kernels
from tsckit_quartet.kernel._kernels import LANES
from tsckit_quartet.model.members import LEAF, Forest, softmax

_TREES_PER_TASK = 5


class Grower:
    """Holds the features of some cases, and grows trees on any of those cases."""

    def __init__(
        self, fit: Fit, design: ForestDesign, transform: Transform, cases: Cases,
        random: np.random.Generator,
    ) -> None:  # fmt: skip
        self._fit, self._design, self._cases, self._random = fit, design, cases, random
        self._transform = transform
        # A node draws whole bundles of features, so the bundles are made at random.
        self._order = np.resize(random.permutation(transform.size), round_up(transform.size, LANES))
        self._table = aligned_zeros(len(self._order) // LANES, len(cases), LANES)
        self._uniforms = random.random(_kernels.UNIFORM_COUNT, np.float32)

        def store(views: Views, block: slice) -> None:
            series, features = views[transform.view], feature_table(transform.size, LANES)
            for part in slices(len(views), LANES):
                transform.write(series[part], features, fit.workers.token)
                first, count = block.start + part.start, part.stop - part.start
                _kernels.bundle_features(features, self._order, self._table, first, count)

        fit.for_blocks(cases, store, design.recipe.operations(*fit.plan.shape))

    def grow(self, count: int, allowed: Array) -> Forest:
        """`count` trees on the cases at the allowed positions."""
        cases, workers, shape = self._cases, self._fit.workers, self._fit.plan.shape
        rows = allowed[np.argsort(cases.y[allowed], kind="stable")].astype(np.int32)
        weights = cases.weights[rows] / cases.weights[rows].mean()
        is_even = np.ptp(weights) == 0
        seeds = self._random.integers(2**63, size=count).tolist()
        draws = self._design.draws(len(cases), *shape)

        def describe(tree: int) -> tuple[Array, int, float]:
            own = rows if is_even else _repeated(rows, weights, seeds[tree])
            # Cases that no feature tells apart get each class's share of the trees.
            return own, seeds[tree], (tree + 0.5) / count

        def grow_some(part: slice) -> list[Array]:
            trees = [describe(tree) for tree in range(part.start, part.stop)]
            return _kernels.grow_trees(
                self._table, cases.y, self._uniforms, draws, trees, workers.token
            )

        operations = count * self._design.tree_operations(len(rows), *shape)
        grown = workers.run(grow_some, slices(count, _TREES_PER_TASK), operations)
        return self._forest([nodes for part in grown for nodes in part])

    def _forest(self, trees: list[Array]) -> Forest:
        """Join trees, and number their features as the transform does."""
        nodes = np.concatenate(trees)
        nodes[:, 0] = np.append(self._order, LEAF).astype(np.int32)[nodes[:, 0]]
        return Forest((self._transform,), nodes, _starts(trees), 1.0, np.zeros(self._cases.classes))


def fit_forest(
    fit: Fit, design: ForestDesign, random: np.random.Generator
) -> tuple[Forest, Floats]:
    """A calibrated forest, and its left-out probabilities for the tested cases."""
    (transform,), plan = fit.draw((design.recipe,), random), fit.plan
    parts: list[Forest] = []
    for trees in slices(design.trees, -(-design.trees // plan.tree_rounds(design))):
        # When there are too many cases to hold, each round of trees has its own sample.
        cases = fit.cases.sample(plan.tree_cases, int(random.integers(2**31)))
        grower = Grower(fit, design, transform, cases, random)
        if not parts:
            scores, intercepts = _test_by_folds(fit, grower, cases), _untilting(fit, cases)
        parts.append(grower.grow(trees.stop - trees.start, np.arange(len(cases))))
        del grower
    nodes = [part.nodes for part in parts]
    roots = [part.roots + start for part, start in zip(parts, _starts(nodes), strict=True)]
    power = sharpness(LeftOut(fit.cases.take(fit.tested), scores), 1.0)
    forest = Forest((transform,), np.concatenate(nodes), np.concatenate(roots), power, intercepts)
    return forest, softmax(power * scores + intercepts)


def _untilting(fit: Fit, sample: Cases) -> Floats:
    """Intercepts that undo a sample's favour to rare classes, once the vote has been sharpened."""
    counts = fit.cases.stood_for(sample)
    intercepts: Floats = np.log(np.where(counts > 0, counts / counts.max(), 1))
    return intercepts / (fit.plan.design.power or 1)


def _test_by_folds(fit: Fit, grower: Grower, held: Cases) -> Floats:
    """Score each tested case with a small forest that has not seen its fold."""
    scores, tested_folds = np.zeros((len(fit.tested), fit.cases.classes)), fit.folds[fit.tested]
    held_folds = fit.folds[np.searchsorted(fit.cases.rows, held.rows)]
    for fold in np.flatnonzero(np.bincount(tested_folds)):
        if len(allowed := np.flatnonzero(held_folds != fold)):
            left_out = tested_folds == fold
            scores[left_out] = fit.scores(grower.grow(TEST_TREES, allowed), fit.tested[left_out])
    return scores


def _repeated(rows: Array, weights: Floats, seed: int) -> Array:
    """Each row as often as its weight says, rounded at random. The weights have a mean of 1."""
    counts = weights + np.random.default_rng(seed).random(len(rows))
    return np.repeat(rows, counts.astype(np.intp))


def _starts(parts: list[Array]) -> Array:
    return np.cumsum([0, *map(len, parts[:-1])], dtype=np.int32)

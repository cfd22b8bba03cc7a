"""Fits a linear head by weighted ridge regression on targets of +1 and -1.

With few cases there is an equation for each case, which also gives every left-out score exactly.
With many there is one for each feature, and the cases pass through in chunks.
"""

from typing import NamedTuple

import numpy as np

from tsckit.data import Array, Floats
from tsckit_quartet.arrays import feature_table, round_up, slices
from tsckit_quartet.features.transform import Recipe, Transform
from tsckit_quartet.features.views import Views
from tsckit_quartet.fitting import matrices
from tsckit_quartet.fitting.calibration import LeftOut, sharpness
from tsckit_quartet.fitting.cases import Cases
from tsckit_quartet.fitting.context import Fit
from tsckit_quartet.fitting.workers import Workers
from tsckit_quartet.kernel import _kernels
from tsckit_quartet.model.members import Head, feature_rows, softmax

PENALTY = 0.03  # times the mean squared length of a case's features
_USUAL_SHARPNESS = 4.0
_VALUES_PER_TASK = 2**20


class Solution(NamedTuple):
    """Features x classes of weights for the scaled features, and the intercepts."""

    weights: Array
    intercepts: Floats


class Features:
    """Makes tables of one head's scaled features. The first table decides the scaling."""

    def __init__(self, fit: Fit, recipes: tuple[Recipe, ...], random: np.random.Generator) -> None:
        self._fit, self.transforms = fit, fit.draw(recipes, random)
        self._operations = sum(recipe.operations(*fit.plan.shape) for recipe in recipes)
        self._parts = list(zip(self.transforms, feature_rows(self.transforms), strict=True))
        self.size = self._parts[-1][1].stop
        self._scaling, self._has_scaling = np.empty((self.size, 3), np.float32), False

    def write(self, cases: Cases, table: Array) -> None:
        """Fill a `feature_table`. Each case is multiplied by the root of its weight."""
        workers, roots = self._fit.workers, np.zeros(table.shape[1], np.float32)
        roots[: len(cases)] = np.sqrt(cases.weights)

        def transform_block(views: Views, block: slice) -> None:
            for transform, rows in self._parts:
                transform.write(views[transform.view], table[rows, block.start :], workers.token)

        def scale(task: tuple[Transform, slice]) -> None:
            rule, rows = task[0].rule, task[1]
            _kernels.scale_rows(
                table[rows], rule, self._scaling[rows], roots, not self._has_scaling
            )

        self._fit.for_blocks(cases, transform_block, self._operations)
        step = max(1, _VALUES_PER_TASK // len(roots))
        workers.run(scale, [(t, s) for t, r in self._parts for s in slices(r.stop, step, r.start)])
        self._has_scaling = True

    def head(self, solution: Solution, factor: float = 1) -> Head:
        """The head that gives the solution's scores, times a factor, from unscaled features."""
        centres, gains, means = self._scaling.T
        classes = len(solution.intercepts)
        weights = np.zeros((self.size, round_up(classes, _kernels.CLASS_STEP)), np.float32)
        np.multiply(solution.weights.T, factor * gains, out=weights.T[:classes], order="C")
        intercepts = factor * (solution.intercepts - means.copy() @ solution.weights)
        return Head(self.transforms, centres.copy(), weights, intercepts)


def fit_head(
    fit: Fit, recipes: tuple[Recipe, ...], random: np.random.Generator
) -> tuple[Head, Floats]:
    """A calibrated head, and its left-out probabilities for the tested cases."""
    features = Features(fit, recipes, random)
    solved = _solve_in_chunks(fit, features, random) if fit.plan.chunk else _solve(fit, features)
    if solved is None:
        return _class_frequencies(fit, features)
    solution, scores = solved
    factor = sharpness(LeftOut(fit.cases.take(fit.tested), scores), _USUAL_SHARPNESS)
    return features.head(solution, factor), softmax(factor * scores)


def _class_frequencies(fit: Fit, features: Features) -> tuple[Head, Floats]:
    """The head for features that never vary."""
    cases = fit.cases
    shares = np.bincount(cases.y, cases.weights, cases.classes) / cases.weights.sum()
    nothing = np.zeros((features.size, cases.classes), np.float32)
    head = features.head(Solution(nothing, np.log(shares + 1e-30)))
    return head, np.tile(shares, (len(fit.tested), 1))


def _targets(cases: Cases) -> Floats:
    """Classes x cases."""
    return np.where(cases.y == np.arange(cases.classes)[:, None], 1.0, -1.0)


def _factor_with_penalty(
    square: Array, penalty: float, penalised: int, workers: Workers
) -> tuple[Array, float]:
    """The Cholesky factor with the penalty on the start of the diagonal, raised if it must be."""
    factor = np.empty(square.shape, np.float32)
    while np.isfinite(penalty):
        factor[:] = square
        factor.ravel()[:: len(factor) + 1][:penalised] += penalty
        if matrices.factorise(factor, workers):
            return factor, penalty
        penalty *= 10
    raise FloatingPointError("the features are not finite")


def _solve(fit: Fit, features: Features) -> tuple[Solution, Floats] | None:
    """The solution and the left-out scores, from the products of all pairs of cases."""
    cases, workers, count = fit.cases, fit.workers, len(fit.cases)
    table = feature_table(features.size, count)
    features.write(cases, table)
    table, square = table[:, :count], np.zeros((count, count), np.float32)
    matrices.add_feature_square(table.T, square, workers)
    if not (scale := float(square.trace(dtype=np.float64)) / count):
        return None

    # Centring has emptied the direction of the intercept. Filling it keeps the matrix well
    # conditioned, and changes no weight.
    roots = np.sqrt(cases.weights)
    constant = (roots / np.linalg.norm(roots)).astype(np.float32)[:, None]
    matrices.add_square(constant, square, workers, scale)
    factor, penalty = _factor_with_penalty(square, PENALTY * scale, count, workers)
    del square
    targets = _targets(cases)
    intercepts = targets @ cases.weights / cases.weights.sum()
    duals = matrices.solve(factor, (targets - intercepts[:, None]) * roots)
    solution = Solution(matrices.product(table, duals, workers), intercepts)
    del table
    root = matrices.inverse_root(factor, workers)
    del factor
    misses = _left_out_misses(fit, root, constant / np.float32(scale + penalty) ** 0.5, duals)
    return solution, (targets - misses / roots).T[fit.tested]


def _left_out_misses(fit: Fit, root: Array, filled: Array, duals: Array) -> Array:
    """Classes x cases: how far each would miss its targets if its whole group were left out.

    That is its group's duals, solved against its group's block of `root @ root.T`, the inverse
    matrix, less `filled @ filled.T`, the part that the intercept's direction added.
    """
    diagonal = np.einsum("ij,ij->i", root, root) - filled[:, 0] ** 2
    misses: Array = duals / np.maximum(diagonal, 1e-30)
    if fit.cases.groups is None:
        return misses
    units = fit.cases.held_out_together()
    ends = np.bincount(units).cumsum()
    for rows in np.split(np.argsort(units, kind="stable"), ends[:-1]):
        if 1 < len(rows) < len(units):
            block = np.zeros((len(rows), len(rows)), np.float32)
            matrices.add_square(root[rows, rows[0] :], block, fit.workers)
            matrices.add_square(filled[rows], block, fit.workers, -1)
            rounding = 1e-7 * float(diagonal[rows].max()) + 1e-30
            factor, _ = _factor_with_penalty(block, rounding, len(rows), fit.workers)
            misses[:, rows] = matrices.solve(factor, duals[:, rows])
    return misses


def _solve_in_chunks(
    fit: Fit, features: Features, random: np.random.Generator
) -> tuple[Solution, Floats] | None:
    """The solution, and the scores of the first fold from a solution without it."""
    cases, workers, size = fit.cases, fit.workers, features.size
    # Below the features come a constant and the targets, so one product gives every sum.
    table = feature_table(size + 1 + cases.classes, fit.plan.chunk)
    sums = np.zeros((len(table), len(table)), np.float32)
    features.write(cases.sample(fit.plan.chunk, int(random.integers(2**31))), table[:size])
    if not table.any():
        return None

    def add(positions: Array) -> None:
        for part in slices(len(positions), fit.plan.chunk):
            chunk = cases.take(positions[part])
            features.write(chunk, table[:size])
            filled, roots = table[:, : len(chunk)], np.sqrt(chunk.weights)
            filled[size], filled[size + 1 :] = roots, _targets(chunk) * roots
            matrices.add_feature_square(filled, sums, workers)

    def solve() -> Solution:
        scale = float(sums.diagonal()[:size].sum(dtype=np.float64) / sums[size, size])
        square, sides = sums[: size + 1, : size + 1], sums[size + 1 :, : size + 1]
        factor, _ = _factor_with_penalty(square, PENALTY * scale + 1e-30, size, workers)
        solved = matrices.solve(factor, sides).T
        return Solution(solved[:size], solved[size].astype(np.float64))

    add(np.flatnonzero(fit.folds != 0))
    scores = np.empty((0, cases.classes))
    if len(fit.tested):
        scores = fit.scores(features.head(solve()), fit.tested)
    add(np.flatnonzero(fit.folds == 0))
    return solve(), scores

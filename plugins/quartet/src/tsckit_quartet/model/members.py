"""The two kinds of member: a linear head over transforms, and a forest over one.

Each gives scores, whose softmax is its probabilities.
"""

import attrs
import numpy as np

from tsckit.data import Array, Floats
from tsckit.toolkit import CancelToken
from tsckit_quartet.arrays import require, require_array, round_up, slices
from tsckit_quartet.features.transform import Transform
from tsckit_quartet.features.views import Views
from tsckit_quartet.kernel import _kernels
from tsckit_quartet.kernel._kernels import CLASS_STEP, LANES

LEAF = -1
SHARPEST = 1000.0


@attrs.frozen(eq=False)
class Head:
    """Scores that are linear in the features.

    Attributes:
        transforms: Their features stand one after another.
        centres: What is subtracted from each feature.
        weights: Features x classes, with the classes padded to a multiple of CLASS_STEP.
        intercepts: For each class.
    """

    transforms: tuple[Transform, ...]
    centres: Array
    weights: Array
    intercepts: Floats

    def scores(self, views: Views, classes: int, table: Array, token: CancelToken) -> Floats:
        """Cases x classes. `table` is room for one vector of cases of any of its transforms."""
        scores = np.zeros((len(views), self.weights.shape[1]))
        for transform, rows in zip(self.transforms, feature_rows(self.transforms), strict=True):
            series, features = views[transform.view], table[: transform.size]
            centres, weights = self.centres[rows], self.weights[rows]
            for cases in slices(len(views), LANES):
                transform.write(series[cases], features, token)
                _kernels.add_scores(features, transform.rule, centres, weights, scores[cases])
        return scores[:, :classes] + self.intercepts

    def check(self, classes: int) -> None:
        """Raise ValueError unless it has a weight for each feature and class."""
        size = sum(transform.size for transform in self.transforms)
        require_array("centres", self.centres, np.float32, (size,))
        require_array("weights", self.weights, np.float32, (size, round_up(classes, CLASS_STEP)))
        require_array("intercepts", self.intercepts, np.float64, (classes,))


@attrs.frozen(eq=False)
class Forest:
    """Trees that each vote for one class.

    Attributes:
        transforms: Just one.
        nodes: Rows of feature, target and the bits of a float32 threshold. A case above the
            threshold moves `target + 1` rows on, and any other `target` rows. A leaf has the
            feature LEAF, and its class as the target.
        roots: The row at which each tree starts.
        power: Calibrates the shares of the vote, which are raised to it.
        intercepts: For each class. They are 0 unless the trees were grown on samples.
    """

    transforms: tuple[Transform, ...]
    nodes: Array
    roots: Array
    power: float
    intercepts: Floats

    def scores(self, views: Views, classes: int, table: Array, token: CancelToken) -> Floats:
        """Cases x classes. One more vote is shared by all, so that nothing is impossible."""
        (transform,) = self.transforms
        series, features = views[transform.view], table[: transform.size]
        votes = np.zeros((len(views), classes))
        for cases in slices(len(views), LANES):
            transform.write(series[cases], features, token)
            _kernels.add_votes(features, self.nodes, self.roots, votes[cases])
        scores: Floats = self.power * np.log(votes + 1 / classes) + self.intercepts
        return scores

    def check(self, classes: int) -> None:
        """Raise ValueError unless every path leads forward, within its tree, to a class."""
        require(len(self.transforms) == 1, "a forest must have one transform")
        require_power(self.power)
        require_array("intercepts", self.intercepts, np.float64, (classes,))
        require_array("nodes", self.nodes, np.int32, (None, 3))
        require_array("trees", self.roots, np.int32, (None,), 0, len(self.nodes) - 1)
        ends = np.append(self.roots[1:], len(self.nodes))
        require(self.roots[0] == 0 and (ends > self.roots).all(), "its trees are out of order")
        rows_after = np.repeat(ends, ends - self.roots) - np.arange(len(self.nodes)) - 1
        feature, target, _ = self.nodes.T
        leaves = (feature == LEAF) & (target >= 0) & (target < classes)
        forks = (feature >= 0) & (feature < self.transforms[0].size)
        forks &= (target > 0) & (target < rows_after)
        require((leaves | forks).all(), "its nodes are out of range")


Member = Head | Forest


def feature_rows(transforms: tuple[Transform, ...]) -> list[slice]:
    """Where each transform's features stand."""
    rows, start = [], 0
    for transform in transforms:
        rows.append(slice(start, start + transform.size))
        start = rows[-1].stop
    return rows


def require_power(power: float) -> None:
    """Raise ValueError unless probabilities can be raised to it."""
    require(type(power) is float and 0 < power <= SHARPEST, "its power is out of range")


def softmax(scores: Floats) -> Floats:
    """Probabilities in proportion to the exponentials of each row."""
    powers: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    powers /= powers.sum(axis=1, keepdims=True)
    return powers

from collections.abc import Sequence

from tsckit.data import Array
from tsckit.toolkit import CancelToken

LANES: int
CLASS_STEP: int
UNIFORM_COUNT: int
UNSCALED: int
STANDARD: int
SPARSE: int

def rocket(
    series: Array,
    dilations: Array,
    channels: Array,
    bias_counts: Array,
    biases: Array,
    four_features: bool,
    out: Array,
    token: CancelToken,
) -> None: ...
def rocket_responses(
    series: Array, dilations: Array, channels: Array, examples: Array, token: CancelToken
) -> Array: ...
def hydra(
    series: Array, dilations: Array, channels: Array, weights: Array, out: Array, token: CancelToken
) -> None: ...
def shapelets(
    series: Array,
    dilations: Array,
    normalises: Array,
    channels: Array,
    points: Array,
    squares: Array,
    thresholds: Array,
    out: Array,
    token: CancelToken,
) -> None: ...
def shapelet_distances(
    series: Array,
    dilations: Array,
    normalises: Array,
    channels: Array,
    points: Array,
    squares: Array,
    examples: Array,
    token: CancelToken,
) -> Array: ...
def words(
    series: Array, windows: Array, filters: Array, medians: Array, out: Array, token: CancelToken
) -> None: ...
def scaled_windows(values: Array, starts: Array, points: int, dilation: int) -> Array: ...
def quantiles(series: Array, intervals: Array, out: Array, token: CancelToken) -> None: ...
def scale_rows(table: Array, rule: int, scaling: Array, roots: Array, learn: bool) -> None: ...
def add_scores(table: Array, rule: int, centres: Array, weights: Array, scores: Array) -> None: ...
def add_rounded_product(left: Array, right: Array, out: Array) -> None: ...
def grow_trees(
    table: Array,
    labels: Array,
    uniforms: Array,
    draws: int,
    trees: Sequence[tuple[Array, int, float]],
    token: CancelToken,
) -> list[Array]: ...
def add_votes(features: Array, nodes: Array, roots: Array, votes: Array) -> None: ...
def bundle_features(
    features: Array, order: Array, table: Array, first: int, cases: int
) -> None: ...

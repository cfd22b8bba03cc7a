from collections.abc import Iterable

from tsckit.data import Floats

def observe(
    mean: Floats, covariance: Floats, points: Iterable[int], values: Iterable[float], noise: float
) -> None: ...

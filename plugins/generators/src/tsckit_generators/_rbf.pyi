import numpy as np
from numpy.typing import NDArray

class RbfRows:
    def __init__(
        self,
        *,
        features: int,
        classes: int,
        centroids: int,
        model_seed: int,
        instance_seed: int,
        drift_speed: float,
        drift_centroids: int,
    ) -> None: ...
    def take(self, count: int) -> tuple[NDArray[np.float64], NDArray[np.int32]]: ...

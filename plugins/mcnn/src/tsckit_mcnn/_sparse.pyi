import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

INPUT_BLOCK: int
OUTPUT_BLOCK: int
MAX_ROWS: int

def add_convolution(features: _Floats, weights: list[_Floats], results: _Floats) -> None: ...
def fill_gradients(
    features: _Floats,
    weights: list[_Floats],
    upstream: _Floats,
    feature_gradient: _Floats,
    weight_gradients: list[_Floats],
    blocks: slice,
) -> None: ...

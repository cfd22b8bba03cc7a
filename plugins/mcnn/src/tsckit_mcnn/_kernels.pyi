import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

SLACK: int
FILTER_BLOCK: int
MAX_LENGTH: int

def convolve_and_pool(
    series: _Floats, filters: _Floats, peaks: _Floats, winners: _Floats
) -> None: ...
def filter_gradient(
    series: _Floats, gradient: _Floats, peak_gradient: _Floats, winners: _Floats
) -> None: ...

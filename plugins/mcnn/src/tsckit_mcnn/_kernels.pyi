import numpy as np
from numpy.typing import NDArray

from tsckit_mcnn.plan import Plan

_Floats = NDArray[np.float32]

BLOCK: int
SLACK: int
FILTER_BLOCK: int
MAX_LENGTH: int

def convolve_and_pool(
    series: _Floats, filters: _Floats, plan: Plan, peaks: _Floats, winners: _Floats | None = None
) -> None: ...
def filter_gradient(
    padded: _Floats, gradient: _Floats, peak_gradient: _Floats, winners: _Floats
) -> None: ...

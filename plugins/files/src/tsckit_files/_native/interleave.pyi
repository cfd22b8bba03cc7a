from typing import Any

import numpy as np
from numpy.typing import NDArray

def interleave(columns: list[NDArray[Any]], rows: int) -> NDArray[np.float64]: ...

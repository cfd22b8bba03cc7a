import numpy as np
from numpy.typing import NDArray

def plain_numbers(texts: list[str], mark: str = ".") -> NDArray[np.float64]: ...

import numpy as np
from numpy.typing import NDArray

class TimeSplitter:
    days: list[str]
    examples: list[str]
    def split_all(self, texts: list[str]) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...

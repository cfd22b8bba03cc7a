import numpy as np
from numpy.typing import NDArray

from tsckit_files._native.memo import Memo

class SeriesReader:
    size: int
    channels: int
    position: int
    def __init__(
        self, separator: str, between_channels: str, mark: str, unusual: Memo, channels: int = 0
    ) -> None: ...
    def take(self) -> tuple[NDArray[np.float64], NDArray[np.int64]]: ...
    def keep(self, cases: int) -> None: ...

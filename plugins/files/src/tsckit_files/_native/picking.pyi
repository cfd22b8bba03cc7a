import numpy as np
from numpy.typing import NDArray

def plain_cells(
    block: bytes, starts: NDArray[np.int64], separator: bytes, column: int
) -> list[str | None]: ...

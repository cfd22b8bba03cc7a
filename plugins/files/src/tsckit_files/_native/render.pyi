import numpy as np
from numpy.typing import NDArray

def render_rows(
    X: NDArray[np.float64],
    lengths: NDArray[np.int64],
    heads: list[bytes],
    tails: list[bytes],
    *,
    separator: bytes,
    between_channels: bytes,
    missing: bytes,
    words: list[list[bytes] | None] | None,
) -> bytes: ...

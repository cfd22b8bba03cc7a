import numpy as np
from numpy.typing import NDArray

from tsckit_files._native.memo import Memo
from tsckit_files._native.series import SeriesReader
from tsckit_files.text.dialect import Dialect

def unix_line_ends(block: bytes) -> bytes: ...

class RowScanner:
    line: int
    column: int
    unread: int
    last_row: bytes
    weighted: bool
    texts: list[str]
    def __init__(
        self,
        columns: list[tuple[int, int, Memo]],
        required: int,
        dialect: Dialect,
        line: int,
        series: SeriesReader | None = None,
    ) -> None: ...
    def feed(self, block: bytes) -> None: ...
    def scan(
        self, X: NDArray[np.float64], meta: NDArray[np.float64], row: int
    ) -> tuple[int, bool]: ...

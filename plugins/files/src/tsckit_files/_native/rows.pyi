from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tsckit_files._native.clocks import TimeSplitter
from tsckit_files._native.memo import Memo
from tsckit_files._native.series import SeriesReader

class _Dialect(Protocol):
    @property
    def separator(self) -> str: ...
    @property
    def mark(self) -> str: ...
    @property
    def quotes(self) -> str: ...
    @property
    def comments(self) -> str: ...
    @property
    def arff(self) -> bool: ...

def unix_line_ends(block: bytes) -> bytes: ...
def count_lines(block: bytes) -> int: ...
def after_lines(block: bytes, start: int, lines: int) -> tuple[int, int]: ...

class RowScanner:
    line: int
    column: int
    row: int
    fed: int
    places: bool
    block: bytes
    unread: int
    last_row: bytes
    weighted: bool
    texts: list[str]
    def __init__(
        self,
        columns: list[tuple[int, int, Memo | TimeSplitter]],
        required: int,
        dialect: _Dialect,
        line: int,
        series: SeriesReader | None = None,
    ) -> None: ...
    def feed(self, block: bytes) -> None: ...
    def drop_line(self) -> bytes: ...
    def scan(
        self, X: NDArray[np.float64], meta: NDArray[np.float64], row: int
    ) -> tuple[int, bool]: ...

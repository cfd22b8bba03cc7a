from collections.abc import Sequence

from tsckit.data import Array, Codes, Floats
from tsckit.toolkit import CancelToken

MAX_LENGTH: int
MAX_VALUES: int

class Bags:
    rows: Codes
    @property
    def nbytes(self) -> int: ...
    @property
    def breakpoints(self) -> Floats: ...
    def unpack(self) -> tuple[Array, Array, Array]: ...

class Scratch:
    def claim_memory(self) -> None: ...

class Workspace(Scratch):
    def __init__(
        self,
        series: Floats,
        labels: Codes,
        size: int,
        min_window: int,
        keeps_words: bool,
        token: CancelToken,
        folds: Array | None = None,
    ) -> None: ...
    @property
    def query_seconds(self) -> float: ...
    def score_member(
        self,
        channel: int,
        window: int,
        word_length: int,
        norm: bool,
        seed: int,
        needed: int = 0,
        queries: Array | None = None,
        most_seconds: float = ...,
    ) -> tuple[int, int]: ...
    def score_window(
        self, channel: int, window: int, needed: int, queries: Array | None = None
    ) -> list[tuple[bool, int, int, int]]: ...
    def leave_one_out(
        self,
        channel: int,
        window: int,
        word_length: int,
        norm: bool,
        seed: int,
        queries: Array | None = None,
    ) -> tuple[Codes, Codes]: ...
    def build_bags(
        self, channel: int, window: int, word_length: int, norm: bool, seed: int
    ) -> Bags: ...
    def window_bags(self, word_length: int, norm: bool) -> Bags: ...

class Matcher(Scratch):
    def __init__(self, series: Floats, size: int, token: CancelToken) -> None: ...
    def vote(
        self,
        members: Sequence[Bags],
        weights: Sequence[float],
        labels: Codes,
        votes: Floats,
        to_come: float = ...,
    ) -> None: ...
    def distances(self, bags: Bags, case: int) -> Array: ...
    def words(self, bags: Bags, case: int) -> Array: ...

def workspace_bytes(
    cases: int, size: int, length: int, min_window: int, keeps_words: bool
) -> int: ...
def most_bags_bytes(size: int, positions: int) -> int: ...
def matcher_bytes(size: int, length: int) -> int: ...
def sample_rows(labels: Codes, size: int, seed: int) -> Codes: ...
def random_numbers(seed: int, count: int) -> Array: ...

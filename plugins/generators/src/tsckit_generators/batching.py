"""Cuts a generated stream into batches."""

from collections.abc import Iterator

_MOST_VALUES_IN_A_BATCH = 1 << 19  # 4MB, so that a few of them stay in the cache


def batch_spans(n_rows: int, size: int, width: int) -> Iterator[tuple[int, int]]:
    """The first row and the row count of each batch. Wide rows make shorter batches."""
    size = max(1, min(size, _MOST_VALUES_IN_A_BATCH // width))
    for start in range(0, n_rows, size):
        yield start, min(size, n_rows - start)

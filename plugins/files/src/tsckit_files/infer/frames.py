"""Finds the Layout of a data frame or a Parquet file."""

from collections.abc import Callable

from tsckit_files.infer.detection import find_layout
from tsckit_files.infer.roles import RoleFinder
from tsckit_files.infer.sample import SAMPLE_ROWS, Content, Sample
from tsckit_files.layout import Layout
from tsckit_files.settings import Settings

SAMPLE_CELLS = 4000
PROBED_ROWS = 200_000


def frame_layout(
    names: list[str],
    head: Callable[[int, int], list[str]],
    length: int,
    categorical: list[int],
    settings: Settings,
    owner: str,
    one_case: bool,
) -> Layout:
    """The Layout of a frame, of which `head(column, count)` gives the first cells as text.

    `length` rows are at hand: all of them, or at least `SAMPLE_ROWS`.
    """
    count = min(SAMPLE_ROWS, max(30, SAMPLE_CELLS // len(names)))
    columns = [head(column, count) for column in range(len(names))]
    rows = [list(row) for row in zip(*columns, strict=True)]
    sample = Sample(rows, len(names), complete=length <= count < SAMPLE_ROWS)
    for column in categorical:
        sample.content[column] = Content.WORDS

    def probe(column: int) -> list[str]:
        return list(filter(None, head(column, PROBED_ROWS)))

    finder = RoleFinder(names, sample, settings, owner, probe)
    return find_layout(finder, ",", one_case, declared_types=True)

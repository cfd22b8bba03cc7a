"""Finds the Layout of a data frame or a Parquet file."""

from tsckit_files.infer.detection import find_layout
from tsckit_files.infer.names import USUAL_NAMES, main_series
from tsckit_files.infer.roles import Roles
from tsckit_files.infer.sample import Content, Sample
from tsckit_files.layout import Layout
from tsckit_files.settings import Settings


def frame_layout(
    names: list[str],
    sample: Sample,
    settings: Settings,
    owner: str,
    one_case: bool,
    *,
    categorical: list[int],
    index: list[int],
    aside: list[int],
) -> Layout:
    """The Layout of a frame. The levels of its `index` are, in turn, an id and a time."""
    for column in categorical:
        sample.content[column] = Content.WORDS
    roles = Roles(names, sample, settings, owner)
    keys = roles.header.role_keys
    levels = [n for n in index if keys.get(n) not in USUAL_NAMES]
    if len(index) > 1 and index[-1] in levels and len(main_series(names)) < 16:
        keys[index[-1]] = "timepoint"
    if index and index[0] in levels and sample.content[index[0]] is not Content.TIMES:
        keys[index[0]] = "instanceid" if len(index) > 1 or not one_case else "index"
    return find_layout(roles, ",", one_case, [*index, *aside])

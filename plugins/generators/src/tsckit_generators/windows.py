"""Offers the core's cutting of any source under a name."""

from tsckit import define
from tsckit.toolkit import WindowedSource


@define
class Windows(WindowedSource):
    """The rows of another source, cut into windows. Its ids, if any, name the recordings."""

"""The source for data that is already in memory."""

from collections.abc import Iterator

from tsckit import rules
from tsckit.base.source import Source
from tsckit.config.params import REQUIRED, define, param
from tsckit.data.batch import Batch, in_pieces


@define
class MemorySource(Source):
    """A Batch, as a source."""

    batch: Batch = param(REQUIRED, "The cases.")
    grouped: bool = param(False, "Whether the user gave their groups.", rules.flag)

    @property
    def has_named_groups(self) -> bool:
        """Whether the user gave the groups."""
        return self.grouped

    def _batches(self, size: int) -> Iterator[Batch]:
        return in_pieces([self.batch], size)

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return len(self.batch)

    @property
    def title(self) -> str:
        """The shape of the data."""
        return f"array {'x'.join(map(str, self.batch.cases.shape))}"

"""The base of all sources, and the source for data already in memory."""

import abc
from collections.abc import Iterator
from pathlib import Path

from tsckit import rules
from tsckit.base.part import Part, nested_parts
from tsckit.config.params import REQUIRED, define, param
from tsckit.data.batch import UNLABELLED, Batch, Schema, concatenate
from tsckit.errors import DataError, ParameterError, PluginError

DEFAULT_BATCH_SIZE = 8192


class Source(Part):
    """Write `_batches`; the rest has defaults."""

    @abc.abstractmethod
    def _batches(self, size: int) -> Iterator[Batch]:
        """Yield the rows in order, `size` at a time, or fewer to bound memory or waiting."""

    @property
    def replayable(self) -> bool:
        """Whether each call starts afresh and gives the same rows. A pipe does not."""
        return all(source.replayable for source in nested_sources(self))

    @property
    def n_rows(self) -> int | None:
        """The number of rows, if that is known without reading them."""
        return None

    def batches(self, size: int = DEFAULT_BATCH_SIZE) -> Iterator[Batch]:
        """Stream the rows, in batches of at most `size`."""
        if not rules.integer(1).accepts(size):
            raise ParameterError(f"the batch size must be a whole number from 1, not {size!r}")
        start = 0
        for batch in self._batches(size):
            self._check(batch)
            if len(batch):
                yield batch if batch.start == start else batch.replace(start=start)
                start += len(batch)

    def read(self) -> Batch:
        """All the rows, as one Batch."""
        batches = list(self.batches(self.n_rows or 8 * DEFAULT_BATCH_SIZE))
        if not batches:
            raise DataError(f"{self.title} has no rows")
        return concatenate(batches)

    def test_split(self) -> "Source | None":
        """The source's own test cases, if it has any."""
        return None

    def expecting(self, schema: Schema) -> "Source":
        """This source, read so as to suit a model trained on data with that schema."""
        return self

    def inputs(self) -> list[Path]:
        """The files and folders that are read, so that no output replaces one."""
        return [path for source in nested_sources(self) for path in source.inputs()]

    @property
    def title(self) -> str:
        """The name of the data in results and messages."""
        return self.spec

    def describe(self) -> dict[str, str]:
        """What was detected, such as the format and the label column, for `tsc describe`."""
        return {}

    def _check(self, batch: object) -> None:
        if not isinstance(batch, Batch):
            raise PluginError(
                f"the source {self.name!r} gave a {type(batch).__name__}, not a Batch"
            )
        known = len(batch.schema.classes)
        if len(batch) and not UNLABELLED <= batch.y.min() <= batch.y.max() < known:
            raise PluginError(
                f"the source {self.name!r} gave class codes outside its schema's {known} classes"
            )


def nested_sources(part: Part) -> Iterator[Source]:
    """The sources among a part's settings, and among those of the classifiers nested in it."""
    for _, inner in nested_parts(part):
        yield from [inner] if isinstance(inner, Source) else nested_sources(inner)


@define
class MemorySource(Source):
    """A Batch, as a source."""

    batch: Batch = param(REQUIRED, "The cases.")

    def _batches(self, size: int) -> Iterator[Batch]:
        for start in range(0, len(self.batch), size):
            yield self.batch.take(slice(start, start + size))

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return len(self.batch)

    @property
    def title(self) -> str:
        """The shape of the data."""
        return f"array {'x'.join(map(str, self.batch.X.shape))}"

"""The base of all sources, and the source that cuts the rows of any other into windows."""

import abc
import copy
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import attrs

from tsckit import rules
from tsckit.base.part import Part, nested_parts
from tsckit.base.stopping import until_stopped
from tsckit.config.params import REQUIRED, define, param
from tsckit.config.resources import SURELY_FREE, free_memory
from tsckit.data.batch import UNLABELLED, Batch, Schema, concatenate, in_pieces
from tsckit.errors import DataError, LimitError, ParameterError, PluginError
from tsckit.units import format_size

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
    def may_read_ahead(self) -> bool:
        """Whether any thread can read it, and mostly without the GIL, while a model learns."""
        return False

    @property
    def has_named_groups(self) -> bool:
        """Whether the user said what the groups are, so that the default evaluator is `cv`."""
        return any(source.has_named_groups for source in nested_sources(self))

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
        """All the rows, as one Batch. Those of a pipe end at Ctrl-C, SIGTERM or SIGHUP too."""
        if not self.replayable:
            with until_stopped(self) as batches:
                return gather(self, batches)
        return gather(self, self.batches(self.n_rows or 8 * DEFAULT_BATCH_SIZE))

    def test_split(self) -> "Source | None":
        """The source's own test cases, if it has any."""
        return None

    def drift_points(self) -> list[tuple[int, int]]:
        """Where the concept is known to change: each change's middle row, from 0, and its width."""
        return []

    def expecting(self, schema: Schema) -> "Source":
        """This source, read so as to suit a model trained on data with that schema."""
        return cut_for(self, schema)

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


def gather(source: Source, batches: Iterable[Batch]) -> Batch:
    """Join a source's batches, or refuse as soon as it is plain that they exceed the memory."""
    kept: list[Batch] = []
    held, room = 0, None
    for batch in batches:
        kept.append(batch)
        held += batch.cases.nbytes
        rows = batch.start + len(batch)
        whole = held * max(1, (source.n_rows or 0) / rows)
        if whole > SURELY_FREE and (len(kept) > 1 or whole > held):
            room = room or free_memory() + held
            if 2 * whole > room:  # the batches, and their joined copy
                raise LimitError(
                    f"reading {source.title} whole needs at least {format_size(2 * whole)} of "
                    f"memory, but only {format_size(room)} is free: use fewer rows, or an online "
                    "classifier, which `tsc fit` and prequential feed a batch at a time"
                )
    if not kept:
        raise DataError(f"{source.title} has no rows")
    return concatenate(kept)


def nested_sources(part: Part) -> Iterator[Source]:
    """The sources among a part's settings, and among those of the classifiers nested in it."""
    for _, inner in nested_parts(part):
        yield from [inner] if isinstance(inner, Source) else nested_sources(inner)


@define
class WindowedSource(Source):
    """The rows of another source, cut into windows. Its ids, if any, name the recordings."""

    source: Source = param(REQUIRED, "What gives the rows.", rules.source, bare=True)
    window: int | str | None = param(None, "The rows in a window, or its duration.", rules.span)
    step: int | str | None = param(None, "From one window to the next; a window.", rules.span)
    rate: float | str | None = param(None, "Puts the rows on an even grid.", rules.rate)
    # The schema of the model that the windows are for.
    _like: Schema | None = attrs.field(default=None, init=False)

    def _batches(self, size: int) -> Iterator[Batch]:
        from tsckit.windows.cutting import Cutter, as_rows, holds_rows
        from tsckit.windows.rates import needs_new_rate

        batches, like = self.source.batches(), self._like
        if (first := next(batches, None)) is None:
            return
        batches = itertools.chain([first], batches)
        if like is None or holds_rows(first, like):
            cutter = Cutter(self.window, self.step, self.rate, like=like)
            yield from cutter.cut(map(as_rows, batches), size)
            return
        if (
            (rate := first.schema.rate)
            and like.rate
            and needs_new_rate(rate, like.rate, self.title)
        ):
            raise DataError(
                f"the windows of {self.title} are at {rate:g}Hz, but the model's were at "
                f"{like.rate:g}Hz: give it the rows uncut"
            )
        yield from in_pieces(batches, size)

    def test_split(self) -> Source | None:
        """The source's own test rows, cut in the same way."""
        rows = self.source.test_split()
        return None if rows is None else self.clone().set_params(source=rows)

    def expecting(self, schema: Schema) -> Source:
        """This source, cut as that model's training data was."""
        suited = copy.copy(self)
        suited.source = self.source.expecting(attrs.evolve(schema, window=0, step=0))
        suited._like = schema if schema.window else None
        return suited

    @property
    def title(self) -> str:
        """That of the rows, unless the user chose the windows."""
        return self.source.title if self.window is None else self.spec


def cut_for(source: Source, schema: Schema) -> Source:
    """A source whose raw rows, if it gives such, are cut as that model's training data was."""
    if not schema.window or isinstance(source, WindowedSource):
        return source
    cut = WindowedSource(source=source)
    cut._like = schema
    return cut

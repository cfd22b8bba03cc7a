"""A stream that changes from one source to another."""

from collections.abc import Iterator

import numpy as np

from tsckit import (
    REQUIRED,
    Batch,
    DataError,
    ParameterError,
    Source,
    concatenate,
    define,
    param,
    rules,
)
from tsckit.data import Array
from tsckit_generators._kernels import Choices
from tsckit_generators.generator import JAVA_SEED, Generator
from tsckit_generators.source_pair import BLOCK_ROWS, SourcePair

_ENDLESS = 2**62


@define
class Join(Source):
    """Each row comes from one of two sources, at first from `before` and in the end from `after`.

    A source moves on only when it gives a row. The rows are those of MOA's ConceptDriftStream.
    """

    before: Source = param(REQUIRED, "The source of the first rows.", rules.source)
    after: Source = param(REQUIRED, "The source that takes over.", rules.source)
    position: int = param(
        0, "The row, from 1, that is as likely to come from either.", rules.integer(0, _ENDLESS)
    )
    width: int = param(
        1000, "The rows over which the chance rises from 12% to 88%; 0 is a step.", rules.integer()
    )
    seed: int = param(1, "Seeds the choice between the two.", JAVA_SEED)
    n: int | None = param(
        None, "The number of rows. If none, until `after` ends.", rules.integer(1)
    )

    @property
    def n_rows(self) -> int | None:
        """The number of rows, if it was given."""
        return self.n

    @property
    def may_read_ahead(self) -> bool:
        """Whether both sources may be read on another thread."""
        return self.before.may_read_ahead and self.after.may_read_ahead

    def drift_points(self) -> list[tuple[int, int]]:
        """This change, those of `before` that precede it, and those of `after`."""
        middle = max(self.position - 1, 0)
        points = [point for point in self.before.drift_points() if point[0] < middle]
        points += [(middle, self.width)] if middle else []
        points += [(middle + row, width) for row, width in self.after.drift_points()]
        return [point for point in points if point[0] < (self.n or _ENDLESS)]

    def _batches(self, size: int) -> Iterator[Batch]:
        if _is_endless(self):
            raise ParameterError(f"join needs n, the number of rows: {self.after.title} has no end")
        for block in self._blocks():
            for start in range(0, len(block), size):
                yield block.take(slice(start, start + size)) if size < len(block) else block

    def _blocks(self) -> Iterator[Batch]:
        pair = SourcePair(_as_part(self.before), _as_part(self.after))
        choices = Choices(position=self.position, width=self.width, seed=self.seed)
        row, wanted, changed = 0, self.n or _ENDLESS, False
        while row < wanted:
            # Once the change is over, blocks end where those of `after` do, so that none is cut.
            count = (pair.ready(1) if changed else 0) or BLOCK_ROWS
            from_after = choices.take(min(count, wanted - row))
            changed = bool(from_after.all())
            while len(from_after):
                if not from_after[0] and not pair.refill(0):
                    if row + 1 < self.position:
                        raise self._too_short(
                            self.before, pair.used[0], f"position={self.position}"
                        )
                    from_after = np.ones_like(from_after)
                if from_after[0] and not pair.refill(1):
                    if wanted < _ENDLESS:
                        raise self._too_short(self.after, pair.used[1], f"n={self.n}")
                    return
                block = _interleave(pair, from_after)
                yield block.replace(start=row, schema=pair.schema)
                row, from_after = row + len(block), from_after[len(block) :]

    def _too_short(self, source: Source, rows: int, setting: str) -> DataError:
        return DataError(f"join: {source.title} has only {rows:,} rows, too few for {setting}")


def _interleave(pair: SourcePair, from_after: Array) -> Batch:
    """As many of the chosen rows as have been read, so that a pipe is never waited for."""
    if from_after.all() or not from_after.any():
        return pair.take(int(from_after[0]), len(from_after))
    places = [np.flatnonzero(~from_after), np.flatnonzero(from_after)]
    unread = [rows[pair.ready(side) :] for side, rows in enumerate(places)]
    end = min((rows[0] for rows in unread if len(rows)), default=len(from_after))
    places = [rows[rows < end] for rows in places]
    both = concatenate([pair.take(side, len(rows)) for side, rows in enumerate(places)])
    mixed = both.take(np.argsort(np.concatenate(places), kind="stable"))
    return mixed if pair.has_ids else mixed.replace(ids=None)


def _is_endless(source: Source) -> bool:
    """Whether a source would never end as a part of a join."""
    if isinstance(source, Join):
        return source.n is None and _is_endless(source.after)
    return isinstance(source, Generator) and source.n is None


def _as_part(source: Source) -> Source:
    return source.clone().set_params(n=_ENDLESS) if _is_endless(source) else source

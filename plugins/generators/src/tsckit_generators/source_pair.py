"""Reads two sources side by side, under one schema."""

import attrs

from tsckit import Batch, DataError, Schema, Source
from tsckit.data import join
from tsckit.toolkit import quote_list

# Reading by a fixed size gives new classes and values the same codes, whatever the caller's size.
BLOCK_ROWS = 8192


class SourcePair:
    """The next rows of two sources, which are sides 0 and 1.

    Attributes:
        schema: Covers every row that has been read.
        used: How many rows have been taken from each.
        has_ids: Both name their rows. Otherwise rows are known by their number.
    """

    def __init__(self, *sources: Source) -> None:
        self._batches = [source.batches(BLOCK_ROWS) for source in sources]
        first = [next(batches, None) for batches in self._batches]
        self._ready = [batch for batch in first if batch is not None]
        if len(self._ready) < len(sources):
            raise DataError(f"join: {sources[first.index(None)].title} has no rows")
        _require_alike(self._ready[0], self._ready[1])
        self.used = [0, 0]
        self.has_ids = all(batch.given_ids is not None for batch in self._ready)
        self.schema = attrs.evolve(
            self._ready[0].schema, ragged=any(batch.schema.ragged for batch in self._ready)
        )
        self._same_codes: list[Schema | None] = [None, None]  # each one's, if it needs no recoding
        self._ready = [self._matched(side, batch) for side, batch in enumerate(self._ready)]

    def ready(self, side: int) -> int:
        """How many rows can be taken without reading."""
        return len(self._ready[side])

    def refill(self, side: int) -> bool:
        """Read, if no row is ready. False at the end of that source."""
        if not self.ready(side) and (batch := next(self._batches[side], None)) is not None:
            self._ready[side] = self._matched(side, batch)
        return self.ready(side) > 0

    def take(self, side: int, count: int) -> Batch:
        """The next rows, or fewer if fewer are ready."""
        rows = self._ready[side]
        self._ready[side] = rows.take(slice(count, None))
        self.used[side] += min(count, len(rows))
        return rows.take(slice(count))

    def _matched(self, side: int, batch: Batch) -> Batch:
        theirs, ours = batch.schema, self.schema
        if theirs is self._same_codes[side] or _codes(theirs) == _codes(ours):
            self._same_codes[side] = theirs
        else:
            no_rows = batch.take(slice(0)).replace(schema=attrs.evolve(ours, labels=()))
            batch = join(no_rows, batch)
            labels = tuple(dict.fromkeys((*ours.labels, *theirs.labels)))
            self.schema = attrs.evolve(batch.schema, labels=labels)
        return batch if self.has_ids or batch.given_ids is None else batch.replace(ids=None)


def _codes(schema: Schema) -> object:
    return schema.columns, schema.classes, schema.nominal


def _require_alike(before: Batch, after: Batch) -> None:
    first, second = before.schema, after.schema
    sizes = slice(1, 2 if first.ragged or second.ragged else None)
    facts: dict[str, list[tuple[object, ...]]] = {
        "shape": [b.cases.shape[sizes] for b in (before, after)]
    }
    if first.columns and second.columns:
        facts["columns"] = [tuple(sorted(s.columns)) for s in (first, second)]
        facts["nominal columns"] = [
            tuple(sorted(s.columns[column] for column in s.nominal)) for s in (first, second)
        ]
    if first.declared and second.declared:
        facts["classes"] = [tuple(sorted(s.classes[: s.declared])) for s in (first, second)]
    if first.rate and second.rate:
        facts["rate"] = [(s.rate,) for s in (first, second)]
    for name, (one, other) in facts.items():
        if one != other:
            raise DataError(
                f"join: the two sources differ in their {name}: "
                f"before has {quote_list(one) or 'none'}, "
                f"and after has {quote_list(other) or 'none'}"
            )

"""What the generators of streams share."""

import abc
from collections.abc import Iterator, Mapping
from typing import Any

from tsckit import Batch, Schema, Source, define, param, rules
from tsckit.toolkit import SURELY_FREE, free_memory
from tsckit_generators._kernels import Rows
from tsckit_generators.batching import batch_spans

_DEFAULT_ROWS = 10_000
JAVA_SEED = rules.integer(-(2**63))
PERCENTAGE = rules.integer(0, 100)


@define
class Generator(Source):
    """The first rows of an endless stream that a kernel draws. Write `_rows` and `_schema`."""

    may_read_ahead = True

    n: int | None = param(
        None,
        f"The number of rows. If none, {_DEFAULT_ROWS:,}, or in a join as many as are needed.",
        rules.integer(1),
        bare=True,
    )

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return self.n or _DEFAULT_ROWS

    def read(self) -> Batch:
        """All the rows, drawn straight into one Batch."""
        schema = self._schema()
        size = 8 * self.n_rows * len(schema.columns)
        if size > SURELY_FREE and 2 * size > free_memory():
            return super().read()  # which says how much memory is lacking
        return Batch(*self._rows(self._settings()).take(self.n_rows), schema)

    def _batches(self, size: int) -> Iterator[Batch]:
        rows, schema = self._rows(self._settings()), self._schema()
        for start, count in batch_spans(self.n_rows, size, len(schema.columns)):
            yield Batch(*rows.take(count), schema, start=start)

    def _settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.get_params().items() if key != "n"}

    @abc.abstractmethod
    def _rows(self, settings: dict[str, Any]) -> Rows:
        """A new pass over the stream, given every setting but `n`."""

    @abc.abstractmethod
    def _schema(self) -> Schema:
        """The columns and the classes."""


def numbered_schema(
    columns: int | list[str], classes: int, values: Mapping[int, int] | None = None
) -> Schema:
    """A schema whose classes, and whose nominal columns' `values`, are named 0, 1, ..."""
    if isinstance(columns, int):
        columns = [f"att{number}" for number in range(1, columns + 1)]
    values = values or {}
    names = {count: tuple(map(str, range(count))) for count in {classes, *values.values()}}
    return Schema(
        columns=tuple(columns),
        nominal={column: names[count] for column, count in values.items()},
        classes=names[classes],
        declared=classes,
    )

"""The data model: a Batch of cases, and the Schema that gives its numbers meaning."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from tsckit.errors import DataError

Floats = NDArray[np.float64]
Codes = NDArray[np.int32]
Array = NDArray[Any]
UNLABELLED = -1


@attrs.frozen(kw_only=True)
class Schema:
    """Names and texts. Along a stream they may grow, but a code never changes meaning.

    Attributes:
        columns: Names of a table's features or of the series' channels; empty if unnamed.
        nominal: For each nominal column, by position, the texts that its codes stand for.
        classes: The class labels, as text.
        declared: How many leading classes were known before the first row, as from a header.
        ragged: Series differ in length in the source, even if they do not in this batch.
        layout: The source's own JSON notes on how it read the data. Models keep them, so that
            the same source can read new data in the same way.
    """

    columns: tuple[str, ...] = ()
    nominal: Mapping[int, tuple[str, ...]] = attrs.field(factory=dict)
    classes: tuple[str, ...] = ()
    declared: int = 0
    ragged: bool = False
    layout: Mapping[str, Any] = attrs.field(factory=dict)

    def column_name(self, position: int) -> str:
        """Name a column in a message."""
        return repr(self.columns[position]) if self.columns else f"{position} (counting from 0)"


def _floats(values: ArrayLike) -> Floats:
    return np.ascontiguousarray(values, dtype=np.float64)


def _codes(values: ArrayLike) -> Codes:
    return np.ascontiguousarray(values, dtype=np.int32)


@attrs.frozen(eq=False, repr=False)
class Batch:
    """Some cases. All arrays are C-contiguous and have one entry per case.

    Attributes:
        X: float64, rows x features or cases x channels x length. NaN is missing.
        y: int32 codes into `schema.classes`, -1 if unlabelled.
        schema: What the columns and codes mean.
        weights: float64, or None for all 1.
        lengths: The length of each NaN-padded series. If None, each ends at its last value.
        start: The number of rows that came before these in the source.
    """

    X: Floats = attrs.field(converter=_floats)
    y: Codes = attrs.field(converter=_codes)
    schema: Schema
    given_ids: Array | None = attrs.field(default=None, alias="ids")
    weights: Floats | None = attrs.field(default=None, converter=attrs.converters.optional(_floats))
    lengths: Codes | None = attrs.field(default=None, converter=attrs.converters.optional(_codes))
    start: int = 0

    def __attrs_post_init__(self) -> None:
        if self.X.ndim not in (2, 3):
            raise DataError(f"X must have 2 or 3 dimensions, not shape {self.X.shape}")
        per_case = (self.y, self.given_ids, self.weights, self.lengths)
        for name, values in zip(("labels", "ids", "weights", "lengths"), per_case, strict=True):
            if values is not None and np.shape(values) != self.X.shape[:1]:
                raise DataError(
                    f"there are {len(self.X)} cases but {name} of shape {np.shape(values)}"
                )

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        return f"Batch(X={'x'.join(map(str, self.X.shape))}, classes={len(self.schema.classes)})"

    @property
    def ids(self) -> Array:
        """The source's ids, or else row numbers from 0."""
        if self.given_ids is None:
            return np.arange(self.start, self.start + len(self))
        return np.asarray(self.given_ids)

    @property
    def labels(self) -> Array:
        """The labels as text, None if unlabelled."""
        return texts_of(self.y, self.schema.classes)

    def row_name(self, position: int) -> str:
        """Name a case in a message."""
        if self.given_ids is not None and isinstance(self.given_ids[position], str):
            return f"case {str(self.given_ids[position])!r}"
        return f"row {self.ids[position]} (counting from 0)"

    def replace(self, **changes: Any) -> "Batch":
        """A Batch with some constructor arguments changed."""
        return attrs.evolve(self, **changes)

    def take(self, rows: slice | Array) -> "Batch":
        """The cases picked by a slice, a mask or positions. They keep their ids."""
        if isinstance(rows, slice) and rows.step is None and self.given_ids is None:
            ids, start = None, self.start + rows.indices(len(self))[0]
        else:
            ids, start = self.ids[rows], 0
        weights = None if self.weights is None else self.weights[rows]
        lengths = None if self.lengths is None else self.lengths[rows]
        return Batch(self.X[rows], self.y[rows], self.schema, ids, weights, lengths, start)


def texts_of(codes: Codes, texts: Sequence[str]) -> Array:
    """Turn codes into an object array of their texts, with None for -1."""
    return np.array([*texts, None], dtype=object)[codes]


def concatenate(batches: Sequence[Batch]) -> Batch:
    """Join batches whose codes agree, under the last one's schema. Short series are padded."""
    if len(batches) == 1:
        return batches[0]
    if len({(batch.X.ndim, batch.X.shape[1]) for batch in batches}) > 1:
        shapes = sorted({batch.X.shape[1:] for batch in batches})
        raise DataError(f"cannot join cases of shape {shapes[0]} and {shapes[-1]}")
    width = max(batch.X.shape[-1] for batch in batches)
    ids = weights = lengths = None
    if any(batch.given_ids is not None for batch in batches):
        ids = np.concatenate([batch.ids for batch in batches])
    if any(batch.weights is not None for batch in batches):
        weights = np.concatenate(
            [np.ones(len(b)) if b.weights is None else b.weights for b in batches]
        )
    if any(batch.lengths is not None for batch in batches):
        lengths = np.concatenate([series_lengths(batch) for batch in batches])
    X = np.concatenate([_padded(batch.X, width) for batch in batches])
    y = np.concatenate([batch.y for batch in batches])
    return Batch(X, y, batches[-1].schema, ids, weights, lengths, batches[0].start)


def _padded(X: Floats, width: int) -> Floats:
    if X.shape[-1] == width:
        return X
    return np.pad(X, [(0, 0), (0, 0), (0, width - X.shape[-1])], constant_values=np.nan)


def series_lengths(batch: Batch) -> Codes:
    """The length of each case: as stated, or else up to its last value in any channel."""
    if batch.lengths is not None:
        return batch.lengths
    X = batch.X if batch.X.ndim == 3 else batch.X[:, None]
    lengths = np.full(len(X), X.shape[2], dtype=np.int32)
    short = np.flatnonzero(np.isnan(X[:, :, -1:]).all(axis=(1, 2)))
    if len(short) and X.shape[2]:
        present = ~np.all(np.isnan(X[short]), axis=1)
        lengths[short] = (X.shape[2] - present[:, ::-1].argmax(axis=1)) * present.any(axis=1)
    return lengths

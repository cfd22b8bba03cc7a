"""Converts a Batch to the input that a classifier declares, the same way at fit and after."""

import math
from typing import Literal, Protocol

import attrs
import numpy as np

from tsckit.data.alignment import (
    as_series,
    match_columns,
    match_nominal,
    one_begins_the_other,
    refuse_columns_beside_steps,
)
from tsckit.data.batch import Batch, Codes, Schema, series_lengths
from tsckit.data.overlapping import Overlapping
from tsckit.data.series import (
    accepted_lengths,
    common_length,
    complete,
    full_width_lengths,
    training_lengths,
)
from tsckit.errors import DataError, quote_list
from tsckit.terminal.notices import notify


@attrs.frozen
class Input:
    """What a classifier takes. The core converts to this, or refuses with the reason.

    Attributes:
        kind: `table` gets X as rows x features; `series` as cases x channels x length.
        multivariate: Series may have several channels. A table gets them one after another.
        unequal: Series may differ in length. Otherwise the core resamples them.
        missing: NaN is understood. Otherwise the core fills gaps in series and refuses a table.
        nominal: A table may have nominal columns, whose values arrive as codes.
        weights: Rows may have weights.
    """

    kind: Literal["table", "series"]
    multivariate: bool = attrs.field(default=False, kw_only=True)
    unequal: bool = attrs.field(default=False, kw_only=True)
    missing: bool = attrs.field(default=False, kw_only=True)
    nominal: bool = attrs.field(default=False, kw_only=True)
    weights: bool = attrs.field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if self.kind not in ("table", "series"):
            raise ValueError(f"the kind of input must be 'table' or 'series', not {self.kind!r}")


class Taker(Protocol):
    """A classifier, as far as its input is concerned."""

    takes: Input

    @property
    def name(self) -> str:
        """Its name in messages."""


@attrs.frozen
class Shape:
    """The shape of the training cases, which a model keeps.

    Attributes:
        rank: 2 if they came as a table, 3 if as series; `schema.columns` names axis 1 of that.
        channels: The number of channels; 1 for a table.
        length: The number of features, or the length to which series are brought.
        ragged: The series differed in length, so later ones are resampled.
        accepted: If ragged, the least and the greatest length that is resampled. Models of the
            first release do not have it.
    """

    rank: int
    channels: int
    length: int
    ragged: bool = False
    accepted: tuple[int, int] | None = None

    def __attrs_post_init__(self) -> None:
        sizes = (self.channels, self.length)
        if self.rank not in (2, 3) or not all(isinstance(it, int) and it > 0 for it in sizes):
            raise ValueError("its shape is not that of a table or of series")
        if self.accepted is not None and list(map(type, self.accepted)) != [int, int]:
            raise ValueError("its accepted lengths are not two whole numbers")

    def is_window(self, rows: int) -> bool:
        """Whether the cases were series of that many rows, which a table classifier flattens."""
        return self.rank == 3 and self.length in (rows, rows * self.channels)


def learn_shape(batch: Batch, owner: Taker) -> Shape:
    """Decide how this training data, and all later data, is brought to the classifier."""
    X = batch.cases
    if 0 in X.shape[1:]:
        raise DataError(f"found 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    channels = X.shape[1] if X.ndim == 3 else 1
    if channels > 1 and not owner.takes.multivariate:
        raise DataError(f"{owner.name} takes one channel, but the series have {channels}")
    if owner.takes.kind == "table" or not len(X):
        if batch.schema.nominal and not owner.takes.nominal:
            column, values = next(iter(batch.schema.nominal.items()))
            raise DataError(
                f"{owner.name} takes numbers only, but column {batch.schema.column_name(column)} "
                f"holds text such as {quote_list(values, 3)}"
            )
        return Shape(
            X.ndim, channels, X.shape[-1] * (channels if owner.takes.kind == "table" else 1)
        )
    if X.ndim == 2 and batch.schema.instants:
        raise DataError(
            f"{owner.name} classifies series, but each of these rows is one instant of a "
            f"recording. Add window={_window_to_try(batch)} to the data to cut it into windows, "
            "or layout=wide if each row is a series. tsckit.source(frame) takes both options"
        )
    if X.ndim == 2:
        refuse_columns_beside_steps(batch.schema.columns, owner.name)
    lengths = training_lengths(batch)
    shortest, longest = int(lengths.min()), int(lengths.max())
    if shortest == 0:
        raise DataError(f"{batch.row_name(int(lengths.argmin()))} has no values")
    if shortest == longest and not batch.schema.ragged:
        return Shape(X.ndim, channels, longest)
    length = common_length(lengths)
    if shortest < longest and not owner.takes.unequal:
        notify(f"series have lengths {shortest} to {longest}; each is resampled to {length} points")
    low, high = batch.schema.length_range or (shortest, longest)
    accepted = accepted_lengths(min(low, shortest), max(high, longest))
    return Shape(X.ndim, channels, length, ragged=True, accepted=accepted)


def _window_to_try(rows: Batch) -> int:
    """Short enough that a usual run of one label gives a few windows."""
    ends = np.flatnonzero(rows.y[1:] != rows.y[:-1]) + 1
    run = int(np.median(np.diff(ends, prepend=0, append=len(rows))))
    return max(2, min(max(run // 2, 16), 128, len(rows) // 8))


def check(batch: Batch, schema: Schema, shape: Shape, owner: Taker) -> None:
    """Raise the DataError that `convert` would, without filling or resampling any series."""
    if (shared := _shared_as_wanted(batch, schema, shape, owner)) is not None:
        batch = batch.take(shared.not_finite())
    _aligned(batch, schema, shape, owner, assume_finite=False)


def convert(
    batch: Batch, schema: Schema, shape: Shape, owner: Taker, *, assume_finite: bool = False
) -> Batch:
    """Bring a Batch to a model's schema and shape. The result's X is read-only."""
    if (shared := _shared_as_wanted(batch, schema, shape, owner)) is not None:
        if len(gaps := shared.not_finite()):  # only these windows are copied
            filled = convert(batch.take(gaps).replace(X=shared[gaps]), schema, shape, owner)
            shared = shared.replaced(gaps, filled.X)
        return batch.replace(X=shared)  # a new Batch, so that the caller's never holds a copy
    batch = _aligned(batch, schema, shape, owner, assume_finite)
    if batch.X.ndim == 3 and batch.lengths is not None:
        batch = _completed(batch, batch.lengths, shape, owner.takes)
    if not batch.X.flags.writeable:
        return batch
    X = batch.X.view()
    X.flags.writeable = False
    return batch.replace(X=X)


def _shared_as_wanted(
    batch: Batch, schema: Schema, shape: Shape, owner: Taker
) -> Overlapping | None:
    """The batch's overlapping windows, if it has such, and they need no change but to fill gaps."""
    cases = batch.cases
    if not isinstance(cases, Overlapping) or owner.takes.kind != "series" or shape.ragged:
        return None
    same = cases.shape[1:] == (shape.channels, shape.length) and batch.lengths is None
    return cases if same and batch.schema.columns == schema.columns else None


def _aligned(
    batch: Batch, schema: Schema, shape: Shape, owner: Taker, assume_finite: bool
) -> Batch:
    if batch.X.ndim == shape.rank and not _is_other_length(batch, schema, shape):
        time_steps = owner.takes.kind == "series" and shape.rank == 2
        batch = match_columns(batch, schema, time_steps=time_steps)
    if owner.takes.kind == "series":
        return _to_series(as_series(batch), shape, owner)
    batch = _to_table(batch, shape, owner)
    if not (assume_finite and owner.takes.missing):
        _refuse_gaps(batch, owner)
    return match_nominal(batch, schema)


def _is_other_length(batch: Batch, schema: Schema, shape: Shape) -> bool:
    """Ragged series in a wide table need only as many columns as the longest of them."""
    wide = shape.ragged and shape.rank == 2
    return wide and one_begins_the_other(schema.columns, batch.schema.columns)


def _to_table(batch: Batch, shape: Shape, owner: Taker) -> Batch:
    if batch.X.ndim == 3:
        _require_channels(batch, shape, owner)
        if batch.lengths is not None and (batch.lengths != batch.X.shape[2]).any():
            raise DataError(
                f"{owner.name} needs series of one length, but these have lengths "
                f"{batch.lengths.min()} to {batch.X.shape[2]}"
            )
        table = attrs.evolve(batch.schema, columns=())
        batch = batch.replace(
            X=batch.X.reshape(len(batch), math.prod(batch.X.shape[1:])), schema=table, lengths=None
        )
    if batch.X.shape[1] != shape.length:
        raise DataError(
            f"X has {batch.X.shape[1]} features, but {owner.name} is expecting {shape.length} "
            "features as input"
        )
    return batch


def _refuse_gaps(batch: Batch, owner: Taker) -> None:
    if _has_gaps(batch) and not owner.takes.missing:
        row, column = np.argwhere(np.isnan(batch.X))[0]
        raise DataError(
            f"{owner.name} cannot take missing values (NaN), but {batch.row_name(row)} "
            f"has one in column {batch.schema.column_name(column)}"
        )


def _to_series(batch: Batch, shape: Shape, owner: Taker) -> Batch:
    """The result has `lengths` unless its series are complete and of the model's length."""
    _require_channels(batch, shape, owner)
    has_gaps, takes = _has_gaps(batch), owner.takes
    if not has_gaps and batch.lengths is None and batch.X.shape[2] == shape.length:
        return batch
    may_be_full = not shape.ragged and batch.X.shape[2] == shape.length
    lengths = full_width_lengths(batch) if may_be_full else series_lengths(batch)
    if not takes.unequal and len(batch):
        _require_lengths(batch, lengths, shape, owner)
    if (has_gaps or not lengths.all()) and _fills_gaps(shape, takes):
        for row, channel in np.argwhere(np.isnan(batch.X).all(axis=2) | (lengths == 0)[:, None]):
            where = f" in channel {batch.schema.column_name(channel)}" * (shape.channels > 1)
            raise DataError(f"{batch.row_name(row)} has no values{where}")
    return batch.replace(lengths=lengths)


def _require_lengths(batch: Batch, lengths: Codes, shape: Shape, owner: Taker) -> None:
    """Stretching changes every frequency in a series, so it goes only as far as training did."""
    if shape.ragged and not shape.accepted:
        if not shape.length / 2 <= lengths.min() <= lengths.max() <= 2 * shape.length:
            notify(
                f"series of lengths {lengths.min()} to {lengths.max()} are resampled to "
                f"{shape.length}; fit this model again, so that it can refuse a wrong length"
            )
        return
    low, high = shape.accepted or (shape.length, shape.length)
    for row in np.flatnonzero((lengths < low) | (lengths > high)).tolist():
        takes = f"was trained on series of length {shape.length}"
        if shape.ragged:
            takes = (
                f"takes lengths from {low} to {high}, near those that it was trained on; "
                f"resampling to {shape.length} points would change what the series means"
            )
        has = f"length {lengths[row]}" if lengths[row] else "no values"
        raise DataError(f"{batch.row_name(row)} has {has}, but {owner.name} {takes}")


def _fills_gaps(shape: Shape, takes: Input) -> bool:
    return not takes.missing or (shape.ragged and not takes.unequal)


def _completed(batch: Batch, lengths: Codes, shape: Shape, takes: Input) -> Batch:
    if _fills_gaps(shape, takes):
        X = complete(batch, lengths, None if takes.unequal else shape.length)
    else:
        X = batch.X if takes.unequal else batch.X[:, :, : shape.length]
    return batch.replace(X=X, lengths=lengths if takes.unequal else None)


def _require_channels(batch: Batch, shape: Shape, owner: Taker) -> None:
    if batch.X.shape[1] != shape.channels:
        raise DataError(
            f"the series have {batch.X.shape[1]} channels, but {owner.name} was trained on "
            f"{shape.channels}; arrays are read as cases x channels x length"
        )


def _has_gaps(batch: Batch) -> bool:
    """Whether X holds NaN. Infinities are refused. Clean data costs one pass and no memory."""
    with np.errstate(all="ignore"):
        if np.isfinite(np.einsum("i->", batch.X.reshape(-1))):
            return False
    refuse_infinities(batch)
    return bool(np.isnan(batch.X).any())


def refuse_infinities(batch: Batch) -> None:
    """Raise a DataError that names the first infinite value, if there is one."""
    infinite = np.isinf(batch.X)
    if infinite.any():
        row, *place = np.argwhere(infinite)[0]
        column = f"in column {batch.schema.column_name(place[0])}"
        where = column if batch.X.ndim == 2 else f"at step {place[1]}"
        raise DataError(f"{batch.row_name(row)} has an infinite value {where}")

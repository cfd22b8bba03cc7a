"""Converts a Batch to the input that a classifier declares, the same way at fit and after."""

from typing import Literal, Protocol

import attrs
import numpy as np

from tsckit.data.alignment import as_series, match_columns, match_nominal
from tsckit.data.batch import Batch, Schema, series_lengths
from tsckit.data.series import common_length, complete
from tsckit.errors import DataError, quote_list
from tsckit.terminal.notices import notify


@attrs.frozen
class Input:
    """What a classifier takes. The core converts to this, or refuses with the reason.

    Attributes:
        kind: `table` gets X as rows x features; `series` as cases x channels x length.
        multivariate: Series may have several channels.
        unequal: Series may differ in length. Otherwise the core resamples them.
        missing: NaN is understood. Otherwise the core fills gaps in series and refuses a table.
        nominal: A table may have nominal columns, whose values arrive as codes.
        weights: Rows may have weights.
    """

    kind: Literal["table", "series"] = attrs.field(
        validator=attrs.validators.in_(("table", "series"))
    )
    multivariate: bool = attrs.field(default=False, kw_only=True)
    unequal: bool = attrs.field(default=False, kw_only=True)
    missing: bool = attrs.field(default=False, kw_only=True)
    nominal: bool = attrs.field(default=False, kw_only=True)
    weights: bool = attrs.field(default=False, kw_only=True)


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
        ragged: The series differed in length, so later ones may have any length.
    """

    rank: int = attrs.field(validator=attrs.validators.in_((2, 3)))
    channels: int = attrs.field(
        validator=[attrs.validators.instance_of(int), attrs.validators.gt(0)]
    )
    length: int = attrs.field(validator=[attrs.validators.instance_of(int), attrs.validators.gt(0)])
    ragged: bool = False


def learn_shape(batch: Batch, owner: Taker) -> Shape:
    """Decide how this training data, and all later data, is brought to the classifier."""
    X = batch.X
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
        return Shape(X.ndim, channels, X.shape[-1])
    lengths = series_lengths(batch)
    shortest, longest = int(lengths.min()), int(lengths.max())
    if shortest == 0:
        raise DataError(f"{batch.row_name(int(lengths.argmin()))} has no values")
    if shortest == longest:
        return Shape(X.ndim, channels, longest, batch.schema.ragged)
    length = common_length(lengths)
    if not owner.takes.unequal:
        notify(f"series have lengths {shortest} to {longest}; each is resampled to {length} points")
    return Shape(X.ndim, channels, length, ragged=True)


def convert(batch: Batch, schema: Schema, shape: Shape, owner: Taker) -> Batch:
    """Align a Batch to a model's schema and shape. The result's X is read-only."""
    if batch.X.ndim == shape.rank and not _is_other_length(batch, schema, shape):
        time_steps = owner.takes.kind == "series" and shape.rank == 2
        batch = match_columns(batch, schema, time_steps=time_steps)
    if owner.takes.kind == "series":
        batch = _to_series(as_series(batch), shape, owner)
    else:
        batch = _to_table(batch, schema, shape, owner)
    if not batch.X.flags.writeable:
        return batch
    X = batch.X.view()
    X.flags.writeable = False
    return Batch(
        X, batch.y, batch.schema, batch.given_ids, batch.weights, batch.lengths, batch.start
    )


def _is_other_length(batch: Batch, schema: Schema, shape: Shape) -> bool:
    """Ragged series in a wide table need only as many columns as the longest of them."""
    if not shape.ragged or shape.rank != 2:
        return False
    shared = min(len(schema.columns), len(batch.schema.columns))
    return schema.columns[:shared] == batch.schema.columns[:shared]


def _to_table(batch: Batch, schema: Schema, shape: Shape, owner: Taker) -> Batch:
    if batch.X.ndim == 3:
        _require_channels(batch, shape, owner)
        if batch.lengths is not None and (batch.lengths != batch.X.shape[2]).any():
            raise DataError(
                f"{owner.name} needs series of one length, but these have lengths "
                f"{batch.lengths.min()} to {batch.X.shape[2]}"
            )
        table = attrs.evolve(batch.schema, columns=())
        batch = batch.replace(X=batch.X[:, 0], schema=table, lengths=None)
    if batch.X.shape[1] != shape.length:
        raise DataError(
            f"X has {batch.X.shape[1]} features, but {owner.name} is expecting {shape.length} "
            "features as input"
        )
    if _has_gaps(batch) and not owner.takes.missing:
        row, column = np.argwhere(np.isnan(batch.X))[0]
        raise DataError(
            f"{owner.name} cannot take missing values (NaN), but {batch.row_name(row)} "
            f"has one in column {batch.schema.column_name(column)}"
        )
    return match_nominal(batch, schema)


def _to_series(batch: Batch, shape: Shape, owner: Taker) -> Batch:
    _require_channels(batch, shape, owner)
    has_gaps = _has_gaps(batch)
    if not has_gaps and batch.lengths is None and batch.X.shape[2] == shape.length:
        return batch
    lengths = series_lengths(batch)
    if not shape.ragged and not owner.takes.unequal and (wrong := lengths != shape.length).any():
        row = int(wrong.argmax())
        raise DataError(
            f"{batch.row_name(row)} has length {lengths[row]}, "
            f"but {owner.name} was trained on series of length {shape.length}"
        )
    if owner.takes.missing and (owner.takes.unequal or not shape.ragged):
        X = batch.X if owner.takes.unequal else batch.X[:, :, : shape.length]
    else:
        X = complete(batch, lengths, None if owner.takes.unequal else shape.length)
        inside = np.arange(batch.X.shape[2]) < lengths[:, None, None]
        if has_gaps and (np.isnan(batch.X) & inside).any():
            notify("missing values are filled by linear interpolation")
    return batch.replace(X=X, lengths=lengths if owner.takes.unequal else None)


def _require_channels(batch: Batch, shape: Shape, owner: Taker) -> None:
    if batch.X.shape[1] != shape.channels:
        raise DataError(
            f"the series have {batch.X.shape[1]} channels, but {owner.name} was trained on "
            f"{shape.channels}; arrays are read as cases x channels x length"
        )


def _has_gaps(batch: Batch) -> bool:
    """Whether X holds NaN. Infinities are refused. Clean data costs one pass and no memory."""
    X = batch.X
    with np.errstate(all="ignore"):
        if np.isfinite(np.einsum("i->", X.reshape(-1))):
            return False
    infinite = np.isinf(X)
    if infinite.any():
        row, *place = np.argwhere(infinite)[0]
        where = (
            f"in column {batch.schema.column_name(place[0])}"
            if X.ndim == 2
            else f"at step {place[1]}"
        )
        raise DataError(f"{batch.row_name(row)} has an infinite value {where}")
    return bool(np.isnan(X).any())

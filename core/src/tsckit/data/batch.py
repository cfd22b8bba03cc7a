"""The data model: a Batch of cases, and the Schema that gives its numbers meaning."""

import functools
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from tsckit.data.overlapping import Overlapping
from tsckit.data.texts import Texts
from tsckit.errors import DataError
from tsckit.terminal.notices import notify
from tsckit.terminal.reprs import short_repr

Floats = NDArray[np.float64]
Codes = NDArray[np.int32]
Array = NDArray[Any]
UNLABELLED = -1


@attrs.frozen(kw_only=True, repr=False)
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
        labels: For data from memory, the values that `classes` are the text of, such as whole
            numbers. A model answers with these.
        length_range: The shortest and longest series of the data that these cases are part of,
            if that is known. A model of the part accepts them all.
        group_name: What a group is, such as "subject", for messages. If it is "none", the user
            has asked that no split keep cases together.
        instants: The rows are successive instants of a recording, so no row is a series.
        window: For windows of recordings, their length in rows; else 0. `step` is in rows too.
        rate: The points per second of the series, if that is known.
        even: The points were put on an even grid at that rate, so later ones must be too.
        seen: In a model of windows, each channel's least and greatest value in training, and
            whether it was ever flat for a whole window.
    """

    columns: tuple[str, ...] = ()
    nominal: Mapping[int, tuple[str, ...]] = attrs.field(factory=dict)
    classes: tuple[str, ...] = ()
    declared: int = 0
    ragged: bool = False
    layout: Mapping[str, Any] = attrs.field(factory=dict)
    labels: tuple[Any, ...] = attrs.field(default=(), eq=False)
    length_range: tuple[int, int] | None = None
    group_name: str = ""
    instants: bool = False
    window: int = 0
    step: int = 0
    rate: float | None = None
    even: bool = False
    seen: tuple[tuple[float, float, bool], ...] = attrs.field(default=(), eq=False)

    def __repr__(self) -> str:
        names = ("columns", "nominal", "classes", "group_name", "window", "step", "rate")
        return short_repr(self, {name: value for name in names if (value := getattr(self, name))})

    def indexed_texts(self, column: int) -> Texts:
        """The values of a nominal column, indexed once for all the batches matched to it."""
        if column not in self._indexed:
            texts: Any = self.nominal[column]
            self._indexed[column] = texts.kept() if isinstance(texts, Texts) else Texts(texts)
        return self._indexed[column]

    @functools.cached_property
    def _indexed(self) -> dict[int, Texts]:
        return {}

    def column_name(self, position: int) -> str:
        """Name a column in a message."""
        return repr(self.columns[position]) if self.columns else f"{position} (counting from 0)"


def unmasked(values: Any, missing: Any = np.nan) -> Any:
    """A NumPy masked array as a plain one, with `missing` for what was masked."""
    if type(values) is np.ndarray or not (hasattr(values, "filled") and hasattr(values, "mask")):
        return values
    numeric = missing is not None and values.dtype.kind in "biuf"
    plain = np.asarray(values)
    if not np.any(values.mask):
        return plain
    return np.where(values.mask, missing, plain if numeric else plain.astype(object))


def _floats(values: ArrayLike) -> Floats:
    return np.ascontiguousarray(unmasked(values), dtype=np.float64)


def _cases(values: ArrayLike | Overlapping) -> Floats | Overlapping:
    return values if isinstance(values, Overlapping) else _floats(values)


def _codes(values: ArrayLike) -> Codes:
    return np.ascontiguousarray(values, dtype=np.int32)


def _optional_array(values: ArrayLike | None) -> Array | None:
    return None if values is None else np.asarray(values)


@attrs.frozen(eq=False, repr=False)
class Batch:
    """Some cases. All arrays are C-contiguous and have one entry per case.

    Attributes:
        X: float64, rows x features or cases x channels x length. NaN is missing.
        cases: The same, to be read a few cases at a time, by `shape` and by indexing the cases.
            Windows that overlap share their memory here, until `X` is asked for.
        y: int32 codes into `schema.classes`, -1 if unlabelled.
        schema: What the columns and codes mean.
        weights: float64, or None for all 1.
        lengths: The length of each NaN-padded series. If None, each ends at its last value.
        start: The number of rows that came before these in the source.
        groups: What each case belongs to, such as a recording or a person; or None.
        times: When each case was measured, as numbers or datetime64; or None.
        first_rows: For windows, the row of its recording at which each starts. Its id names the
            recording, so windows overlap if they share an id and start less than a length apart.
        takes: For windows and rows, a number that rises wherever a recording starts a new take:
            at a break such as an empty line, and for windows also where its clock starts again.
        starts_at: For windows, the time of the first row as it was written, or else its number.
        ends_at: The same for the last row.
    """

    cases: Floats | Overlapping = attrs.field(converter=_cases, alias="X")
    y: Codes = attrs.field(converter=_codes)
    schema: Schema
    given_ids: Array | None = attrs.field(default=None, converter=_optional_array, alias="ids")
    weights: Floats | None = attrs.field(default=None, converter=attrs.converters.optional(_floats))
    lengths: Codes | None = attrs.field(default=None, converter=attrs.converters.optional(_codes))
    start: int = 0
    groups: Array | None = attrs.field(default=None, converter=_optional_array, kw_only=True)
    times: Array | None = attrs.field(default=None, converter=_optional_array, kw_only=True)
    first_rows: Array | None = attrs.field(default=None, converter=_optional_array, kw_only=True)
    takes: Array | None = attrs.field(default=None, converter=_optional_array, kw_only=True)
    starts_at: Array | None = attrs.field(default=None, converter=_optional_array, kw_only=True)
    ends_at: Array | None = attrs.field(default=None, converter=_optional_array, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if self.cases.ndim not in (2, 3):
            raise DataError(f"X must have 2 or 3 dimensions, not shape {self.cases.shape}")
        wanted = self.cases.shape[:1]
        for name, values in zip(_PER_CASE, _per_case(self), strict=True):
            if values is not None and values.shape != wanted:
                name = "labels" if name == "y" else name
                raise DataError(f"there are {len(self)} cases but {name} of shape {values.shape}")

    def __len__(self) -> int:
        return len(self.cases)

    def __repr__(self) -> str:
        shape = "x".join(map(str, self.cases.shape))
        return f"Batch(X={shape}, classes={len(self.schema.classes)})"

    @property
    def X(self) -> Floats:
        """The values as one array. If it has to be made from shared rows, it is read-only."""
        cases = self.cases
        if isinstance(cases, Overlapping):
            object.__setattr__(self, "cases", cases := cases[:])
            cases.flags.writeable = False
        return cases

    @property
    def ids(self) -> Array:
        """The source's ids, or else row numbers from 0."""
        if self.given_ids is None:
            return np.arange(self.start, self.start + len(self))
        return self.given_ids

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
        kept: dict[str, Any] = {"X": self.cases, "schema": self.schema, "start": self.start}
        kept.update(zip(_PER_CASE, _per_case(self), strict=True), **changes)
        return Batch(**kept)

    def take(self, rows: slice | Array) -> "Batch":
        """The cases picked by a slice, a mask or positions. They keep their ids."""
        fields = zip(_PER_CASE, _per_case(self), strict=True)
        picked = {name: values[rows] for name, values in fields if values is not None}
        if self.given_ids is None and isinstance(rows, slice) and rows.step is None:
            picked["start"] = self.start + rows.indices(len(self))[0]
        elif self.given_ids is None:
            picked["ids"] = self.ids[rows]
        X = self.cases.part(rows) if isinstance(self.cases, Overlapping) else self.cases[rows]
        return Batch(X, schema=self.schema, **picked)


# The arguments with a value for each case. Every operation goes by this, so that none is lost.
_FIELDS = [field for field in attrs.fields(Batch) if field.alias not in ("X", "schema", "start")]
_PER_CASE = [field.alias for field in _FIELDS]
_per_case = operator.attrgetter(*(field.name for field in _FIELDS))


def drop_unlabelled(batch: Batch) -> Batch:
    """The cases that have a label. If others are left out, the user is told."""
    keep = batch.y != UNLABELLED
    if keep.all():
        return batch
    if keep.any():
        notify(f"leaving out {len(batch) - keep.sum()} of {len(batch)} cases, which have no label")
    return batch.take(keep)


def texts_of(codes: Codes, texts: Sequence[str]) -> Array:
    """Turn codes into an object array of their texts, with None for -1."""
    return np.array([*texts, None], dtype=object)[codes]


def in_pieces(batches: Iterable[Batch], size: int) -> Iterator[Batch]:
    """The same cases, in batches of at most `size`."""
    for batch in batches:
        for start in range(0, len(batch), size):
            yield batch.take(slice(start, start + size))


def concatenate(batches: Sequence[Batch]) -> Batch:
    """Join batches whose codes agree, under the last one's schema. Short series are padded."""
    if len(batches) == 1:
        return batches[0]
    if len({(batch.cases.ndim, batch.cases.shape[1]) for batch in batches}) > 1:
        shapes = sorted({batch.cases.shape[1:] for batch in batches})
        raise DataError(f"cannot join cases of shape {shapes[0]} and {shapes[-1]}")
    width = max(batch.cases.shape[-1] for batch in batches)
    fields = {}
    for name, parts in zip(_PER_CASE, zip(*map(_per_case, batches), strict=True), strict=True):
        if given := [part for part in parts if part is not None]:
            pairs = zip(batches, parts, strict=True)
            whole = [_implied(name, b, given[0]) if part is None else part for b, part in pairs]
            try:
                fields[name] = np.concatenate(whole)
            except TypeError as error:
                raise DataError(f"cannot join cases whose {name} differ in kind") from error
    shared = [b.cases for b in batches if isinstance(b.cases, Overlapping)]
    if len(shared) == len(batches) and all(part.length == width for part in shared):
        X: Floats | Overlapping = Overlapping.joined(shared)
    else:
        X = np.concatenate([_padded(batch.X, width) for batch in batches])
    return Batch(X, schema=batches[-1].schema, start=batches[0].start, **fields)


def _implied(name: str, batch: Batch, like: Array) -> Array:
    """What stands for a field that a batch lacks. An unknown group is None, a time NaN or NaT."""
    match name:
        case "ids":
            return batch.ids
        case "lengths":
            return series_lengths(batch)
        case "takes":
            return np.zeros(len(batch), np.intp)
        case "weights":
            return np.ones(len(batch))
        case "times" if like.dtype.kind != "O":
            return np.full(len(batch), None, like.dtype if like.dtype.kind in "mM" else float)
    return np.full(len(batch), None)


def _padded(X: Floats, width: int) -> Floats:
    if X.shape[-1] == width:
        return X
    return np.pad(X, [(0, 0), (0, 0), (0, width - X.shape[-1])], constant_values=np.nan)


def series_lengths(batch: Batch) -> Codes:
    """The length of each case: as stated, or else up to its last value in any channel."""
    if batch.lengths is not None:
        return batch.lengths
    if batch.cases.shape[2:] == (batch.schema.window,):  # missing rows do not shorten a window
        return np.full(len(batch), batch.schema.window, dtype=np.int32)
    X = batch.X if batch.X.ndim == 3 else batch.X[:, None]
    lengths = np.full(len(X), X.shape[2], dtype=np.int32)
    short = np.flatnonzero(np.isnan(X[:, :, -1:]).all(axis=(1, 2)))
    if len(short) and X.shape[2]:
        present = ~np.all(np.isnan(X[short]), axis=1)
        lengths[short] = (X.shape[2] - present[:, ::-1].argmax(axis=1)) * present.any(axis=1)
    return lengths

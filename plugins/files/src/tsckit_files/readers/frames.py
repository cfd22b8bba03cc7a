"""Data frames of pandas or polars, and Arrow tables."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsckit import DataError
from tsckit_files import infer
from tsckit_files.settings import AUTO, Settings
from tsckit_files.tables.build import table_cases
from tsckit_files.tables.cases import Cases, RowCases, refuse_padding
from tsckit_files.tables.columns import look_ahead
from tsckit_files.tables.long import LongCases
from tsckit_files.tables.recordings import Recordings
from tsckit_files.tables.typed import (
    Cells,
    Chunks,
    Coded,
    FrameTable,
    cell_text,
    cell_texts,
    is_dated,
    row_count,
    some_rows,
)
from tsckit_files.text.numbers import whole_spelling


def frame_cases(frame: Any, settings: Settings, name: str) -> tuple[Cases, dict[str, Any]]:
    """The cases of a pandas or polars frame or an Arrow table, and its labels' own values."""
    settings.refuse_unused("a data frame", name)
    levels = 0
    if hasattr(frame, "iloc"):
        if any(frame.index.names) or frame.index.dtype.kind not in "iu":
            levels, frame = frame.index.nlevels, frame.reset_index(allow_duplicates=True)
        names, columns = list(frame.columns), [_from_pandas(cells) for _, cells in frame.items()]
    elif hasattr(frame, "lazy"):
        frame = frame.collect() if hasattr(frame, "collect") else frame
        names, columns = frame.columns, list(map(_from_polars, frame.get_columns()))
    else:
        names, columns = frame.column_names, list(map(from_arrow, frame.columns))
    cases = chunked_cases(names, lambda: [columns], settings, name, False, list(range(levels)))
    label = cases.saved_layout.get("label")
    typed = [cells for text, cells in zip(names, columns, strict=True) if cell_text(text) == label]
    return cases, _label_values(typed[0]) if typed else {}


def _label_values(column: Cells) -> dict[str, Any]:
    """The value that each label has in the frame, if they are numbers."""
    found = column.values if isinstance(column, Coded) else np.unique(column).tolist()
    found = [value.item() if isinstance(value, np.generic) else value for value in found]
    if not all(isinstance(value, int | float) for value in found) or is_dated(column):
        return {}
    return {whole_spelling(cell_text(value)): value for value in found}


def _from_pandas(cells: Any) -> Cells:
    if cells.dtype.kind in "iufM" and isinstance(cells.dtype, np.dtype):
        return np.asarray(cells)
    if cells.dtype.kind == "f":
        return np.asarray(cells.to_numpy(np.float64, na_value=np.nan))
    try:
        codes, values = cells.factorize()
    except TypeError:
        return _series(cells, cells.name)
    if len(values) and isinstance(values[0], tuple):
        return _series(cells, cells.name)
    return Coded(codes, list(values), cells.dtype.name == "category")


def _from_polars(cells: Any) -> Cells:
    if cells.dtype.is_float() or (cells.dtype.is_integer() and not cells.null_count()):
        return np.asarray(cells.to_numpy())
    if getattr(cells.dtype, "time_zone", "") is None:  # a date and time in no zone
        return np.asarray(cells.to_numpy())
    if cells.dtype.is_nested():
        return _series(cells.to_list(), cells.name)
    categorical = str(cells.dtype).startswith(("Categorical", "Enum"))
    cells = cells.cast(str) if categorical else cells
    codes = cells.rank("dense").cast(int).fill_null(0).to_numpy() - 1
    return Coded(codes, cells.drop_nulls().unique().sort().to_list(), categorical)


def from_arrow(cells: Any, plain_text: bool = False) -> Cells:
    """An Arrow column in our form. A dictionary holds categories, unless it is `plain_text`."""
    from pyarrow import types

    cells = cells.combine_chunks() if hasattr(cells, "chunks") else cells
    if (types.is_floating(cells.type) or types.is_integer(cells.type)) and not cells.null_count:
        return np.from_dlpack(cells)  # `to_numpy` would import pandas
    dated = types.is_timestamp(cells.type) and cells.type.tz is None
    if dated or types.is_floating(cells.type):
        return np.asarray(cells.to_numpy(zero_copy_only=False))
    if types.is_nested(cells.type):
        return _series(cells.to_pylist(), str(cells.type))
    coded = cells.dictionary_encode()
    indices = coded.indices.cast("int64").fill_null(-1) if coded.null_count else coded.indices
    codes = np.from_dlpack(indices).astype(np.intp)
    categorical = types.is_dictionary(cells.type) and not plain_text
    return Coded(codes, coded.dictionary.to_pylist(), categorical)


def _series(cells: Any, name: object) -> NDArray[np.object_]:
    series = np.empty(len(cells), object)
    try:
        for row, cell in enumerate(cells):
            (_,) = (values := np.asarray(cell, np.float64)).shape
            series[row] = values
    except (TypeError, ValueError):
        raise DataError(
            f"the column {name!r} must have one series of numbers in each cell"
        ) from None
    return series


def _unnest(
    names: list[str], chunks: Chunks, nested: list[int], owner: str
) -> tuple[list[str], Chunks]:
    """A table with series in its cells as a long one, with a last column of steps."""
    has_id = "id" in map(str.lower, names)

    def long_chunks() -> Iterator[list[Cells]]:
        start = 0
        for chunk in chunks():
            series: list[Any] = [chunk[column] for column in nested]
            sizes = np.array([list(map(len, cells)) for cells in series])
            lengths = np.maximum(sizes.max(axis=0), 1)
            refuse_padding(owner, int(sizes.sum()), len(nested) * int(lengths.sum()))
            rows = np.repeat(np.arange(len(lengths)), lengths)
            step = np.arange(len(rows)) - (np.cumsum(lengths) - lengths)[rows]
            columns = [some_rows(cells, rows) for cells in chunk]
            for column, cells, size in zip(nested, series, sizes, strict=True):
                columns[column] = values = np.full(len(rows), np.nan)
                values[step < size[rows]] = np.concatenate(list(cells))
            yield [*columns, *[start + rows] * (not has_id), step]
            start += len(lengths)

    return [*names, *["id"] * (not has_id), "(step)"], long_chunks


def chunked_cases(
    labels: list[Any],
    chunks: Chunks,
    settings: Settings,
    name: str,
    one_case: bool,
    index: list[int],
) -> RowCases | LongCases | Recordings:
    """The cases of typed columns, of which those in `index` are the levels of one."""
    names, aside = list(map(cell_text, labels)), []
    first = next(rest := iter(chunks()), [])
    if not first or not row_count(first[0]):
        raise DataError(f"{name} has no rows")
    if nested := [n for n, c in enumerate(first) if not isinstance(c, Coded) and c.dtype == object]:
        aside = [n for n in range(len(names)) if n not in nested]
        if len(index) == 1 and names[0] == "index" and "id" not in map(str.lower, names):
            names[0] = "id"
        index = []
        kept = [names[column] for column in nested]
        names, chunks = _unnest(names, chunks, nested, name)
        case = "id" if settings.id == AUTO else settings.id
        settings = settings.varied(id=case, time="(step)", layout="long")
        settings.agreed = dict.fromkeys(kept, True)
        first = next(rest := iter(chunks()))
    rows: list[list[str]] = []
    wanted = infer.sample_size(len(names)) + 1
    for chunk in [first] if row_count(first[0]) >= wanted else chunks():
        cells = (cell_texts(some_rows(column, slice(wanted - len(rows)))) for column in chunk)
        rows += list(map(list, zip(*cells, strict=True)))
        if len(rows) == wanted:
            break
    table, sample = FrameTable(name, chunks), infer.Sample(rows, len(names), complete=True)
    sample.probe = lambda columns: look_ahead(table, len(names), columns)
    categorical = [n for n, c in enumerate(first) if isinstance(c, Coded) and c.categorical]
    layout = infer.frame_layout(
        names, sample, settings, name, one_case, categorical=categorical, index=index, aside=aside
    )
    cases = table_cases(FrameTable(name, lambda: itertools.chain([first], rest)), layout)
    cases.facts = {"format": "data frame"} | cases.facts
    return cases

"""Data frames of pandas or polars, Arrow tables and Parquet files."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import unquote

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import DataError
from tsckit_files import infer
from tsckit_files._native.clocks import TimeSplitter
from tsckit_files.errors import BadCell
from tsckit_files.infer import SAMPLE_ROWS
from tsckit_files.settings import AUTO, Settings
from tsckit_files.tables.build import table_cases
from tsckit_files.tables.cases import Cases, RowCases, refuse_padding
from tsckit_files.tables.columns import (
    BATCH_VALUES,
    WHOLE_VALUES,
    Column,
    Kind,
    MetaColumn,
    Rows,
    feature_count,
    look_ahead,
    meta_count,
)
from tsckit_files.tables.long import LongCases
from tsckit_files.tables.recordings import Recordings
from tsckit_files.text.dialect import tidy
from tsckit_files.text.numbers import number_texts, whole_spelling

CACHED_VALUES = 1 << 15  # rows are filled column by column, so they should stay in the cache


class Coded(NamedTuple):
    """A column that does not hold numbers: codes, with -1 for missing, and their values."""

    codes: NDArray[Any]
    values: list[Any]
    categorical: bool = False


Cells = NDArray[Any] | Coded  # an array of objects has a series in each cell
Chunks = Callable[[], Iterable[list[Cells]]]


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
        names, columns = frame.column_names, list(map(_from_arrow, frame.columns))
    cases = _cases(names, lambda: [columns], settings, name, False, list(range(levels)))
    label = cases.saved_layout.get("label")
    typed = [cells for text, cells in zip(names, columns, strict=True) if _text(text) == label]
    return cases, _label_values(typed[0]) if typed else {}


def _label_values(column: Cells) -> dict[str, Any]:
    """The value that each label has in the frame, if they are numbers."""
    found = column.values if isinstance(column, Coded) else np.unique(column).tolist()
    found = [value.item() if isinstance(value, np.generic) else value for value in found]
    if not all(isinstance(value, int | float) for value in found) or _is_dated(column):
        return {}
    return {whole_spelling(_text(value)): value for value in found}


def parquet_cases(
    files: Mapping[str, BinaryIO | Path], settings: Settings, name: str, one_case: bool
) -> Cases:
    """The cases of a Parquet file, or of the parts of a table by their paths in its folder."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise DataError(f"{name} is Parquet, which needs: pip install pyarrow") from None
    faults = (pyarrow.ArrowException, OSError, UnicodeError, KeyError)
    try:
        schema = pyarrow.parquet.read_schema(next(iter(files.values())))
        index = [
            n for n in (schema.pandas_metadata or {}).get("index_columns", ()) if n in schema.names
        ]
    except (*faults, ValueError) as error:
        raise DataError(f"{name} is not a readable Parquet file ({error})") from None
    stored = [*index, *(text for text in schema.names if text not in index)]
    unnamed = index == ["__index_level_0__"] and "index" not in settings.trained.get("values", ())
    if unnamed and "int" in str(schema.field(index[0]).type):
        index, stored = [], stored[1:]  # it only numbers the rows, as in the DataFrame

    def keys(part: str) -> dict[str, str]:
        """The columns that a part's folders give, such as label=a."""
        folders = [] if part == name else part.split("/")[:-1]
        pairs = (unquote(folder).split("=", 1) for folder in folders)
        return {k: v.replace("__HIVE_DEFAULT_PARTITION__", "") for k, v in pairs if k not in stored}

    names = [*stored, *keys(next(iter(files)))]
    size = max(SAMPLE_ROWS, 8 * BATCH_VALUES // max(len(names), 1))

    def chunks() -> Iterator[list[Cells]]:
        try:
            for part, file in files.items():
                parquet = pyarrow.parquet.ParquetFile(file)
                if set(parquet.schema_arrow.names) != set(schema.names):
                    raise DataError(f"{name}: {part} has other columns than the first part")
                for batch in parquet.iter_batches(size, use_threads=False):
                    same = np.zeros(len(batch), np.intp)
                    added = [Coded(same, [keys(part)[key]]) for key in names[len(stored) :]]
                    yield [*(_from_arrow(batch.column(text)) for text in stored), *added]
        except faults as error:
            raise DataError(f"{name} is a damaged Parquet file ({error})") from None

    shown = [text.replace("__index_level_0__", "index") for text in names]
    cases = _cases(shown, chunks, settings, name, one_case, list(range(len(index))))
    cases.facts["format"] = "Parquet" + f" in {len(files):,} parts" * (len(files) > 1)
    return cases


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


def _from_arrow(cells: Any) -> Cells:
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
    return Coded(codes, coded.dictionary.to_pylist(), types.is_dictionary(cells.type))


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
            columns = [_part(cells, rows) for cells in chunk]
            for column, cells, size in zip(nested, series, sizes, strict=True):
                columns[column] = values = np.full(len(rows), np.nan)
                values[step < size[rows]] = np.concatenate(list(cells))
            yield [*columns, *[start + rows] * (not has_id), step]
            start += len(lengths)

    return [*names, *["id"] * (not has_id), "(step)"], long_chunks


def _text(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if hasattr(value, "total_seconds"):
        return repr(value.total_seconds())
    return "" if value is None else tidy(str(value))


def _part(cells: Cells, rows: slice | NDArray[np.intp]) -> Cells:
    return cells._replace(codes=cells.codes[rows]) if isinstance(cells, Coded) else cells[rows]


def _is_dated(cells: Cells) -> bool:
    return not isinstance(cells, Coded) and cells.dtype.kind == "M"


def _length(cells: Cells) -> int:
    return len(cells.codes if isinstance(cells, Coded) else cells)


def _texts(cells: Cells) -> list[str]:
    if isinstance(cells, Coded):
        codes = cells.codes.tolist()
        texts = {code: _text(cells.values[code]) if code >= 0 else "" for code in set(codes)}
        return list(map(texts.__getitem__, codes))
    if cells.dtype.kind == "M":
        return list(map(_text, cells.astype("datetime64[us]").tolist()))
    return number_texts(cells) if cells.dtype.kind == "f" else list(map(_text, cells.tolist()))


def _distinct(keys: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The different keys, and the place of each among them. Small whole numbers need no sort."""
    if keys.dtype.kind != "i" or keys.min() < -1 or keys.max() > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    shifted = keys.astype(np.intp) + 1
    present = np.bincount(shifted) > 0
    return np.flatnonzero(present) - 1, (np.cumsum(present) - 1)[shifted]


def _split_times(cells: Cells, splitter: TimeSplitter) -> tuple[NDArray[Any], NDArray[Any]]:
    """Dates that are typed need no text, except for each midnight."""
    if isinstance(cells, Coded) or not _is_dated(cells):
        return splitter.split_all(_texts(cells))
    days, places = np.unique(cells.astype("datetime64[D]"), return_inverse=True)
    codes = splitter.split_all(_texts(days))[0]
    return codes[places], (cells - days[places]) / np.timedelta64(1, "ns")


def _cases(
    labels: list[Any],
    chunks: Chunks,
    settings: Settings,
    name: str,
    one_case: bool,
    index: list[int],
) -> RowCases | LongCases | Recordings:
    names, aside = list(map(_text, labels)), []
    first = next(rest := iter(chunks()), [])
    if not first or not _length(first[0]):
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
    for chunk in [first] if _length(first[0]) >= wanted else chunks():
        cells = (_texts(_part(column, slice(wanted - len(rows)))) for column in chunk)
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


@attrs.define
class FrameTable:
    """Typed columns, which come in chunks."""

    name: str
    chunks: Chunks

    def place(self, line: float) -> str:
        """A row's position in the user's terms."""
        return f"row {int(line)} (counting from 0)"

    def rows(self, columns: list[Column], size: int) -> Iterator[Rows]:
        """Read the table, at most `size` rows at a time."""
        width, start = feature_count(columns), 0
        most = WHOLE_VALUES if size >= WHOLE_VALUES else BATCH_VALUES
        size = min(size, max(SAMPLE_ROWS, most // width))
        for chunk in self.chunks():
            total = _length(chunk[0])
            for first in range(0, total, size):
                parts = [_part(cells, slice(first, first + size)) for cells in chunk]
                yield self._convert(parts, columns, width, start + first)
            start += total

    def _convert(self, parts: list[Cells], columns: list[Column], width: int, start: int) -> Rows:
        count = _length(parts[0])
        X, meta = np.empty((count, width)), np.zeros((meta_count(columns), count))
        meta[MetaColumn.LINE] = np.arange(start, start + count)
        texts: list[str] = []
        filled: list[tuple[NDArray[np.float64], Any]] = []
        for cells, column in zip(parts, columns, strict=True):
            if column.kind == Kind.TEXT:
                texts = _texts(cells)
            elif column.times:
                meta[MetaColumn.DAY], meta[MetaColumn.CLOCK] = _split_times(cells, column.times)
            elif column.kind != Kind.SKIP:
                plain = column.kind == Kind.NUMBER and not isinstance(cells, Coded)
                if not plain or _is_dated(cells):
                    cells = self._converted(cells, column, start)
                filled.append(
                    (X[:, column.slot] if column.slot >= 0 else meta[~column.slot], cells)
                )
        step = max(SAMPLE_ROWS, CACHED_VALUES // width)
        for first in range(0, count, step):
            for out, numbers in filled:
                out[first : first + step] = numbers[first : first + step]
        return Rows(X, meta, texts)

    def _converted(self, cells: Cells, column: Column, start: int) -> NDArray[np.float64]:
        """Convert each distinct value once, in order of first appearance."""
        keys = cells.codes if isinstance(cells, Coded) else cells
        distinct, inverse = _distinct(keys)
        firsts = np.full(len(distinct), len(keys))
        np.minimum.at(firsts, inverse, np.arange(len(keys)))
        texts = _texts(cells._replace(codes=distinct) if isinstance(cells, Coded) else distinct)
        numbers = np.empty(len(distinct))
        for index in np.argsort(firsts).tolist():
            try:
                numbers[index] = column.convert(texts[index])
            except BadCell as error:
                place = self.place(start + firsts[index])
                raise DataError(f"{self.name}, {place}, column {column.name}: {error}") from None
        return numbers[inverse]

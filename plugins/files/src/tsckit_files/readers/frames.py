"""Data frames of pandas or polars, Arrow tables and Parquet files."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import DataError
from tsckit_files import infer
from tsckit_files.errors import BadCell
from tsckit_files.infer import SAMPLE_ROWS
from tsckit_files.settings import Settings
from tsckit_files.tables.build import table_cases
from tsckit_files.tables.cases import RowCases
from tsckit_files.tables.columns import BATCH_VALUES, Column, Kind, MetaColumn, Rows, feature_count
from tsckit_files.tables.long import LongCases
from tsckit_files.text.dialect import tidy


class Coded(NamedTuple):
    """A column that does not hold numbers: codes, with -1 for missing, and their values."""

    codes: NDArray[Any]
    values: list[Any]
    categorical: bool = False


Cells = NDArray[Any] | Coded
Chunks = Callable[[], Iterable[list[Cells]]]


def frame_cases(frame: Any, settings: Settings, name: str) -> RowCases | LongCases:
    """The cases of a pandas or polars DataFrame, or an Arrow table."""
    if hasattr(frame, "iloc"):
        if any(frame.index.names) or frame.index.dtype.kind not in "iu":
            frame = frame.reset_index(allow_duplicates=True)
        names, columns = list(frame.columns), [_from_pandas(cells) for _, cells in frame.items()]
    elif hasattr(frame, "get_columns"):
        names, columns = frame.columns, list(map(_from_polars, frame.get_columns()))
    else:
        names, columns = frame.column_names, list(map(_from_arrow, frame.columns))
    return _cases(names, lambda: [columns], settings, name, one_case=False)


def parquet_cases(
    file: BinaryIO, settings: Settings, name: str, one_case: bool
) -> RowCases | LongCases:
    """The cases of a Parquet file, read in batches."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise DataError(f"{name} is Parquet, which needs: pip install pyarrow") from None

    def chunks() -> Iterator[list[Cells]]:
        try:
            for batch in parquet.iter_batches(max(SAMPLE_ROWS, 8 * BATCH_VALUES // len(names))):
                yield list(map(_from_arrow, batch.columns))
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise DataError(f"{name} is a damaged Parquet file ({error})") from None

    try:
        parquet = pyarrow.parquet.ParquetFile(file)
        stored = parquet.schema_arrow.names
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise DataError(f"{name} is not a readable Parquet file ({error})") from None
    names = ["index" if text == "__index_level_0__" else text for text in stored] or [""]
    return _cases(names, chunks, settings, name, one_case)


def _from_pandas(cells: Any) -> Cells:
    if cells.dtype.kind in "iuf" and isinstance(cells.dtype, np.dtype):
        return np.asarray(cells)
    if cells.dtype.kind == "f":
        return np.asarray(cells.to_numpy(np.float64, na_value=np.nan))
    try:
        codes, values = cells.factorize()
    except TypeError:
        raise _nested(cells.name) from None
    return Coded(codes, list(values), cells.dtype.name == "category")


def _from_polars(cells: Any) -> Cells:
    if cells.dtype.is_float() or (cells.dtype.is_integer() and not cells.null_count()):
        return np.asarray(cells.to_numpy())
    if cells.dtype.is_nested():
        raise _nested(cells.name)
    categorical = str(cells.dtype).startswith(("Categorical", "Enum"))
    cells = cells.cast(str) if categorical else cells
    codes = cells.rank("dense").cast(int).fill_null(0).to_numpy() - 1
    return Coded(codes, cells.drop_nulls().unique().sort().to_list(), categorical)


def _from_arrow(cells: Any) -> Cells:
    from pyarrow import types

    cells = cells.combine_chunks() if hasattr(cells, "chunks") else cells
    if types.is_floating(cells.type) or (types.is_integer(cells.type) and not cells.null_count):
        return np.asarray(cells.to_numpy(zero_copy_only=False))
    if types.is_nested(cells.type):
        raise _nested(str(cells.type))
    coded = cells.dictionary_encode()
    codes = coded.indices.cast("int64").fill_null(-1).to_numpy()
    return Coded(codes, coded.dictionary.to_pylist(), types.is_dictionary(cells.type))


def _nested(name: object) -> DataError:
    return DataError(f"the column {name!r} has a list in each cell; give each value its own cell")


def _text(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if hasattr(value, "total_seconds"):
        return repr(value.total_seconds())
    return "" if value is None else tidy(str(value))


def _part(cells: Cells, rows: slice) -> Cells:
    return cells._replace(codes=cells.codes[rows]) if isinstance(cells, Coded) else cells[rows]


def _length(cells: Cells) -> int:
    return len(cells.codes if isinstance(cells, Coded) else cells)


def _texts(cells: Cells) -> list[str]:
    if isinstance(cells, Coded):
        codes = cells.codes.tolist()
        texts = {code: _text(cells.values[code]) if code >= 0 else "" for code in set(codes)}
        return list(map(texts.__getitem__, codes))
    return list(map(_text, cells.tolist()))


def _cases(
    labels: list[Any], chunks: Chunks, settings: Settings, name: str, one_case: bool
) -> RowCases | LongCases:
    first = next(iter(chunks()), [])
    if not first or not _length(first[0]):
        raise DataError(f"{name} has no rows")

    def head(column: int, count: int) -> list[str]:
        return _texts(_part(first[column], slice(count)))

    categorical = [
        n for n, cells in enumerate(first) if isinstance(cells, Coded) and cells.categorical
    ]
    names = list(map(_text, labels))
    layout = infer.frame_layout(
        names, head, _length(first[0]), categorical, settings, name, one_case
    )
    cases = table_cases(FrameTable(name, chunks), layout)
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
        size = min(size, max(SAMPLE_ROWS, BATCH_VALUES // width))
        for chunk in self.chunks():
            total = _length(chunk[0])
            for first in range(0, total, size):
                parts = [_part(cells, slice(first, first + size)) for cells in chunk]
                yield self._convert(parts, columns, width, start + first)
            start += total

    def _convert(self, parts: list[Cells], columns: list[Column], width: int, start: int) -> Rows:
        count = _length(parts[0])
        features, meta = np.empty((width, count)), np.empty((len(MetaColumn), count))
        meta[MetaColumn.LINE] = np.arange(start, start + count)
        texts: list[str] = []
        for cells, column in zip(parts, columns, strict=True):
            if column.kind == Kind.TEXT:
                texts = _texts(cells)
            elif column.kind != Kind.SKIP:
                out = features[column.slot] if column.slot >= 0 else meta[~column.slot]
                plain = column.kind == Kind.NUMBER and not isinstance(cells, Coded)
                out[:] = cells if plain else self._converted(cells, column, start)
        return Rows(features.T, meta, texts)

    def _converted(self, cells: Cells, column: Column, start: int) -> NDArray[np.float64]:
        """Convert each distinct value once, in order of first appearance."""
        keys = cells.codes if isinstance(cells, Coded) else cells
        distinct, inverse = np.unique(keys, return_inverse=True)
        firsts = np.empty(len(distinct), np.intp)
        firsts[inverse[::-1]] = np.arange(len(keys))[::-1]
        texts = _texts(cells._replace(codes=distinct) if isinstance(cells, Coded) else distinct)
        numbers = np.empty(len(distinct))
        for index in np.argsort(firsts).tolist():
            try:
                numbers[index] = column.convert(texts[index])
            except BadCell as error:
                place = self.place(start + firsts[index])
                raise DataError(f"{self.name}, {place}, column {column.name}: {error}") from None
        return numbers[inverse]

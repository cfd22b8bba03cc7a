"""A Parquet file, or a folder that holds the parts of one table."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

import numpy as np

from tsckit import DataError
from tsckit_files.infer import SAMPLE_ROWS
from tsckit_files.readers.frames import chunked_cases, from_arrow
from tsckit_files.settings import Settings
from tsckit_files.tables.cases import Cases
from tsckit_files.tables.columns import BATCH_VALUES
from tsckit_files.tables.typed import Cells, Coded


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
                own = pyarrow.parquet.read_schema(file)
                if set(own.names) != set(schema.names):
                    raise DataError(f"{name}: {part} has other columns than the first part")
                # Parquet mostly stores texts as codes, which need not be spelt out and coded again.
                texts = {it.name for it in own if str(it.type) in ("string", "large_string")}
                parquet = pyarrow.parquet.ParquetFile(
                    file, read_dictionary=list(texts), pre_buffer=False, buffer_size=1 << 16
                )
                for batch in parquet.iter_batches(size, use_threads=False):
                    same = np.zeros(len(batch), np.intp)
                    added = [Coded(same, [keys(part)[key]]) for key in names[len(stored) :]]
                    yield [*(from_arrow(batch.column(n), n in texts) for n in stored), *added]
        except faults as error:
            raise DataError(f"{name} is a damaged Parquet file ({error})") from None

    shown = [text.replace("__index_level_0__", "index") for text in names]
    cases = chunked_cases(shown, chunks, settings, name, one_case, list(range(len(index))))
    cases.facts["format"] = "Parquet" + f" in {len(files):,} parts" * (len(files) > 1)
    return cases

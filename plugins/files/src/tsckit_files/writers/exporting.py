"""Writes any source to a file that reads back the same."""

import contextlib
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np

import tsckit
from tsckit import Batch, DataError, ParameterError, Source
from tsckit.toolkit import PathLike, until_stopped
from tsckit_files.infer import is_ucr_name
from tsckit_files.writers.arff import ArffWriter
from tsckit_files.writers.base import Writer
from tsckit_files.writers.csv import CsvWriter
from tsckit_files.writers.ts import TsWriter
from tsckit_files.writers.ucr import UcrWriter

WRITERS: dict[str, type[Writer]] = {
    "ts": TsWriter,
    "arff": ArffWriter,
    "ucr": UcrWriter,
    "csv": CsvWriter,
}
SUFFIXES = {".ts": "ts", ".arff": "arff", ".tsv": "ucr", ".csv": "csv"}
CHUNK_VALUES = 1 << 15  # rendered at once, so that the text stays in the processor's cache


def export(data: Any, output: PathLike, *, format: str | None = None) -> int:  # noqa: A002
    """Write a source, or refuse and name what the format cannot hold. Return the case count.

    Args:
        data: Anything that `tsckit.source` takes.
        output: The file, which is gzipped if its name ends in `.gz`; or `-`.
        format: `ts`, `arff`, `ucr` or `csv`. By default the name decides, and `.tsv` is UCR.
    """
    source, name = tsckit.source(data), os.fspath(output)
    kind = format or _format_of(name)
    if kind not in WRITERS:
        raise ParameterError(f"the format must be one of {', '.join(WRITERS)}, not {kind!r}")
    tsckit.check_outputs([output], source.inputs())
    with until_stopped(source) as batches:
        return _write(source, _joined_if_series(iter(batches)), kind, name)


def _write(source: Source, batches: Iterator[Batch], kind: str, name: str) -> int:
    first = next(batches, None)
    if first is None:
        raise DataError(f"{source.title} has no rows")
    writer = WRITERS[kind](first, name)
    count = 0
    with contextlib.ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(tsckit.atomic_write(name))
        if name.lower().endswith(".gz"):
            file = stack.enter_context(_gzipped(file))
        # A header that lists classes can be written only when all rows have been seen.
        deferred = writer.header_comes_last and first.X.ndim == 2
        body = stack.enter_context(_spool(name)) if deferred else file
        bar = stack.enter_context(tsckit.progress(f"Writing {name}", source.n_rows))
        for batch in itertools.chain([first], batches):
            writer.accept(batch)
            if not deferred and not count:
                file.write(writer.header())
            step = max(1, CHUNK_VALUES // batch.X[0].size)
            for start in range(0, len(batch), step):
                body.write(writer.rows(batch.take(slice(start, start + step))))
            count += len(batch)
            bar.update(count, f"{count:,} cases")
        if deferred:
            file.write(writer.header())
            body.seek(0)
            shutil.copyfileobj(body, file, 1 << 18)
    return count


def _format_of(name: str) -> str:
    plain = PurePath(name.lower().removesuffix(".gz"))
    if name == "-":
        return "csv"
    if plain.suffix in SUFFIXES:
        return SUFFIXES[plain.suffix]
    if plain.suffix in ("", ".txt") and is_ucr_name(name):
        return "ucr"
    raise ParameterError(
        f"the name {name} shows no format: end it in {', '.join(SUFFIXES)}, or give --format"
    )


def _joined_if_series(batches: Iterator[Batch]) -> Iterator[Batch]:
    """A table streams. Series come as one batch, since the longest decides the layout."""
    for batch in batches:
        yield batch if batch.X.ndim == 2 else _named(tsckit.concatenate([batch, *batches]))


def _named(cases: Batch) -> Batch:
    """Each window gets its recording and start as its id, and the recording as its group."""
    if cases.starts_at is None:
        return cases
    places = zip(cases.ids.tolist(), cases.starts_at.tolist(), strict=True)
    ids = np.array([f"{name}@{start}" for name, start in places], dtype=object)
    by_recording = cases.groups is None and cases.schema.group_name != "none"
    several = by_recording and len(set(cases.ids.tolist())) > 1
    return cases.replace(ids=ids, groups=cases.ids if several else cases.groups)


def _gzipped(file: IO[bytes]) -> Any:
    import gzip

    # Digits hardly compress better at the slower levels.
    return gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0)


def _spool(name: str) -> IO[bytes]:
    """A nameless file beside the output, since the usual place for one may be memory."""
    path = Path(name).resolve()
    beside = name != "-" and (path.is_file() or not path.exists())
    return tempfile.TemporaryFile(dir=path.parent if beside else None)

"""A folder with one file for each channel, in which each row is a case."""

import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tsckit import Batch, DataError, Schema, concatenate
from tsckit.toolkit import quote_list
from tsckit_files.readers.formats import open_file
from tsckit_files.settings import Settings
from tsckit_files.tables.columns import BATCH_VALUES


class ChannelFiles:
    """The files by their channels' names. `ignore=` names files here."""

    def __init__(self, folder: Path, files: dict[str, Path], settings: Settings) -> None:
        ignore = settings.ignore if isinstance(settings.ignore, list | tuple) else [settings.ignore]
        if unknown := set(map(str, ignore)) - files.keys():
            raise DataError(
                f"{folder} has no channel {min(unknown)!r} for ignore=, only {quote_list(files)}"
            )
        if settings.group_columns or settings.group in ("file", "folder"):
            raise DataError(
                f"{folder} has a file for each channel, so group= must name columns of labels="
            )
        wanted = settings.expected.columns if settings.expected else ()
        kept = [
            name
            for name in files
            if name not in map(str, ignore) and (name in wanted or not wanted)
        ]
        if not kept:
            raise DataError(f"{folder} has no file for the channel {quote_list(wanted or files)}")
        self.files = {name: files[name] for name in kept}
        self.folder = folder
        self._each = settings.varied(
            label=None, time=None, group=None, layout="wide", ignore=(), window=None
        )
        self._each.expected, self._each.labelled = None, True
        self.facts = {"format": f"folder of {len(kept):,} files", "layout": "one file per channel"}
        self.notices = ["taking each file as a channel, with a row for each case"] * (
            settings.layout is None and settings.expected is None
        )

    def batches(self, size: int) -> Iterator[Batch]:
        """Read the cases, at most `size` at a time."""
        channels = {name: self._read(path) for name, path in self.files.items()}
        shape = statistics.mode(batch.X.shape for batch in channels.values())
        name, first = next(item for item in channels.items() if item[1].X.shape == shape)
        if others := [key for key, batch in channels.items() if batch.X.shape != shape]:
            rows, length = channels[others[0]].X.shape[::2]
            raise DataError(
                f"{self.folder}: {name!r} has {shape[0]:,} rows of {shape[2]:,} values, but "
                f"{others[0]!r} has {rows:,} of {length:,}. Add ignore=[{','.join(others)}]"
            )
        if others := [key for key, batch in channels.items() if (batch.ids != first.ids).any()]:
            raise DataError(
                f"{self.folder}: {others[0]!r} has other ids than {name!r}, row for row"
            )
        schema = Schema(columns=tuple(channels), layout={"file": {"channel files": True}})
        X = np.concatenate([batch.X for batch in channels.values()], axis=1)
        whole = Batch(X, np.full(len(X), -1), schema, first.given_ids)
        for start in range(0, len(X), size):
            yield whole.take(slice(start, start + size))

    def _read(self, path: Path) -> Batch:
        with open_file(path, self._each, in_folder=True) as cases:
            batch = concatenate(list(cases.batches(BATCH_VALUES)))
        if batch.schema.nominal or batch.X.shape[1:-1] not in ((), (1,)):
            raise DataError(
                f"{path} must have one series of numbers in each row, as it is a channel"
            )
        return batch.replace(X=batch.X.reshape(len(batch), 1, -1))

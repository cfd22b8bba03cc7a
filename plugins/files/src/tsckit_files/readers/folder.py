"""Opens a folder with the reader that suits what it holds."""

from pathlib import Path

from tsckit import DataError
from tsckit_files import infer
from tsckit_files.readers.folder_files import FolderCases
from tsckit_files.readers.formats import read_small_table
from tsckit_files.readers.labels import labelled
from tsckit_files.readers.listing import Listing, paths_in
from tsckit_files.settings import Settings
from tsckit_files.tables.cases import Cases


def folder_cases(folder: Path, settings: Settings) -> Cases:
    """The cases of a folder: its files, the rows of their channels, or a table's parts."""
    paths = paths_in(folder)
    parts = (path for path in paths if not path.name.startswith("_"))
    if all(path.suffix == ".parquet" for path in parts):
        named = {p.relative_to(folder): p for p in paths if not p.name.startswith("_")}
        if named and all(map(infer.is_part, named)):
            from tsckit_files.readers.parquet import parquet_cases

            settings.refuse_unused("Parquet", str(folder))
            files = {name.as_posix(): path for name, path in named.items()}
            return labelled(
                lambda data: parquet_cases(files, data, str(folder), one_case=False),
                settings,
                str(folder),
            )
    suffixes = {path.suffix.lower() for path in paths}
    kind = (
        " of workbooks"
        if ".xlsx" in suffixes
        else " of arrays" * any(map(infer.has_arrays, suffixes))
    )
    settings.refuse_unused(f"a folder{kind}", str(folder))
    listing = Listing(folder, paths, settings)
    rows = read_small_table(listing.table, settings) if listing.table else []
    flat = all(len(parts) == 1 for parts in listing.parts)
    by_interval = infer.has_intervals(rows, settings)
    by_name = bool(rows) and not by_interval and listing.is_named_in(rows)
    row_for_row = bool(rows) and not by_name and not infer.names_files(rows)
    if (
        settings.layout == "channels"
        or "channel files" in settings.trained
        or (row_for_row and flat and not settings.layout)
    ):
        from tsckit_files.readers.channels import ChannelFiles

        names = {
            infer.channel_name(stem): path
            for stem, path in zip(listing.stems, listing.files, strict=True)
        }
        if len(names) < len(listing.files):
            raise DataError(f"{folder} has several files for one channel. Give each part a folder")
        return labelled(
            lambda data: ChannelFiles(folder, names, data),
            settings,
            str(folder),
            listing.table,
            rows,
        )
    if by_interval:
        return labelled(
            lambda data: FolderCases(listing, data, []), settings, str(folder), listing.table, rows
        )
    return FolderCases(listing, settings, rows)

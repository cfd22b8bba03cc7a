"""Reads and writes data files for tsckit."""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_files.archive.source import ArchiveSource as ArchiveSource
    from tsckit_files.source import FileSource as FileSource
    from tsckit_files.writers.exporting import export as export
else:
    __getattr__ = lazy_exports(
        __name__,
        {"archive.source": "ArchiveSource", "writers.exporting": "export", "source": "FileSource"},
    )

"""Reads and writes data files for tsckit."""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_files.archive import ArchiveSource as ArchiveSource
    from tsckit_files.exporting import export as export
    from tsckit_files.source import FileSource as FileSource
else:
    __getattr__ = lazy_exports(
        __name__, {"archive": "ArchiveSource", "exporting": "export", "source": "FileSource"}
    )

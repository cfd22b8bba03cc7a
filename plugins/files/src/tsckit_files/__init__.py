"""Reads and writes data files for tsckit.

`source` opens a file with one of the `readers`, which has `infer` turn its first lines into a
Layout, and `tables` turn the rest into Batches. Both build on `text` and `_native`. `writers` and
`archive` build on `source`. Each layer says what it may use, and import-linter holds it to that.
"""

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

"""The hooks of tsckit-files."""

import tsckit

TSCKIT_API = 1


@tsckit.hookimpl
def tsckit_stream_sources() -> list[tsckit.Entry]:
    """Offer files and the archive."""
    return [
        tsckit.Entry(
            "file",
            "A table, an array, a .ts, ARFF or .wav file, a folder or a pipe.",
            "tsckit_files.source:FileSource",
        ),
        tsckit.Entry(
            "ucr",
            "A data set of the UCR and UEA archives, by name.",
            "tsckit_files.archive.source:ArchiveSource",
        ),
    ]


@tsckit.hookimpl
def tsckit_commands() -> list[tsckit.Entry]:
    """Offer `tsc export`."""
    return [
        tsckit.Entry(
            "export", "Write a source as .ts, ARFF, UCR text or CSV.", "tsckit_files.cli:export"
        )
    ]

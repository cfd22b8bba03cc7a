"""Offers the sources `rbf` and `cbf`."""

from tsckit import Entry, hookimpl

TSCKIT_API = 1


@hookimpl
def tsckit_stream_sources() -> list[Entry]:
    """Both make their data on demand."""
    return [
        Entry(
            "rbf", "MOA's RandomRBF stream, with or without drift.", f"{__package__}.rbf:RandomRBF"
        ),
        Entry("cbf", "Cylinder-bell-funnel series, with a test split.", f"{__package__}.cbf:CBF"),
    ]

"""Offers the sources `rbf`, `cbf`, `pump` and `windows`."""

from tsckit import Entry, hookimpl

TSCKIT_API = 1


@hookimpl
def tsckit_stream_sources() -> list[Entry]:
    """All make their data on demand."""
    return [
        Entry(
            "rbf", "MOA's RandomRBF stream, with or without drift.", f"{__package__}.rbf:RandomRBF"
        ),
        Entry("cbf", "Cylinder-bell-funnel series, with a test split.", f"{__package__}.cbf:CBF"),
        Entry("pump", "Recordings of pumps, raw or in windows.", f"{__package__}.pump:Pump"),
        Entry("windows", "Another source's rows, in windows.", f"{__package__}.windows:Windows"),
    ]

"""Offers the sources that generate their data, and those that are made of other sources."""

from tsckit import Entry, hookimpl

TSCKIT_API = 1


@hookimpl
def tsckit_stream_sources() -> list[Entry]:
    """All make their data on demand."""
    return [
        Entry(
            "rbf", "MOA's RandomRBF stream, with or without drift.", f"{__package__}.rbf:RandomRBF"
        ),
        Entry("sea", "MOA's SEA stream: a threshold on a sum.", f"{__package__}.sea:SEA"),
        Entry("agrawal", "MOA's stream of loan applicants.", f"{__package__}.agrawal:Agrawal"),
        Entry("led", "MOA's stream of digits on a faulty display.", f"{__package__}.led:LED"),
        Entry(
            "hyperplane",
            "MOA's stream that a drifting plane divides.",
            f"{__package__}.hyperplane:Hyperplane",
        ),
        Entry(
            "random_tree",
            "MOA's stream that a random tree labels.",
            f"{__package__}.random_tree:RandomTree",
        ),
        Entry(
            "join", "A stream that drifts from one source to another.", f"{__package__}.join:Join"
        ),
        Entry("cbf", "Cylinder-bell-funnel series, with a test split.", f"{__package__}.cbf:CBF"),
        Entry("pump", "Recordings of pumps, raw or in windows.", f"{__package__}.pump:Pump"),
        Entry("windows", "Another source's rows, in windows.", f"{__package__}.windows:Windows"),
    ]

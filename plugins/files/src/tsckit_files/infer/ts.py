"""Finds what the header of a .ts file leaves unsaid."""

from tsckit_files.layout import Layout
from tsckit_files.text.lines import Text


def ts_layout(text: Text, comments: str, labelled: bool | None) -> Layout:
    """The Layout of the rows that follow @data. `labelled` is what @classLabel says."""
    lines = (line.lstrip() for line in text.head(1 << 12, 20).split("\n"))
    row = next((line for line in lines if line and line[0] not in comments), "")
    if labelled is None:
        labelled = ":" in row and "," not in row.rpartition(":")[2]
    dropped = "the timestamps are dropped: values are taken as equally spaced"
    notices = (dropped,) if row.startswith("(") else ()
    return Layout(series=True, label=1 if labelled else None, mark=".", notices=notices)

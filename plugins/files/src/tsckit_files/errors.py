"""What can be wrong with a row or a cell. The reader that catches these adds the place."""


class BadRow(Exception):
    """A row cannot be read. The message completes "line 7 ..."."""


class BadCell(Exception):
    """A cell cannot be read. The message follows "line 7, column x: "."""

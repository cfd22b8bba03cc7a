"""Input beyond these limits is refused. docs/formats.md states them."""

MAX_LINE_BYTES = 64 << 20
MAX_QUOTED_BYTES = 1 << 20  # of a row that a quoted line break keeps open
MAX_PIPED_QUOTE_BYTES = 1 << 11  # the same on a pipe, which then skips the row
MAX_COLUMNS = 1_000_000
MAX_CATEGORIES = 1_000_000  # in one column
MAX_SHEET_CELLS = 100_000_000
MAX_ARCHIVE_BYTES = 50 << 30

# Unpacking and padding may make data this many times larger, or any size up to the allowance.
MAX_GROWTH = 300
GROWTH_ALLOWANCE = 256 << 20


def grows_too_much(before: int, after: int) -> bool:
    """Whether `before` bytes of input would become unreasonably many."""
    return after > max(GROWTH_ALLOWANCE, MAX_GROWTH * before)

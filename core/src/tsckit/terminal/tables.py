"""Plain-text tables for the terminal."""

from collections.abc import Sequence


def printable(text: str) -> str:
    """Escape control characters, so that a user's text cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def format_table(rows: Sequence[Sequence[str]], *, left: int = 1, indent: str = "") -> str:
    """Align cells in columns: the first `left` of them to the left, the rest to the right."""
    cells = [[printable(cell).replace("\n", "\\n") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(
            cell.ljust(width) if position < left else cell.rjust(width)
            for position, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    )
    return "\n".join((indent + line).rstrip() for line in lines)

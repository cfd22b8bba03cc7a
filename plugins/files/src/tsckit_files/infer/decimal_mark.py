"""Finds whether numbers have a decimal point or a decimal comma."""

from collections.abc import Iterable

from tsckit import DataError
from tsckit_files.text.numbers import MARK_NAMES, ambiguous_mark, mark_shown, read_any_number


def find_mark(columns: Iterable[list[str]], separator: str, name: str) -> str | None:
    """The decimal mark of a file's numeric columns, or None if they do not show one."""
    votes = dict.fromkeys(MARK_NAMES, 0)
    doubtful: dict[str, tuple[str, bool]] = {}  # a cell like 1,234, and whether it is beside 987
    for cells in columns:
        for text in cells:
            if "." not in text and "," not in text:
                continue
            if mark := mark_shown(text):
                votes[mark] += 1
                if votes[mark] > 20:
                    return mark
            elif read_any_number(text) is not None:
                mark = "," if "," in text else "."
                if mark not in doubtful or not doubtful[mark][1]:
                    doubtful[mark] = text, any(cell.lstrip("-").isdigit() for cell in cells)
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    for mark, (text, beside_whole) in sorted(doubtful.items()):
        usual = "," if separator == ";" else "."
        if mark != usual and (beside_whole or mark == ","):
            raise DataError(f"{name}: {ambiguous_mark(text)}")
    return min(doubtful, default=None)

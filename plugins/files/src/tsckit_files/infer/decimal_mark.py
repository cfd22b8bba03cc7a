"""Finds whether numbers have a decimal point or a decimal comma."""

from collections.abc import Iterable

from tsckit import DataError
from tsckit_files.text.numbers import MARK_NAMES, ambiguous_mark, mark_shown, read_any_number


def find_mark(columns: Iterable[list[str]], separator: str, name: str) -> str | None:
    """The decimal mark of a file's numeric columns, or None if they do not show one."""
    votes = dict.fromkeys(MARK_NAMES, 0)
    doubtful: list[tuple[str, str, list[str]]] = []  # a mark, a cell like 1,234, and its column
    for cells in columns:
        examples: dict[str, str] = {}
        for text in cells:
            if "." not in text and "," not in text:
                continue
            if mark := mark_shown(text):
                votes[mark] += 1
                if votes[mark] > 20:
                    return mark
            elif (mark := "," if "," in text else ".") not in examples:
                examples |= {} if read_any_number(text) is None else {mark: text}
        doubtful += [(mark, text, cells) for mark, text in examples.items()]
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    usual = "," if separator == ";" else "."
    for mark, text, cells in doubtful:
        if mark != usual and (mark == "," or any(cell.lstrip("-").isdigit() for cell in cells)):
            raise DataError(f"{name}: {ambiguous_mark(text)}")
    return min((mark for mark, _, _ in doubtful), default=None)

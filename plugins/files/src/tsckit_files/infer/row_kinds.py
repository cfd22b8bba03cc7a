"""Tells rows of data from titles, comments, headers and units."""

import numpy as np
from numpy.typing import NDArray

from tsckit_files.infer.names import USUAL_NAMES, role_key
from tsckit_files.infer.sample import Content, Sample, is_word
from tsckit_files.text.names import key
from tsckit_files.text.numbers import INFINITE, numbers_in
from tsckit_files.text.times import looks_like_time

MAX_UNIT_ROWS = 3


def has_usual_name(row: list[str]) -> bool:
    """Whether a row names a label, an id or a time."""
    names = (name for name in row[:50] + row[50:][-50:] if not name[-1:].isdigit())
    return any(role_key(name) in USUAL_NAMES for name in names)


def is_comment(row: list[str], below: list[str]) -> bool:
    """Whether a row that starts with `#` is no part of the table."""
    if not row[0].startswith("#") or not is_word(row[0]):
        return False
    return len(row) != len(below) or below[0].startswith("# ") or set(row[1:]) == {""}


def is_title(row: list[str]) -> bool:
    """Whether a row above a table is text, and not a short series."""
    numbers = int((~np.isnan(numbers_in(row))).sum())
    return not numbers or row[0].startswith("#") or (numbers == 1 and row[0].endswith(":"))


def count_units(rows: list[list[str]], start: int) -> int:
    """How many rows of units lie between a header and the first row that has a number."""
    width = len(rows[-1]) - (rows[-1][-1] == "")  # settings may stand beside the units
    ahead = [row[: max(width, 1)] for row in rows[start : start + MAX_UNIT_ROWS + 1]]
    count = next((n for n, row in enumerate(ahead) if not np.isnan(numbers_in(row[:50])).all()), 0)
    later = rows[start + count : start + 50]
    for row in ahead[:count]:
        # A time, or a text that its column has again, marks a row of data whose numbers failed.
        texts = {(n, text) for n, text in enumerate(row) if text[:1].isalnum()}
        again = any(not texts.isdisjoint(enumerate(cells)) for cells in later)
        if again or any(map(looks_like_time, row[:50])) or not is_units(row, ahead[count]):
            return 0
    return count


def is_units(row: list[str], below: list[str], strict: bool = False) -> bool:
    """Whether a row has words wherever the next has numbers, and so gives their units.

    Beside a single such word, or if `strict`, there must be no text that could be a label.
    """
    if not np.isnan(numbers_in(row[:50])).all():
        return False
    numeric = ~np.isnan(numbers_in(below)) | [text.lower() == "nan" for text in below]
    pairs = list(zip(row, numeric.tolist(), strict=False))
    units = [text for text, over_number in pairs if over_number and text]
    beside = [text for text, over_number in pairs if not over_number and text]
    if not units or not all(map(is_word, units)) or not np.isnan(numbers_in(units)).all():
        return False
    return (len(units) > 1 and not strict) or all(text[0] in "-([" for text in beside)


def is_header(row: list[str], body: Sample, expected: set[str], ucr: bool) -> bool:
    """Whether the row above `body` names its columns."""
    if _is_plain_header(row, body):
        return True
    numbers = numbers_in(row)
    unread = np.flatnonzero(np.isnan(numbers)).tolist()
    words = [column for column in unread if is_word(row[column])]
    if expected and 2 * len(expected.intersection(map(key, row))) > max(len(expected), len(row)):
        return True
    others = [cells for cells in body.rows if cells != row]  # joined files repeat their header
    others = others if len(row) > 1 and len(others) > 0.7 * body.size else body.rows
    texts = [n for n in words if body.content[n] is Content.WORDS]
    recurring = {n for n in texts if any(cells[n : n + 1] == row[n : n + 1] for cells in others)}
    if has_usual_name([row[n] for n in words if n not in recurring]):
        return True
    if len(unread) == len(row):
        over_numbers = any(body.content[n] in (Content.NUMBERS, Content.TIMES) for n in words)
        return bool(words) and (over_numbers or not recurring)
    if recurring or not (body.size or words):
        return False
    misplaced = sum(body.content[n] is Content.NUMBERS for n in words)
    if misplaced > len(row) - len(unread) or _counts_columns(row, body):
        return True
    # In a few rows, a class that does not come again is no sign of a header.
    named = row[0] == "" or bool(misplaced) or (bool(words) and not (ucr or 0 < body.size < 4))
    if ucr and not named:
        return False
    read = ~np.isnan(numbers)
    return _is_axis(numbers[read], body.numbers[:, read], named, bool(words))


def _is_plain_header(row: list[str], body: Sample) -> bool:
    """The usual case, which is quick to see: only names, the first of them over numbers."""
    named = body.size > 0 and all(map(str.isidentifier, row)) and body.content[0] is Content.NUMBERS
    return named and is_word(row[0]) and not any(map(INFINITE.fullmatch, row))


def _counts_columns(row: list[str], body: Sample) -> bool:
    """Whether a row is pandas' default header: 0, 1, 2, after an unnamed index if there is one."""
    indexed = row[0] == "" and body.size > 0 and body.is_unique(0) and not body.fractional[0]
    names = row[indexed:]
    if not names or any(name != str(column) for column, name in enumerate(names)):
        return False
    if indexed or (len(names) > 2 and body.fractional[1:-1].all()):
        return True
    if len(names) < 3:  # pandas would write these as 0.0 and 1.0 if they were values
        low, high = (
            np.fmin.reduce(body.numbers, None, initial=np.inf),
            np.fmax.reduce(body.numbers, None, initial=0),
        )
        if body.size > 2 and low > 10 + 2 * (high - low):
            return True
        return body.size > 1 and all("." in text for row in body.rows for text in row if text)
    return len(names) > 3 and body.size >= 10 and not _are_even(body.numbers).any()


def _are_even(rows: NDArray[np.float64]) -> NDArray[np.bool_]:
    steps = np.diff(rows, axis=1)
    return np.asarray(np.isclose(steps, steps[:, :1], rtol=0.05, atol=0).all(axis=1))


def _is_axis(
    axis: NDArray[np.float64], below: NDArray[np.float64], named: bool, worded: bool
) -> bool:
    """Whether a first row of numbers is a time axis: regular, unlike the rows under it."""
    steps = np.diff(axis)
    if len(steps) < 2 or not ((steps > 0).all() or (steps < 0).all()):
        return False
    even = bool(_are_even(axis[None])[0])
    alike = (np.diff(below, axis=1) * np.sign(steps[0]) > 0).all(axis=1)
    if even and len(steps) > 3:
        alike &= _are_even(below)
    if 2 * alike.sum() > len(below):
        return False
    apart = len(below) > 1 and not ((below >= axis.min()) & (below <= axis.max())).any()
    if (worded and apart) or (named and (even or len(steps) >= 8)):
        return True
    from_origin = axis[0] in (0, steps[0]) and bool((np.floor(below) < below).any())
    return even and (len(steps) >= 8 or (from_origin and (axis[0] == 0 or not worded)))

"""Finds the separator of a delimited text, and the header under any title rows."""

import collections
import itertools
import re
from collections.abc import Collection

import attrs
import numpy as np

from tsckit_files.infer.names import ID_NAMES, role_key
from tsckit_files.infer.row_kinds import (
    count_units,
    has_usual_name,
    is_comment,
    is_header,
    is_title,
    is_units,
)
from tsckit_files.infer.sample import SAMPLE_ROWS, Sample, is_word, sample_size
from tsckit_files.settings import SEPARATORS
from tsckit_files.text.cells import split_line, split_rows
from tsckit_files.text.lines import MAX_HEAD_BYTES, Text
from tsckit_files.text.names import key
from tsckit_files.text.numbers import numbers_in

SAMPLE_BYTES = 1 << 12
MAX_TITLES = 100
MAX_FEED_COLUMNS = 15
SEPARATOR_LINE = re.compile(r'"?sep=([,;|\t])"?[,;\t]*\n', re.IGNORECASE)
ROW_END = re.compile(r",.*[.,].*;\n\Z")  # a semicolon after commas
LAST_COMMENT = re.compile(r"^# (.*)\n([^#\n].*)", re.MULTILINE)


@attrs.frozen
class Preamble:
    """What the start of a delimited text shows."""

    separator: str
    names: list[str] | None
    sample: Sample
    first_line: int  # lines before the first row of data
    skipped: list[str]  # descriptions of the lines that are neither header nor data
    double_spaced: bool = False


def find_preamble(
    text: Text,
    separator: str | None,
    header: bool | None,
    expected: Collection[str] = (),
    ucr: bool = False,
    glance: bool = False,
) -> Preamble:
    """Look at the start of a text. `expected` holds column names that mark the header.

    In `ucr` text, a regular first row is a series like any other.
    A `glance` takes in just enough to tell whether there is a header.
    """
    size, lines = (1 << 10, 6) if glance else (SAMPLE_BYTES, _likely_lines(text))
    while True:
        head = text.head(size, lines)
        whole = text.ended and len(head.encode()) >= text.held
        if hint := SEPARATOR_LINE.match(head):
            head = "\n" + head[hint.end() :]
        if (
            separator in (None, ",")
            and ROW_END.search(head[-200:])
            and ";" not in head.replace(";\n", "")
        ):
            text.drop_row_ends(b";")
            continue
        chosen = separator or (hint[1] if hint else find_separator(head))
        rows = split_rows(_uncomment(head, chosen), chosen, text.name, SAMPLE_ROWS + MAX_TITLES)
        _name_row_names([row for _, _, row in rows])
        whole &= len(rows) < SAMPLE_ROWS + MAX_TITLES
        preamble = _find_header(rows, chosen, whole, header, set(map(key, expected)), ucr)
        if text.live and not ucr:
            preamble = _without_bad_rows(preamble, whole)
        sample = preamble.sample
        wanted = 1 if glance else sample_size(sample.width)
        at_limit = lines > 8 * SAMPLE_ROWS or len(head) >= MAX_HEAD_BYTES
        if whole or at_limit or sample.size + sample.dropped >= wanted:
            return preamble
        if text.live and not text.ended and len(head.encode()) >= text.held:  # it has paused
            if sample.size:
                sample.partial = not glance
                return preamble
            text.read_ahead()
        else:
            lines = max(2 * lines, (head.count("\n") + 8) * wanted // max(sample.size, 1))


def _likely_lines(text: Text) -> int:
    """How many lines hold a sample, if the first is as wide as the table. It saves a second try."""
    first = text.peek(SAMPLE_BYTES).partition("\n")[0]
    width = 1 + max(map(first.count, ",;\t|"))
    return 8 + (sample_size(width) if width > 1 else 40)


def _without_bad_rows(preamble: Preamble, complete: bool) -> Preamble:
    """The rows that a pipe will skip must not count as evidence: headers, and odd lines."""
    rows = [row for row in preamble.sample.rows if row != preamble.names]
    widths = collections.Counter(map(len, rows))
    if not widths or (len(widths) == 1 and len(rows) == preamble.sample.size):
        return preamble
    usual = len(preamble.names or rows[-1])
    if preamble.names is None and 2 * widths[usual] < len(rows):
        usual = widths.most_common(1)[0][0]
    if usual > MAX_FEED_COLUMNS and 5 * widths[usual] < 4 * len(rows):
        return preamble  # series of several lengths
    first_line, skipped = preamble.first_line, preamble.skipped
    if preamble.names is None and len(rows[0]) < usual:
        first_line, skipped = first_line + 1, [*skipped, "1 that was cut"]
    least = usual - (preamble.names is not None)  # a last label may be left out
    kept = [row for row in rows if least <= len(row) <= usual or (row[usual:] == [""])]
    sample = Sample(kept, preamble.sample.width if preamble.names else usual, complete)
    sample.dropped = preamble.sample.size - len(kept)
    return attrs.evolve(preamble, sample=sample, first_line=first_line, skipped=skipped)


def _uncomment(head: str, separator: str) -> str:
    """numpy.savetxt writes its header as a comment, which gives it a cell too many."""
    if separator == " " and (match := LAST_COMMENT.search(head)):
        names = match[1].split()
        if len(names) == len(match[2].split()) and has_usual_name(names):
            return head[: match.start()] + head[match.start(1) :]
    return head


def _name_row_names(rows: list[list[str]]) -> None:
    """R writes no heading over its row names."""
    names, *body = rows or [[]]
    if not body or any(len(row) != len(names) + 1 or not row[-1] for row in body):
        return
    firsts = [row[0] for row in body]
    unique = len(set(firsts)) == len(body) and (len(body) > 1 or firsts == ["1"])
    worded = all(map(is_word, names)) and np.isnan(numbers_in(names)).all()
    plain = all(map(str.isdecimal, firsts)) or np.isnan(numbers_in(firsts)).all()
    numeric = not np.isnan(numbers_in(body[0][1:])).all()  # else it is a header under a title
    if unique and worded and plain and numeric and role_key(names[0]) not in ID_NAMES[0]:
        names.insert(0, "")


def find_separator(head: str) -> str:
    """The separator that splits most lines and leaves the most text in numbers."""
    lines = [
        line[:400] for line in head.split("\n", 2 * MAX_TITLES)[: 2 * MAX_TITLES] if line.strip()
    ]
    lines = [line for line in lines if not line.startswith("#")] or lines
    if len(lines) > 1 and re.fullmatch(r"[^\W\d][^,;\t|]*(\n-?\d+(,\d+)?)+", "\n".join(lines)):
        return ";"  # one named column with decimal commas
    lines = lines[len(lines) // 2 :][-10:]  # below any titles
    joined = "".join(lines)
    present = [separator for separator in SEPARATORS.values() if separator in joined]
    if present == [","]:
        return ","
    scores: dict[str, tuple[int, int]] = {}
    for separator in SEPARATORS.values():
        if separator == " " and scores:
            break
        if 2 * sum(separator in line.strip(" ") for line in lines) <= len(lines) - (
            separator != " "
        ):
            continue
        rows = [split_line(line, separator) for line in lines]
        cells = [cell for row in rows for cell in row]
        numeric = np.flatnonzero(~np.isnan(numbers_in(cells))).tolist()
        if 2 * sum(len(row) > 1 for row in rows) >= len(rows):
            scores[separator] = (sum(len(cells[index]) + 1 for index in numeric), len(cells))
    if " " in scores and not scores[" "][0]:
        return ","  # a single column of words or dates
    return max(scores, key=scores.__getitem__, default=",")


def _filled(row: list[str]) -> int:
    return len(row) if all(row) else len(row) - row.count("")


def _find_header(
    found: list[tuple[int, int, list[str]]],
    separator: str,
    complete: bool,
    header: bool | None,
    expected: set[str],
    ucr: bool,
    top: int | None = None,
) -> Preamble:
    rows = [row for _, _, row in found]
    if not rows:
        return Preamble(separator, None, Sample([], 0, complete), 0, [])
    top = _past_full_titles(found, _first_full_row(rows)) if top is None else top
    first = [rows[top][0].removeprefix("# "), *rows[top][1:]]  # as numpy.savetxt writes a header
    start = top + 1
    units = count_units(rows, start)
    body = Sample(rows[start + units :], len(first), complete)
    if header is None:
        header = is_header(first, body, expected, ucr)
        if not header and top and _is_short_header(rows[top - 1], len(first)):
            return _find_header(found[top - 1 :], separator, complete, True, expected, ucr, top=0)
    if header:
        start += units
        titles = top
    else:
        # Without a header, a short row of numbers is a short series, not a title.
        titles = start = next((n for n in range(top) if not is_title(rows[n])), top)
        body = Sample(rows[start:], max(map(len, rows[start:])), complete)
    skipped = [f"{titles} above the table"] * bool(titles)
    skipped += [f"{units} of units"] * bool(header and units)
    first_line = found[start][0] if start < len(found) else found[-1][1]
    if header and len(first) == 1:  # an empty line under it is a missing value
        first_line = found[start - 1][1]
    spaced = len(found) - start > 2 and all(
        above[1] < below[0] for above, below in itertools.pairwise(found[start:])
    )
    return Preamble(separator, first if header else None, body, first_line, skipped, spaced)


def _first_full_row(rows: list[list[str]]) -> int:
    """The first row about as full as the data. Titles and group headings have fewer cells."""
    lower = sorted(map(_filled, rows[len(rows) // 2 :]))
    usual = lower[(len(lower) - 1) // 2]
    for top, row in enumerate(rows):
        below = rows[top + 1] if top + 1 < len(rows) else []
        if is_comment(row, below):
            continue
        filled = _filled(row)
        # A header may leave the column of row numbers unnamed.
        if filled + (row[0] == "" and (filled > 1 or row[1] == "0")) < usual:
            continue
        outdone = _filled(below) > filled + 1 or (_filled(below) > filled and row[0])
        if not (outdone and np.isnan(numbers_in(below)).all() and is_title(row)):
            return top
    return 0


def _past_full_titles(found: list[tuple[int, int, list[str]]], top: int) -> int:
    """Titles may be as full as a narrow table. Then a later row is more plainly the header."""
    first = found[top][2]
    if has_usual_name(first):
        return top
    rows = [row for _, _, row in found]
    for index in range(top + 1, min(len(found) - 1, MAX_TITLES)):
        (_, end, above), (start, _, row) = found[index - 1 : index + 1]
        if len(above) > 20 or row == first or not np.isnan(numbers_in(above[:1])[0]):
            break
        below = rows[index + 1 + (count_units(rows, index + 1) if has_usual_name(row) else 0)]
        over_numbers = np.flatnonzero(~np.isnan(numbers_in(below[: len(row)]))).tolist()
        if (
            not over_numbers
            or _filled(row) < _filled(below)
            or is_title(below[:1]) > is_title(rows[-1][:1])
        ):
            continue
        if not np.isnan(numbers_in(row)).all() or not all(is_word(row[n]) for n in over_numbers):
            continue
        later = {cell for cells in rows[index + 1 : index + 50] for cell in cells[:20]}
        titled = index == top + 1 and len(over_numbers) > 1 and not is_units(row, below, True)
        # Rows that start with words are no part of a table whose first column holds numbers.
        titled |= 0 in over_numbers and _filled(above) < len(over_numbers) and index > top + 1
        if (start > end or titled or has_usual_name(row)) and later.isdisjoint(filter(None, row)):
            return index
    return top


def _is_short_header(row: list[str], width: int) -> bool:
    """Whether a row names too few columns. Skipping it as a title would hide that fault."""
    names = list(filter(None, row))
    if len(names) < 2 or row[0].startswith("#") or not np.isnan(numbers_in(names)).all():
        return False
    return len(names) >= width - 2 or has_usual_name(names)

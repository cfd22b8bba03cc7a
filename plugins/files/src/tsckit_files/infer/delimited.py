"""Finds the Layout of CSV and its relatives, UCR text among them."""

import contextlib
import functools
import re
from collections.abc import Callable

import attrs
import numpy as np

from tsckit import DataError
from tsckit_files.infer.decimal_mark import find_mark
from tsckit_files.infer.detection import find_layout
from tsckit_files.infer.formats import is_ucr_name
from tsckit_files.infer.keys import FIRST_ROWS
from tsckit_files.infer.preamble import Preamble, find_preamble
from tsckit_files.infer.roles import Roles
from tsckit_files.infer.sample import Content, Probe, Sample, TooFewRows, is_word, tell_of_waiting
from tsckit_files.layout import Layout
from tsckit_files.settings import MARKS, SEPARATORS, Settings
from tsckit_files.text.dialect import Dialect
from tsckit_files.text.lines import Text
from tsckit_files.text.names import TOTALS

# Makes a Probe, given the syntax, the lines before the data and the table's width.
MakeProbe = Callable[[Dialect, int, int], Probe | None]
FRACTION = rb"-?\d+\.\d+(?:e[-+]\d+)?"
PLAIN_ROW = re.compile(FRACTION + rb"(?:[,;\t ]" + FRACTION + rb"){0,7}")
DIGITS = b"+-0123456789"
NUMBERED_HEADER = "the first line"  # the key of the files' votes on whether `0` is a value


def delimited_layout(text: Text, settings: Settings, probe: MakeProbe, one_case: bool) -> Layout:
    """The Layout of a delimited text, of which nothing is consumed.

    Unless a model gives the roles, a pipe is read until more rows could not change them.
    """
    find = functools.partial(_preamble, text, settings, not one_case and _is_ucr(text, settings))
    told = False
    while (preamble := find()).sample.partial and not _suits_model(preamble, settings):
        if preamble.sample.size >= FIRST_ROWS:
            with contextlib.suppress(TooFewRows, DataError):
                return _layout(text, preamble, settings, probe, one_case)
            if not told:
                tell_of_waiting(text, preamble.sample)
            told = True
        text.read_ahead()
    preamble.sample.partial = False
    return _layout(text, preamble, settings, probe, one_case)


def start_of_table(content: bytes) -> bytes:
    """The first line, and how the next three are written: their marks, and any words or gaps."""
    header, *rows = content.split(b"\n", 4)[:4]
    if PLAIN_ROW.fullmatch(header):  # a few fractions are no header
        header = header.translate(None, DIGITS)
    return b"\n".join([header, *sorted({row[:2000].translate(None, DIGITS) for row in rows})])


def _suits_model(preamble: Preamble, settings: Settings) -> bool:
    """Whether a pipe's rows so far will do. No window is due before that many have come."""
    if (expected := settings.expected) is None:
        return False
    if settings.cuts:
        return preamble.sample.size >= min(FIRST_ROWS, expected.window)
    trained = settings.trained
    whole = preamble.sample.width >= len(trained.get("values", ()))
    return whole or bool(preamble.names) or preamble.sample.size > 1


def _preamble(text: Text, settings: Settings, is_ucr: bool) -> Preamble:
    expected = settings.trained.get("columns", ()) if settings.trained.get("named") else ()
    header = False if settings.format == "ucr" else settings.header
    separator = SEPARATORS.get(settings.separator or "")
    found = find_preamble(text, separator, header, expected, is_ucr, glance=is_ucr)
    if is_ucr and (found.names or found.skipped or not found.sample.size):
        return find_preamble(text, separator, header, expected, is_ucr)
    if found.names in (["0"], ["0", "1"]) and settings.agreed.get(NUMBERED_HEADER):
        return find_preamble(text, separator, bool(header))
    return found


def _layout(
    text: Text, preamble: Preamble, settings: Settings, probe: MakeProbe, one_case: bool
) -> Layout:
    names, sample, separator = preamble.names, preamble.sample, preamble.separator
    if not sample.size:
        raise DataError(f"{text.name} has no rows" + " below its header" * bool(names))
    if not text.live:
        _refuse_label_lines(sample, text.name)
    if names is None and not one_case and _is_ucr(text, settings):
        layout = _ucr_layout(preamble, settings, text.name)
    else:
        commas = separator != "," and any("," in cell for cell in sample.rows[-1])
        dialect = Dialect(separator, "," if commas else ".")
        sample.probe = probe(dialect, preamble.first_line, sample.width)
        layout = find_layout(Roles(names, sample, settings, text.name), separator, one_case)
    numbered = names in (["0"], ["0", "1"]) and settings.header is None
    notices = [f"taking the first {text.row_word} as a header (see header=)"] * numbered
    notices += [f"skipping {text.row_word}s: {', '.join(preamble.skipped)}"] * bool(
        preamble.skipped
    )
    return attrs.evolve(
        layout,
        series=layout.series or (names is None and _is_ragged(layout, sample)),
        header=bool(names),
        first_line=preamble.first_line,
        double_spaced=preamble.double_spaced,
        skipped=tuple(preamble.skipped),
        ordinary_totals=_ordinary_totals(sample),
        votes={**layout.votes, NUMBERED_HEADER: not numbered},
        notices=(*notices, *layout.notices),
    )


def _refuse_label_lines(sample: Sample, name: str) -> None:
    if 1 not in map(len, sample.rows):
        return
    for above, row, below in zip(sample.rows, sample.rows[1:], sample.rows[2:], strict=False):
        alone = len(row) == 1 < min(len(above), len(below)) and row[0] not in TOTALS
        if alone and is_word(row[0]) and row[0][0].isalpha():
            raise DataError(
                f"{name}: a line holds only {row[0]!r}, which seems to label the block of rows "
                "under it. Give each row its case and label in columns, or each block a file"
            )


def _is_ucr(text: Text, settings: Settings) -> bool:
    chosen = settings.given() - {"encoding", "separator", "decimal", "skip", "header", "label"}
    chosen -= {"window", "step", "rate", "group"}
    plain = not chosen and settings.label in ("auto", "first")
    return settings.format == "ucr" or (plain and is_ucr_name(text.name))


def _ucr_layout(preamble: Preamble, settings: Settings, name: str) -> Layout:
    """A label and then a series. For a model, a file without the extra column has no labels."""
    sample, separator = preamble.sample, preamble.separator
    values = map(sample.texts, range(1, sample.width))
    mark = MARKS.get(settings.decimal or "") or find_mark(values, separator, name)
    width = sample.width - (sample.content[-1] is Content.NOTHING)  # after a final separator
    unlabelled = settings.label is None or (
        width == settings.trained.get("length") and not sample.stands_out(0)
    )
    label = None if unlabelled else 0
    return Layout(series=True, ucr=True, label=label, mark=mark, separator=separator)


def _is_ragged(layout: Layout, sample: Sample) -> bool:
    """Whether headerless rows hold a series each, of which later ones may be longer."""
    if layout.long or layout.nominal or layout.id is not None or layout.label not in (0, None):
        return False
    inner_blank = any(column < layout.values[-1] for column in layout.blank)
    unused = sample.width - len(layout.values) - len(layout.blank) - (layout.label == 0)
    if inner_blank or unused or any(c is Content.WORDS for c in sample.content[1:]):
        return False
    odd = sum(len(row) != sample.width for row in sample.rows)
    few = odd <= max(sample.size > 3, sample.size / 20) and sample.width < 16
    only_first = odd == 1 and len(sample.rows[0]) < sample.width and sample.size >= 10
    if layout.label is None and (few or only_first):
        return False  # a line was cut
    return odd > 0 or (len(layout.blank) > 1 and not sample.complete)


def _ordinary_totals(sample: Sample) -> frozenset[tuple[int, str]]:
    """A word like "Total" above the last row is a value of its column."""
    columns = np.flatnonzero(np.isnan(sample.numbers).any(axis=0)).tolist()
    return frozenset(
        (n, word) for n in columns for word in TOTALS.intersection(sample.cells(n)[:-1])
    )

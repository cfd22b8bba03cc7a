"""Finds the Layout of CSV and its relatives, UCR text among them."""

import functools
from collections.abc import Callable

import attrs
import numpy as np

from tsckit import DataError
from tsckit_files.infer.decimal_mark import find_mark
from tsckit_files.infer.detection import find_layout
from tsckit_files.infer.formats import is_ucr_name
from tsckit_files.infer.preamble import Preamble, find_preamble
from tsckit_files.infer.roles import RoleFinder
from tsckit_files.infer.sample import Content, Sample
from tsckit_files.layout import Layout
from tsckit_files.settings import MARKS, SEPARATORS, Settings
from tsckit_files.text.lines import Text
from tsckit_files.text.names import TOTALS

# Given the separator, the lines before the data, the table's width and a column, reads that
# column beyond the head, as far as is cheap, and gives its cells that are not empty.
TextProbe = Callable[[str, int, int, int], list[str]]


def delimited_layout(text: Text, settings: Settings, probe: TextProbe, one_case: bool) -> Layout:
    """The Layout of a delimited text, of which nothing is consumed."""
    expected = settings.trained.get("columns", ()) if settings.trained.get("named") else ()
    header = False if settings.format == "ucr" else settings.header
    separator = SEPARATORS.get(settings.separator or "")
    is_ucr = not one_case and _is_ucr(text, settings)
    preamble = find_preamble(text, separator, header, expected, is_ucr, glance=is_ucr)
    if is_ucr and (preamble.names or preamble.skipped or not preamble.sample.size):
        preamble = find_preamble(text, separator, header, expected, is_ucr)
    names, sample, separator = preamble.names, preamble.sample, preamble.separator
    if not sample.size:
        raise DataError(f"{text.name} has no rows" + " below its header" * bool(names))
    if is_ucr and names is None:
        layout = _ucr_layout(preamble, settings, text.name)
    else:
        later = functools.partial(probe, separator, preamble.first_line, sample.width)
        finder = RoleFinder(names, sample, settings, text.name, later)
        layout = find_layout(finder, separator, one_case)
    units = [
        f"skipping {text.row_word} {settings.skip + line}, which seems to give units"
        for line in preamble.unit_lines
    ]
    return attrs.evolve(
        layout,
        series=layout.series or (names is None and _is_ragged(layout, sample)),
        header=bool(names),
        first_line=preamble.first_line,
        skipped=tuple(preamble.skipped),
        ordinary_totals=_ordinary_totals(sample),
        notices=(*layout.notices, *units),
    )


def _is_ucr(text: Text, settings: Settings) -> bool:
    chosen = (
        settings.format is not None or settings.layout or settings.label not in ("auto", "first")
    )
    return settings.format == "ucr" or (not chosen and is_ucr_name(text.name))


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
    return len(set(sample.widths)) > 1 or (len(layout.blank) > 1 and not sample.complete)


def _ordinary_totals(sample: Sample) -> frozenset[tuple[int, str]]:
    """A word like "Total" above the last row is a value of its column."""
    columns = np.flatnonzero(np.isnan(sample.numbers).any(axis=0)).tolist()
    return frozenset(
        (n, word) for n in columns for word in TOTALS.intersection(sample.cells(n)[:-1])
    )

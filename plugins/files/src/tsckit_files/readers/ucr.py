"""Text with no header and one series in each row, such as the UCR archive's."""

import re

from tsckit_files.infer.preamble import Preamble
from tsckit_files.infer.sample import Content
from tsckit_files.settings import MARKS, Settings
from tsckit_files.tables.cases import RowCases
from tsckit_files.tables.columns import Coder, Column, Kind, MetaColumn
from tsckit_files.tables.scanning import SeriesSyntax, TextTable
from tsckit_files.text.dialect import Dialect
from tsckit_files.text.lines import Text
from tsckit_files.text.numbers import NumberReader, find_mark, read_any_number

UCR_NAME = re.compile(r".*_(TRAIN|TEST)(\.\w+){0,2}", re.DOTALL)


def is_ucr_name(name: str) -> bool:
    """Whether a file is named like NAME_TRAIN or NAME_TEST.tsv."""
    return UCR_NAME.fullmatch(name) is not None


def ucr_label(text: str) -> str:
    """One spelling for each number: 2, 2.0 and 2.0000000e+00 are all the class 2."""
    if text.isdecimal() and text.isascii():
        return text.lstrip("0") or "0"
    number = read_any_number(text)
    return text if number is None else repr(number + 0.0).removesuffix(".0")


def ucr_cases(text: Text, preamble: Preamble, settings: Settings) -> RowCases:
    """The cases of a UCR file. For a model, one without the extra column has no labels."""
    sample = preamble.sample
    values = map(sample.texts, range(1, sample.width))
    mark = MARKS.get(settings.decimal or "") or find_mark(values, preamble.separator, text.name)
    width = sample.width - (sample.content[-1] is Content.NOTHING)  # after a final separator
    unlabelled = settings.label is None or (
        width == settings.trained.get("length") and not sample.stands_out(0)
    )
    cases = series_cases(
        text,
        Dialect(preamble.separator, mark or "."),
        mark,
        None if unlabelled else Coder(prepare=ucr_label),
    )
    cases.facts["format"] = "UCR text"
    return cases


def series_cases(text: Text, dialect: Dialect, mark: str | None, labels: Coder | None) -> RowCases:
    """Rows of any length, each a label, unless there are none, and then a series."""
    columns = [Column("", Kind.SERIES, 0, NumberReader(mark))]
    if labels:
        columns.insert(0, Column("1", Kind.CODE, ~MetaColumn.LABEL, labels))
    table = TextTable(text, dialect, series=SeriesSyntax(dialect.separator))
    facts = {"layout": "one series per row", "label column": "the first" if labels else "none"}
    return RowCases(table, columns, labels, {}, facts, padded=True)

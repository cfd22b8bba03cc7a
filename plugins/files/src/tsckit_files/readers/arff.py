"""Weka's and MOA's ARFF: dense, sparse and relational."""

import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import attrs

from tsckit import DataError
from tsckit_files import infer
from tsckit_files.errors import BadCell
from tsckit_files.limits import MAX_COLUMNS
from tsckit_files.readers.ts import header_lines
from tsckit_files.settings import Settings
from tsckit_files.tables.cases import RowCases
from tsckit_files.tables.columns import Coder, Column, Kind, MetaColumn, look_ahead, with_groups
from tsckit_files.tables.scanning import SeriesSyntax, TextTable
from tsckit_files.text.dialect import OUR_ARFF, Dialect
from tsckit_files.text.lines import Reopen, Text
from tsckit_files.text.numbers import NumberReader, is_measurement, read_number, ucr_label

DIALECT = Dialect(quotes="'\"", comments="%", arff=True)
QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
DECLARATION = re.compile(rf"""({QUOTED}|[^\s{{]++)\s*+(\{{|[A-Za-z]+)(.*)""")
LISTED_VALUE = re.compile(rf"""[\s,]*+(?:(\}})|({QUOTED}|[^,}}]++))""")
TYPES = {"real": "numeric", "integer": "numeric", "{": "nominal"}


class Attribute(NamedTuple):
    """One declared column."""

    name: str
    type: str  # numeric, nominal, string, date or relational
    values: tuple[str, ...] = ()


def arff_cases(text: Text, settings: Settings, reopen: Reopen | None) -> RowCases:
    """Read the header of an ARFF file. `reopen` gives it afresh, unless it is a pipe."""
    is_ours = text.head(1).startswith(OUR_ARFF)
    attributes = _read_attributes(text)

    def has_fractions(column: int) -> bool:
        rows = (re.sub(QUOTED, "q", line).split(",") for line in text.head(1 << 12, 40).split("\n"))
        return any(is_measurement(row[column].strip()) for row in rows if len(row) > column)

    layout = infer.arff_layout(
        text.name,
        [a.name for a in attributes],
        [a.type for a in attributes],
        settings,
        has_fractions,
    )
    loose = not layout.series and _is_loose(text, attributes)
    dialect = attrs.evolve(DIALECT, separator=" ", loose=True) if loose else DIALECT
    if not is_ours or settings.expected is not None:
        sample = functools.partial(_sample, text, dialect, len(attributes), reopen)
        layout = infer.leave_out_arff_counters(layout, sample, settings, text)
    columns = [Column("", Kind.SKIP)] * len(attributes)
    number, nominal = NumberReader(layout.mark), {}
    for slot, column in enumerate(layout.values):
        name = layout.names[column]
        if layout.series:
            columns[column] = Column(name, Kind.SERIES, 0, number)
        elif column in layout.nominal:
            nominal[slot] = _coder(attributes[column], ucr_label)
            columns[column] = Column(name, Kind.CODE, slot, nominal[slot])
        else:
            columns[column] = Column(name, Kind.NUMBER, slot, number)
    labels, roles = None, layout.role_names()
    if layout.label is not None:
        labels = _coder(attributes[layout.label], _whole_number)
        columns[layout.label] = Column(roles["label"], Kind.CODE, ~MetaColumn.LABEL, labels)
    if layout.id is not None:
        columns[layout.id] = Column(roles["id"], Kind.TEXT)
    names = () if layout.series else tuple(layout.names[column] for column in layout.values)
    facts = {"format": "ARFF", "label column": "none"}
    facts |= {f"{role} column": repr(name) for role, name in roles.items()}
    table = TextTable(text, dialect, series=SeriesSyntax(",", "\\n"))
    saved, notices = roles if layout.series else layout.saved(), list(layout.notices)
    grouped = with_groups(table, columns, layout)
    cases = RowCases(grouped, columns, labels, saved, facts, names, nominal, notices, padded=True)
    cases.group_name, cases.id_is_group = layout.group_name, layout.id in layout.groups
    cases.text = text if settings.whole else None
    return cases


def _sample(text: Text, dialect: Dialect, width: int, reopen: Reopen | None) -> infer.Sample | None:
    """The first rows, unless they are sparse. A quoted cell counts as a word."""

    def probe(wanted: dict[int, bool]) -> Any:
        assert reopen is not None
        with reopen() as again:
            _read_attributes(again)
            return look_ahead(TextTable(again, dialect), width, wanted)

    size = infer.sample_size(width)
    head = text.head(1 << 12, size + 20)
    lines = (line.partition("%")[0].strip() for line in re.sub(QUOTED, "q", head).split("\n"))
    rows = [re.split(r"[\s,]+" if dialect.loose else r"\s*,\s*", line) for line in lines if line]
    if any(row[0].startswith("{") for row in rows):
        return None
    all_held = len(head.encode()) >= text.held
    sample = infer.Sample(rows, width, complete=text.ended and all_held)
    sample.partial = text.live and not text.ended and all_held and len(rows) < size
    sample.probe = probe if reopen else None
    return sample if rows or sample.partial else None


def _is_loose(text: Text, attributes: list[Attribute]) -> bool:
    """Weka lets spaces stand for commas, and a comment follow a value at once.

    Other programs leave spaces and % in values unquoted, so the first rows must show the need.
    """
    percent = any("%" in "".join(a.values) or a.type == "string" for a in attributes)
    for line in text.head(1 << 12, 20).split("\n"):
        row = (re.sub(QUOTED, "q", line) if "'" in line or '"' in line else line).strip()
        cells = row.partition("%")[0].rstrip()
        if not cells or cells[0] == "{":
            continue
        spaced = cells.count(",") + 1 < len(attributes) <= len(cells.replace(",", " ").split())
        if spaced or ("%" in row and not percent and re.search(r"^[^%]*[^\s%]%", row)):
            return True
    return False


def _read_attributes(text: Text) -> list[Attribute]:
    attributes: list[Attribute] = []
    inside = False  # a relational attribute
    for line, tag, value in header_lines(text, "%#"):
        if tag == "@end":
            inside = False
        elif tag == "@attribute":
            attribute = _attribute(value, f"{text.name}, line {line}")
            if inside and attribute.type != "numeric":
                raise DataError(f"{text.name}, line {line}: a series must hold numeric attributes")
            if not inside:
                attributes.append(attribute)
            inside |= attribute.type == "relational"
        elif tag not in ("@relation", "@data"):
            raise DataError(f"{text.name}, line {line}: ARFF has no tag {tag[:40]}")
        if len(attributes) > MAX_COLUMNS:
            raise DataError(f"{text.name} has more columns than the limit, {MAX_COLUMNS:,}")
    return attributes


def _attribute(declaration: str, place: str) -> Attribute:
    name, _, kind = declaration.partition(" ")
    if kind == "numeric" and name.isidentifier() and name.isascii():  # as nearly all are
        return Attribute(name, kind)
    match = DECLARATION.match(declaration)
    kind = TYPES.get(match[2].lower(), match[2].lower()) if match else ""
    if not match or kind not in ("numeric", "nominal", "string", "date", "relational"):
        raise DataError(f"{place}: expected @attribute NAME TYPE, with a type such as numeric")
    values, position = [], 0
    while kind == "nominal":
        listed = LISTED_VALUE.match(match[3], position)
        if listed is None:
            raise DataError(f"{place}: the list of values does not end with }}")
        if listed[1]:
            break
        values.append(DIALECT.unquote(listed[2]))
        position = listed.end()
    if len(values) == 1 and "," not in match[3][:position]:  # spaces may stand for the commas
        values = list(map(DIALECT.unquote, re.findall(rf"{QUOTED}|[^\s}}]+", match[3][:position])))
    return Attribute(DIALECT.unquote(match[1]), kind, tuple(values))


def _coder(attribute: Attribute, from_number: Callable[[str], str]) -> Coder:
    if attribute.type != "numeric":
        return Coder(attribute.values)
    return Coder(prepare=from_number)


def _whole_number(text: str) -> str:
    number = read_number(text, ".")
    if number is None or not number.is_integer():
        raise BadCell(f"{text[:40]!r} is a regression target, not a class. See label=")
    return ucr_label(text)

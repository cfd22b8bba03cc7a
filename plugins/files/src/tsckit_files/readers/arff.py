"""Weka's and MOA's ARFF: dense, sparse and relational."""

import re
from collections.abc import Callable
from typing import NamedTuple

import attrs

from tsckit import DataError
from tsckit.toolkit import quote_list
from tsckit_files.errors import BadCell
from tsckit_files.infer.header import Header
from tsckit_files.infer.names import ID_NAMES, ID_SUFFIX, LABEL_NAMES
from tsckit_files.limits import MAX_COLUMNS
from tsckit_files.readers.ts import header_lines
from tsckit_files.readers.ucr import ucr_label
from tsckit_files.settings import AUTO, Settings
from tsckit_files.tables.cases import RowCases
from tsckit_files.tables.columns import Coder, Column, Kind, MetaColumn
from tsckit_files.tables.scanning import SeriesSyntax, TextTable
from tsckit_files.text.dialect import Dialect
from tsckit_files.text.lines import Text
from tsckit_files.text.numbers import NumberReader, read_number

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


def arff_cases(text: Text, settings: Settings) -> RowCases:
    """Read the header of an ARFF file."""
    attributes = _read_attributes(text)
    header = Header([attribute.name for attribute in attributes], text.name)
    for column in header.require_all(settings.ignore, "ignore"):
        header.take(column)
    header.given(settings.time, "time")
    label, case = header.given(settings.label, "label"), header.given(settings.id, "id")
    features = {header.find(name) for name in settings.trained.get("values", ())}
    notices: list[str] = []
    if settings.id == AUTO:
        case = header.take(_find_id(header, attributes, settings, features))
    if settings.label == AUTO:
        label = header.take(_find_label(header, attributes, settings, features, notices))
    if dates := [column for column in header.free if attributes[column].type == "date"]:
        notices.append(f"ignoring the dates in {quote_list(header.names[n] for n in dates)}")
    values = [column for column in header.free if column not in dates]
    relational = [column for column in values if attributes[column].type == "relational"]
    if not values or (relational and len(values) > 1):
        raise DataError(
            f"{text.name} must have either plain attributes or one relational attribute as "
            f"values, but has {quote_list(header.names[n] for n in values) or 'none'}. See ignore="
        )
    columns = [Column(attribute.name, Kind.SKIP) for attribute in attributes]
    number, nominal = NumberReader("."), {}
    as_nominal = header.require_all(settings.nominal, "nominal")
    for slot, column in enumerate(values):
        name, kind, _ = attributes[column]
        if kind == "relational":
            columns[column] = Column(name, Kind.SERIES, 0, number)
        elif kind == "numeric" and column not in as_nominal:
            columns[column] = Column(name, Kind.NUMBER, slot, number)
        else:
            nominal[slot] = _coder(attributes[column], ucr_label)
            columns[column] = Column(name, Kind.CODE, slot, nominal[slot])
    labels = None
    roles = {role: header.names[n] for role, n in (("label", label), ("id", case)) if n is not None}
    if label is not None:
        labels = _coder(attributes[label], _whole_number)
        columns[label] = Column(roles["label"], Kind.CODE, ~MetaColumn.LABEL, labels)
    if case is not None:
        columns[case] = Column(roles["id"], Kind.TEXT)
    names = () if relational else tuple(header.names[column] for column in values)
    layout = {"long": False, "named": True, "columns": header.names, "values": list(names)}
    facts = {"format": "ARFF", "label column": "none"}
    facts |= {f"{role} column": repr(name) for role, name in roles.items()}
    table = TextTable(text, _dialect(text, len(columns)), series=SeriesSyntax(",", "\\n"))
    known = roles if relational else layout | {"length": len(names)} | roles
    return RowCases(table, columns, labels, known, facts, names, nominal, notices, padded=True)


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
    return Attribute(DIALECT.unquote(match[1]), kind, tuple(values))


def _find_id(
    header: Header, attributes: list[Attribute], settings: Settings, features: set[int | None]
) -> int | None:
    spare = [n for n in header.free if n not in features and attributes[n].type != "relational"]
    column = header.find(settings.trained.get("id"))
    if column not in spare:
        column = header.usual(ID_NAMES[:2], "id", spare)
    if column is None:
        plain = (n for n in spare if attributes[n].type != "nominal" and n in header.role_keys)
        column = next((n for n in plain if ID_SUFFIX.fullmatch(header.names[n])), None)
    return column


def _find_label(
    header: Header,
    attributes: list[Attribute],
    settings: Settings,
    features: set[int | None],
    notices: list[str],
) -> int | None:
    spare = [n for n in header.free if n not in features and attributes[n].type != "relational"]
    if (column := header.find(settings.trained.get("label"))) in spare:
        return column
    texts = [n for n in spare if attributes[n].type in ("nominal", "string")]
    last = len(attributes) - 1
    if last in texts and any(header.role_keys.get(last) in names for names in LABEL_NAMES):
        return last
    if (
        column := header.usual(LABEL_NAMES, "label", spare if last not in texts else texts)
    ) is not None:
        return column
    if last in texts:
        return last
    if len(texts) == 1:
        notices.append(
            f"taking {header.names[texts[0]]!r}, the only nominal attribute, as the label"
        )
        return texts[0]
    if settings.expected is None:
        notices.append("no attribute looks like the label; if one is, name it with label=")
    return None


def _coder(attribute: Attribute, from_number: Callable[[str], str]) -> Coder:
    if attribute.type != "numeric":
        return Coder(attribute.values)
    return Coder(prepare=from_number)


def _whole_number(text: str) -> str:
    number = read_number(text, ".")
    if number is None or not number.is_integer():
        raise BadCell(f"{text[:40]!r} is a regression target, not a class. See label=")
    return ucr_label(text)


def _dialect(text: Text, width: int) -> Dialect:
    """Weka also takes tabs or spaces in place of commas."""
    rows = (line.strip() for line in text.head(1 << 12, 20).split("\n"))
    row = next((line for line in rows if line and line[0] != "%"), "")
    spaced = width > 1 and "," not in row and not row.startswith("{") and len(row.split()) >= width
    return attrs.evolve(DIALECT, separator=" ") if spaced else DIALECT

"""The parameters of the `file` source."""

import codecs
import copy
import os
from collections.abc import Mapping
from typing import Any, Self

import attrs

from tsckit import REQUIRED, ParameterError, Schema, Source, define, param, rules

AUTO = "auto"
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
MARKS = {"point": ".", "comma": ","}


_COLUMNS = {"label", "id", "time", "ignore", "keep", "nominal", "layout"}
_TABLE = _COLUMNS | {"channel", "decimal", "dayfirst"}
_TEXT = _TABLE | {"format", "encoding", "separator", "skip", "header"}
# The options that each kind of input uses.
USED = {
    "delimited text": _TEXT,
    "UCR text": {"format", "encoding", "separator", "skip", "decimal", "label"},
    "ARFF": _COLUMNS | {"format", "encoding"},
    "a .ts file": {"format", "encoding"},
    "a workbook": _TABLE | {"format", "skip", "header", "sheet"},
    "Parquet": _TABLE | {"format"},
    "a data frame": _TABLE,
    "a folder": _TEXT | {"labels"},
    "a folder of workbooks": _TEXT | {"labels", "sheet"},
}


def _is_encoding(value: object) -> bool:
    try:
        return isinstance(value, str) and isinstance("".encode(codecs.lookup(value).name), bytes)
    except (LookupError, ValueError):
        return False


def _parse_columns(text: str) -> Any:
    return rules.anything.parse(text) if text.startswith("[") else rules.text.parse(text)


def _is_column(value: object) -> bool:
    return isinstance(value, str | int | float) and not isinstance(value, bool)


DATA = rules.Rule(
    "a path, - or a DataFrame",
    lambda value: rules.path.accepts(value) or hasattr(type(value), "columns"),
    rules.text.parse,
)
COLUMN = rules.optional(
    rules.Rule("a column's name or number, first or last", _is_column, rules.text.parse)
)
COLUMNS = rules.Rule(
    "a column, or a list of them in brackets",
    lambda value: _is_column(value) or rules.sequence(COLUMN).accepts(value),
    _parse_columns,
)
ENCODING = rules.Rule("an encoding such as latin-1", _is_encoding, rules.text.parse)
Columns = str | int | list[str | int] | tuple[str | int, ...]


@define
class Settings(Source):
    """What the user said about a file. Whatever is left unsaid is detected."""

    path: Any = param(REQUIRED, "A file, a folder, or - for standard input.", DATA, bare=True)
    label: str | int | None = param(AUTO, "The column of class labels.", COLUMN)
    id: str | int | None = param(AUTO, "The column that names each case.", COLUMN)
    time: str | int | None = param(AUTO, "The column that orders the rows of a case.", COLUMN)
    channel: str | int | None = param(AUTO, "The column of channel names in a long table.", COLUMN)
    ignore: Columns = param((), "Columns to leave out.", COLUMNS)
    keep: Columns = param((), "Columns of values, though they look like ids or times.", COLUMNS)
    nominal: Columns = param((), "Columns of categories, though they look like numbers.", COLUMNS)
    layout: str | None = param(
        None,
        "One series per row (wide), one instance per row (stream) or one time step per row (long).",
        rules.choice("wide", "stream", "long"),
    )
    format: str | None = param(
        None,
        "The format, if the content does not show it.",
        rules.choice("csv", "tsv", "ts", "arff", "ucr", "xlsx", "parquet"),
    )
    encoding: str | None = param(None, "Unless it is UTF-8, UTF-16 or Windows-1252.", ENCODING)
    separator: str | None = param(None, "What separates cells.", rules.choice(*SEPARATORS))
    decimal: str | None = param(None, "The decimal mark.", rules.choice(*MARKS))
    skip: int = param(0, "How many lines to pass over above a table.", rules.integer(0))
    header: bool | None = param(None, "Whether the first full row names the columns.", rules.flag)
    dayfirst: bool | None = param(None, "Whether 01/02/2024 is in February.", rules.flag)
    sheet: str | None = param(None, "The sheet; by default, the first with a table.", rules.text)
    labels: str | os.PathLike[str] | None = param(
        None, "For a folder: a table of file names and their labels.", rules.path
    )

    def __attrs_post_init__(self) -> None:
        self.expected: Schema | None = None  # of the model that the data is read for
        self.agreed: Mapping[str, bool | None] = {}  # by a folder's files: see `Layout.votes`
        self.whole = False  # all rows will be held at once

    def given(self) -> set[str]:
        """The options that the user has set."""
        fields = attrs.fields(Settings)  # type: ignore[arg-type]
        options = (field for field in fields if field.name != "path")
        return {f.name for f in options if getattr(self, f.name) not in (f.default, [])}

    def refuse_unused(self, kind: str, name: str) -> None:
        """Stop at an option that this kind of input would ignore."""
        unused = self.given() - USED[kind]
        if self.layout == "long" if kind == "ARFF" else "folder" in kind and self.layout != "long":
            unused |= self.given() & {"layout"}
        if kind == "UCR text" and self.label not in (AUTO, "first", None):
            unused.add("label")
        if unused:
            raise ParameterError(f"{name} is {kind}, to which {min(unused)}= does not apply")

    def varied(self, **changes: Any) -> Self:
        """A copy with other settings. Unlike a clone, it shares a frame and keeps `expected`."""
        return copy.copy(self).set_params(**changes)

    @property
    def trained(self) -> Mapping[str, Any]:
        """How the model's training data was laid out; empty if that is not known."""
        if self.expected is None:
            return {}
        names = list(self.expected.columns)
        other = {"named": True, "columns": names, "values": names, "length": len(names)}
        layout: Mapping[str, Any] = self.expected.layout.get("file", other if names else {})
        return layout

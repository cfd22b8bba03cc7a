"""The parameters of the `file` source."""

import codecs
import copy
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import attrs

from tsckit import REQUIRED, ParameterError, Schema, Source, define, param, rules

AUTO = "auto"
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
MARKS = {"point": ".", "comma": ","}


_ANY = {"window", "step", "rate", "labels", "group"}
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
    "JSON Lines": _TABLE | {"format", "encoding"},
    "a file of arrays": {"format", "array", "label", "time", "layout"},
    "a .wav file": {"format"},
    "a folder": _TEXT,
    "a folder of workbooks": _TEXT | {"sheet"},
    "a folder of arrays": _TEXT | {"array"},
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


def as_list(columns: Columns) -> list[str | int]:
    """An option that takes one column or several."""
    return list(columns) if isinstance(columns, list | tuple) else [columns]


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
        "One series per row (wide), one instance per row (stream), one time step per row (long), "
        "or a folder with a file for each channel (channels).",
        rules.choice("wide", "stream", "long", "channels"),
    )
    format: str | None = param(
        None,
        "The format, if the content does not show it.",
        rules.choice(
            "csv",
            "tsv",
            "ts",
            "arff",
            "ucr",
            "xlsx",
            "parquet",
            "jsonl",
            "npy",
            "npz",
            "mat",
            "wav",
        ),
    )
    encoding: str | None = param(None, "Unless it is UTF-8, UTF-16 or Windows-1252.", ENCODING)
    separator: str | None = param(None, "What separates cells.", rules.choice(*SEPARATORS))
    decimal: str | None = param(None, "The decimal mark.", rules.choice(*MARKS))
    skip: int = param(0, "How many lines to pass over above a table.", rules.integer(0))
    header: bool | None = param(None, "Whether the first full row names the columns.", rules.flag)
    dayfirst: bool | None = param(None, "Whether 01/02/2024 is in February.", rules.flag)
    sheet: str | None = param(None, "The sheet; by default, the first with a table.", rules.text)
    labels: str | os.PathLike[str] | None = param(
        None, "A table of labels: by file name or id, row for row, or by interval.", rules.path
    )
    array: Columns = param((), "The array of data, or an array for each channel.", COLUMNS)
    window: int | str | None = param(None, "The rows in a window, or its duration.", rules.span)
    step: int | str | None = param(None, "From one window to the next; a window.", rules.span)
    rate: float | str | None = param(
        None, "Puts the rows on an even grid, or states their rate if they lack times.", rules.rate
    )
    group: Columns | None = param(
        AUTO, "What a split keeps together: columns, file, folder or none.", rules.optional(COLUMNS)
    )

    def __attrs_post_init__(self) -> None:
        self.expected: Schema | None = None  # of the model that the data is read for
        self.agreed: Mapping[str, bool | None] = {}  # by a folder's files: see `Layout.votes`
        self.whole = False  # all rows will be held at once
        self.labelled = False  # by a table of labels, or by the file's path
        self.uncut = False  # the rows of recordings are wanted, though there is no window
        self.layouts: dict[bytes, Any] | None = None  # of a folder's files, by how each starts

    @property
    def cuts(self) -> bool:
        """Whether the data is cut into windows, as the user or the model asks."""
        return self.window is not None or bool(self.expected and self.expected.window)

    @property
    def recordings(self) -> bool:
        """Whether the rows of a table are known to be the instants of recordings."""
        for_windows = bool(self.expected and self.expected.seen) or "recording" in self.trained
        return self.layout != "wide" and (self.cuts or self.uncut or for_windows)

    @property
    def labels_path(self) -> Path | None:
        """The table that labels= names: from here, or else beside the data or inside its folder."""
        if self.labels is None:
            return None
        given = Path(os.path.expanduser(self.labels))  # noqa: PTH111 (an unknown ~user is no error)
        data = Path(self.path) if isinstance(self.path, str | os.PathLike) else Path()
        return next((p for p in (given, data / given, data.parent / given) if p.exists()), given)

    @property
    def group_columns(self) -> list[str | int]:
        """The columns that group= names."""
        if self.group is None or self.group in (AUTO, "file", "folder"):
            return []
        return as_list(self.group)

    def given(self) -> set[str]:
        """The options that the user has set."""
        return {name for name, unset in _UNSET if getattr(self, name) not in unset}

    def refuse_unused(self, kind: str, name: str) -> None:
        """Stop at an option that this kind of input would ignore."""
        unused = self.given() - USED[kind] - _ANY
        unsuited = {"wide"} if "folder" in kind else {"channels", "long" * (kind == "ARFF")}
        if self.layout in unsuited:
            unused.add("layout")
        if (
            kind == "a file of arrays"
            and self.layout
            and (self.layout == "stream" or not self.cuts)
        ):
            unused.add("layout")
        if self.group_columns and not {"channel", "array"} & USED[kind]:
            unused |= {"group"} if kind != "ARFF" else set()
        if self.group in ("file", "folder") and "folder" not in kind:
            unused.add("group")
        if kind == "UCR text" and self.label not in (AUTO, "first", None):
            unused.add("label")
        if unused:
            raise ParameterError(f"{name} is {kind}, to which {min(unused)}= does not apply")

    def varied(self, **changes: Any) -> Self:
        """A copy with other settings. Unlike a clone, it shares a frame and keeps `expected`."""
        return copy.copy(self).set_params(**changes) if changes else copy.copy(self)

    @property
    def trained(self) -> Mapping[str, Any]:
        """How the model's training data was laid out; empty if that is not known."""
        if self.expected is None:
            return {}
        names = list(self.expected.columns)
        other = {"named": True, "columns": names, "values": names, "length": len(names)}
        layout: Mapping[str, Any] = self.expected.layout.get("file", other if names else {})
        return layout


_FIELDS = attrs.fields(Settings)  # type: ignore[arg-type]
_UNSET: list[tuple[str, Any]] = [(f.name, (f.default, [])) for f in _FIELDS if f.name != "path"]

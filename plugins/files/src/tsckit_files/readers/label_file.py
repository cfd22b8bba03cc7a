"""A table of labels, as its columns."""

import collections
import functools
from pathlib import Path

import attrs
import numpy as np

from tsckit import DataError, Schema
from tsckit.units import parse_rate
from tsckit_files import infer
from tsckit_files.errors import BadCell
from tsckit_files.settings import AUTO, Settings
from tsckit_files.tables.build import label_speller
from tsckit_files.tables.cases import label_codes
from tsckit_files.tables.columns import Coder, joined_groups


class LabelFile:
    """The columns of a table of labels."""

    def __init__(self, path: Path, rows: list[list[str]], settings: Settings) -> None:
        self.path, self.dayfirst = path, settings.dayfirst
        self.rate = None if settings.rate is None else parse_rate(settings.rate)
        rows = infer.without_comments(rows)
        self.intervals = infer.interval_columns(rows, settings)
        self.layout = layout = infer.label_file_layout(rows, self.intervals, settings, str(path))
        self.rows = rows[layout.first_line :]
        coder = Coder(prepare=label_speller(settings.expected.classes if settings.expected else ()))
        try:
            texts = self.column(layout.label)
            self.y = label_codes(np.array([coder(text * (text != "?")) for text in texts], float))
        except BadCell as error:
            raise DataError(f"{path}: {error}") from None
        self.classes = coder.texts
        self.groups = (
            joined_groups(list(map(self.column, layout.groups))) if layout.groups else None
        )
        self.rows_of: dict[str, list[int]] = collections.defaultdict(list)
        names = [] if layout.id is None else self.column(layout.id)
        self.ids = np.array([name.replace("\\", "/") for name in names], object)
        for row, name in enumerate(self.ids.tolist()):
            self.rows_of[name].append(row)

    @functools.cached_property
    def by_ending(self) -> dict[str, list[str]]:
        """The ids that are paths of files, by each of their endings without the suffix."""
        found = collections.defaultdict(list)
        for key in self.rows_of:
            parts = without_suffix(key).split("/")
            for start in range(len(parts)):
                found["/".join(parts[start:])].append(key)
        return found

    def column(self, place: int | None) -> list[str]:
        """A column's cell in each row."""
        return [row[place] if place is not None and place < len(row) else "" for row in self.rows]

    def for_data(self, settings: Settings) -> Settings:
        """The settings without the options that this table has used."""
        data = settings.varied(label=AUTO, **{"group": AUTO} if self.layout.groups else {})
        data.labelled = True
        data.uncut |= bool(self.intervals)
        return data

    def schema(self, schema: Schema) -> Schema:
        """The data's schema with these classes."""
        group_name = schema.group_name
        if self.groups is not None:
            group_name = self.layout.group_name if self.layout.named else "group"
        return attrs.evolve(schema, classes=self.classes, declared=0, group_name=group_name)


def without_suffix(name: str) -> str:
    """A file's name without the suffix of its format."""
    stem, _, suffix = name.removesuffix(".gz").rpartition(".")
    return stem if stem and infer.is_data_file(stem, f".{suffix}") else name.removesuffix(".gz")

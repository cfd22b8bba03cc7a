"""The state of giving a table's columns their roles."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from tsckit import DataError
from tsckit.toolkit import quote_list
from tsckit_files.infer.evidence import is_regular
from tsckit_files.infer.header import Header
from tsckit_files.infer.names import CHANNEL_NAMES, GROUP_NAME
from tsckit_files.infer.sample import Content, Sample
from tsckit_files.settings import AUTO, Settings

ROLES = ("label", "id", "time", "channel")


class Roles:
    """The meaning of a table's columns so far, starting from the options and the model."""

    def __init__(
        self, names: list[str] | None, sample: Sample, settings: Settings, owner: str
    ) -> None:
        self.sample, self.settings, self.owner = sample, settings, owner
        self.trained = settings.trained
        empty = [n for n, content in enumerate(sample.content) if content is Content.NOTHING]
        self.blank = {column for column in empty if not (names and names[column])}
        self.named = names is not None
        if names and not self.trained.get("named", True):
            self.trained = {"length": self.trained.get("length")}
        self.names = names or self._borrow_names()
        self.header = header = Header(self.names, owner)
        self.long = False
        self.left_out: dict[str, list[int]] = {}  # by reason
        self.notices: list[str] = []
        for column in (*self.blank, *header.require_all(settings.ignore, "ignore")):
            header.take(column)
        given = {role: header.given(getattr(settings, role), role) for role in ROLES}
        self.of: dict[str, int | None] = given | {"date": None}
        self.groups = header.require_all(settings.group_columns, "group")
        for column in self.groups:
            header.take(column)
        self.channels: tuple[str, ...] = ()
        self.doubtful = False
        self.nominal = set(header.require_all(settings.nominal, "nominal"))
        self.kept = self.nominal.union(header.require_all(settings.keep, "keep"))
        if clash := self.kept - header.free.keys() - {self.of["label"]}:
            raise DataError(f"{owner}: column {self.names[min(clash)]!r} is given two roles")
        found = {header.find(name): name for name in self.trained.get("values", ())}
        self.features = {column: name for column, name in found.items() if column is not None}
        self.kept |= self.features.keys()  # the model's own features can have no other role
        self.kept |= {n for n, name in enumerate(self.names) if settings.agreed.get(name)}
        for role in filter(self.is_open, ROLES):
            if (known := header.find(self.trained.get(role))) in self.spare():
                self.assign(role, known)

    def names_a_key(self, column: int) -> bool:
        """Whether a column is named as one of groups or channels."""
        key = self.header.role_keys.get(column, "")
        return key in CHANNEL_NAMES[0] or GROUP_NAME.fullmatch(key) is not None

    def fits_channels(self) -> bool:
        """Whether the columns that are left are as many as a model of windows has channels."""
        expected = self.settings.expected
        return expected is not None and len(self.header.free) == len(expected.seen)

    def _borrow_names(self) -> list[str]:
        """Name a headerless table's columns as in training if they fit, else 1, 2, 3."""
        width, trained = self.sample.width, self.trained
        columns = trained.get("columns", [])
        unlabelled = [name for name in columns if name != trained.get("label")]
        for skipped in (self.blank, self.blank & {width - 1}, set()):
            for names in (
                columns,
                unlabelled,
                _keys_and_values(trained),
                trained.get("values", []),
            ):
                if not names or len(names) != width - len(skipped):
                    continue
                rest = iter(names)
                borrowed = ["" if n in skipped else next(rest) for n in range(width)]
                if self._suits(borrowed):
                    self.named, self.blank = trained["named"], skipped
                    return borrowed
        self.trained = {"length": trained.get("length")}
        return [str(column + 1) for column in range(width)]

    def _suits(self, names: list[str]) -> bool:
        """Whether the columns that these names would make the id and label look the part."""
        sample, expected = self.sample, self.settings.expected
        if self.trained.get("id") in names:
            column = names.index(self.trained["id"])
            if sample.fractional[column] or not (self.trained["long"] or sample.is_unique(column)):
                return False
        if "recording" in self.trained and self.trained.get("time", names[0]) not in names:
            moves = np.diff(sample.numbers[:20, 0])  # a time must not stand in for a lost channel
            if len(moves) > 8 and is_regular(moves, 0.01):
                return False
        if self.trained.get("label") in names and expected is not None:
            column = names.index(self.trained["label"])
            known = not set(expected.classes).isdisjoint(sample.cells(column))
            return known or not sample.fractional[column]
        return True

    def is_open(self, role: str) -> bool:
        """Whether a role has no column yet, and the user left it to be found."""
        return self.of[role] is None and getattr(self.settings, role) == AUTO

    def fits_model(self) -> bool:
        """Whether the columns that are left are as many as the model takes."""
        return not self.long and len(self.header.free) == self.trained.get("length")

    def spare(self, *holding: Content) -> list[int]:
        """The columns that could still get a role, or those of them with some content."""
        spare = [column for column in self.header.free if column not in self.kept]
        return [n for n in spare if self.sample.content[n] in holding] if holding else spare

    def assign(self, role: str, column: int | None, guessed: bool = False) -> None:
        """Give a column a role. The user is told of a guess."""
        self.of[role] = self.header.take(column)
        if column is not None and guessed:
            self.notices.append(f"taking {self.names[column]!r} as the {role} (see {role}=)")

    def leave_out(self, columns: Collection[int], reason: str) -> None:
        """Leave columns out, unless no values would remain."""
        if 0 < len(columns) < len(self.header.free):
            self.left_out.setdefault(reason, []).extend(columns)
            for column in columns:
                self.header.take(column)

    def said(self) -> list[str]:
        """All that was guessed or left out."""
        parts = [
            f"{quote_list(self.names[column] for column in columns)} ({reason})"
            for reason, columns in self.left_out.items()
            if columns
        ]
        return self.notices + [f"leaving out {', '.join(parts)}"] * bool(parts)

    def ask(self, doubt: str, *choices: str) -> DataError:
        """The error for a table with several readings. Each choice is options and their effect."""
        return DataError(f"{self.owner}: {doubt}. Add {', or '.join(choices)}")

    def option(self, column: int) -> str:
        """A column as it is typed after an option: by its number, if its name would not do."""
        return self.names[column] if self.names[column].isidentifier() else str(column + 1)


def _keys_and_values(trained: Mapping[str, Any]) -> list[str]:
    """The columns of a recording that a live feed has: no labels, and nothing that was ignored."""
    wanted = {trained.get("id"), trained.get("time"), *trained.get("values", ())}
    return [
        name for name in trained.get("columns", ()) if name in wanted and "recording" in trained
    ]

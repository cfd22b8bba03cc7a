"""The roles that a table's columns can have, and the state of deciding them."""

from collections.abc import Callable

import attrs

from tsckit.toolkit import quote_list
from tsckit_files.infer.header import Header
from tsckit_files.infer.sample import Content, Sample
from tsckit_files.settings import AUTO, Settings

ROLES = ("label", "id", "time", "channel")
# Reads a column beyond the sample, as far as is cheap, and gives its cells that are not empty.
Probe = Callable[[int], list[str]]


@attrs.define
class Roles:
    """The meaning of a table's columns, so far. `Layout` describes the fields."""

    names: list[str]
    named: bool
    long: bool = False
    label: int | None = None
    id: int | None = None
    time: int | None = None
    date: int | None = None
    channel: int | None = None
    values: list[int] = attrs.field(factory=list)
    nominal: set[int] = attrs.field(factory=set)
    blank: set[int] = attrs.field(factory=set)
    steps: bool = False
    notices: list[str] = attrs.field(factory=list)


class RoleFinder:
    """A table whose columns are being given their roles."""

    def __init__(
        self, names: list[str] | None, sample: Sample, settings: Settings, owner: str, probe: Probe
    ) -> None:
        self.sample, self.settings, self.owner, self.probe = sample, settings, owner, probe
        self.trained = settings.trained
        empty = [n for n, content in enumerate(sample.content) if content is Content.NOTHING]
        blank = {column for column in empty if not (names and names[column])}
        named = names is not None
        if names is None:
            names, named, blank = self._borrow_names(blank)
        elif not self.trained.get("named", True):
            self.trained = {"length": self.trained.get("length")}
        self.header = Header(names, owner)
        self.roles = Roles(names, named, blank=blank)
        for column in blank:
            self.header.take(column)
        # The model's own features can have no other role.
        found = {self.header.find(name): name for name in self.trained.get("values", ())}
        self.features = {column: name for column, name in found.items() if column is not None}

    def _borrow_names(self, blank: set[int]) -> tuple[list[str], bool, set[int]]:
        """Name a headerless table's columns as in training if they fit, else 1, 2, 3."""
        width, trained = self.sample.width, self.trained
        columns = trained.get("columns", [])
        unlabelled = [name for name in columns if name != trained.get("label")]
        for skipped in (blank, {column for column in blank if column == width - 1}, set()):
            for names in (columns, unlabelled, trained.get("values", [])):
                if not names or len(names) != width - len(skipped):
                    continue
                rest = iter(names)
                borrowed = ["" if n in skipped else next(rest) for n in range(width)]
                if self._suits(borrowed):
                    return borrowed, trained["named"], skipped
        self.trained = {"length": trained.get("length")}
        return [str(column + 1) for column in range(width)], False, blank

    def _suits(self, names: list[str]) -> bool:
        """Whether the columns that these names would make the id and label look the part."""
        sample, expected = self.sample, self.settings.expected
        if self.trained.get("id") in names:
            column = names.index(self.trained["id"])
            if sample.fractional[column] or not (self.trained["long"] or sample.is_unique(column)):
                return False
        if self.trained.get("label") in names and expected is not None:
            column = names.index(self.trained["label"])
            known = not set(expected.classes).isdisjoint(sample.cells(column))
            return known or not sample.fractional[column]
        return True

    def is_open(self, role: str) -> bool:
        """Whether a role has no column yet, and the user left it to be found."""
        return getattr(self.roles, role) is None and getattr(self.settings, role) == AUTO

    def assign(self, role: str, column: int | None, reason: str = "") -> None:
        """Give a column a role. A guess comes with its reason, which the user is told."""
        setattr(self.roles, role, self.header.take(column))
        if column is not None and reason:
            self.roles.notices.append(
                f"taking column {self.roles.names[column]!r} as the {role}, since {reason}; "
                f"{role}= chooses another, or none"
            )

    def spare(self) -> list[int]:
        """The columns that could still get a role."""
        taken = self.features.keys() | self.roles.nominal
        return [column for column in self.header.free if column not in taken]

    def ignore(self, columns: list[int], reason: str) -> None:
        """Leave columns out, and tell the user why."""
        if columns:
            names = quote_list(self.roles.names[column] for column in columns)
            self.roles.notices.append(f"ignoring the column {names}, {reason}")
        for column in columns:
            self.header.take(column)

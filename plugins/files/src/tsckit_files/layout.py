"""The Layout: what `infer` decides about a table, and all that `tables` is told."""

from collections.abc import Mapping
from typing import Any

import attrs

from tsckit import StateError

_ROLES = ("label", "id", "time", "channel", "date")


@attrs.frozen(kw_only=True)
class Layout:
    """How to read one table. Columns are counted from 0, and one without a role is left out."""

    names: tuple[str, ...] = ()
    named: bool = False  # whether the names mean anything, or only number the columns
    long: bool = False  # each row is a time step, not a case
    recording: bool = False  # and the time steps are read in blocks, as recordings
    instants: bool = False  # the rows are read as cases, but look like those of a recording
    series: bool = False  # a row holds a series of any length, in place of columns of values

    label: int | None = None
    id: int | None = None
    time: int | None = None
    date: int | None = None  # if `time` holds only times of day
    channel: int | None = None  # unless the table is long, a row is one channel of a case
    groups: tuple[int, ...] = ()  # together they name the group; one may be the id too
    values: tuple[int, ...] = ()  # in the order of the features
    steps: bool = False  # the values are named as the steps of a series
    channels: tuple[str, ...] = ()  # the values are the steps of each of these in turn
    nominal: frozenset[int] = frozenset()
    unconfirmed: frozenset[int] = frozenset()  # nominal only by the first rows, which may be few
    blank: frozenset[int] = frozenset()  # without a name, and so far without a value

    mark: str | None = None  # the decimal mark, unless no cell has shown it yet
    numeric_time: bool = False  # `time` holds numbers, not dates
    time_unit: float = 1  # the seconds in one of those numbers
    shortest_run: int = 0  # labels that change after so many rows make cases recordings; 0 never
    time_given: bool = False  # the user named the time, which then always sorts the rows
    classes: tuple[str, ...] = ()  # the model's, whose spelling of a whole number is followed
    # For a file of a folder: whether each column is a value, or None if the file cannot tell.
    votes: Mapping[str, bool | None] = attrs.field(factory=dict)
    dayfirst: bool | None = None

    # The rest of the syntax, if the table is text.
    separator: str = ","
    header: bool = False
    ucr: bool = False  # the UCR archive's form, in which 2 and 2.0 are one class
    double_spaced: bool = False  # an empty line follows every row
    doubtful: bool = False  # rows beyond the sample may show a long table
    first_line: int = 0  # lines before the first row of data
    skipped: tuple[str, ...] = ()  # descriptions of the lines that are neither header nor data
    # Columns, each with a word like "Total" that is one of its values and marks no row of totals.
    ordinary_totals: frozenset[tuple[int, str]] = frozenset()

    notices: tuple[str, ...] = ()  # the guesses that the user should hear of

    def role_names(self) -> dict[str, str]:
        """The name of the column that has each role."""
        columns = {role: getattr(self, role) for role in _ROLES}
        names = {role: self.names[column] for role, column in columns.items() if column is not None}
        return names | ({"group": self.group_name} if self.groups else {})

    @property
    def group_name(self) -> str:
        """What a group is, in messages."""
        return " and ".join(self.names[column] for column in self.groups)

    def saved(self) -> dict[str, Any]:
        """What a model keeps in `Schema.layout`. Model files hold these keys, so they are fixed."""
        columns = [name for column, name in enumerate(self.names) if column not in self.blank]
        return {
            "long": self.long,
            "named": self.named,
            "columns": columns,
            "values": [self.names[column] for column in self.values],
            "length": None if self.long else len(self.values),
            **self.role_names(),
            **({"recording": True} if self.recording else {}),
            **({"channels": list(self.channels)} if self.channels else {}),
        }


def check_saved(saved: object) -> None:
    """Refuse what an altered model file holds in place of `Layout.saved`."""
    if not (
        isinstance(saved, dict)
        and all(map(_is_valid, saved, saved.values()))
        and len({key in saved for key in ("long", "named", "columns", "values")}) == 1
    ):
        raise StateError("the model is damaged: its record of the training file is not valid")


def _is_valid(key: str, value: object) -> bool:
    if key in ("columns", "values", "channels", "arrays"):
        return isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)
    return isinstance(value, str) if key in (*_ROLES, "group") else not hasattr(value, "__len__")

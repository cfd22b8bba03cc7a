"""Decides what each column of a table is: the label, an id, a time, a value or nothing."""

from collections.abc import Callable
from typing import Any

import attrs

from tsckit import DataError
from tsckit.errors import listing

from . import guesses
from .header import Header
from .names import (
    CHANNEL_NAMES,
    ID_NAMES,
    ID_SUFFIX,
    LABEL_NAMES,
    LONG_TIME_NAMES,
    NOTE_NAMES,
    ROW_NUMBER_NAMES,
    TIME_NAMES,
    positions_in_time,
)
from .sample import Content, Sample
from .settings import AUTO, Settings

ROLES = ("label", "id", "time", "channel")
# Reads a column beyond the sample, as far as is cheap, and gives its cells that are not empty.
Probe = Callable[[int], list[str]]


@attrs.define
class Roles:
    """The meaning of a table's columns, which are counted from 0."""

    names: list[str]
    named: bool  # whether the names mean anything, or only number the columns
    long: bool = False
    label: int | None = None
    id: int | None = None
    time: int | None = None
    date: int | None = None  # if `time` holds only times of day
    channel: int | None = None
    values: list[int] = attrs.field(factory=list)  # in the order of the features
    nominal: set[int] = attrs.field(factory=set)
    blank: set[int] = attrs.field(factory=set)  # without a name, and so far without a value
    steps: bool = False  # the values are named as the steps of a series
    notices: list[str] = attrs.field(factory=list)

    def role_names(self) -> dict[str, str]:
        """The name of the column that has each role."""
        columns = {role: getattr(self, role) for role in (*ROLES, "date")}
        return {role: self.names[column] for role, column in columns.items() if column is not None}

    def layout(self) -> dict[str, Any]:
        """What a model keeps, in order to read other files in the same way."""
        columns = [name for column, name in enumerate(self.names) if column not in self.blank]
        return {
            "long": self.long,
            "named": self.named,
            "columns": columns,
            "values": [self.names[column] for column in self.values],
            "length": None if self.long else len(self.values),
            **self.role_names(),
        }


class RoleFinder:
    """Asks, in turn, the user's options, the model, the usual names and the data."""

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
        """Name a headerless table's columns as in training if their count fits, else 1, 2, 3."""
        width, trained = self.sample.width, self.trained
        columns = trained.get("columns", [])
        unlabelled = [name for name in columns if name != trained.get("label")]
        for skipped in (blank, {column for column in blank if column == width - 1}, set()):
            for names in (columns, unlabelled, trained.get("values", [])):
                if names and len(names) == width - len(skipped):
                    rest = iter(names)
                    borrowed = ["" if n in skipped else next(rest) for n in range(width)]
                    return borrowed, trained["named"], skipped
        self.trained = {"length": trained.get("length")}
        return [str(column + 1) for column in range(width)], False, blank

    def find(self, one_case: bool = False) -> Roles:
        """Decide everything. `one_case` says that the table is a single series."""
        roles, header, settings = self.roles, self.header, self.settings
        for ignored in header.require_all(settings.ignore, "ignore"):
            header.take(ignored)
        for role in ROLES:
            setattr(roles, role, header.given(getattr(settings, role), role))
        roles.nominal = set(header.require_all(settings.nominal, "nominal"))
        spare = set(self._spare())
        for role in ROLES:
            if self._is_open(role) and (column := header.find(self.trained.get(role))) in spare:
                self._assign(role, column)
        if self._is_open("label"):
            self._assign("label", header.usual(LABEL_NAMES, "label", self._spare()))
        if self._is_open("time"):
            self._assign("time", header.usual(TIME_NAMES, "time", self._spare()))
        if self._is_open("id") and not one_case:
            self._assign("id", self._find_id())
        self._drop_asides()
        roles.long = one_case or self._is_long()
        if roles.long:
            self._find_time(one_case)
        if self._is_open("label") and not one_case:
            self._guess_label()
        if not roles.long and settings.layout is None and not self.features:
            guesses.refuse_hidden_series(roles, list(header.free), self.sample, self.owner)
        self._choose_values()
        guesses.refuse_regression(roles, self.sample, self.owner, settings.label != AUTO)
        return roles

    def _is_open(self, role: str) -> bool:
        return getattr(self.roles, role) is None and getattr(self.settings, role) == AUTO

    def _assign(self, role: str, column: int | None, reason: str = "") -> None:
        setattr(self.roles, role, self.header.take(column))
        if column is not None and reason:
            self.roles.notices.append(
                f"taking column {self.roles.names[column]!r} as the {role}, since {reason}; "
                f"{role}= chooses another, or none"
            )

    def _spare(self) -> list[int]:
        taken = self.features.keys() | self.roles.nominal
        return [column for column in self.header.free if column not in taken]

    def _ignore(self, columns: list[int], reason: str) -> None:
        if columns:
            names = listing(self.roles.names[column] for column in columns)
            self.roles.notices.append(f"ignoring the column {names}, {reason}")
        for column in columns:
            self.header.take(column)

    def _id_like(self) -> list[int]:
        keys, names, spare = self.header.role_keys, self.roles.names, set(self._spare())
        columns = [column for column in keys if column in spare]
        counters = [
            column
            for column in columns
            if keys[column] in ROW_NUMBER_NAMES
            and (column == 0 or names[column])
            and not self.sample.fractional[column]
            and self.sample.is_unique(column)
        ]
        return [column for column in columns if ID_SUFFIX.fullmatch(names[column])] + counters

    def _find_id(self) -> int | None:
        spare = self._spare()
        column = self.header.usual(ID_NAMES, "id", spare)
        if column is None:
            column = next(iter(self._id_like()), None)
        free = list(self.header.free)
        if column is not None or not spare or len(free) == self.trained.get("length"):
            return column
        labelled = self.roles.label is not None or self.settings.label is None
        if spare[0] == free[0] and guesses.is_id(self.roles, free, self.sample, labelled):
            self._assign("id", free[0], "it names each row")
        elif spare[-1] == free[-1] and guesses.is_final_id(self.roles, free, self.sample):
            self._assign("id", free[-1], "it names each row")
        return self.roles.id

    def _drop_asides(self) -> None:
        keys, content = self.header.role_keys, self.sample.content
        self._ignore(self._id_like(), "which holds ids or row numbers")
        notes = [n for n in self._spare() if keys.get(n) in NOTE_NAMES]
        self._ignore([n for n in notes if content[n] is not Content.NUMBERS], "which holds notes")

    def _is_long(self) -> bool:
        roles, layout = self.roles, self.settings.layout
        if layout is not None:
            return layout == "long"
        if "long" in self.trained and 0 < len(self.features) == len(self.trained["values"]):
            return bool(self.trained["long"])
        time = self._time_column() if roles.time is None else roles.time
        if roles.id is None or time is None:
            return False
        if self.sample.distinct(roles.id) < len(self.sample.texts(roles.id)):
            return True
        if self.sample.is_unique(time) or self.sample.complete:
            return False
        ids = self.probe(roles.id)  # rows may be in order of time, with many cases
        return len(set(ids)) < len(ids) if ids else self.sample.distinct(time) == 1

    def _time_column(self) -> int | None:
        if self.settings.time != AUTO:
            return None
        spare = self._spare()
        dated = [column for column in spare if self.sample.content[column] is Content.TIMES]
        column = self.header.usual(LONG_TIME_NAMES, "time", spare)
        return dated[0] if column is None and len(dated) == 1 else column

    def _find_time(self, one_case: bool) -> None:
        roles, spare = self.roles, self._spare()
        if roles.time is None:
            self._assign("time", self._time_column())
        unnamed = one_case and not roles.named and self._is_open("time") and len(spare) > 1
        if unnamed and guesses.rises_evenly(self.sample, spare[0]):
            self._assign("time", spare[0], "it rises in equal steps")
        dated = [n for n in self._spare() if self.sample.content[n] is Content.TIMES]
        if dated and roles.time is not None and guesses.is_time_of_day(self.sample, roles.time):
            self._assign("date", dated[0])
        if self._is_open("channel"):
            column = self.header.usual(CHANNEL_NAMES, "channel", self._spare())
            if column is not None and self.sample.fractional[column]:
                column = None  # a measurement that happens to be called "signal"
            self._assign("channel", column if len(self.header.free) > 1 else None)

    def _guess_label(self) -> None:
        free = [n for n in self.header.free if self.sample.content[n] is not Content.TIMES]
        if len(free) < 2 or (not self.roles.long and len(free) == self.trained.get("length")):
            return
        training = self.settings.expected is None
        spare = set(self._spare())
        column = guesses.find_label(self.roles, free, spare, self.sample, self.owner, training)
        if column is not None:
            end = "last" if column == free[-1] else "first"
            self._assign("label", column, f"it is {end} and looks like classes")
        elif training:
            words = [n for n in free if self.sample.content[n] is Content.WORDS]
            example = f", such as label={self.roles.names[words[0]]}" if words else ""
            self.roles.notices.append(
                f"no column looks like the label; if one is, name it with label={example}"
            )

    def _choose_values(self) -> None:
        roles, content = self.roles, self.sample.content
        dated = [column for column in self._spare() if content[column] is Content.TIMES]
        self._ignore(dated, "which holds dates or times")
        if roles.time is not None and not roles.long and self.settings.time == AUTO:
            self._ignore([roles.time], "since times are not features; time=none keeps it")
        if self.features:
            self._follow_model()
        if roles.long:
            self._choose_channels()
        roles.values = list(self.header.free)
        if not roles.values:
            raise DataError(f"{self.owner} has no columns of values")
        for column in roles.values:
            roles.names[column] = roles.names[column] or f"column {column + 1}"
        if not roles.long:
            self._order_in_time()
            self._find_nominal()

    def _follow_model(self) -> None:
        """Spell names as in training, and leave out new columns unless they lengthen a series."""
        names, known = self.roles.names, self.trained["values"]
        for column, name in self.features.items():
            names[column] = name
        new = [n for n in self._spare() if positions_in_time([known[0], names[n]]) is None]
        self._ignore(new, "which the training data did not have")

    def _choose_channels(self) -> None:
        roles, content = self.roles, self.sample.content
        words = [column for column in self._spare() if content[column] is Content.WORDS]
        paired = self._is_open("channel") and len(words) == 1 and len(self.header.free) == 2
        if paired and guesses.tells_rows_apart(roles, words[0], self.sample):
            self._assign("channel", words.pop(), "it tells apart rows of one case and time")
        self._ignore(words, "since a series holds only numbers")
        if self.sample.complete and len(self.header.free) > 1:
            self._ignore([n for n in self._spare() if content[n] is Content.NOTHING], "being empty")

    def _order_in_time(self) -> None:
        roles = self.roles
        names = [roles.names[column] for column in roles.values]
        if not roles.named:
            return
        positions = positions_in_time(names, self.settings.dayfirst)
        roles.steps = positions is not None
        if positions is None:
            if strangers := guesses.outside_the_series(names):
                roles.notices.append(
                    f"the column {listing(strangers)} is read as a value beside the numbered "
                    "ones; ignore= leaves it out"
                )
        elif positions != sorted(positions) and self.settings.layout != "stream":
            order = sorted(range(len(names)), key=positions.__getitem__)
            roles.values = [roles.values[index] for index in order]
            roles.notices.append(
                f"putting the columns in order, from {names[order[0]]!r} to {names[order[-1]]!r}"
            )

    def _find_nominal(self) -> None:
        roles, expected = self.roles, self.settings.expected
        if expected is not None and self.features:
            known = self.trained["values"]
            names = {known[position] for position in expected.nominal}
            roles.nominal |= {n for n in roles.values if roles.names[n] in names}
            return
        for column in roles.values:
            content = self.sample.content[column]
            if content is Content.NOTHING and not roles.steps and not self.sample.complete:
                later = [[text] for text in self.probe(column)[:100]]
                content = Sample(later, 1, False).content[0]
            if content is Content.WORDS:
                roles.nominal.add(column)

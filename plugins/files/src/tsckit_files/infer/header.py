"""Finds columns by what the user, a model or custom calls them."""

import collections
import functools
from collections.abc import Iterable

from tsckit import DataError
from tsckit.toolkit import quote_list, suggest_name
from tsckit_files.infer.names import NOTE_NAMES, role_key
from tsckit_files.settings import AUTO, Columns, as_list
from tsckit_files.text.names import key


class Header:
    """A table's column names, and which columns have no role yet."""

    def __init__(self, names: list[str], owner: str) -> None:
        self.names, self.owner = names, owner
        self.free = dict.fromkeys(range(len(names)))  # an ordered set
        self._exact = {name: column for column, name in enumerate(names)}
        if len(self._exact) < len(names):
            counts = collections.Counter(filter(None, names))
            if repeated := [name for name, count in counts.items() if count > 1]:
                raise DataError(f"{owner} has more than one column named {quote_list(repeated)}")

    @functools.cached_property
    def _by_key(self) -> dict[str, int]:
        return {key(name): column for column, name in enumerate(self.names) if name}

    @functools.cached_property
    def role_keys(self) -> dict[int, str]:
        """The role key of each name that could have a role: t17 and 0.5 cannot."""
        return {
            column: role_key(name)
            for column, name in enumerate(self.names)
            if not name[-1:].isdigit() or name == "Unnamed: 0"
        }

    def holds_notes(self, column: int) -> bool:
        """Whether a column is named as one of remarks."""
        return self.role_keys.get(column) in NOTE_NAMES

    def find(self, name: str | None) -> int | None:
        """The column with this name, or one that differs only in case and spacing."""
        if not name:
            return None
        return self._exact[name] if name in self._exact else self._by_key.get(key(name))

    def require(self, wanted: str | int, option: str) -> int:
        """The column that an option names: by name, by number from 1, or as first or last."""
        text, count = str(wanted), len(self.names)
        column = self.find(text)
        if column is None:
            column = {"first": 0, "last": count - 1}.get(text.lower())
        if column is None and text.isdecimal() and len(text) < 10 and 1 <= int(text) <= count:
            column = int(text) - 1
        if column is None:
            hint = suggest_name(text, self.names)
            raise DataError(f"{self.owner} has no column {text!r} for {option}=; {hint}")
        return column

    def require_all(self, wanted: Columns, option: str) -> list[int]:
        """The columns that a list option names."""
        return [self.require(item, option) for item in as_list(wanted)]

    def given(self, wanted: str | int | None, option: str) -> int | None:
        """Take the column that a role's option names, if it names one."""
        if wanted is None or wanted == AUTO:
            return None
        column = self.require(wanted, option)
        if column not in self.free:
            raise DataError(f"{self.owner}: column {self.names[column]!r} is given two roles")
        return self.take(column)

    def usual(self, groups: Iterable[set[str]], option: str, among: Iterable[int]) -> int | None:
        """The column with one of a role's usual names. Two are ambiguous."""
        candidates = self.role_keys.keys() & among
        for group in groups:
            found = sorted(column for column in candidates if self.role_keys[column] in group)
            if len(found) > 1:
                names = [self.names[column] for column in found]
                raise DataError(
                    f"{self.owner}: each of {quote_list(names)} could be the {option}. "
                    f"Choose one with {option}=, and leave the others out with ignore="
                )
            if found:
                return found[0]
        return None

    def take(self, column: int | None) -> int | None:
        """Give a column a role."""
        if column is not None:
            self.free.pop(column, None)
        return column

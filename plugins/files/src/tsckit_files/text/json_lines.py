"""Reads JSON Lines as CSV text, so that both forms are read alike."""

import csv
import io
import json
from collections.abc import Collection, Iterator
from typing import Any

from tsckit import DataError, notify
from tsckit_files.limits import MAX_COLUMNS
from tsckit_files.text.lines import Text

NOT_AN_OBJECT = "is not a JSON object with the keys of the others"
_MARK = "not JSON: "
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


class JsonText(Text):
    """A header, and a row for each object. Nested keys are joined by dots, and lists numbered.

    The header has the keys of the `first` so many objects, and those that are `wanted`.
    """

    def __init__(self, lines: Text, first: int, wanted: Collection[str], quiet: bool) -> None:
        super().__init__(io.BytesIO(), lines.name, lines.live, lines.encoding)
        self._lines, self._first, self._wanted, self._quiet = lines, first, wanted, quiet
        self._blocks = self._rows()
        self.line = 0  # the header is no line of the input

    def ready(self, patience: float = 0.0) -> bool:
        """Whether more can be read without waiting for a pipe's writer."""
        return not self._stopped and self._lines.ready(patience)

    def fault_in(self, line: str) -> str | None:
        """Whether the line stands for one that could not be read."""
        return NOT_AN_OBJECT if line.lstrip(',"').startswith(_MARK) else None

    def _rows(self) -> Iterator[bytes]:
        keys: dict[str, None] = {}
        waiting: list[dict[str, str] | str] = []
        number = 0
        for block in self._lines.blocks():
            waiting += map(_object, block.decode().split("\n")[:-1])
            early = not keys and len(waiting) < 1000
            if early and sum(isinstance(row, dict) for row in waiting) < self._first:
                continue
            yield self._as_csv(waiting, keys, number)
            number, waiting = number + len(waiting), []
        if waiting:
            yield self._as_csv(waiting, keys, number)

    def _as_csv(self, rows: list[dict[str, str] | str], keys: dict[str, None], line: int) -> bytes:
        out = io.StringIO()
        write = csv.writer(out, lineterminator="\n").writerow
        if not keys:
            objects = [row for row in rows if isinstance(row, dict)][: self._first]
            if not objects:
                raise DataError(f"{self.name} has no line that is a JSON object")
            keys |= dict.fromkeys(key for row in objects for key in row)
            known = set(map(str.casefold, keys))
            keys |= dict.fromkeys(key for key in self._wanted if key.casefold() not in known)
            write(keys)
            if self.live and isinstance(rows[0], str) and rows[0]:
                notify(f"{self.name}: skipping line 1, which was cut")
                rows = ["", *rows[1:]]
        for number, row in enumerate(rows, line + 1):
            if isinstance(row, dict) and not keys.keys().isdisjoint(row):
                if not self._quiet and (new := row.keys() - keys.keys()):
                    self._quiet, key = True, min(new)
                    notify(f"{self.name}: leaving out {key!r}, new on line {number} (see keep=)")
                write(
                    [row.get(key, "") for key in keys] if any(row.values()) else ["?"] * len(keys)
                )
            elif not row:
                out.write("\n")
            elif self.live:
                write([*[""] * len(keys), f"{_MARK}{str(row)[:80]}"])
            else:
                raise DataError(f"{self.name}, line {number} {NOT_AN_OBJECT}")
        return out.getvalue().encode(errors="replace")


def _object(line: str) -> dict[str, str] | str:
    """The cells of a line by their keys, or else its text."""
    try:
        found = _decode(line)
        cells = dict(_cells(found, "")) if isinstance(found, dict) else {}
    except (ValueError, RecursionError):
        return line.strip()
    return cells if 0 < len(cells) <= MAX_COLUMNS else line.strip()


def _cells(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _cells(inner, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for place, inner in enumerate(value):
            yield from _cells(inner, f"{name}_{place}")
    elif isinstance(value, str):
        yield name, " ".join(value.splitlines())
    else:
        yield name, "" if value is None else json.dumps(value)

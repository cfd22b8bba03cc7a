"""Reads JSON Lines as CSV text, so that both forms are read alike."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from tsckit import DataError, notify
from tsckit.toolkit import quote_list
from tsckit_files._native.json_rows import rewrite_alike
from tsckit_files._native.rows import after_lines, count_lines
from tsckit_files.limits import MAX_COLUMNS
from tsckit_files.text.lines import Text

NOT_AN_OBJECT = "is not a JSON object"
NO_VALUES = "is an object with other keys than the rest"
MOST_AWAITED = 1000  # lines of a pipe, in which each key that is needed must have come
NUMBER = re.compile(r"-?[\d.]+([eE][-+]?\d+)?")
_MARKS = {NOT_AN_OBJECT: "not JSON: ", NO_VALUES: "no values: "}
_KEY_OR_VALUE = re.compile(rb'"(?P<text>(?:[^"\\]|\\.)*+)"(?P<colon>\s*:)?|[\w.+-]+')
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode

Line = dict[str, str] | str  # an object's cells by their keys, or else the text


class Keys(NamedTuple):
    """What is known of the keys before any is read."""

    values: Collection[str]  # a model's
    kept: Collection[str]  # by the user
    optional: Collection[str]
    is_role: Callable[[str], bool]  # whether a key is named as the time or the id
    first: int  # the header has the keys of so many objects, and those above


class JsonText(Text):
    """A header, and a row for each object. Nested keys are joined by dots, and lists numbered.

    An object with keys of its own and no values, such as a device's status, is no row.
    """

    def __init__(self, lines: Text, keys: Keys, quiet: bool) -> None:
        super().__init__(io.BytesIO(), lines.name, lines.live, lines.encoding)
        self._lines, self._known, self._quiet = lines, keys, quiet
        self._header: dict[str, None] = {}
        self._values: set[str] = set()
        self._awaited = {key.casefold(): key for key in (*keys.values, *keys.kept)}
        self._gaps: list[bytes] = []  # see `rewrite_alike`
        self._blocks = self._rows()
        self.line = 0  # the header is no line of the input

    def ready(self, patience: float = 0.0) -> bool:
        """Whether more can be read without waiting for a pipe's writer."""
        return not self._stopped and self._lines.ready(patience)

    def fault_in(self, line: str) -> tuple[str, bool] | None:
        """For a line that stands for a bad one: the fault, and whether it was meant as a row."""
        found = (fault for fault, mark in _MARKS.items() if line.lstrip(',"').startswith(mark))
        return next(((fault, fault == NOT_AN_OBJECT) for fault in found), None)

    def _rows(self) -> Iterator[bytes]:
        waiting: list[Line] = []
        number = 0
        for block in self._blocks_after_a_short_one():
            if self._gaps and not self._awaited:
                yield b"".join(self._converted(block, number))
                number += count_lines(block)
                continue
            waiting += (new := _objects(block))
            if self._awaited:
                for key in set().union(*(row for row in new if isinstance(row, dict))):
                    self._awaited.pop(key.casefold(), None)
            early = number + len(waiting) < MOST_AWAITED
            if not self._header and early and len(self._first_rows(waiting)) < self._known.first:
                continue
            if self.live and not early:
                self._refuse_awaited(f"its first {MOST_AWAITED:,} lines")
            yield self._as_csv(waiting, number)
            number, waiting = number + len(waiting), []
            self._learn_gaps(block, new)
        last = self._as_csv(waiting, number) if waiting else b""
        self._refuse_awaited("any line")
        yield last

    def _blocks_after_a_short_one(self) -> Iterator[bytes]:
        """Only the lines that settle the header need the slow reading."""
        for block in self._lines.blocks():
            end = len(block) if self._header else after_lines(block, 0, self._known.first)[0]
            yield from filter(None, (block[:end], block[end:]))

    def _learn_gaps(self, block: bytes, lines: list[Line]) -> None:
        """Keep the text around the last line's values, if those are the header's first columns."""
        row, line = lines[-1], block[block.rfind(b"\n", 0, -1) + 1 :]
        if not isinstance(row, dict) or list(row) != list(self._header)[: len(row)]:
            return
        found = [match for match in _KEY_OR_VALUE.finditer(line) if not match["colon"]]
        if len(found) == len(row) and not self._values.isdisjoint(row):
            edges = [0, *(edge for it in found for edge in it.span(it.lastgroup or 0)), len(line)]
            self._gaps = [line[edges[at] : edges[at + 1]] for at in range(0, len(edges), 2)]

    def _converted(self, block: bytes, before: int) -> Iterator[bytes]:
        """A logger writes every line alike, and such lines need not be parsed one by one."""
        row_end = b"," * (len(self._header) - len(self._gaps) + 1) + b"\n"
        for is_csv, lines in rewrite_alike(block, self._gaps, row_end):
            yield lines if is_csv else self._as_csv(_objects(lines), before)
            before += count_lines(lines)

    def _refuse_awaited(self, where: str) -> None:
        if self._awaited:
            raise DataError(
                f"{self.name} does not have the key {quote_list(self._awaited.values())} in "
                f"{where}, but {'the model' if self._known.values else 'keep='} needs it"
            )

    def _first_rows(self, lines: list[Line]) -> list[dict[str, str]]:
        """The first objects that hold values. This settles which keys those have."""
        known = self._known
        objects = [row for row in lines if isinstance(row, dict)]
        if known.values:
            wanted = set(map(str.casefold, known.values))
            self._values = {key for row in objects for key in row if key.casefold() in wanted}
        else:
            cells = (cell for row in objects[: known.first] for cell in row.items())
            counts = Counter(key for key, text in cells if NUMBER.fullmatch(text))
            self._values = {key for key, count in counts.items() if count > (len(objects) > 4)}
            self._values -= {key for key in self._values if known.is_role(key)}
        self._values |= {*known.values, *known.kept}
        rows = [row for row in objects if not self._values.isdisjoint(row)]
        if not rows and not (known.values and len(lines) < MOST_AWAITED):
            rows, self._values = objects, set().union(*objects[: known.first])
        return rows[: known.first]

    def _start(self, lines: list[Line]) -> None:
        if not any(isinstance(row, dict) for row in lines):
            raise DataError(f"{self.name} has no line that is a JSON object")
        if not (rows := self._first_rows(lines)):
            self._refuse_awaited("any line")
        self._header = dict.fromkeys(key for row in rows for key in row)
        present, known = set(map(str.casefold, self._header)), self._known
        wanted = (*known.kept, *known.values, *known.optional)
        self._header |= dict.fromkeys(key for key in wanted if key.casefold() not in present)

    def _as_csv(self, lines: list[Line], before: int) -> bytes:
        out = io.StringIO()
        write = csv.writer(out, lineterminator="\n").writerow
        if not self._header:
            self._start(lines)
            write(self._header)
            if self.live and isinstance(lines[0], str) and lines[0]:
                notify(f"{self.name}: skipping line 1, which was cut")
                lines = ["", *lines[1:]]
        keys = self._header.keys()
        for number, row in enumerate(lines, before + 1):
            usual = isinstance(row, dict) and row.keys() <= keys
            if isinstance(row, dict) and (usual or not self._values.isdisjoint(row)):
                if not (usual or self._quiet):
                    self._quiet, key = True, min(row.keys() - keys)
                    notify(f"{self.name}: leaving out {key!r}, new on line {number} (see keep=)")
                write(
                    [row.get(key, "") for key in keys] if any(row.values()) else ["?"] * len(keys)
                )
            elif not row:
                out.write("\n")
            else:
                fault = NO_VALUES if isinstance(row, dict) else NOT_AN_OBJECT
                if not self.live:
                    raise DataError(f"{self.name}, line {number} {fault}")
                write([*[""] * len(keys), f"{_MARKS[fault]}{str(row)[:80]}"])
        return out.getvalue().encode(errors="replace")


def _objects(block: bytes) -> list[Line]:
    return list(map(_object, block.decode().split("\n")[:-1]))


def _object(line: str) -> Line:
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

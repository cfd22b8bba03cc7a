"""Joins a folder's small files of text that are written alike, so that one pass reads many.

Finding a table's layout and setting up its scanner take far longer than scanning a small file.
"""

import io
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

import attrs
import numpy as np

from tsckit_files import infer
from tsckit_files._native.rows import count_lines, unix_line_ends
from tsckit_files.layout import Layout
from tsckit_files.readers.delimited import cases_below_header, has_totals
from tsckit_files.settings import Settings
from tsckit_files.tables.cases import Cases
from tsckit_files.tables.columns import look_ahead
from tsckit_files.tables.long import LongCases
from tsckit_files.tables.scanning import TextTable
from tsckit_files.text.dialect import Dialect
from tsckit_files.text.lines import Text

RUN_BYTES = 1 << 20  # a file that is larger is read alone
RUN_FILES = 256  # so that one odd file slows few others
READ_BYTES = 1 << 16


@attrs.define
class Run:
    """Neighbouring files that share a Layout, or one file whose Layout is not known."""

    files: range
    layout: Layout | None = None
    bodies: list[bytes] = attrs.field(factory=list)  # the rows of each file

    def _text(self) -> Text:
        return Text(io.BytesIO(b"".join(self.bodies)), "the files", False)

    def first_lines(self) -> list[int]:
        """The line of the joined text on which each file starts."""
        return list(itertools.accumulate(map(count_lines, self.bodies[:-1]), initial=1))

    def cases(self) -> LongCases | None:
        """The rows of all the files as one table."""
        cases = self.layout and cases_below_header(self._text(), self.layout)
        return cases if isinstance(cases, LongCases) else None

    def has_no_values_in(self, names: list[str]) -> bool:
        """Whether in every file these columns plainly count, are empty, or hold one label."""
        if (layout := self.layout) is None or not set(names) <= set(layout.names):
            return False
        table = TextTable(self._text(), Dialect(layout.separator, layout.mark or "."), required=0)
        found = look_ahead(table, len(layout.names), {layout.names.index(n): True for n in names})
        starts = np.array(self.first_lines()) - 1
        rows = starts[-1] + count_lines(self.bodies[-1])
        return bool(found) and all(
            len(values) == rows and infer.is_no_value(values, starts, column, layout)
            for column, (values, _) in found.items()
        )


class SmallFiles:
    """Gives the files in runs. Those that start like one that it has learnt can be joined."""

    def __init__(self, files: list[Path], settings: Settings) -> None:
        self._files = files
        self._off = bool(settings.skip or settings.encoding)
        self._layouts: dict[bytes, Layout] = {}
        self._unknown: bytes | None = None  # how the file starts that was last given alone

    def runs(self) -> Iterator[Run]:
        """All the files, in order."""
        run, size = Run(range(0)), 0
        for index, path in enumerate(self._files):
            content = b"" if self._off else _content(path)
            start = infer.start_of_table(content) if content else None
            layout = self._layouts.get(start) if start else None
            body = content.partition(b"\n")[2] if layout and layout.header else content
            if not _is_plain(body, layout):
                layout = None
            full = size > RUN_BYTES or len(run.files) == RUN_FILES
            if run.files and (full or layout is not run.layout):
                yield run
                run, size = Run(range(0)), 0
            if layout is None:
                self._unknown = start
                yield Run(range(index, index + 1))
                self._unknown = None
            else:
                run.files, run.layout = range(index - len(run.files), index + 1), layout
                run.bodies.append(body)
                size += len(body)
        if run.files:
            yield run

    def learn(self, cases: Cases, settings: Settings) -> None:
        """Take note of the file that was last given alone, if others can be read as it was."""
        if not (self._unknown and isinstance(cases, LongCases)):
            return
        layout = cases.layout
        keys = (layout.id, layout.channel, layout.date)
        shared = any(layout is other for other in (settings.layouts or {}).values())
        if shared and cases.facts["format"] == "delimited text" and keys == (None, None, None):
            # Runs end where the Layout changes, so equal ones become one object.
            equal = (other for other in self._layouts.values() if other == layout)
            self._layouts[self._unknown] = next(equal, layout)


def _content(path: Path) -> bytes:
    """The lines of a small file of text, without empty ones at the end. Else nothing."""
    try:
        file = os.open(path, os.O_RDONLY)  # much quicker than `open`
        try:
            content = os.read(file, READ_BYTES)
            if len(content) == READ_BYTES and os.fstat(file).st_size < RUN_BYTES:
                content += os.read(file, RUN_BYTES)
            if b"\0" in content or os.read(file, 1):
                return b""
        finally:
            os.close(file)
    except OSError:
        return b""  # reading it alone reports this
    return (unix_line_ends(content) if b"\r" in content else content).rstrip(b"\n") + b"\n"


def _is_plain(body: bytes, layout: Layout | None) -> bool:
    """Whether rows mean the same in any company: a quote could run on into the next file."""
    if layout is None or not body or b'"' in body or not body.isascii():
        return False
    return not has_totals(layout, body[body.rfind(b"\n", 0, -1) + 1 : -1].decode())

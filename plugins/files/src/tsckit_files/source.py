"""The `file` source."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import attrs

from tsckit import Batch, DataError, ParameterError, Schema, define, notify, toolkit
from tsckit_files.layout import check_saved
from tsckit_files.readers.formats import STANDARD_INPUT, open_file
from tsckit_files.settings import AUTO, Settings
from tsckit_files.tables.cases import Cases
from tsckit_files.tables.columns import WHOLE_VALUES
from tsckit_files.tables.long import LongCases
from tsckit_files.tables.rates import CaseRates
from tsckit_files.tables.recordings import HasBlocks, as_blocks, blocks_of
from tsckit_files.text.numbers import whole_spelling


@define
class FileSource(Settings):
    """Cases from a file, a folder, standard input or a DataFrame."""

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self._facts: dict[str, str] | None = None
        self._told: set[str] = set()

    @property
    def _is_frame(self) -> bool:
        return not isinstance(self.path, str | os.PathLike)

    @property
    def _location(self) -> Path | None:
        if self._is_frame or self.path == "-":
            return None
        return Path(os.path.expanduser(self.path))  # noqa: PTH111 (an unknown ~user is no error)

    @property
    def replayable(self) -> bool:
        """Whether each call starts afresh. Standard input and other pipes do not."""
        path = self._location
        return self._is_frame if path is None else not (path.is_fifo() or path.is_char_device())

    @property
    def may_read_ahead(self) -> bool:
        """Whether it is one file, most of which the scanner or a library reads without the GIL."""
        return self._location is not None and self._location.is_file()

    @property
    def has_named_groups(self) -> bool:
        """Whether group= names any."""
        return self.group != AUTO and not self._ungrouped

    @property
    def title(self) -> str:
        """The path."""
        if self._location is None:
            return "DataFrame" if self._is_frame else STANDARD_INPUT
        return str(os.fspath(self.path))

    def inputs(self) -> list[Path]:
        """The file or folder, and any table of labels."""
        piped = Path("/dev/stdin") if self.title == STANDARD_INPUT else None  # may be a file
        return [Path(path) for path in (self._location, self.labels_path, piped) if path]

    def expecting(self, schema: Schema) -> Self:
        """This source, laid out as the model's training data was."""
        check_saved(schema.layout.get("file", {}))
        source = self.varied()
        source.expected = schema
        return source

    def describe(self) -> dict[str, str]:
        """The format, the layout and the role of each column."""
        if self._facts is None:
            with self._open():
                pass
        return dict(self._facts or {})

    def read(self) -> Batch:
        """All the cases as one Batch."""
        self.whole = True
        try:
            return super().read()
        finally:
            self.whole = False

    def _batches(self, size: int) -> Iterator[Batch]:
        if self._facts is not None and not self.replayable:
            raise DataError(f"{self.title} is a pipe, which can be read only once")
        if self.step is not None and not self.cuts:
            raise ParameterError(f"{self.title}: step= needs window=")
        with self._open() as (cases, values):
            batches = self._read(cases, size)
            yield from self._finished(batches, values) if values or self._ungrouped else batches

    @property
    def _ungrouped(self) -> bool:
        return self.group in (None, "none")

    def _read(self, cases: Cases, size: int) -> Iterator[Batch]:
        """A model's windows are cut from rows, but series are taken as cut already."""
        own = self.window is not None or self.step is not None
        if self.cuts and (own or _gives_rows(cases)):
            cutter = toolkit.Cutter(self.window, self.step, self.rate, like=self.expected)
            if self.layout != "wide":
                return cutter.cut(blocks_of(cases), size)
            series = _numbered(cases.batches(size))
            return cutter.cut((rows for it in series for rows in as_blocks(it, series=True)), size)
        size = WHOLE_VALUES if self.whole and self.replayable else size
        return cases.batches(size) if self.rate is None else self._at_rate(cases.batches(size))

    def _at_rate(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:
            if not (batch.schema.even or self.recordings):
                raise ParameterError(f"{self.title}: rate= needs window=, or cases that have times")
            yield batch

    def _finished(self, batches: Iterator[Batch], values: dict[str, Any]) -> Iterator[Batch]:
        """With the values that a frame's labels had, and without groups if the user wants none."""
        plain = schema = None
        for batch in batches:
            if batch.schema is not plain:
                plain = batch.schema
                labels = tuple(values[whole_spelling(text)] for text in plain.classes if values)
                group_name = "none" if self._ungrouped else plain.group_name
                schema = attrs.evolve(plain, labels=labels, group_name=group_name)
            yield batch.replace(schema=schema, groups=None if self._ungrouped else batch.groups)

    @contextlib.contextmanager
    def _open(self) -> Iterator[tuple[Cases, dict[str, Any]]]:
        """The cases, and the value of each label if a frame holds them as numbers."""
        path, values = self._location, dict[str, Any]()
        roles = ("label", "id", "time", "channel", "group")
        settings = self.varied(**{role: None for role in roles if getattr(self, role) == "none"})

        def read(settings: Settings) -> Cases:
            if self._is_frame:
                from tsckit_files.readers.frames import frame_cases

                cases, found = frame_cases(self.path, settings, self.title)
                values.update({} if settings.labelled else found)
            else:
                cases = stack.enter_context(open_file(path, settings))
            if isinstance(cases, LongCases):
                cases.rates = CaseRates(self.rate, self.expected)
            return cases

        with contextlib.ExitStack() as stack:
            if path is not None and path.is_dir():
                from tsckit_files.readers.folder import folder_cases

                cases = folder_cases(path, settings)
            elif self.labels is not None:
                from tsckit_files.readers.labels import labelled

                cases = labelled(read, settings, self.title)
            else:
                cases = read(settings)
            self._facts = cases.facts
            if (notice := "; ".join(cases.notices)) and notice not in self._told:
                notify(f"{self.title}: {notice}")
                self._told.add(notice)
            yield cases, values


def _gives_rows(cases: Any) -> bool:
    inner = getattr(cases, "cases", cases)  # under any table of labels
    return isinstance(inner, HasBlocks) and getattr(inner, "is_recording", True)


def _numbered(batches: Iterator[Batch]) -> Iterator[Batch]:
    start = 0
    for batch in batches:
        yield batch.replace(start=start)
        start += len(batch)

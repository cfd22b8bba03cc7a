"""The `file` source."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from tsckit import Batch, DataError, Schema, define, notify
from tsckit_files.readers.formats import STANDARD_INPUT, open_file
from tsckit_files.settings import Settings
from tsckit_files.tables.cases import Cases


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
    def title(self) -> str:
        """The path."""
        if self._location is None:
            return "DataFrame" if self._is_frame else STANDARD_INPUT
        return str(os.fspath(self.path))

    def inputs(self) -> list[Path]:
        """The file or folder, and any table of labels."""
        piped = Path("/dev/stdin") if self.title == STANDARD_INPUT else None  # may be a file
        return [Path(path) for path in (self._location, self.labels, piped) if path]

    def expecting(self, schema: Schema) -> Self:
        """This source, laid out as the model's training data was."""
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
        if not self.replayable and self._facts is not None:
            raise DataError(f"{self.title} is a pipe, which can be read only once")
        with self._open() as cases:
            yield from cases.batches(size)

    @contextlib.contextmanager
    def _open(self) -> Iterator[Cases]:
        path = self._location
        opened: contextlib.AbstractContextManager[Cases]
        roles = ("label", "id", "time", "channel")
        settings = self.varied(**{role: None for role in roles if getattr(self, role) == "none"})
        if self._is_frame:
            from tsckit_files.readers.frames import frame_cases

            opened = contextlib.nullcontext(frame_cases(self.path, settings, self.title))
        elif path is not None and path.is_dir():
            from tsckit_files.readers.folder import folder_cases

            opened = contextlib.nullcontext(folder_cases(path, settings))
        else:
            opened = open_file(path, settings)
        with opened as cases:
            self._facts = cases.facts
            if (notice := "; ".join(cases.notices)) and notice not in self._told:
                notify(f"{self.title}: {notice}")
                self._told.add(notice)
            yield cases

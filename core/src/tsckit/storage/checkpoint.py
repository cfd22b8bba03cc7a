"""The file in which long work saves its progress."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tsckit.errors import StateError
from tsckit.storage.atomic import PathLike
from tsckit.storage.container import MALFORMED, read_state, write_state

_WORK_PER_WRITE = 30  # so that writing takes about 3% of the time


class Checkpoint:
    """A checkpoint file, which need not exist yet. It holds the same kinds of value as a model.

    Args:
        path: The file.
        kind: What it is, such as "checkpoint of rboss". A file of another kind is refused.
        interval: The least seconds between writes. Slow writes are spaced more widely.

    Attributes:
        write_seconds: How long the last write took.
    """

    def __init__(self, path: PathLike, kind: str, *, interval: float = 1.0) -> None:
        self.path, self._kind, self._interval = Path(path), kind, interval
        self._next_write = time.monotonic() + interval
        self.write_seconds = 0.0

    def read(self) -> Any:
        """What was last written, or None if there is no file. Call it within `verifying`."""
        return read_state(self.path, self._kind) if self.path.exists() else None

    @contextlib.contextmanager
    def verifying(self) -> Iterator[None]:
        """A block that reads or checks the content; its errors tell the user what to do.

        Raise StateError for the file of another run. A KeyError, ValueError or the like is
        reported as damage.
        """
        advice = "delete it, or choose another checkpoint_path, to start afresh"
        try:
            yield
        except StateError as error:
            raise StateError(f"{error}; {advice}") from error
        except MALFORMED as error:
            raise StateError(f"{self.path} is damaged: {error}; {advice}") from error

    @property
    def due(self) -> bool:
        """Whether it is time to write again."""
        return time.monotonic() >= self._next_write

    def write(self, state: Any, *, sync: bool = True) -> None:
        """Replace the file, atomically. `sync=False` skips the wait for the disk."""
        started = time.monotonic()
        write_state(self.path, self._kind, state, sync=sync)
        self.write_seconds = time.monotonic() - started
        self._next_write = started + max(self._interval, _WORK_PER_WRITE * self.write_seconds)

"""Lets Ctrl-C, SIGTERM or SIGHUP end a pass over a source between two batches."""

import contextlib
import signal
import threading
from collections.abc import Iterable, Iterator
from typing import Any, Protocol, Self

import numpy as np

from tsckit.data.batch import Batch
from tsckit.errors import DataError
from tsckit.terminal.notices import drop_closed_terminal, notify


class _Readable(Protocol):
    """A source, as far as stopping is concerned."""

    @property
    def replayable(self) -> bool:
        """Whether its rows can be read again."""

    def batches(self) -> Iterator[Batch]:
        """Its rows."""


class StoppableRows:
    """A source's batches, which end early at a signal, so that the work so far can be kept.

        with StoppableRows(source) as rows:
            for batch in rows:
                ...
            save()

    The first signal never breaks into the block's own work. A second raises KeyboardInterrupt.

    Attributes:
        stopped: A signal came.
        count: The rows given so far.
    """

    def __init__(self, source: _Readable) -> None:
        self._source, self._reading, self.stopped = source, False, False
        self.count = 0
        self._replaced: dict[int, Any] = {}

    def __enter__(self) -> Self:
        # A program's own handlers stay. Only a pipe's rows are worth outliving a plain kill for.
        replaceable = [
            signal.default_int_handler,
            *[signal.SIG_DFL] * (not self._source.replayable),
        ]
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) in replaceable:
                    self._replaced[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._replaced.items():
            signal.signal(number, handler)

    def __iter__(self) -> Iterator[Batch]:
        batches = self._source.batches()
        while True:
            try:
                self._reading = True
                batch = None if self.stopped else next(batches, None)
                self._reading = False
            except KeyboardInterrupt:
                self._reading, self.stopped = False, True
                return
            if batch is None:
                return
            for rows in [batch] if self._source.replayable else _split_at_infinity(batch):
                self.count += len(rows)
                yield rows

    def _handle(self, number: int, _: object) -> None:
        if number == signal.SIGHUP:
            drop_closed_terminal()
        if number == signal.SIGHUP and self.stopped:  # the terminal and the shell each send one
            return
        again, self.stopped = self.stopped, True
        if again or self._reading:
            raise KeyboardInterrupt


def _split_at_infinity(batch: Batch) -> list[Batch]:
    """The rows before one that a model will refuse go first, so that they are not lost with it."""
    if batch.cases.ndim != 2 or not (infinite := np.isinf(batch.X)).any():
        return [batch]
    row = int(infinite.any(axis=1).argmax())
    return [batch.take(slice(row)), batch.take(slice(row, None))] if row else [batch]


@contextlib.contextmanager
def until_stopped(source: _Readable) -> Iterator[Iterable[Batch]]:
    """A source's batches. A signal is a pipe's normal end, but abandons the work on other data."""
    if source.replayable:
        yield source.batches()
        return
    with StoppableRows(source) as rows:
        try:
            yield rows
        except DataError:
            if rows.stopped and not rows.count:
                raise KeyboardInterrupt from None
            raise
    if rows.stopped:
        notify(f"stopped after {rows.count:,} rows")

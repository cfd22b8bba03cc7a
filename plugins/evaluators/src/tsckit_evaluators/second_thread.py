"""A second thread, which reads and scores a stream while the first learns from it."""

import contextvars
import queue
import threading
from collections.abc import Callable, Iterator
from typing import Self

from tsckit import Batch, Source, resolve_threads

_LONG_STREAM = 1_000_000  # rows
_LARGE_BATCH = 32_768  # rows, for a long stream, since a batch costs as much as 3,000 rows do
_BATCHES_AHEAD = 2
# The caller reads these, since opening a source may be slow, and only the caller sees Ctrl-C.
_FIRST_BATCHES = 2


class SecondThread:
    """Gives a source's batches and errors in their order. It lasts for one `with` block.

    The thread starts only if there is a core for it, and the source is no pipe and sets
    `may_read_ahead`. Otherwise the caller does all the work.
    """

    def __init__(self, source: Source) -> None:
        self._source, self.replayable = source, source.replayable
        self._thread: threading.Thread | None = None
        self._error: Exception | None = None  # of a deferred call
        self._closed = False
        # Unlike a Queue or a Future, these have no lock that Ctrl-C could leave held.
        self._calls: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._read: queue.SimpleQueue[Batch | BaseException | None] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._calls.put(None)
        if self._thread and self._thread.is_alive():
            self._thread.join()
        self._raise_any_error()

    def batches(self) -> Iterator[Batch]:
        """The source's rows. Call it once."""
        source = self._source
        allowed = self.replayable and source.may_read_ahead
        long = allowed and (source.n_rows or 0) >= _LONG_STREAM
        batches = source.batches(_LARGE_BATCH) if long else source.batches()
        for count, batch in enumerate(batches, 1):
            yield batch
            if count == _FIRST_BATCHES and allowed and resolve_threads(-1) > 1:
                yield from self._read_ahead(batches)

    def defer(self, call: Callable[[], object]) -> None:
        """Have it called after those deferred earlier, by the time of `wait` or the block's end."""
        if self._thread:
            self._calls.put(call)
        else:
            call()

    def wait(self) -> None:
        """Return once all that was deferred is done."""
        done: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.defer(lambda: done.put(None))
        done.get()
        self._raise_any_error()

    def _read_ahead(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        def read_one() -> None:
            try:
                self._read.put(None if self._closed else next(batches, None))
            except BaseException as error:
                self._read.put(error)

        context = contextvars.copy_context()  # which knows the notices that have been given
        self._thread = threading.Thread(target=context.run, args=[self._serve])
        self._thread.start()
        for _ in range(_BATCHES_AHEAD):
            self.defer(read_one)
        while isinstance(answer := self._read.get(), Batch):
            self.defer(read_one)
            yield answer
        if answer is not None:
            raise answer

    def _serve(self) -> None:
        for call in iter(self._calls.get, None):
            try:
                call()
            except Exception as error:
                self._error = self._error or error

    def _raise_any_error(self) -> None:
        if self._error:
            raise self._error

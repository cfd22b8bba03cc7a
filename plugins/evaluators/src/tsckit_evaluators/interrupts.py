"""Lets Ctrl-C stop a run between two steps rather than within one."""

import contextlib
import signal
import threading
from collections.abc import Iterator


class Interrupts:
    """Within `held()` the first interrupt waits for the end of the block. A second does not."""

    def __init__(self) -> None:
        self._holding = self._waiting = False
        self._taken: list[signal.Signals] = []

    def __enter__(self) -> "Interrupts":
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) is signal.default_int_handler:
                    self._taken.append(number)
                    signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        for number in self._taken:
            signal.signal(number, signal.default_int_handler)

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Finish the block before raising KeyboardInterrupt."""
        self._holding = True
        try:
            yield
        finally:
            self._holding = False
        if self._waiting:
            raise KeyboardInterrupt

    def _handle(self, *_: object) -> None:
        if self._waiting or not self._holding:
            raise KeyboardInterrupt
        self._waiting = True

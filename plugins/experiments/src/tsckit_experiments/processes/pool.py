"""The parent's side: starts children, sends them calls, and stops them."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from tsckit import TsckitError
from tsckit.units import format_duration
from tsckit_experiments.processes import child

_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA")
_OUTPUT_KEPT = 2000


class CallFailed(TsckitError):
    """A call raised, ran out of time or ended its process. The first line says which."""


class Child:
    """One process. `holding` is for its user's note of what the process keeps in memory."""

    def __init__(
        self, number: int, command: list[str], limits: dict[str, str], folder: Path | None
    ) -> None:
        self.number = number
        self.holding: str | None = None
        self._timed_out = False
        self._last_used = time.monotonic()
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115 (see close)
        self._process: Any = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            cwd=folder,
            env=os.environ | limits | {"TSCKIT_JOB": str(number)},
            start_new_session=True,  # Ctrl-C is for the parent, and a kill reaches grandchildren
        )

    @property
    def alive(self) -> bool:
        """Whether it can take another call, and is not about to end for want of one."""
        fresh = time.monotonic() - self._last_used < child.MOST_IDLE_SECONDS / 2
        return fresh and not self._timed_out and self._process.poll() is None

    def call(self, function: Callable[[], Any], timeout: float | None = None) -> Any:
        """The value of a function, called in the process. Imports do not count against the time."""
        message = cloudpickle.dumps(function)
        self._output.truncate(0)
        try:
            child.send(self._process.stdin, message)
            if not (reply := child.receive(self._process.stdout)):
                with self._limit(timeout):
                    reply = child.receive(self._process.stdout)
        except (EOFError, BrokenPipeError):
            raise CallFailed(self._why_it_ended(timeout)) from None
        self._last_used = time.monotonic()
        value, error = pickle.loads(reply)
        if error is not None:
            raise CallFailed(error)
        return value

    @contextlib.contextmanager
    def _limit(self, timeout: float | None) -> Iterator[None]:
        if timeout is None:
            yield
            return
        timer = threading.Timer(min(timeout, threading.TIMEOUT_MAX), self._time_out)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def _time_out(self) -> None:
        self._timed_out = True
        self.kill()

    def _why_it_ended(self, timeout: float | None) -> str:
        status = self._process.wait()
        if self._timed_out and timeout:
            return f"timed out after {format_duration(timeout)}"
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        hint = ", perhaps for want of memory" * (status == -9)
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - _OUTPUT_KEPT))
        last_output = self._output.read().decode(errors="replace")
        return f"its process crashed ({how}{hint})\n\n{last_output}".strip()

    def kill(self) -> None:
        """Stop the process, from any thread."""
        if self._process.returncode is None and hasattr(os, "killpg"):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()

    def close(self) -> None:
        """Stop the process, and release its pipes."""
        self.kill()
        with contextlib.suppress(BrokenPipeError), self._output, self._process:
            pass


class ChildPool:
    """Processes that start when they are first needed, and are reused until they die.

    Each is told the `threads` and the bytes of `memory` that are its share, and as `TSCKIT_JOB`
    the first of the `numbers` (by default, from 0) that no other has.
    """

    def __init__(
        self,
        threads: int = 1,
        memory: int | None = None,
        folder: Path | None = None,
        numbers: Sequence[int] = range(sys.maxsize),
    ) -> None:
        self._numbers = numbers
        limits = {f"{pool}_NUM_THREADS": str(threads) for pool in _THREAD_POOLS}
        if memory is not None:
            limits["TSCKIT_MEMORY"] = str(max(1, memory))
        self._settings = (child.command(), limits, folder)
        self._idle: list[Child] = []
        self._busy: set[Child] = set()
        self._lock = threading.Lock()
        self._closed = False

    @contextlib.contextmanager
    def borrow(self) -> Iterator[Child]:
        """A process for this thread alone."""
        with self._lock:
            if self._closed:
                raise CallFailed("the run was stopped")
            while self._idle and not self._idle[-1].alive:
                self._idle.pop().close()
            process = self._idle.pop() if self._idle else self._start()
            self._busy.add(process)
        try:
            yield process
        finally:
            with self._lock:
                self._busy.remove(process)
                if self._closed:
                    process.close()
                else:
                    self._idle.append(process)

    def _start(self) -> Child:
        taken = {process.number for process in self._busy}
        # Dask can run more tasks than it has threads, for a moment.
        number = next((it for it in self._numbers if it not in taken), self._numbers[0])
        return Child(number, *self._settings)

    def close(self) -> None:
        """Stop them all. Calls in progress raise CallFailed."""
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.kill()
            while self._idle:
                self._idle.pop().close()

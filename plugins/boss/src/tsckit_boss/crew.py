"""Threads that share out tasks, each with scratch memory of its own."""

import collections
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Generic, Self, TypeVar

from tsckit_boss.kernel._kernels import Abandoned, Brake

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

Tool = TypeVar("Tool")
Task = TypeVar("Task")

# A task that handles fewer values than this is over before another thread could wake.
_LEAST_VALUES_FOR_THREADS = 12_000


def useful_threads(threads: int, tasks: int, values_per_task: int) -> int:
    """How many of the threads allowed would shorten the work."""
    return max(1, min(threads, tasks)) if values_per_task >= _LEAST_VALUES_FOR_THREADS else 1


class Crew(Generic[Tool]):
    """The calling thread, which therefore sees Ctrl-C, and up to `threads - 1` others.

    They last for one `with` block, so that a process can fork safely outside it.
    """

    def __init__(self, threads: int, make_tool: Callable[[Brake], Tool]) -> None:
        self.brake = Brake()
        self.threads = threads
        self._make_tool = make_tool
        self._tools: dict[int, Tool] = {}
        self._executor: ThreadPoolExecutor | None = None
        if threads > 1:
            from concurrent import futures

            self._executor = futures.ThreadPoolExecutor(threads - 1, "tsckit-boss")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.brake.pull()
        if self._executor:
            self._executor.shutdown()
        self._tools.clear()

    def run(
        self,
        work: Callable[[Tool, Task], object],
        tasks: Iterable[Task],
        between: Callable[[], object] | None = None,
    ) -> None:
        """Do the tasks, starting them in order, until they or the brake's time run out.

        The calling thread runs `between` after each task of its own.
        """
        waiting = collections.deque(tasks)
        others = [
            self._executor.submit(self._drain, seat, work, waiting, None)
            for seat in range(1, min(self.threads, len(waiting)))
            if self._executor
        ]
        self._drain(0, work, waiting, between)
        for other in others:
            other.result()

    def _drain(
        self,
        seat: int,
        work: Callable[[Tool, Task], object],
        waiting: collections.deque[Task],
        between: Callable[[], object] | None,
    ) -> None:
        try:
            if seat not in self._tools:
                self._tools[seat] = self._make_tool(self.brake)
            tool = self._tools[seat]
            while True:
                try:
                    task = waiting.popleft()
                except IndexError:
                    return
                work(tool, task)
                if between:
                    between()
        except Abandoned:
            return
        except BaseException:
            self.brake.pull()
            raise

"""Threads that share out tasks, and the token that stops them."""

import array
import collections
import math
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

Scratch = TypeVar("Scratch")
Task = TypeVar("Task")
Answer = TypeVar("Answer")


class Cancelled(Exception):
    """Work stopped midway, because its `CancelToken` was cancelled or ran out of time."""


class CancelToken:
    """Tells all the work that shares it to stop, after `seconds` or when any thread cancels it.

    Python code calls `check` now and then. A kernel uses `tsckit_native/cancel.pxd`.

    Attributes:
        state: Two doubles that a kernel reads without the GIL: the deadline, in seconds on
            CLOCK_MONOTONIC, and a flag that is 1 once `cancel` has been called.
    """

    def __init__(self, seconds: float = math.inf) -> None:
        self.state = array.array("d", (_now() + seconds, 0))

    def cancel(self) -> None:
        """Stop the work now. This cannot be undone."""
        self.state[1] = 1

    def cancel_after(self, seconds: float) -> None:
        """Move the deadline, either way, to `seconds` from now."""
        self.state[0] = _now() + seconds

    def check(self) -> None:
        """Raise `Cancelled` if the work should stop."""
        if self.state[1] or _now() >= self.state[0]:
            raise Cancelled


class WorkerPool(Generic[Scratch]):
    """Runs tasks on the calling thread, which therefore sees Ctrl-C, and `threads - 1` others.

        with WorkerPool(resolve_threads(self.n_jobs)) as pool:
            trees = pool.run(lambda token, seed: grow_tree(X, y, seed, token), seeds)

    The threads last for one `with` block, so a process can fork safely outside it. They save
    time only on work that releases the GIL.

    Args:
        threads: The most threads to use. With 1, none is started.
        make_scratch: Called with the token once for each thread, to make what that thread's tasks
            reuse, such as working memory. Without it, the tasks get the token itself.

    Attributes:
        token: Stops this pool's work. An error, Ctrl-C or the end of the block cancels it.
    """

    @overload
    def __init__(self: "WorkerPool[CancelToken]", threads: int) -> None: ...
    @overload
    def __init__(self, threads: int, make_scratch: Callable[[CancelToken], Scratch]) -> None: ...
    def __init__(self, threads: int, make_scratch: Any = lambda token: token) -> None:
        self.threads, self.token, self._make_scratch = threads, CancelToken(), make_scratch
        self._scratch: dict[int, Scratch] = {}
        self._executor: ThreadPoolExecutor | None = None
        if threads > 1:
            from concurrent import futures

            self._executor = futures.ThreadPoolExecutor(threads - 1, "tsckit")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.token.cancel()
        if self._executor:
            self._executor.shutdown()
        self._scratch.clear()

    def run(
        self,
        work: Callable[[Scratch, Task], Answer],
        tasks: Iterable[Task],
        report: Callable[[int], object] | None = None,
    ) -> list[Answer]:
        """Return `work(scratch, task)` for each task, in order. The tasks also start in order.

        After each task of its own, the calling thread passes `report` the number that are done,
        so a progress bar's `update` will do. An error in any thread is raised here.

        Raises:
            Cancelled: The token stopped a task, or kept one from starting.
        """
        waiting = collections.deque(enumerate(tasks))
        count, answers = len(waiting), {}

        def serve(thread: int) -> None:
            try:
                if thread not in self._scratch:
                    self._scratch[thread] = self._make_scratch(self.token)
                while True:
                    self.token.check()
                    try:
                        position, task = waiting.popleft()
                    except IndexError:
                        return
                    answers[position] = work(self._scratch[thread], task)
                    if report and thread == 0:
                        report(len(answers))
            except BaseException as error:
                self.token.cancel()
                if not isinstance(error, Cancelled):  # which must not hide another thread's error
                    raise

        helpers = range(1, min(self.threads, count))
        others = [self._executor.submit(serve, thread) for thread in helpers if self._executor]
        serve(0)
        for other in others:
            other.result()
        if len(answers) < count:
            raise Cancelled
        return [answers[position] for position in range(count)]


def _now() -> float:
    return time.clock_gettime(time.CLOCK_MONOTONIC)  # on macOS, time.monotonic is another clock

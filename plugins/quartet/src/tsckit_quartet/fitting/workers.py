"""The threads of a fit, and its progress."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from tsckit.toolkit import CancelToken, Progress, WorkerPool

Task = TypeVar("Task")
Answer = TypeVar("Answer")


class Workers:
    """Runs tasks on a pool, and moves a bar that counts operations."""

    def __init__(self, pool: WorkerPool[CancelToken], bar: Progress) -> None:
        self.token, self.threads, self.status = pool.token, pool.threads, ""
        self._pool, self._bar, self._done = pool, bar, 0.0

    def run(
        self, work: Callable[[Task], Answer], tasks: Sequence[Task], operations: float = 0
    ) -> list[Answer]:
        """Return `work(task)` for each task. `operations` is the cost of them all."""

        def report(finished: int) -> None:
            self._bar.update(self._done + operations * finished / len(tasks), self.status)

        answers = self._pool.run(lambda _, task: work(task), tasks, report)
        self._done += operations
        return answers

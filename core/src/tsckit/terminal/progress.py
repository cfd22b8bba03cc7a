"""Progress on standard error, on a terminal only."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    import rich.progress


class Progress:
    """One bar. It appears at the first update after its delay, so quick work never imports rich."""

    # Nested and concurrent bars share one display, since a terminal has one cursor.
    _display: ClassVar["rich.progress.Progress | None"] = None
    _lock: ClassVar[threading.Lock] = threading.Lock()

    def __init__(self, title: str, total: float | None, delay: float) -> None:
        self.visible = sys.stderr is not None and sys.stderr.isatty()
        self._title, self._total = title, total
        self._due = time.monotonic() + delay
        self._task: rich.progress.TaskID | None = None
        self._shown_on: rich.progress.Progress | None = None

    def update(self, done: float, status: str = "") -> None:
        """Show how much is done. Check `visible` before working out a costly status."""
        if not self.visible or time.monotonic() < self._due:
            return
        with self._lock:
            display = Progress._display = Progress._display or _start_display()
            if self._task is None or self._shown_on is not display:
                self._shown_on = display
                self._task = display.add_task(self._title, total=self._total, status=status)
            display.update(self._task, completed=done, status=status)

    def close(self) -> None:
        """Remove the bar."""
        if self._task is None:
            return
        with self._lock:
            if (display := Progress._display) and display is self._shown_on:
                display.remove_task(self._task)
                if not display.tasks:
                    display.stop()
                    Progress._display = None


def _leave_display_to_parent() -> None:
    """A forked child lacks the threads that draw the display, and that may hold its locks."""
    if Progress._display:
        sys.stderr = getattr(sys.stderr, "rich_proxied_file", sys.stderr)
    Progress._display = None
    Progress._lock.release()


os.register_at_fork(
    before=Progress._lock.acquire,
    after_in_parent=Progress._lock.release,
    after_in_child=_leave_display_to_parent,
)


def _start_display() -> "rich.progress.Progress":
    from rich import console, progress as bars

    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=16),
        bars.TaskProgressColumn(),
        bars.TextColumn("{task.fields[status]}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    display.start()
    return display


@contextlib.contextmanager
def progress(title: str, total: float | None = None, *, delay: float = 0.5) -> Iterator[Progress]:
    """Show a bar while the block runs; with no total, it pulses."""
    bar = Progress(title, total, delay)
    try:
        yield bar
    finally:
        bar.close()

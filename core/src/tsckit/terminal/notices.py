"""Tells the user what was decided for them."""

import contextlib
import contextvars
import os
from collections.abc import Iterator

_given: contextvars.ContextVar[set[str] | None] = contextvars.ContextVar("given", default=None)


def notify(message: str) -> None:
    """Log a notice to the `tsckit` logger, which prints on standard error unless configured."""
    import logging

    given = _given.get()
    if given is None or message not in given:
        logging.getLogger("tsckit").warning("%s", message)
    if given is not None:
        given.add(message)


@contextlib.contextmanager
def each_notice_once(given: set[str] | None = None) -> Iterator[None]:
    """Within the block, such as one that fits many times, drop notices that repeat.

    Blocks that pass the same set as `given` count as one.
    """
    given = _given.get() if given is None else given
    token = _given.set(set() if given is None else given)
    try:
        yield
    finally:
        _given.reset(token)


@contextlib.contextmanager
def without_notices() -> Iterator[None]:
    """Within the block, such as one that works on sample data, drop every notice."""
    import logging

    def drop(_: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger("tsckit")
    logger.addFilter(drop)
    try:
        with each_notice_once(set()):  # so that they do not count as given
            yield
    finally:
        logger.removeFilter(drop)


def drop_closed_terminal() -> None:
    """After a hang-up, discard what is printed, so that no failed message stops a file's saving."""
    for descriptor in (1, 2):
        try:
            os.write(descriptor, b"")
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)

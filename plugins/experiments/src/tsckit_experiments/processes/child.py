"""The program of a child process: it runs the pickled calls that its parent sends."""

import os
import pickle
import queue
import signal
import struct
import sys
import threading
from typing import IO

_LENGTH = struct.Struct("<Q")
# A Dask worker outlives a run that was killed, and must not keep that run's children for ever.
MOST_IDLE_SECONDS = 600


def send(pipe: IO[bytes], message: bytes) -> None:
    """Write one message."""
    pipe.writelines([_LENGTH.pack(len(message)), message])
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    """Read one message. Raises EOFError if the other end has gone."""
    head = pipe.read(_LENGTH.size)
    if len(head) == _LENGTH.size:
        (length,) = _LENGTH.unpack(head)
        if len(message := pipe.read(length)) == length:
            return message
    raise EOFError


def serve() -> None:
    """Answer each call twice: when its imports are done, and with its value or its error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a plugin prints or reads must stay out of the conversation.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    while True:
        try:
            message = calls.get(timeout=MOST_IDLE_SECONDS)
        except queue.Empty:
            os._exit(0)
        try:
            call = pickle.loads(message)
            send(replies, b"")
            reply = pickle.dumps((call(), None))
        except BaseException as error:
            reply = pickle.dumps((None, _explained(error)))
        send(replies, reply)


def _listen(requests: IO[bytes], calls: "queue.SimpleQueue[bytes]") -> None:
    """Listening on during a call lets the child end at once when its parent is killed."""
    try:
        while True:
            calls.put(receive(requests))
    finally:
        if hasattr(os, "killpg"):  # it leads a group, which has any processes that it started
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)


def _explained(error: BaseException) -> str:
    """One line, followed by a traceback if the error is not one of tsckit's own."""
    import traceback

    from tsckit import TsckitError

    if isinstance(error, TsckitError):
        return str(error)
    return f"{type(error).__name__}: {error}\n\n{''.join(traceback.format_exception(error))}"


def command() -> list[str]:
    """The command that starts a child, which finds the modules that this process can."""
    paths = [os.path.abspath(path) for path in sys.path]  # noqa: PTH100 (keeps them text)
    program = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
    return [sys.executable, "-c", program, *paths]

"""Writing files without ever losing one."""

import contextlib
import contextvars
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from tsckit.errors import OutputError

PathLike = str | os.PathLike[str]
STANDARD_STREAM = "-"
_in_use: contextvars.ContextVar[tuple[Path, ...]] = contextvars.ContextVar("in_use", default=())


@contextlib.contextmanager
def protecting(paths: Iterable[PathLike]) -> Iterator[None]:
    """Within the block, refuse to replace these, even by an output whose name is made up later."""
    token = _in_use.set((*_in_use.get(), *map(Path, paths)))
    try:
        yield
    finally:
        _in_use.reset(token)


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work, outputs that cannot be written or would replace something in use."""
    read = [*map(Path, inputs), *_in_use.get()]
    taken: set[Path] = set()
    for output in outputs:
        if output is None or output == STANDARD_STREAM or _is_device(Path(output)):
            continue
        path = Path(output).resolve()
        problem = "another output has that path" if path in taken else _problem(path, read)
        if problem:
            raise OutputError(f"cannot write {output}: {problem}")
        taken.add(path)


def _problem(path: Path, inputs: list[Path]) -> str | None:
    if path.is_dir():
        return "it is a folder"
    if not path.parent.is_dir():
        return f"the folder {path.parent} does not exist"
    if clash := _clash(path, inputs):
        return clash
    if path.exists() and not os.access(path, os.W_OK):
        return "it is read-only"
    probe = _temporary_name(path)
    try:
        probe.touch(exist_ok=False)
    except OSError as error:
        return f"{error.strerror} in {path.parent}"
    probe.unlink()
    return None


def _clash(path: Path, inputs: Iterable[Path]) -> str | None:
    for source in inputs if path.exists() else ():
        if source.exists() and path.samefile(source):
            return "it is also an input"
        if source.is_dir() and any(map(path.is_relative_to, _with_linked(source))):
            return f"it is part of the input folder {source}"
    return None


def _with_linked(folder: Path) -> set[Path]:
    """A folder, and each file or folder that a link in it leads to, at any depth."""
    found, waiting = {folder.resolve()}, [os.fspath(folder)]
    while waiting:
        with contextlib.suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.is_symlink():
                    if (target := Path(os.path.realpath(entry))) in found:
                        continue
                    found.add(target)
                if entry.is_dir():
                    waiting.append(entry.path)
    return found


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _descriptor(path: Path) -> int | None:
    """The open file that a path such as /dev/stdout stands for. The shell may append to it."""
    if numbered := re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", str(path)):
        return int(numbered[1])
    for number in (1, 2):
        with contextlib.suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(number)):
                return number
    return None


def _temporary_name(path: Path) -> Path:
    return path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.tmp")


@contextlib.contextmanager
def atomic_write(output: PathLike, *, sync: bool = True) -> Iterator[BinaryIO]:
    """Open a binary file that replaces `output` only if the block succeeds.

    `-` is standard output; it, pipes and devices are written directly. `sync=False` skips the wait
    for the disk: a killed process still leaves the old file or the new, but a power cut may not.
    """
    if output == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    path = Path(output)
    if _in_use.get() and not _is_device(path) and (clash := _clash(path.resolve(), _in_use.get())):
        raise OutputError(f"cannot write {output}: {clash}")
    temporary = _temporary_name(path.resolve())
    try:
        opened: contextlib.AbstractContextManager[BinaryIO]
        if (number := _descriptor(path)) is not None:
            opened = os.fdopen(os.dup(number), "wb")
        else:
            opened = path.open("wb") if _is_device(path) else _replacing(path, temporary, sync)
        with opened as file:
            yield file
    except OSError as error:
        ours = error.filename is None or str(error.filename) == str(temporary)
        if ours and error.strerror and not isinstance(error, BrokenPipeError):
            raise OutputError(f"cannot write {output}: {error.strerror}") from error
        raise


@contextlib.contextmanager
def _replacing(path: Path, temporary: Path, sync: bool) -> Iterator[BinaryIO]:
    try:
        with temporary.open("xb") as file:
            if path.exists():
                temporary.chmod(stat.S_IMODE(path.stat().st_mode))
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(path.resolve())
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


@contextlib.contextmanager
def write_rows(output: PathLike, *, live: bool) -> Iterator[Callable[[bytes], None]]:
    """Give a function that writes and flushes some rows, as `atomic_write` would keep them.

    If `live`, the rows cannot be made again. So the file takes its place with the first of them,
    and keeps all that was written, however the block ends.
    """
    with contextlib.ExitStack() as stack:
        path = Path(output)
        direct = output == STANDARD_STREAM or _is_device(path) or _descriptor(path) is not None
        file = None if live and not direct else stack.enter_context(atomic_write(output))

        def write(rows: bytes) -> None:
            nonlocal file
            file = file or stack.enter_context(path.open("wb"))
            file.write(rows)
            file.flush()

        yield write

"""Turns a file or a pipe into blocks of whole lines of UTF-8."""

import codecs
import io
import itertools
import math
import select
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress

from tsckit import DataError, resolve_threads
from tsckit_files._native.rows import after_lines, count_lines, unix_line_ends
from tsckit_files.limits import MAX_GROWTH, MAX_LINE_BYTES, grows_too_much

BLOCK_BYTES = 1 << 18  # stays in the processor's cache from reading to scanning
BLOCKS_AHEAD = 8  # that a second thread unpacks at a time
MAX_HEAD_BYTES = 4 << 20  # fewer lines than were asked for will do, if they are this long
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
PIPE_PATIENCE = 0.2  # seconds from a pipe's first line during which more may join the sample


def _encoding_of(sample: bytes) -> str:
    """The first of `ENCODINGS` that fits. Tables are not prose, so readability is not ranked."""
    from charset_normalizer import from_bytes

    whole_pairs = sample + b" " * (len(sample) % 2)  # as UTF-16 needs
    matches = from_bytes(whole_pairs, cp_isolation=ENCODINGS, threshold=math.inf)
    return min((match.encoding for match in matches), key=ENCODINGS.index, default=ENCODINGS[0])


def _raising(error: BaseException) -> Iterator[bytes]:
    yield b""
    raise error


def _made_ahead(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The same chunks. After the first few, a thread makes the next while these are used."""
    yield from itertools.islice(chunks, BLOCKS_AHEAD)  # so a look at the head starts no thread
    made = list(itertools.islice(chunks, 1))
    while made:
        from concurrent.futures import ThreadPoolExecutor

        thread = ThreadPoolExecutor(1, "tsckit")
        coming = thread.submit(lambda: list(itertools.islice(chunks, BLOCKS_AHEAD)))
        thread.shutdown(wait=False)  # it ends by itself, even if the reader is abandoned
        yield from made
        made = coming.result()


class Text:
    """The lines of a binary stream, which may be gzipped, with a look at the first ones.

    `live` marks a pipe, whose lines are handed on as they arrive.
    """

    def __init__(
        self,
        stream: io.BufferedIOBase,
        name: str,
        live: bool,
        encoding: str | None = None,
        row_word: str = "line",
    ) -> None:
        self.name = name
        self.live = live
        self.row_word = row_word  # what messages call a line
        self.encoding = encoding  # None while all is ASCII
        self.line = 1  # the number of the next line that `pop_line` or `blocks` gives
        self.ended = False
        self._stream = stream
        self._blocks = self._whole_lines()
        self._ahead: deque[bytes] = deque()
        self._offset = 0  # into the first block ahead
        self._deadline = math.inf
        self._stopped = False  # by Ctrl-C, while the first rows were awaited
        self._stored = 0  # the bytes of a file, as it is stored
        self._growth = 1.0  # by unpacking, so far
        self.row_end = b""
        self.size = 0  # bytes of text so far
        self.copy: list[bytes] | None = None  # all the lines, while someone wants them kept

    def keep_copy(self) -> None:
        """From now on, collect in `copy` every line that has not been consumed yet."""
        self.copy = [b"".join(self._ahead)[self._offset :]]

    def fault_in(self, line: str) -> tuple[str, bool] | None:
        """A line's fault and whether it is a row, if that was known before its cells were read."""
        return None

    def drop_row_ends(self, mark: bytes) -> None:
        """Remove a mark from the end of every line."""
        self.row_end = mark
        if mark and self._ahead:
            ahead = b"".join(self._ahead)[self._offset :]
            self._ahead, self._offset = deque([ahead.replace(mark + b"\n", b"\n")]), 0

    def peek(self, size: int) -> str:
        """The start of what has been read ahead."""
        start = self._ahead[0][self._offset : self._offset + size] if self._ahead else b""
        return start.decode(errors="ignore")

    def ready(self, patience: float = 0.0) -> bool:
        """Whether more can be read without waiting for a pipe's writer."""
        if self._stopped:
            return False
        return not self.live or bool(select.select([self._stream], [], [], patience)[0])

    def read_ahead(self) -> bool:
        """Wait for more input to look at. False at the end."""
        try:
            block = next(self._blocks, None)
        except KeyboardInterrupt as stop:
            if not (self.live and self._ahead):
                raise
            # The rows that came are used first.
            block, self._blocks, self._stopped = None, _raising(stop), True
        if block:
            self._ahead.append(block)
            self._deadline = min(self._deadline, time.monotonic() + PIPE_PATIENCE)
        self.ended = block is None
        return not self.ended

    def head(self, size: int, lines: int = 1) -> str:
        """The next whole lines, unconsumed: about `size` bytes, and at least `lines` lines.

        A pipe that pauses gives what it has, once that is a line.
        """
        while not self.ended and not self._holds(size, lines):
            if self._ahead and not self.ready(max(self._deadline - time.monotonic(), 0)):
                break
            self.read_ahead()
        ahead, start = b"".join(self._ahead), self._offset
        end = after_lines(ahead, start, lines)[0]
        end = min(end, ahead.find(b"\n", start + MAX_HEAD_BYTES) + 1 or end)
        return ahead[start : max(end, ahead.rfind(b"\n", start, start + size) + 1)].decode()

    @property
    def held(self) -> int:
        """How many bytes have been read ahead."""
        return sum(map(len, self._ahead)) - self._offset

    def likely_lines(self) -> int:
        """About how many lines remain, by those read ahead. 0 if the size is not known."""
        ahead = b"".join(self._ahead)[self._offset :][:BLOCK_BYTES]
        if self.live or not ahead:
            return 0
        unread = max(int(self._stored * self._growth) - self.size, 0)
        return count_lines(ahead) * (self.held + unread) // len(ahead)

    def _holds(self, size: int, lines: int) -> bool:
        if not size < self.held <= MAX_HEAD_BYTES:
            return self.held > size
        start = self._offset
        for block in self._ahead:
            lines, start = after_lines(block, start, lines)[1], 0
        return not lines

    def pop_line(self) -> str | None:
        """Consume one line. None at the end."""
        while not self._ahead:
            if not self.read_ahead():
                return None
        block, start = self._ahead[0], self._offset
        end = block.index(b"\n", start)
        self._offset = end + 1
        if self._offset == len(block):
            self._ahead.popleft()
            self._offset = 0
        self.line += 1
        return block[start:end].decode()

    def blocks(self) -> Iterator[bytes]:
        """Consume the rest. An empty block means that only part of a line has arrived."""
        if self.live and self._ahead:  # rows that waited for the layout go on together
            self._ahead = deque([b"".join(self._ahead)])
        while self._ahead:
            block, self._offset = self._ahead.popleft()[self._offset :], 0
            yield block
        yield from self._blocks

    def _whole_lines(self) -> Iterator[bytes]:
        parts: list[bytes | memoryview] = []
        held, after_return = 0, False
        for chunk in self._utf8_chunks():
            split_pair = after_return and chunk.startswith(b"\n")
            after_return = chunk.endswith(b"\r") if chunk else after_return
            chunk = chunk[split_pair:]
            if b"\0" in chunk:
                raise DataError(
                    f"{self.name} is not text: it holds NUL bytes. "
                    "If it is UTF-16 without a byte-order mark, add encoding=utf-16-le"
                )
            if b"\r" in chunk:
                chunk = unix_line_ends(chunk)
            end = chunk.rfind(b"\n") + 1
            if held + (chunk.find(b"\n") if end else len(chunk)) > MAX_LINE_BYTES:
                raise self._too_long()
            block = b""
            if end:
                block, parts, held = b"".join([*parts, memoryview(chunk)[:end]]), [], 0
            parts.append(chunk[end:])
            held += len(chunk) - end
            self.size += len(block)
            if self.copy is not None:
                self.copy.append(block)
            yield block.replace(self.row_end + b"\n", b"\n") if self.row_end else block
        if held:
            yield b"".join(parts).removesuffix(self.row_end) + b"\n"

    def _too_long(self) -> DataError:
        return DataError(
            f"{self.name} has a line longer than the limit, {MAX_LINE_BYTES >> 20} MiB"
        )

    def _utf8_chunks(self) -> Iterator[bytes]:
        chunks, start = self._chunks(), b""
        for chunk in chunks:
            start += chunk
            if self.encoding is None and start.isascii():
                yield start
                start = b""
            elif start[-1:].isascii() or len(start) > MAX_HEAD_BYTES:  # no character is cut
                break
        else:
            if not start:
                return
        self.encoding = self.encoding or _encoding_of(start)
        try:
            pieces = codecs.iterdecode(itertools.chain([start], chunks), self.encoding)
            yield next(pieces, "").removeprefix("\ufeff").encode()
            yield from map(str.encode, pieces)
        except UnicodeError as error:
            raise DataError(
                f"{self.name} is not all {self.encoding} text ({error}). "
                "Name its encoding with encoding=, or save it as UTF-8"
            ) from None

    def _chunks(self) -> Iterator[bytes]:
        read = self._stream.read1 if self.live else self._stream.read
        with suppress(OSError):  # a pipe has no size, nor have some files of the system
            start = self._stream.tell()
            self._stored = self._stream.seek(0, io.SEEK_END) - start
            self._stream.seek(start)
        chunk = read(BLOCK_BYTES)
        if chunk.startswith(b"\x1f\x8b"):
            chunks = self._gunzip(chunk)
            yield from chunks if self.live or resolve_threads(-1) == 1 else _made_ahead(chunks)
            return
        while chunk:
            yield chunk
            chunk = read(BLOCK_BYTES)

    def _gunzip(self, packed: bytes) -> Iterator[bytes]:
        # The gzip module would wait for a full buffer from a pipe, and zlib is slower.
        from isal import isal_zlib as zlib

        inflater, taken, given = zlib.decompressobj(wbits=31), len(packed), 0
        while packed:
            if inflater.eof:
                inflater = zlib.decompressobj(wbits=31)
            try:
                chunk = inflater.decompress(packed, BLOCK_BYTES)
            except zlib.error as error:  # type: ignore[misc]  # isal's stub calls it an instance
                raise DataError(f"{self.name} is a damaged gzip file ({error})") from None
            given += len(chunk)
            if grows_too_much(taken, given):
                raise DataError(
                    f"{self.name} unpacks to over {MAX_GROWTH} times its size, which is the limit. "
                    "If it is genuine, unpack it first"
                )
            packed = (
                inflater.unused_data.lstrip(b"\0") if inflater.eof else inflater.unconsumed_tail
            )
            self._growth = given / max(taken - len(packed), 1)
            yield chunk
            if not packed:
                packed = self._stream.read1(BLOCK_BYTES // 2)
                taken += len(packed)
        if not inflater.eof:
            raise DataError(f"{self.name} is a gzip file that was cut short")


Reopen = Callable[[], AbstractContextManager[Text]]  # gives a file afresh

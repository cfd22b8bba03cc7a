"""Loads a .mat file with SciPy, after checking its structure: SciPy crashes on a damaged one.

From version 5 on, the file is a header and then elements, each a type, a size and its content.
An array is an element made of others: its flags, its shape, its name, and then its data.
"""

import io
import math
import re
import struct
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray
from scipy.io import loadmat, matlab

from tsckit_files.limits import GROWTH_ALLOWANCE, MAX_GROWTH

HEADER_BYTES = 128
ARRAY, COMPRESSED = 14, 15
PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
CELL, STRUCT, OBJECT, TEXT, SPARSE, FUNCTION, OPAQUE = 1, 2, 3, 4, 5, 16, 17
COMPLEX_FLAG = 1 << 11
# What follows the flags in each class of array: p is a plain element, and a an array.
CONTENTS = {CELL: "ppa*", STRUCT: "ppppa*", OBJECT: "pppppa*", FUNCTION: "ppa", OPAQUE: "pppa"}
MAX_DEPTH = 50


def load_mat(stream: IO[bytes]) -> dict[str, NDArray[Any]]:
    """The arrays by name, with those inside a struct as `name.field`."""
    version = matlab.matfile_version(stream)[0]
    if version == 2:
        raise ValueError("it is in MATLAB's format 7.3. Save it with save(..., '-v7')")
    content = stream.read()
    checked = _Checker(content).unpacked() if version == 1 else content
    return dict(_fields(loadmat(io.BytesIO(checked), simplify_cells=True, spmatrix=False), ""))


def _fields(found: dict[str, Any], prefix: str) -> Iterator[tuple[str, NDArray[Any]]]:
    for key, value in found.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        elif not key.startswith("__") and not isinstance(value, list):
            yield prefix + key, np.asarray(value)


class _Checker:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._order = "<" if content[126:HEADER_BYTES] == b"IM" else ">"
        self._room = max(GROWTH_ALLOWANCE, MAX_GROWTH * len(content))

    def unpacked(self) -> bytes:
        """The same file without compression, so that SciPy need not inflate it again."""
        parts, packed = [self._content[:HEADER_BYTES]], False
        for kind, body in self._elements(memoryview(self._content)[HEADER_BYTES:]):
            if kind == COMPRESSED:
                inflated, packed = isal_zlib.decompressobj().decompress(body, self._room + 1), True
                self._spend(len(inflated))
                kind, body = next(self._elements(memoryview(inflated)), (0, body))
            if kind != ARRAY:
                raise ValueError("it holds something other than an array")
            self._check_array(body, 0)
            parts += [struct.pack(f"{self._order}II", ARRAY, len(body)), body]  # type: ignore[list-item]
        return b"".join(parts) if packed else self._content

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise ValueError(f"it unpacks to over {MAX_GROWTH} times its size, which is the limit")

    def _elements(self, rest: memoryview, padded: bool = False) -> Iterator[tuple[int, memoryview]]:
        while rest:
            kind, size = struct.unpack_from(f"{self._order}II", rest)
            start = 8
            if kind >> 16:  # up to four bytes share the place of the size
                kind, size, start = kind & 0xFFFF, kind >> 16, 4
            if start + size > len(rest) or (start == 4 and (size > 4 or kind not in PLAIN_TYPES)):
                raise ValueError("a part is cut short")
            yield kind, rest[start : start + size]
            rest = rest[start + size + (-(start + size) % 8 if padded else 0) :]

    def _check_array(self, body: memoryview, depth: int) -> None:
        if not body:
            return
        (_, flags), *parts = self._elements(body, padded=True)
        word, _ = struct.unpack(f"{self._order}II", flags)
        kind, halves = word & 0xFF, 1 + bool(word & COMPLEX_FLAG)
        usual = "ppp" if kind == TEXT else "p" * (2 + 2 * (kind == SPARSE) + halves)
        found = "".join("a" if k == ARRAY else "p" if k in PLAIN_TYPES else "?" for k, _ in parts)
        if (
            depth > MAX_DEPTH
            or (depth and len(body) % 8)
            or not re.fullmatch(CONTENTS.get(kind, usual), found)
        ):
            raise ValueError("an array has the wrong parts")
        if kind in (CELL, STRUCT, OBJECT, TEXT):  # whose memory is set aside by the shape alone
            shape = np.frombuffer(parts[0][1], f"{self._order}u4").tolist()
            if kind != TEXT and math.prod(shape) > max(found.count("a"), 1):
                raise ValueError("an array has fewer cells than its shape")
            self._spend(4 * math.prod(shape))
        for inner_kind, inner in parts:
            if inner_kind == ARRAY:
                self._check_array(inner, depth + 1)

"""The saved-state file that models, checkpoints and results share.

    8 bytes   magic
    4 bytes   format version, little-endian
    8 bytes   length of the JSON, little-endian
    JSON      {"kind": ..., "state": ...}, padded with spaces; an object with a "$" key is tagged
    arrays    raw, little-endian, C order, each starting at a multiple of 16 bytes
    32 bytes  SHA-256 of everything before

Reading builds JSON values and plain arrays, and nothing else.
"""

import json
import math
import re
import struct
from pathlib import Path
from typing import Any

import numpy as np

from tsckit.data.batch import Array
from tsckit.data.labels import object_array
from tsckit.errors import StateError
from tsckit.storage.atomic import PathLike, atomic_write

FORMAT_VERSION = 1
MAGIC = b"\x89TSCKIT\n"
_PREFIX = struct.Struct("<8sIQ")
_DIGEST_BYTES = 32
_ALIGNMENT = 16
_PLAIN_DTYPE = re.compile(r"[<|][biufSUmM][1-9]\d*(\[\w+\])?")
# What damaged or altered content can raise while it is being rebuilt.
MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


class _Encoder:
    """Turns a tree into JSON values, setting its arrays aside."""

    def __init__(self) -> None:
        self.blocks: list[Array | bytes] = []
        self._offset = 0

    def encode(self, value: Any, where: str) -> Any:
        if isinstance(value, np.ndarray):
            return self._array(value, where)
        if isinstance(value, np.generic) and not isinstance(value, str | float):
            return {"$": "scalar", "value": self._array(np.asarray(value), where)}
        if isinstance(value, float) and not math.isfinite(value):
            return {"$": "float", "value": str(value)}
        if value is None or type(value) in (bool, int, float, str, np.float64, np.str_):
            return value
        if type(value) in (list, tuple):
            items = [self.encode(item, where) for item in value]
            return items if isinstance(value, list) else {"$": "tuple", "value": items}
        if type(value) is dict:
            if all(type(key) is str and key != "$" for key in value):
                return {key: self.encode(item, key) for key, item in value.items()}
            return {"$": "dict", "value": self.encode([*map(list, value.items())], where)}
        raise StateError(
            f"cannot save {where!r}: a {type(value).__name__} could not be restored. Saved state "
            "is numbers, text, None, lists, tuples, dicts and plain NumPy arrays"
        )

    def _array(self, array: Array, where: str) -> dict[str, Any]:
        if array.dtype == object:
            items = self.encode(array.ravel().tolist(), where)
            return {"$": "objects", "shape": array.shape, "value": items}
        dtype = array.dtype.newbyteorder("<") if array.dtype.byteorder == ">" else array.dtype
        if not _PLAIN_DTYPE.fullmatch(dtype.str) or type(array) not in (np.ndarray, np.memmap):
            raise StateError(f"cannot save {where!r}: it is not a plain array ({array.dtype})")
        tag = {"$": "array", "dtype": dtype.str, "shape": array.shape, "offset": self._offset}
        padding = bytes(-array.nbytes % _ALIGNMENT)
        self.blocks += [np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8), padding]
        self._offset += array.nbytes + len(padding)
        return tag


def _serialise(kind: str, state: Any) -> list[Any]:
    encoder = _Encoder()
    tree = {"kind": kind, "state": encoder.encode(state, kind)}
    header = json.dumps(tree, separators=(",", ":"), allow_nan=False).encode()
    header += b" " * (-(_PREFIX.size + len(header)) % _ALIGNMENT)
    return [_PREFIX.pack(MAGIC, FORMAT_VERSION, len(header)), header, *encoder.blocks]


def _digest(blocks: list[Any]) -> bytes:
    import hashlib  # which takes 4 ms, and most commands save nothing

    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block)
    return digest.digest()


def fingerprint(state: Any) -> str:
    """A hash of anything that can be saved, such as data and settings."""
    return _digest(_serialise("fingerprint", state)).hex()


def state_blocks(kind: str, state: Any) -> list[Any]:
    """The content of a saved-state file, as buffers to write in order."""
    blocks = _serialise(kind, state)
    return [*blocks, _digest(blocks)]


def write_state(path: PathLike, kind: str, state: Any, *, sync: bool = True) -> None:
    """Replace a file, atomically, with a tree of JSON values, tuples and arrays."""
    blocks = state_blocks(kind, state)
    with atomic_write(path, sync=sync) as file:
        file.writelines(blocks)


def is_state_file(path: PathLike) -> bool:
    """Whether a path is a regular file that starts as saved state does."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def read_state(path: PathLike, kind: str) -> Any:
    """Read a file of the given kind."""
    with Path(path).open("rb") as file:
        _header_bytes(file.read(_PREFIX.size), path, kind)  # before reading a huge foreign file
    return parse_state(np.fromfile(path, dtype=np.uint8), path, kind)


def parse_state(whole: Array, path: PathLike, kind: str) -> Any:
    """`read_state` on bytes already read. `path` names them in messages."""
    header_bytes = _header_bytes(whole[: _PREFIX.size].tobytes(), path, kind)
    content = whole[:-_DIGEST_BYTES]
    if _digest([content]) != whole[-_DIGEST_BYTES:].tobytes():
        raise StateError(f"{path} is damaged: it is cut short or altered (wrong checksum)")
    start = _PREFIX.size + header_bytes
    arrays = content[start:]
    try:
        header = content[_PREFIX.size : start].tobytes()
        tree = json.loads(header, object_hook=lambda item: _untag(item, arrays))
        found, state = tree["kind"], tree["state"]
    except MALFORMED as error:
        raise StateError(f"{path} is damaged: {error}") from error
    if found != kind:
        raise StateError(f"{path} holds a {found}, not a {kind}")
    return state


def _header_bytes(prefix: bytes, path: PathLike, kind: str) -> int:
    if not prefix or not prefix.startswith(MAGIC[: len(prefix)]):
        raise StateError(f"{path} is not a tsckit {kind}")
    _, version, header_bytes = _PREFIX.unpack(prefix.ljust(_PREFIX.size, b"\0"))
    if version > FORMAT_VERSION:
        raise StateError(
            f"{path} has the newer format version {version}, and this tsckit reads up to "
            f"{FORMAT_VERSION}: upgrade tsckit"
        )
    return int(header_bytes)


def _untag(item: dict[str, Any], arrays: Array) -> Any:
    match item.get("$"):
        case None:
            return item
        case "array":
            return _array_at(arrays, item["dtype"], item["shape"], item["offset"])
        case "objects":
            return object_array(item["value"]).reshape(item["shape"])
        case "scalar":
            return item["value"][()]
        case "float":
            return float(item["value"])
        case "tuple":
            return tuple(item["value"])
        case "dict":
            return dict(item["value"])
    raise ValueError(f"unknown tag {item['$']!r}")


def _array_at(arrays: Array, dtype: str, shape: list[int], offset: int) -> Array:
    if not _PLAIN_DTYPE.fullmatch(dtype) or min(offset, *shape, 0) < 0 or offset % _ALIGNMENT:
        raise ValueError("an array has a bad type, shape or position")
    return np.frombuffer(arrays, dtype, math.prod(map(int, shape)), offset).reshape(shape)

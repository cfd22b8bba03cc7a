"""Arrays in .npy, .npz and .mat files, and the samples of a .wav file. Nothing is unpickled."""

import io
import math
import warnings
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from tsckit import Batch, DataError, Schema, toolkit
from tsckit.toolkit import quote_list
from tsckit_files import infer
from tsckit_files.limits import MAX_GROWTH, grows_too_much
from tsckit_files.settings import Settings, as_list
from tsckit_files.tables.build import label_speller
from tsckit_files.tables.cases import label_codes
from tsckit_files.tables.columns import BATCH_VALUES, WHOLE_VALUES, Coder
from tsckit_files.tables.recordings import BLOCK_ROWS, as_batches, as_blocks
from tsckit_files.text.numbers import whole_spelling

Arrays = dict[str, NDArray[Any]]


class ArrayCases:
    """Cases x features, cases x channels x length, or the rows x channels of a recording."""

    def __init__(
        self,
        stream: IO[bytes],
        kind: str,
        name: str,
        settings: Settings,
        one_case: bool,
        mapped: bool,
    ) -> None:
        # Mapping spares memory, but a file that is wanted whole is quicker to read.
        mapped &= not settings.whole or stream.seek(0, 2) > 8 * WHOLE_VALUES
        arrays = _load(stream, kind, name, mapped)
        roles = infer.array_roles(arrays, settings, name)
        parts = [_numbers(arrays[key], name, key) for key in roles.data]
        if len(parts) > 1:
            parts = [part.squeeze() for part in parts]
        if len({part.shape for part in parts}) > 1 or (len(parts) > 1 and parts[0].ndim > 2):
            raise DataError(
                f"{name}: {quote_list(roles.data)} must be vectors or tables of one shape"
            )
        X = parts[0] if len(parts) == 1 else np.stack(parts, axis=1)
        self.is_recording = X.ndim < 3 and (
            parts[0].ndim == 1 or kind == "wav" or one_case or settings.recordings
        )
        if self.is_recording:
            X = X.reshape(len(X), -1)
            X = X if kind == "wav" or len(parts) > 1 else infer.time_first(X, settings, name)
        self.X, self.name, self._is_sound = X, name, kind == "wav"
        self._most = max(1, (WHOLE_VALUES if settings.whole else BATCH_VALUES) // X[0].size)
        self.rate = float(arrays[roles.rate].item()) if roles.rate and self.is_recording else None
        if self.rate is not None and not 0 < self.rate < np.inf:
            raise DataError(f"{name} states the rate {self.rate:g}, which is not above 0")
        given = (roles.label, roles.group, roles.time if self.is_recording else None)
        labels, groups, times = (
            None if key is None else self._beside(arrays, key) for key in given
        )
        coder = Coder(prepare=label_speller(settings.expected.classes if settings.expected else ()))
        self.y = None if labels is None else _coded(labels, coder)
        self.groups = None if groups is None else np.array(_texts(groups), object)
        self.times = times
        listed = settings.array or settings.trained.get("arrays", ())
        names = list(map(str, as_list(listed)))
        saved = {"arrays": names} if names and (self.is_recording or names[1:]) else {}
        self.schema = Schema(
            columns=tuple(names) if names[1:] else (),
            classes=coder.texts,
            group_name=roles.group or "",
            layout={"file": saved} if saved else {},
        )
        self.facts = {
            "format": f".{kind}",
            "label column": repr(roles.label) if roles.label else "none",
        }
        self.facts |= {"array": quote_list(roles.data)} if kind in ("npz", "mat") else {}
        self.notices: list[str] = []

    def _beside(self, arrays: Arrays, key: str) -> NDArray[Any]:
        if arrays[key].size != len(self.X):
            raise DataError(
                f"{self.name}: the data has {len(self.X):,} rows, "
                f"but {key!r} has {arrays[key].size:,} values"
            )
        return _checked(arrays[key].ravel(), self.name)

    def batches(self, size: int) -> Iterator[Batch]:
        """Read the cases, or the rows of the recording, at most `size` at a time."""
        if self.is_recording:
            yield from as_batches(self._rows(max(self._most, BLOCK_ROWS)), size)
            return
        size = min(size, self._most)
        for start in range(0, len(self.X), size):
            X, y, groups = (_part(a, start, size) for a in (self.X, self.y, self.groups))
            y = np.full(len(X), -1) if y is None else y
            X = X if X.flags.writeable else np.array(X, np.float64, order="C")  # as a mapped file
            yield Batch(X, y, self.schema, start=start, groups=groups)

    def blocks(self) -> Iterator["toolkit.Rows"]:
        """Read the rows for cutting."""
        if not self.is_recording:
            for batch in self.batches(BLOCK_ROWS):
                yield from as_blocks(batch, series=True)
            return
        yield from self._rows(BLOCK_ROWS)

    def _rows(self, size: int) -> Iterator["toolkit.Rows"]:
        for start in range(0, len(self.X), size):
            X, y, groups, times = (
                _part(a, start, size) for a in (self.X, self.y, self.groups, self.times)
            )
            X = _scaled(X) if self._is_sound else X
            yield toolkit.Rows(X, self.schema, y, group=groups, times=times, rate=self.rate)


def array_as_texts(stream: IO[bytes], kind: str, name: str) -> list[list[str]]:
    """The rows of a file that holds one array of labels."""
    arrays = list(_load(stream, kind, name, mapped=False).values())
    if len(arrays) != 1 or not 0 < arrays[0].squeeze().ndim < 3:
        raise DataError(f"{name} must hold one array, with a row of labels for each case")
    rows = _checked(arrays[0].squeeze(), name)
    return list(map(list, zip(*map(_texts, rows.reshape(len(rows), -1).T), strict=True)))


def _load(stream: IO[bytes], kind: str, name: str, mapped: bool) -> Arrays:
    try:
        stream.seek(0)
        if kind == "npy":
            found = np.load(name, "r", allow_pickle=False) if mapped else _read_npy(stream)
            return {"the array": np.asarray(found)}
        return {"npz": _load_npz, "mat": _load_mat, "wav": _load_wav}[kind](stream)
    except Exception as error:  # each library has many kinds of error for a damaged file
        raise DataError(f"{name} is not a readable .{kind} file ({error})") from None


def _read_npy(stream: IO[bytes], size: int | None = None) -> NDArray[Any]:
    """NumPy sets aside whatever a header asks for, so the header is checked first."""
    npy: Any = np.lib.format  # which has no types
    start = io.BytesIO(stream.read(1 << 14))  # no usable header is longer
    first = npy.read_magic(start) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(start)
    if (
        math.prod(shape) * max(dtype.itemsize, 1) > (size or stream.seek(0, 2))
        and not dtype.hasobject
    ):
        raise ValueError(f"it is too short for an array of shape {shape}")
    stream.seek(0)
    return np.asarray(npy.read_array(stream, allow_pickle=False))


def _load_npz(stream: IO[bytes]) -> Arrays:
    with zipfile.ZipFile(stream) as archive:
        if grows_too_much(stream.seek(0, 2), sum(part.file_size for part in archive.infolist())):
            raise ValueError(f"it unpacks to over {MAX_GROWTH} times its size, which is the limit")
        return {
            part.filename.removesuffix(".npy"): _read_npy(archive.open(part), part.file_size)
            for part in archive.infolist()
            if part.filename.endswith(".npy")
        }


def _load_mat(stream: IO[bytes]) -> Arrays:
    from tsckit_files.readers.matlab import load_mat

    return load_mat(stream)


def _load_wav(stream: IO[bytes]) -> Arrays:
    from scipy.io import wavfile

    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Reached EOF")
        warnings.filterwarnings("ignore", "Chunk")  # tags, such as the title
        # From a real file, it would set aside whatever a header asks for.
        rate, samples = wavfile.read(io.BytesIO(stream.read()))
    return {"samples": samples, "rate": np.asarray(rate)}


def _scaled(samples: NDArray[Any]) -> NDArray[Any]:
    """Sound in the range from -1 to 1, so that all bit depths agree."""
    if samples.dtype.kind == "f":
        return samples
    scaled: NDArray[Any] = samples * 2.0 ** (1 - 8 * samples.itemsize)
    return scaled - 1 if samples.dtype.kind == "u" else scaled


def _numbers(array: NDArray[Any], name: str, key: str) -> NDArray[Any]:
    if array.dtype.kind not in "biuf" or not 0 < array.ndim < 4 or not array.size:
        raise DataError(
            f"{name}: {key} must hold real numbers in 1 to 3 dimensions, "
            f"not {array.dtype} of shape {array.shape}"
        )
    return array


def _checked(values: NDArray[Any], name: str) -> NDArray[Any]:
    """Labels, groups or times. NumPy takes any bytes for text, and fails only when it is used."""
    try:
        if values.dtype.kind == "S":
            return np.char.decode(values)
        if values.dtype.kind == "U":
            values.astype(values.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
    except UnicodeError as error:
        raise DataError(f"{name} holds damaged text ({error})") from None
    if values.dtype.kind in "Vc":
        raise DataError(f"{name} holds labels, groups or times of the type {values.dtype}")
    return values


def _texts(values: NDArray[Any]) -> list[str]:
    texts = values.astype(str).tolist()
    spelt = {text: "" if text == "nan" else whole_spelling(text.strip()) for text in set(texts)}
    return list(map(spelt.__getitem__, texts))


def _coded(labels: NDArray[Any], coder: Coder) -> NDArray[np.int32]:
    distinct, places = np.unique(
        labels.astype(str) if labels.dtype == object else labels, return_inverse=True
    )
    return label_codes(np.array(list(map(coder, _texts(distinct))), float))[places]


def _part(values: Any, start: int, size: int) -> Any:
    return None if values is None else values[start : start + size]

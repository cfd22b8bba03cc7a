"""Downloads a data set of the archive. The cache gets both halves, checked, or nothing."""

import collections
import contextlib
import json
import logging
import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable
from importlib import metadata
from pathlib import Path, PurePosixPath

import attrs
import pooch

from tsckit import DataError, notify, progress
from tsckit.toolkit import Progress
from tsckit_files.archive.local import SUFFIXES, find_halves
from tsckit_files.limits import MAX_ARCHIVE_BYTES, grows_too_much
from tsckit_files.source import FileSource

ZENODO = "https://zenodo.org/api/records"
ZIP_FILES = "https://timeseriesclassification.com/aeon-toolkit"
HALVES = ("TRAIN", "TEST")
ATTEMPTS = 5
MAX_WAIT = 120  # seconds, whatever a server asks for
REQUESTS_A_MINUTE = 60  # what Zenodo allows its guests
_recent: collections.deque[float] = collections.deque(maxlen=REQUESTS_A_MINUTE)
# What a server's answer can cause, besides the network's OSError: bad JSON, zip files and data.
BAD_ANSWERS = (ValueError, LookupError, TypeError, RuntimeError, zipfile.BadZipFile, zlib.error)


def download(name: str, record: str | None, mirror: str | None, cache: Path) -> None:
    """Fill `cache / name` from the Zenodo record if there is one, and else from a zip file."""
    attempts: dict[str, Callable[[str, str, Path], None]] = {}
    if record:
        attempts[f"{ZENODO}/{record}"] = _from_zenodo
    attempts[f"{(mirror or ZIP_FILES).rstrip('/')}/{name}.zip"] = _from_zip
    failures = []
    for address, fetch in attempts.items():
        notify(f"downloading {name} from {address} into {cache}")
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=cache) as scratch:
                folder = Path(scratch, name)
                folder.mkdir()
                fetch(address, name, folder)
                _keep(folder, cache / name)
            return
        except (OSError, EOFError, *BAD_ANSWERS) as error:
            failures.append(f"{address} ({error})")
    raise DataError(
        f"could not download {name} from {' or '.join(failures)}. "
        "A local copy can be named with folder="
    )


def _keep(folder: Path, target: Path) -> None:
    for path in find_halves(folder, folder.name).values():
        for _ in FileSource(path=path).batches():  # so that an error page is never cached
            pass
    target.mkdir(exist_ok=True)
    for path in folder.iterdir():
        path.replace(target / path.name)


def _from_zenodo(address: str, name: str, folder: Path) -> None:
    record = json.loads(_fetch(address, folder.parent / "record.json").read_bytes())
    files = {file["key"]: file for file in record["files"]}
    for wanted in (f"{name}_{half}.ts" for half in HALVES):
        if wanted not in files:
            raise DataError(f"the record has no {wanted}")
        checksum = files[wanted]["checksum"]
        _fetch(files[wanted]["links"]["self"], folder / wanted, checksum)


def _from_zip(address: str, name: str, folder: Path) -> None:
    """Unpack the two halves and nothing else. No path in the zip file is ever used."""
    packed = _fetch(address, folder.parent / "download.zip")
    with zipfile.ZipFile(packed) as archive:
        members = {PurePosixPath(item.filename).name: item for item in archive.infolist()}
        choices = ([f"{name}_{half}{suffix}" for half in HALVES] for suffix in SUFFIXES)
        wanted = next((names for names in choices if members.keys() >= set(names)), None)
        if wanted is None:
            raise DataError(f"the zip file has no {name}_TRAIN and {name}_TEST")
        size = sum(members[file].file_size for file in wanted)
        if size > MAX_ARCHIVE_BYTES or grows_too_much(packed.stat().st_size, size):
            raise DataError(f"it unpacks to {size:,} bytes, which is over the limit")
        for file in wanted:
            with archive.open(members[file]) as source, (folder / file).open("wb") as target:
                shutil.copyfileobj(source, target)


@attrs.define
class _Meter:
    """What pooch takes as a progress bar. It also stops a download that goes on for ever."""

    bar: Progress
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        if max(self.done, self.total) > MAX_ARCHIVE_BYTES:
            raise DataError(f"it is larger than the limit, {MAX_ARCHIVE_BYTES >> 30} GiB")
        self.bar.update(self.done, f"{self.done >> 20:,} of {self.total >> 20:,} MiB")

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def _fetch(address: str, path: Path, checksum: str | None = None) -> Path:
    logger = pooch.get_logger()
    with contextlib.ExitStack() as stack:
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.WARNING)
        meter = _Meter(stack.enter_context(progress(f"Downloading {path.name}")))
        agent = {"User-Agent": f"tsckit/{metadata.version('tsckit-files')}"}
        downloader = pooch.HTTPDownloader(progressbar=meter, chunk_size=1 << 16, headers=agent)
        for attempt in range(1, ATTEMPTS + 1):
            _keep_to_the_rate()
            try:
                pooch.retrieve(address, checksum, path.name, path.parent, downloader=downloader)
                break
            except OSError as error:
                if attempt == ATTEMPTS or (seconds := _pause_after(error, attempt)) is None:
                    raise
                notify(f"{error}; trying again in {seconds} s")
                time.sleep(seconds)
    return path


def _keep_to_the_rate() -> None:
    if len(_recent) == REQUESTS_A_MINUTE:
        time.sleep(max(0, _recent[0] + 60 - time.monotonic()))
    _recent.append(time.monotonic())


def _pause_after(error: OSError, attempt: int) -> int | None:
    """How long to wait for a busy server, or None if trying again would not help."""
    response = getattr(error, "response", None)
    if response is None or not (response.status_code == 429 or response.status_code >= 500):
        return None
    asked = response.headers.get("Retry-After", "")
    usual = 2**attempt * (4 if response.status_code == 429 else 1)
    return min(int(asked[:9]) if asked.isdecimal() else usual, MAX_WAIT)

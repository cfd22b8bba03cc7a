"""The `ucr` source: a data set of the UCR and UEA archives, by name."""

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from tsckit import REQUIRED, Batch, DataError, Source, define, param, rules
from tsckit.toolkit import suggest_name
from tsckit_files.archive.local import cache_folder, find_halves
from tsckit_files.source import FileSource

NAME = rules.Rule(
    "a data set's name, such as GunPoint",
    lambda value: isinstance(value, str) and re.fullmatch(r"\w[\w.-]{0,99}", value) is not None,
    rules.text.parse,
)


@define
class ArchiveSource(Source):
    """A data set from a local folder, or else downloaded once into the user's cache."""

    dataset: str = param(REQUIRED, "The data set.", NAME, bare=True)
    split: str = param(
        "train",
        "Which half to read. The training half offers the other as its test split.",
        rules.choice("train", "test"),
    )
    folder: str | os.PathLike[str] | None = param(
        None, "A local copy of the archive; by default $TSCKIT_UCR_FOLDER.", rules.path
    )
    mirror: str | None = param(
        None,
        "An address that serves NAME.zip, used in place of the archive's own; "
        "by default $TSCKIT_UCR_MIRROR.",
        rules.text,
    )

    @property
    def title(self) -> str:
        """The data set's name."""
        return self.dataset if self.split == "train" else f"{self.dataset} (test)"

    def test_split(self) -> Self | None:
        """The archive's test cases."""
        return self.clone().set_params(split="test") if self.split == "train" else None

    def inputs(self) -> list[Path]:
        """The files of both halves, if they are here yet."""
        return list(self._local().values())

    def describe(self) -> dict[str, str]:
        """The file and its format."""
        file = self._file()
        return {"file": file.title, **file.describe()}

    def _batches(self, size: int) -> Iterator[Batch]:
        return self._file().batches(size)

    def _folder(self) -> Path | None:
        folder = self.folder or os.environ.get("TSCKIT_UCR_FOLDER")
        return Path(folder).expanduser() if folder else None

    def _local(self) -> dict[str, Path]:
        folder = self._folder()
        if folder and not folder.is_dir():
            raise DataError(f"the archive's folder {folder} does not exist")
        places = [folder / self.dataset, folder] if folder else []
        for place in places:
            if files := find_halves(place, self.dataset):
                return files
        return find_halves(cache_folder() / self.dataset, self.dataset)

    def _file(self) -> FileSource:
        if not (files := self._local()):
            from tsckit_files.archive.download import download

            mirror = self.mirror or os.environ.get("TSCKIT_UCR_MIRROR")
            record = zenodo_records().get(self.dataset)
            hint = "" if record else f"; {suggest_name(self.dataset, self._known_names())}"
            if not record and not mirror:
                raise DataError(f"the archive has no data set {self.dataset!r}{hint}")
            try:
                download(self.dataset, None if mirror else record, mirror, cache_folder())
            except DataError as error:
                raise DataError(f"{error}{hint}") from error
            files = self._local()
        return FileSource(path=files[self.split])

    def _known_names(self) -> set[str]:
        folder = self._folder()
        local = {path.name.partition("_TRAIN")[0] for path in folder.iterdir()} if folder else set()
        return (local | set(zenodo_records())) - {self.dataset}


@functools.cache
def zenodo_records() -> dict[str, str]:
    """The number of each data set's Zenodo record."""
    lines = Path(__file__).with_name("records.tsv").read_text("ascii").splitlines()
    return dict(line.split("\t") for line in lines if not line.startswith("#"))

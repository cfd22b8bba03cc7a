"""A folder with one file for each case, labelled by subfolder or by a table."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import Batch, DataError, Schema, concatenate, notify
from tsckit.toolkit import quote_list
from tsckit_files import infer
from tsckit_files.readers.formats import open_file, read_small_table
from tsckit_files.settings import AUTO, Settings
from tsckit_files.tables.build import label_speller
from tsckit_files.tables.cases import Cases, refuse_padding
from tsckit_files.tables.columns import BATCH_VALUES, Coder
from tsckit_files.tables.long import LongCases
from tsckit_files.text.dialect import tidy
from tsckit_files.text.names import key, natural_order


def folder_cases(folder: Path, settings: Settings) -> Cases:
    """The cases of a folder: its files, or the rows of a table that was saved in parts."""
    paths = list(_walk(folder))
    paths = [paths[index] for index in natural_order(list(map(str, paths)))]
    parts = {path.relative_to(folder): path for path in paths if not path.name.startswith("_")}
    if parts and all(map(infer.is_part, parts)):
        from tsckit_files.readers.frames import parquet_cases

        settings.refuse_unused("Parquet", str(folder))
        files = {name.as_posix(): path for name, path in parts.items()}
        return parquet_cases(files, settings, str(folder), one_case=False)
    workbooks = any(path.suffix.lower() == ".xlsx" for path in paths)
    settings.refuse_unused("a folder" + " of workbooks" * workbooks, str(folder))
    return FolderCases(folder, paths, settings)


class FolderCases:
    """Each file is a table with one row for each time step and one column for each channel."""

    def __init__(self, folder: Path, paths: list[Path], settings: Settings) -> None:
        self.folder, self.settings = folder, settings
        self.notices: list[str] = []
        self._told: set[str] = set()
        self.files, table = self._list_files(paths)
        stems = [_stem(path) for path in self.files]
        # The name alone is the id, unless two subfolders share one.
        self.ids = stems if len(set(stems)) == len(stems) else list(map(self._long_id, self.files))
        self.facts = {"format": f"folder of {len(self.files):,} files"}
        if table is not None:
            self.labels = self._labels_from(table)
            self.facts["labels"] = f"from {table}"
        elif settings.label != AUTO:
            self.labels = [""] * len(self.files)
        else:
            self.labels = self._labels_from_subfolders()
            self.facts["labels"] = "from subfolders" if any(self.labels) else "none in the paths"
        self._each = settings if table is None else settings.varied(label=AUTO, id=AUTO)
        self._each.agreed = self._agree()
        with open_file(self.files[0], self._each, one_case=True) as first:
            self.notices += first.notices
            if any(self.labels) and (own := first.facts.get("label column", "none")) != "none":
                self.notices.append(f"the labels are {self.facts['labels']}, not from {own}")
            self.facts |= {name: fact for name, fact in first.facts.items() if "column" in name}

    def _agree(self) -> dict[str, bool | None]:
        """A column that is a value in any file is one in all, whatever it looks like there."""
        agreed: dict[str, bool | None] = {}
        for path in self.files:
            with open_file(path, self._each, one_case=True) as cases:
                votes = cases.layout.votes if isinstance(cases, LongCases) else {}
            for name, vote in votes.items():
                if vote or agreed.get(name) is None:
                    agreed[name] = vote
            if all(agreed.values()):
                break
        return agreed

    def _long_id(self, path: Path) -> str:
        return path.relative_to(self.folder).with_name(_stem(path)).as_posix()

    def _list_files(self, paths: list[Path]) -> tuple[list[Path], Path | None]:
        table = Path(self.settings.labels) if self.settings.labels else None
        files, skipped = [], []
        tables = [p for p in paths if p.parent == self.folder and infer.is_label_table(_stem(p))]
        tables = [p for p in tables if len(tables) == 1 or _stem(p).isalpha()]
        for path in paths:
            name = _stem(path)
            if infer.is_ucr_name(path.name):
                raise DataError(
                    f"{self.folder} holds whole data sets, not one file per case. Name a file, "
                    f"such as {path}"
                )
            if table is None and path in tables:
                table = path
            elif not infer.is_data_file(name, path.suffix):
                skipped.append(path.name)
            elif not (table and table.exists() and path.samefile(table)):
                files.append(path)
        if not files:
            raise DataError(f"the folder {self.folder} has no data files")
        if skipped:
            self.notices.append(f"ignoring {quote_list(skipped)}")
        return files, table

    def _labels_from_subfolders(self) -> list[str]:
        parts = [path.relative_to(self.folder).parts[:-1] for path in self.files]
        if any(parts) and (odd := [n for n, folders in enumerate(parts) if len(folders) != 1]):
            raise DataError(
                f"{self.files[odd[0]]} is not directly inside a subfolder, whose name would be "
                "its label. Move it, or name a table of labels with labels="
            )
        return [tidy(re.sub(r"^\w+=(?=.)", "", folders[0])) if folders else "" for folders in parts]

    def _labels_from(self, table: Path) -> list[str]:
        rows = read_small_table(table, self.settings)
        known: dict[str, int] = {}
        for index, path in enumerate(self.files):
            names = (path.name, self.ids[index], path.relative_to(self.folder).as_posix())
            known |= dict.fromkeys((*map(tidy, names), self._long_id(path)), index)
        numbers = [re.findall(r"\d+", _stem(path)) for path in self.files]
        numbered = {str(int(found[0])): n for n, found in enumerate(numbers) if len(found) == 1}
        if len(numbered) == len(self.files) and not any(map(known.keys().__and__, rows)):
            known |= numbered  # walk_7.csv is listed as 7
        rows = [[cell.replace("\\", "/") for cell in row] for row in rows]
        layout = infer.label_table_layout(rows, set(known), self.settings, table, self.folder)
        labels: dict[int, str] = {}
        for row in rows[layout.first_line :]:
            cells: dict[int | None, str] = dict(enumerate(row))
            name, text = cells.get(layout.id, ""), cells.get(layout.label, "")
            if name not in known:
                raise DataError(f"{table} lists {name!r}, but {self.folder} has no such file")
            if labels.setdefault(known[name], text) != text:
                raise DataError(f"{table} gives conflicting labels for {name!r}")
        unlisted = [path.name for index, path in enumerate(self.files) if index not in labels]
        if unlisted and self.settings.expected is None:
            raise DataError(f"{table} has no label for {quote_list(unlisted)}")
        return [labels.get(index, "") for index in range(len(self.files))]

    def batches(self, size: int) -> Iterator[Batch]:
        """Read the cases, at most `size` at a time."""
        expected = self.settings.expected
        coder = Coder(prepare=label_speller(expected.classes if expected else ()))
        waiting, held = [], 0
        written: dict[str, str] = {}
        first: Batch | None = None
        schema: Schema | None = None
        values = longest = 0
        for count, (path, name, label) in enumerate(
            zip(self.files, self.ids, self.labels, strict=True), 1
        ):
            case = self._read(path, first)
            first = case if first is None else first
            schema = schema or case.schema
            X = _match_channels(case, first, path)
            values, ragged = values + X.size, schema.ragged or longest not in (0, X.shape[2])
            longest = max(longest, X.shape[2])
            refuse_padding(str(self.folder), values, count * X.shape[1] * longest)
            own = case.labels[0]
            if label and own and written.setdefault(label, own) != own:
                column = case.schema.layout["file"]["label"]
                raise DataError(
                    f"{path} has the label {own!r}, but another file of {label!r} has "
                    f"{written[label]!r}. Add label={column} to use the labels in the files, "
                    f"or ignore={column} to leave them out"
                )
            label = label or own
            y = [coder(label) if label else -1]
            schema = attrs.evolve(schema, classes=coder.texts, ragged=ragged)
            ids = np.array([name], dtype=object)
            waiting.append(case.replace(X=X, y=y, schema=schema, ids=ids, lengths=[X.shape[2]]))
            held += X.size
            if len(waiting) == size or held > BATCH_VALUES or count == len(self.files):
                yield concatenate(waiting)
                waiting, held = [], 0

    def _tell(self, name: str, notice: str) -> None:
        if notice not in self._told:
            notify(f"{name}, and perhaps other files: {notice}")
        self._told.add(notice)

    def _read(self, path: Path, first: Batch | None) -> Batch:
        """Read one file. Without a header, its columns have the same roles as in the first."""
        settings = self._each.varied()
        if first is not None and not first.schema.columns and settings.expected is None:
            settings.expected = first.schema
        with open_file(path, settings, one_case=True) as cases:
            if isinstance(cases, LongCases):
                cases.tell = self._tell
            case, *others = cases.batches(2)
        if others or len(case) > 1 or case.X.ndim != 3:
            raise DataError(f"{path} holds several cases, but each file in a folder must hold one")
        if case.X.shape[2] == 1 and not case.schema.columns:  # one row: the series lies across
            return case.replace(X=case.X.transpose(0, 2, 1))
        return case


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise DataError(f"cannot read {error.filename}: {error.strerror}")

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            raise DataError(f"{parent} is a link to a folder that has been read already")
        visited.add(real)
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        yield from (Path(parent, name) for name in names if not name.startswith((".", "~$")))


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _match_channels(case: Batch, first: Batch, path: Path) -> NDArray[np.float64]:
    ours, theirs = (list(map(key, batch.schema.columns)) for batch in (first, case))
    if ours == theirs or not ours or not theirs:
        if case.X.shape[1] != first.X.shape[1]:
            raise DataError(
                f"{path} has {case.X.shape[1]} channel(s), but the first has {first.X.shape[1]}"
            )
        return case.X
    if sorted(ours) != sorted(theirs):
        raise DataError(
            f"{path} has the channels {quote_list(case.schema.columns)}, "
            f"but the first file has {quote_list(first.schema.columns)}"
        )
    return case.X[:, [theirs.index(name) for name in ours]]

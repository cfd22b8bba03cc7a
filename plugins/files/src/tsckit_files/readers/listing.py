"""Lists a folder's files of data, and finds their labels and groups by path or in a table."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tsckit import DataError
from tsckit.toolkit import quote_list
from tsckit_files import infer
from tsckit_files.settings import Settings
from tsckit_files.tables.columns import joined_groups
from tsckit_files.text.dialect import tidy
from tsckit_files.text.names import natural_order


def paths_in(folder: Path) -> list[Path]:
    """The files below a folder that are not hidden, in natural order."""
    paths = list(_walk(folder))
    return [paths[index] for index in natural_order(list(map(str, paths)))]


class Listing:
    """A folder's files of data, and its table of labels if there is one."""

    def __init__(self, folder: Path, paths: list[Path], settings: Settings) -> None:
        self.folder, self.settings = folder, settings
        self.notices: list[str] = []
        self.files, self.table = self._list_files(paths)
        self.parts = [path.parts[len(folder.parts) :] for path in self.files]
        self.stems = stems = [_stem(path) for path in self.files]
        self.long_ids = [
            "/".join([*parts[:-1], stem]) for parts, stem in zip(self.parts, stems, strict=True)
        ]
        # The name alone is the id, unless two subfolders share one.
        self.ids = stems if len(set(stems)) == len(stems) else self.long_ids
        if len(set(self.ids)) < len(stems):
            self.ids = list(map("/".join, self.parts))

    def _list_files(self, paths: list[Path]) -> tuple[list[Path], Path | None]:
        table = self.settings.labels_path
        files, skipped = [], []
        tables = [p for p in paths if p.parent == self.folder and infer.is_label_table(_stem(p))]
        tables = [p for p in tables if len(tables) == 1 or _stem(p).isalpha()]
        for path in paths:
            name = _stem(path)
            if infer.is_ucr_name(path.name):
                training = next((it for it in paths if "_train." in it.name.lower()), path)
                raise DataError(
                    f"{self.folder} holds whole data sets, not one file per case. Name a file, "
                    f"such as {training}, and give any test file with --test"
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

    def known_names(self, rows: list[list[str]]) -> dict[str, int]:
        """The file that each name in a table could stand for."""
        known: dict[str, int] = {}
        for index, parts in enumerate(self.parts):
            names = (parts[-1], self.ids[index], "/".join(parts))
            known |= dict.fromkeys((*map(tidy, names), self.long_ids[index]), index)
        numbers = [re.findall(r"\d+", stem) for stem in self.stems]
        numbered = {str(int(found[0])): n for n, found in enumerate(numbers) if len(found) == 1}
        unique = len({row[0] for row in rows}) == len(rows) or len(rows) <= len(self.files) + 1
        if len(numbered) == len(self.files) and unique and not any(map(known.keys().__and__, rows)):
            known |= numbered  # walk_7.csv is listed as 7
        return known

    def is_named_in(self, rows: list[list[str]]) -> bool:
        """Whether a table lists any of the files."""
        known = self.known_names(rows)
        return any(cell.replace("\\", "/") in known for row in rows if len(row) > 1 for cell in row)

    def labels_from(self, rows: list[list[str]]) -> tuple[list[str], list[str] | None, str]:
        """Each file's label and any group, by its row in the table, and what a group is."""
        known, table = self.known_names(rows), self.table
        assert table is not None
        rows = [[cell.replace("\\", "/") for cell in row] for row in rows]
        layout = infer.label_table_layout(rows, set(known), self.settings, table, self.folder)
        found: dict[int, list[str]] = {}
        for row in rows[layout.first_line :]:
            cells: dict[int | None, str] = dict(enumerate(row))
            name, *texts = (cells.get(n, "") for n in (layout.id, layout.label, *layout.groups))
            if name not in known:
                raise DataError(f"{table} lists {name!r}, but {self.folder} has no such file")
            if found.setdefault(known[name], texts) != texts:
                raise DataError(f"{table} gives conflicting labels for {name!r}")
        unlisted = [path.name for index, path in enumerate(self.files) if index not in found]
        if unlisted and self.settings.expected is None:
            raise DataError(f"{table} has no label for {quote_list(unlisted)}")
        none = [""] * (1 + len(layout.groups))
        labels, *groups = zip(*(found.get(n, none) for n in range(len(self.files))), strict=True)
        return list(labels), joined_groups(groups).tolist() if groups else None, layout.group_name

    def labels_from_folders(self) -> list[str]:
        """The name of the folder that holds each file, if that gives labels."""
        depth = max(map(len, self.parts))
        labels = infer.folder_labels([parts[-2] if parts[1:] else "" for parts in self.parts])
        if labels and (odd := [n for n, parts in enumerate(self.parts) if len(parts) == 1 < depth]):
            raise DataError(
                f"{self.files[odd[0]]} is not directly inside a subfolder, whose name would be "
                "its label. Move it, or name a table of labels with labels="
            )
        return labels

    def groups_from_folders(self, below_labels: bool) -> list[str]:
        """The folder that holds each file, or the one above it if that gives the label."""
        groups = ["/".join(parts[: -1 - below_labels]) for parts in self.parts]
        if len(set(groups)) < 2:
            what = "those that give the labels" if below_labels else "itself"
            raise DataError(f"{self.folder} has no folders but {what} to group by. Add group=file")
        return groups


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise DataError(f"cannot read {error.filename}: {error.strerror}")

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := (path := Path(parent)).resolve()) in visited:
            raise DataError(f"{parent} is a link to a folder that has been read already")
        visited.add(real)
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        yield from (path / name for name in names if not name.startswith((".", "~$")))


def _stem(path: Path) -> str:
    return os.path.splitext(path.name.removesuffix(".gz"))[0]  # noqa: PTH122 (much quicker)

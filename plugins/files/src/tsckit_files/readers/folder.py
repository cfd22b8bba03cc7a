"""A folder with one file for each case or recording, labelled by path or by a table."""

import copy
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from tsckit import Batch, DataError, Schema, concatenate, notify, toolkit
from tsckit.toolkit import quote_list
from tsckit_files import infer
from tsckit_files.readers.formats import open_file, read_small_table
from tsckit_files.readers.labels import labelled
from tsckit_files.settings import AUTO, Settings
from tsckit_files.tables.build import label_speller
from tsckit_files.tables.cases import Cases, refuse_padding
from tsckit_files.tables.columns import BATCH_VALUES, Coder, joined_groups
from tsckit_files.tables.long import LongCases
from tsckit_files.tables.rates import CaseRates
from tsckit_files.tables.recordings import Recordings, as_batches, blocks_of
from tsckit_files.text.dialect import tidy
from tsckit_files.text.names import key, natural_order


def folder_cases(folder: Path, settings: Settings) -> Cases:
    """The cases of a folder: its files, the rows of their channels, or a table's parts."""
    paths = list(_walk(folder))
    paths = [paths[index] for index in natural_order(list(map(str, paths)))]
    parts = (path for path in paths if not path.name.startswith("_"))
    if all(path.suffix == ".parquet" for path in parts):
        named = {p.relative_to(folder): p for p in paths if not p.name.startswith("_")}
        if named and all(map(infer.is_part, named)):
            from tsckit_files.readers.frames import parquet_cases

            settings.refuse_unused("Parquet", str(folder))
            files = {name.as_posix(): path for name, path in named.items()}
            return labelled(
                lambda data: parquet_cases(files, data, str(folder), one_case=False),
                settings,
                str(folder),
            )
    suffixes = {path.suffix.lower() for path in paths}
    kind = (
        " of workbooks"
        if ".xlsx" in suffixes
        else " of arrays" * any(map(infer.has_arrays, suffixes))
    )
    settings.refuse_unused(f"a folder{kind}", str(folder))
    listing = Listing(folder, paths, settings)
    rows = read_small_table(listing.table, settings) if listing.table else []
    flat = all(len(parts) == 1 for parts in listing.parts)
    by_name = bool(rows) and not infer.has_intervals(rows) and listing.is_named_in(rows)
    row_for_row = bool(rows) and not by_name and not infer.names_files(rows)
    if (
        settings.layout == "channels"
        or "channel files" in settings.trained
        or (row_for_row and flat and not settings.layout)
    ):
        from tsckit_files.readers.channels import ChannelFiles

        names = {
            infer.channel_name(stem): path
            for stem, path in zip(listing.stems, listing.files, strict=True)
        }
        if len(names) < len(listing.files):
            raise DataError(f"{folder} has several files for one channel. Give each part a folder")
        return labelled(
            lambda data: ChannelFiles(folder, names, data),
            settings,
            str(folder),
            listing.table,
            rows,
        )
    if rows and infer.has_intervals(rows):
        return labelled(
            lambda data: FolderCases(listing, data, []), settings, str(folder), listing.table, rows
        )
    return FolderCases(listing, settings, rows)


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


class FolderCases:
    """Each file is a table with one row for each time step and one column for each channel."""

    def __init__(self, listing: Listing, settings: Settings, table: list[list[str]]) -> None:
        self.listing, self.files, self.settings = listing, listing.files, settings
        self.notices, self._told = list(listing.notices), set[str]()
        self.facts = {"format": f"folder of {len(self.files):,} files"}
        self.labels: list[str] = []
        self.groups: list[str] | None = None
        self.group_name = ""
        self._each = each = settings.varied(layout="long" if settings.layout == "long" else None)
        each.uncut |= settings.layout == "stream"
        by_path = settings.label == AUTO and not settings.labelled
        by_path &= not (each.recordings and settings.trained.get("label"))
        if table:
            self.labels, self.groups, self.group_name = listing.labels_from(table)
            self.facts["labels"] = f"from {listing.table}"
            each.set_params(label=AUTO, id=AUTO, **{"group": AUTO} if self.groups else {})
        elif by_path:
            self.labels = listing.labels_from_folders()
            self.facts["labels"] = "from subfolders" if self.labels else "none in the paths"
        each.labelled |= bool(self.labels)
        each.agreed = self._agree()
        each.layouts = {}
        self._look_at_first(by_path and not table)
        if settings.group == "file":
            self.groups, self.group_name = listing.ids, "file"
        elif settings.group == "folder":
            below = self.facts.get("labels") == "from subfolders"
            self.groups, self.group_name = listing.groups_from_folders(below), "folder"

    def _look_at_first(self, by_path: bool) -> None:
        with open_file(self.files[0], self._each, one_case=True) as first:
            self.notices += first.notices
            self.facts |= {name: fact for name, fact in first.facts.items() if "column" in name}
        own = self.facts.get("label column", "none")
        if self.labels and own != "none" and by_path and self._each.recordings:
            self.labels, self.facts["labels"] = [], f"from {own}"
            self.notices.append(f"the labels are from {own}, not from subfolders")
        elif self.labels and own != "none":
            self.notices.append(f"the labels are {self.facts['labels']}, not from {own}")
        elif by_path and own == "none" and not self.labels:
            expected = self.settings.expected
            self.labels = infer.name_labels(
                self.listing.stems, expected.classes if expected else ()
            )
            if self.labels:
                self.facts["labels"] = "from the start of file names"
                shown = quote_list(dict.fromkeys(self.labels))
                self.notices.append(f"taking the labels {shown} from the file names (see label=)")

    def _agree(self) -> dict[str, bool | None]:
        """A column that is a value in any file is one in all, whatever it looks like there."""
        agreed: dict[str, bool | None] = {}
        for path in self.files:
            with open_file(path, self._each, one_case=True) as cases:
                votes = cases.layout.votes if isinstance(cases, LongCases | Recordings) else {}
            for name, vote in votes.items():
                if vote or agreed.get(name) is None:
                    agreed[name] = vote
            if all(agreed.values()):
                break
        return agreed

    def blocks(self) -> Iterator["toolkit.Rows"]:
        """Read the files as recordings, with the channels and classes of the first."""
        expected = self.settings.expected
        coder = Coder(prepare=label_speller(expected.classes if expected else ()))
        first: Schema | None = None
        wanted = 0
        for index, path in enumerate(self.files):
            label = self.labels[index] if self.labels else ""
            group = self.groups[index] if self.groups else None
            name, width = self.listing.ids[index], 0
            with open_file(path, self._settings_after(first), one_case=True) as cases:
                for block in blocks_of(cases):
                    if first is None:
                        first, wanted = block.schema, block.values.shape[1]
                    order = _channel_order(block.schema, block.values.shape[1], first, wanted, path)
                    own = block.y is not None and not self.labels
                    texts = block.schema.classes if own else [label] * bool(label)
                    codes = np.array([*map(coder, texts), -1], np.int32)
                    width = block.values.shape[1]
                    single = not np.ndim(block.recording) and block.recording == 0
                    yield attrs.evolve(
                        block,
                        values=block.values[:, order],
                        y=codes[block.y] if own else np.full(len(block.values), codes[0]),
                        schema=self._schema(first, classes=coder.texts),
                        recording=name if single else _within(name, block.recording),
                        group=block.group if group is None else group,
                    )
            if width and first is not None:
                yield toolkit.Rows(
                    np.empty((0, width)),
                    self._schema(first, classes=coder.texts),
                    recording=name,
                    last=True,
                )

    def batches(self, size: int) -> Iterator[Batch]:
        """Read the cases, at most `size` at a time."""
        if self._each.recordings:
            yield from as_batches(self.blocks(), size)
            return
        expected = self.settings.expected
        coder = Coder(prepare=label_speller(expected.classes if expected else ()))
        rates = CaseRates(self.settings.rate, expected)
        waiting, held = [], 0
        written: dict[str, str] = {}
        schema: Schema | None = None
        values = longest = count = width = 0
        for index, path in enumerate(self.files):
            cases = self._read(path, schema, rates)
            if cases.X.ndim == 2:
                yield from self._as_rows(index, size)
                return
            schema, width = schema or cases.schema, width or cases.X.shape[1]
            X = cases.X[:, _channel_order(cases.schema, cases.X.shape[1], schema, width, path)]
            ragged = schema.ragged or cases.schema.ragged or longest not in (0, X.shape[2])
            values, count, longest = values + X.size, count + len(X), max(longest, X.shape[2])
            refuse_padding(str(self.listing.folder), values, count * width * longest)
            y = [coder(text) if text else -1 for text in self._labels_of(index, cases, written)]
            rate = schema.rate or cases.schema.rate
            if (coder.texts, ragged, rate) != (
                schema.classes,
                schema.ragged,
                schema.rate,
            ) or not index:
                schema = self._schema(schema, classes=coder.texts, ragged=ragged, rate=rate)
            name = self.listing.ids[index]
            ids = [name] if len(X) == 1 else [f"{name}:{n + 1}" for n in range(len(X))]
            groups = np.full(len(X), self.groups[index], object) if self.groups else cases.groups
            lengths = np.full(len(X), X.shape[2]) if cases.lengths is None else cases.lengths
            waiting.append(Batch(X, y, schema, np.array(ids, object), None, lengths, groups=groups))
            held += X.size
            if len(waiting) == size or held > BATCH_VALUES or index == len(self.files) - 1:
                joined = concatenate(waiting)
                yield from (joined.take(slice(n, n + size)) for n in range(0, len(joined), size))
                waiting, held = [], 0

    def _as_rows(self, index: int, size: int) -> Iterator[Batch]:
        """A file whose label changes is a recording, and so are the others."""
        if index:
            raise DataError(
                f"the label changes along {self.files[index]}, so it is a recording. Add window=32 "
                "or another length to cut the files into windows, or layout=stream for their rows"
            )
        return FolderCases(self.listing, self.settings.varied(layout="stream"), []).batches(size)

    def _labels_of(self, index: int, cases: Batch, written: dict[str, str]) -> list[str]:
        label, labels = self.labels[index] if self.labels else "", cases.labels.tolist()
        for own in labels:
            if label and own and written.setdefault(label, own) != own:
                column = cases.schema.layout.get("file", {}).get("label", "y")
                raise DataError(
                    f"{self.files[index]} has the label {own!r}, but another file of {label!r} has "
                    f"{written[label]!r}. Add label={column} to use the labels in the files, "
                    f"or ignore={column} to leave them out"
                )
        return [label or own for own in labels]

    def _schema(self, schema: Schema, **changes: Any) -> Schema:
        return attrs.evolve(schema, group_name=self.group_name or schema.group_name, **changes)

    def _tell(self, name: str, notice: str) -> None:
        if notice not in self._told:
            notify(f"{name}, and perhaps other files: {notice}")
        self._told.add(notice)

    def _settings_after(self, first: Schema | None) -> Settings:
        """Without a header, a file's columns have the same roles as in the first."""
        if first is None or first.columns or self._each.expected is not None:
            return self._each
        settings = copy.copy(self._each)
        settings.expected = first
        return settings

    def _read(self, path: Path, first: Schema | None, rates: CaseRates) -> Batch:
        """The case of one file, or its takes; or its rows, if their label changes."""
        with open_file(path, self._settings_after(first), one_case=True) as cases:
            if isinstance(cases, LongCases):
                cases.tell, cases.rates = self._tell, rates
            case = concatenate(list(cases.batches(BATCH_VALUES)))
        if isinstance(cases, LongCases) and cases.layout.id is None:
            across = case.X.shape[2:] == (1,) and not case.schema.columns  # one row is a series
            return case.replace(X=case.X.transpose(0, 2, 1), lengths=None) if across else case
        if case.schema.instants and len(np.unique(case.y)) == 1:
            return _as_one_case(case, path, rates)
        if not case.schema.instants and (len(case) > 1 or case.X.ndim != 3):
            raise DataError(f"{path} holds several cases, but each file in a folder must hold one")
        return case


def _as_one_case(rows: Batch, path: Path, rates: CaseRates) -> Batch:
    """The rows of an array or a .wav file."""
    schema, groups = attrs.evolve(rows.schema, instants=False, rate=None), rows.groups
    case = Batch(
        rows.X.T[None],
        rows.y[:1],
        schema,
        [path.name],
        groups=groups if groups is None else groups[:1],
    )
    times = np.arange(len(rows)) / rows.schema.rate if rows.schema.rate else rows.times
    return (
        case
        if times is None
        else rates.apply(case, toolkit.as_seconds(times), np.zeros(1, np.intp))
    )


def _within(name: str, recordings: Any) -> Any:
    """The names of the recordings inside one file."""
    if not np.ndim(recordings):
        return f"{name}:{recordings}"
    names = {inner: f"{name}:{inner}" for inner in set(recordings.tolist())}
    return np.array(list(map(names.__getitem__, recordings.tolist())), object)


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
    return os.path.splitext(path.name.removesuffix(".gz"))[0]  # noqa: PTH122 (much quicker)


def _channel_order(schema: Schema, width: int, first: Schema, wanted: int, path: Path) -> Any:
    """What puts a file's channels in the order of the first file's."""
    if schema.columns == first.columns or not schema.columns or not first.columns:
        if width != wanted:
            raise DataError(
                f"{path} has {width} channel(s), but the first has {wanted}. If each file is a "
                "channel with a row for each case, name the file of labels with labels="
            )
        return slice(None)
    ours, theirs = (list(map(key, found.columns)) for found in (first, schema))
    if sorted(ours) != sorted(theirs):
        raise DataError(
            f"{path} has the channels {quote_list(schema.columns)}, "
            f"but the first file has {quote_list(first.columns)}"
        )
    return [theirs.index(name) for name in ours]

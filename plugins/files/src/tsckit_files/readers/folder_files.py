"""Reads each file of a folder as a case or a recording."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from tsckit import Batch, DataError, Schema, concatenate, notify, toolkit
from tsckit.toolkit import quote_list
from tsckit_files import infer
from tsckit_files.readers.formats import open_file
from tsckit_files.readers.listing import Listing
from tsckit_files.readers.small_files import Run, SmallFiles
from tsckit_files.settings import AUTO, Settings
from tsckit_files.tables.build import label_speller
from tsckit_files.tables.cases import refuse_padding
from tsckit_files.tables.columns import BATCH_VALUES, Coder
from tsckit_files.tables.long import LongCases
from tsckit_files.tables.rates import CaseRates
from tsckit_files.tables.recordings import Recordings, as_batches, blocks_of
from tsckit_files.text.names import key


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
        small, settings = SmallFiles(self.files, self._each), self._each.varied()
        for run in small.runs():
            doubtful = [name for name, vote in agreed.items() if not vote]
            if None not in agreed.values() and run.has_no_values_in(doubtful):
                continue
            for index in run.files:
                settings.layouts = {}  # so that each file is judged afresh
                with open_file(self.files[index], settings, one_case=True) as cases:
                    votes = cases.layout.votes if isinstance(cases, LongCases | Recordings) else {}
                    small.learn(cases, settings)
                for name, vote in votes.items():
                    if vote or agreed.get(name) is None:
                        agreed[name] = vote
                if all(agreed.values()):
                    return agreed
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
        for files, cases in self._read_all(rates):
            if cases.X.ndim == 2:
                yield from self._as_rows(files[0], size)
                return
            first, schema, width = schema is None, schema or cases.schema, width or cases.X.shape[1]
            path = self.files[files[0]]
            X = cases.X[:, _channel_order(cases.schema, cases.X.shape[1], schema, width, path)]
            ragged = schema.ragged or cases.schema.ragged or longest not in (0, X.shape[2])
            values, count, longest = values + X.size, count + len(X), max(longest, X.shape[2])
            refuse_padding(str(self.listing.folder), values, count * width * longest)
            y = [coder(text) if text else -1 for text in self._labels_of(files, cases, written)]
            rate = schema.rate or cases.schema.rate
            if first or (coder.texts, ragged, rate) != (schema.classes, schema.ragged, schema.rate):
                schema = self._schema(schema, classes=coder.texts, ragged=ragged, rate=rate)
            ids = [self.listing.ids[index] for index in files]
            if len(files) > 1 and files[0] == files[-1]:
                ids = [f"{name}:{take}" for take, name in enumerate(ids, 1)]
            named = self.groups
            groups = np.array([named[n] for n in files], object) if named else cases.groups
            lengths = np.full(len(X), X.shape[2]) if cases.lengths is None else cases.lengths
            waiting.append(Batch(X, y, schema, np.array(ids, object), None, lengths, groups=groups))
            held += X.size
            if len(waiting) == size or held > BATCH_VALUES or files[-1] == len(self.files) - 1:
                joined = concatenate(waiting)
                yield from (joined.take(slice(n, n + size)) for n in range(0, len(joined), size))
                waiting, held = [], 0

    def _read_all(self, rates: CaseRates) -> Iterator[tuple[list[int], Batch]]:
        """The cases of one file or of several at a time, with the file of each case."""
        first: Schema | None = None
        small = SmallFiles(self.files, self._each)
        for run in small.runs():
            done = run.files.start
            for cases in self._read_together(run, rates):
                yield list(range(done, done + len(cases))), cases
                done += len(cases)
            for index in range(done, run.files.stop):
                cases = self._read(self.files[index], first, rates, small)
                first = first or cases.schema
                yield [index] * len(cases), cases

    def _read_together(self, run: Run, rates: CaseRates) -> list[Batch]:
        """Nothing if the files must be read one by one, which also finds the one at fault."""
        if (cases := run.cases()) is None:
            return []
        cases.tell, cases.rates = self._tell, rates
        names = [self.files[index].name.partition(".")[0] for index in run.files]
        try:
            return cases.files_together(run.first_lines(), names) or []
        except DataError:
            return []

    def _as_rows(self, index: int, size: int) -> Iterator[Batch]:
        """A file whose label changes is a recording, and so are the others."""
        if index:
            raise DataError(
                f"the label changes along {self.files[index]}, so it is a recording. Add window=32 "
                "or another length to cut the files into windows, or layout=stream for their rows"
            )
        return FolderCases(self.listing, self.settings.varied(layout="stream"), []).batches(size)

    def _labels_of(self, files: list[int], cases: Batch, written: dict[str, str]) -> list[str]:
        labels = []
        for index, own in zip(files, cases.labels.tolist(), strict=True):
            label = self.labels[index] if self.labels else ""
            labels.append(label or own)
            if label and own and written.setdefault(label, own) != own:
                column = cases.schema.layout.get("file", {}).get("label", "y")
                raise DataError(
                    f"{self.files[index]} has the label {own!r}, but another file of {label!r} has "
                    f"{written[label]!r}. Add label={column} to use the labels in the files, "
                    f"or ignore={column} to leave them out"
                )
        return labels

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

    def _read(self, path: Path, first: Schema | None, rates: CaseRates, small: SmallFiles) -> Batch:
        """The case of one file, or its takes; or its rows, if their label changes."""
        with open_file(path, self._settings_after(first), one_case=True) as cases:
            if isinstance(cases, LongCases):
                cases.tell, cases.rates = self._tell, rates
            small.learn(cases, self._each)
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

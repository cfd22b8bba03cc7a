"""Tells a folder's files apart, and finds the Layout of its table of labels."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tsckit import DataError
from tsckit_files.infer.header import Header
from tsckit_files.infer.label_files import RECORDINGS, group_columns
from tsckit_files.infer.names import LABEL_NAMES, role_key
from tsckit_files.infer.sample import Floats
from tsckit_files.layout import Layout
from tsckit_files.settings import Settings
from tsckit_files.text.dialect import tidy

SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".parquet", ".gz", ""}
ARRAY_SUFFIXES = {".npy", ".npz", ".mat"}
SUFFIXES |= ARRAY_SUFFIXES | {".wav", ".jsonl", ".ndjson"}
SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}
SPLIT_SUFFIX = re.compile(rf"[_.-]({'|'.join(SPLITS)})$", re.IGNORECASE)
NAMED_LABEL = re.compile(r"([^\W\d_]+(?:[ _-][^\W\d_]+)*)(?:\..+|[ _-]?\(?\d.*)")
LABEL_TABLE = re.compile(r"(.*[ _-])?(labels?|classes|targets?)", re.IGNORECASE)
DOCUMENTS = {"readme", "license", "licence", "notes"}


def is_label_table(stem: str) -> bool:
    """Whether a file is named as a table of labels."""
    return LABEL_TABLE.fullmatch(stem) is not None


def is_part(path: Path) -> bool:
    """Whether a path inside a folder is named as Spark, Dask and Arrow name parts of one table."""
    keyed = ["=" in folder for folder in path.parts[:-1]]
    numbered = re.match(r"part[.-]\d|[0-9a-f]{32}-\d", path.name) is not None
    return path.suffix == ".parquet" and all(keyed) and (numbered or bool(keyed))


def is_data_file(stem: str, suffix: str) -> bool:
    """Whether a file is named as one that can hold a case."""
    return suffix.lower() in SUFFIXES and stem.lower() not in DOCUMENTS


def has_arrays(suffix: str) -> bool:
    """Whether a file is named as one of NumPy's or MATLAB's arrays."""
    return suffix.lower() in ARRAY_SUFFIXES


def is_no_value(values: Floats, starts: NDArray[np.intp], column: int, layout: Layout) -> bool:
    """Whether a column of joined files is empty, counts in each or is each one's only label."""
    moves, sizes = np.diff(values, append=np.nan), np.diff(starts, append=len(values))
    moves[starts[1:] - 1] = np.nan
    least, most = np.fmin.reduceat(moves, starts), np.fmax.reduceat(moves, starts)
    if np.isnan(values).any() or sizes.min() < 2:
        return bool(np.isnan(values).all())
    if column == layout.label:
        return not (least.any() or most.any())
    return bool(((least > 0) & (most <= (1.5 if column == layout.time else 1.01) * least)).all())


def folder_labels(folders: list[str]) -> list[str]:
    """The labels that the folders holding some files give: none, if they are train and test."""
    labels = [tidy(re.sub(r"^\w+=(?=.)", "", name)) for name in folders]
    return [] if {label.lower() for label in labels} <= SPLITS | {""} else labels


def name_labels(stems: list[str], classes: tuple[str, ...]) -> list[str]:
    """The labels with which all names start, as in walk_03, if they differ or are a model's."""
    labels = [tidy(match[1]) for match in map(NAMED_LABEL.fullmatch, stems) if match]
    telling = not set(classes).isdisjoint(labels) if classes else len(set(labels)) > 1
    return labels if telling and len(labels) == len(stems) else []


def names_files(rows: list[list[str]]) -> bool:
    """Whether a table of labels is meant to list files, and not to go with their rows."""
    listed = any(role_key(name) in RECORDINGS[0] | {"name", "path"} for name in rows[0])
    return listed or any(Path(cell).suffix.lower() in SUFFIXES - {""} for cell in rows[-1][:20])


def channel_name(stem: str) -> str:
    """The channel that a file holds, which is the same in training and test data."""
    return SPLIT_SUFFIX.sub("", stem)


def label_table_layout(
    rows: list[list[str]], known: set[str], settings: Settings, table: Path, folder: Path
) -> Layout:
    """The columns of files, whose `known` names are the ids, and of labels."""
    first = next((n for n, row in enumerate(rows) if known.intersection(row)), None)
    if first is None:
        raise DataError(
            f"{table} names none of the files in {folder}: it has the row "
            f"{','.join(rows[-1] if rows else [])!r}, and a file is called {max(known)!r}"
        )
    names = rows[first - 1] if first else [str(n + 1) for n in range(len(rows[0]))]
    header = Header(names, str(table))
    label = header.given(settings.label, "label")
    if label is None:
        label = header.take(header.usual(LABEL_NAMES, "label", header.free))
    case = header.given(settings.id, "id")
    if case is None:
        listed = (n for n in header.free if n < len(rows[first]) and rows[first][n] in known)
        case = header.take(next(listed, None))
    groups = group_columns(header, settings)
    others = [column for column in header.free if names[column] and column not in groups]
    if case is None or (label is None and len(others) != 1):
        raise DataError(f"{table}: name its columns of files and labels with id= and label=")
    label = others[0] if label is None else label
    return Layout(
        names=tuple(names), named=bool(first), id=case, label=label, groups=groups, first_line=first
    )

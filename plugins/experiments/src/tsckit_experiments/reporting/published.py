"""Reads other people's results: tsml-eval's tables, and folders of tsml results files."""

import csv
import itertools
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tsckit import DataError
from tsckit.toolkit import PathLike

MARK = " (published)"
# tsml-eval's other scores are not defined as tsckit's are.
_TABLE_NAME = re.compile(
    r"(?P<name>.+?)[_ -](?:(?P<balanced>bal(?:anced)?[_ -]?acc(?:uracy)?)|acc(?:uracy)?)"
    r"(?: ?\(\d+\))?\.(?:csv|tsv|txt)",
    re.IGNORECASE,
)
_RESULTS_NAME = re.compile(r"test(?:resample|fold)(\d+)\.csv", re.IGNORECASE)
_RESAMPLE = re.compile(r"(?:(?:resample|fold)[ _]?)?(\d{1,9})", re.IGNORECASE)
_MISSING = ("", "nan", "na", "n/a", "-")
_SEPARATORS = "\t;,| "
_MOST_TITLE_LINES = 20

Scores = dict[str, dict[int, dict[str, float]]]


class _Score(NamedTuple):
    classifier: str
    data: str
    resample: int
    metric: str
    value: float


def data_name(text: str) -> str:
    """The name by which data sets are matched: `a/GunPoint_TRAIN.ts` is `gunpoint`."""
    return re.sub(r"^.*[/\\]|(_train)?(\.[a-z]+)*$", "", text.strip().casefold())


def read_published(paths: Iterable[PathLike]) -> dict[str, Scores]:
    """Each classifier's scores, by `data_name`, resample and metric. Its name ends in MARK."""
    found: dict[str, Scores] = {}
    for given in map(Path, paths):
        for path in _files(given):
            for score in _read(path):
                by_data = found.setdefault(score.classifier + MARK, {})
                scores = by_data.setdefault(score.data, {}).setdefault(score.resample, {})
                if not math.isclose(scores.setdefault(score.metric, score.value), score.value):
                    raise DataError(
                        f"{path} gives {score.classifier} a second, different {score.metric} for "
                        f"resample {score.resample} of {score.data}"
                    )
    return found


def _files(given: Path) -> list[Path]:
    if not given.is_dir():
        return [given]
    files = [
        path
        for path in sorted(given.rglob("*"))
        if (_TABLE_NAME.fullmatch(path.name) or _RESULTS_NAME.fullmatch(path.name))
        and not path.name.startswith(".")  # macOS leaves `._NAME` beside each file
    ]
    if not files:
        raise DataError(
            f"{given} has no published results: no NAME_accuracy.csv, and no "
            "NAME/Predictions/DATA/testResampleN.csv"
        )
    return files


def _read(path: Path) -> list[_Score]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            if results := _RESULTS_NAME.fullmatch(path.name):
                return [_results_file(path, int(results[1]), file)]
            if table := _TABLE_NAME.fullmatch(path.name):
                metric = "balanced_accuracy" if table["balanced"] else "accuracy"
                if scores := list(_table(path, table["name"], metric, file)):
                    return scores
                raise DataError(f"{path} has no scores")
    except OSError as error:
        raise DataError(f"cannot read the published results {path}: {error.strerror}") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise DataError(f"{path} is not a table in UTF-8: save it as CSV in UTF-8") from error
    raise DataError(
        f"the name of {path} must say whose scores it holds, and which, as tsml-eval's do: "
        "NAME_accuracy.csv or NAME_balacc.csv"
    )


def _results_file(path: Path, resample: int, lines: Iterator[str]) -> _Score:
    folders = path.absolute().parts[-4:-1]
    if len(folders) < 3 or folders[1].casefold() != "predictions":
        raise DataError(f"{path} must lie in a folder CLASSIFIER/Predictions/DATA")
    text = next(itertools.islice(lines, 2, None), "").partition(",")[0]
    value = _share(text, f"line 3 of {path}")
    return _Score(folders[0], data_name(folders[2]), resample, "accuracy", value)


def _table(path: Path, classifier: str, metric: str, lines: Iterator[str]) -> Iterator[_Score]:
    head_number, separator, resamples = _heading(path, lines)
    for number, line in enumerate(lines, start=head_number + 1):
        where, cells = f"line {number} of {path}", _cells(line, separator)
        if len(cells) > 1 + len(resamples):
            raise DataError(f"{where} has {len(cells) - 1} scores for {len(resamples)} resamples")
        if cells and not cells[0]:
            raise DataError(f"{where} does not start with the name of a data set")
        for resample, text in zip(resamples, cells[1:], strict=False):
            if text.casefold() not in _MISSING:
                data = data_name(cells[0]).removesuffix("_test")
                yield _Score(classifier, data, resample, metric, _share(text, where))


def _heading(path: Path, lines: Iterator[str]) -> tuple[int, str, list[int]]:
    """The number of the line that lists the resamples, its separator, and those resamples."""
    for number, line in enumerate(itertools.islice(lines, _MOST_TITLE_LINES), start=1):
        for separator in _SEPARATORS:
            found = [_RESAMPLE.fullmatch(cell) for cell in _cells(line, separator)[1:]]
            resamples = [int(match[1]) for match in found if match]
            # From 1 they could be numbers or counts, and a row of ones is a data set's.
            if len(set(resamples)) == len(found) and resamples[:1] == [0]:
                return number, separator, resamples
    raise DataError(
        f"{path} has no heading that numbers its resamples from 0, such as `Resamples:,0,1,2`. "
        "A table of means will not do, since it does not say which resamples they cover"
    )


def _cells(line: str, separator: str) -> list[str]:
    rows = csv.reader([line.rstrip()], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip() for cell in next(rows, [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _share(text: str, where: str) -> float:
    try:
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise DataError(f"{where} has {text[:40]!r}, but an accuracy is a number from 0 to 1")
    return value

"""Writes a results folder's predictions as the results files of tsml and tsml-eval."""

import collections
import itertools
from pathlib import Path

import numpy as np

import tsckit
from tsckit import Predictions, StateError
from tsckit.data import UNLABELLED
from tsckit.results import Cell, ResultsFolder
from tsckit.toolkit import PathLike, format_spec, write_tsml_results
from tsckit_experiments.ownership import require_replaceable
from tsckit_experiments.reporting.comparison_data import ComparisonData
from tsckit_experiments.reporting.file_names import FileNames
from tsckit_experiments.reporting.gathering import gather
from tsckit_experiments.reporting.pairing import OK, Observation


def export_tsml(folder: PathLike, out: PathLike) -> list[Path]:
    """Write OUT/CLASSIFIER/Predictions/DATA/testResampleN.csv, and give the paths.

    With several evaluators, each has a folder of its own in OUT. The format needs probabilities,
    so stream results are left out.
    """
    results, comparisons, evaluators = ResultsFolder(folder), gather(folder), FileNames()
    written: list[Path] = []
    for comparison in comparisons:
        root = Path(out, evaluators.new(comparison.evaluator) if len(comparisons) > 1 else "")
        written += _export(comparison, results, root)
    if left_out := sum(1 for item in comparisons for _ in item.observations()) - len(written):
        tsckit.notify(
            f"{left_out} of {left_out + len(written)} results have no tsml file, since they are "
            "unfinished, damaged, or without probabilities, as a stream's are"
        )
    return written


def _export(comparison: ComparisonData, results: ResultsFolder, root: Path) -> list[Path]:
    rows = list(comparison.observations())
    classifiers, data_sets = (_file_names([it.names[i] for *_, it in rows]) for i in (0, 1))
    by_cell: dict[tuple[str, str, str], dict[int, Observation]] = collections.defaultdict(dict)
    for classifier, data, resample, seen in rows:
        if seen.status == OK and seen.planned:
            by_cell[seen.planned.key, classifiers[classifier], data_sets[data]][resample] = seen
    written = []
    for (key, classifier, data), wanted in by_cell.items():
        try:
            cell = results.cell(key, verify_predictions=True)
        except StateError as error:
            tsckit.notify(str(error))
            continue
        if cell is not None:
            written += _export_cell(cell, wanted, root / classifier / "Predictions" / data)
    return written


def _file_names(labels: list[str]) -> dict[str, str]:
    names = FileNames()
    return {label: names.new(label) for label in dict.fromkeys(labels)}


def _export_cell(cell: Cell, wanted: dict[int, Observation], folder: Path) -> list[Path]:
    written = []
    usable = itertools.takewhile(lambda made: made.proba is not None, cell.predictions())
    by_resample = collections.defaultdict(list)
    for made in usable:
        if (made.y != UNLABELLED).any():
            by_resample[made.resample or 0].append(made)
    for resample, parts in by_resample.items():
        if resample in wanted:
            if any(it.classes != parts[-1].classes[: len(it.classes)] for it in parts):
                raise StateError(f"{cell.path} is damaged: its classes change their order")
            written.append(folder / f"testResample{resample}.csv")
            require_replaceable(written[-1:])
            folder.mkdir(parents=True, exist_ok=True)
            _write(written[-1], cell, resample, wanted[resample].scores, parts)
    return written


def _write(
    path: Path, cell: Cell, resample: int, scores: dict[str, float], parts: list[Predictions]
) -> None:
    labels = parts[-1].classes
    order = np.argsort(labels)
    codes = np.append(np.argsort(order), UNLABELLED)
    y = codes[np.concatenate([made.y for made in parts])]
    predicted = codes[np.concatenate([made.predicted for made in parts])]
    given = (made.proba for made in parts if made.proba is not None)
    proba = np.concatenate([np.pad(p, [(0, 0), (0, len(labels) - p.shape[1])]) for p in given])
    scored = y != UNLABELLED
    write_tsml_results(
        path,
        dataset=path.parent.name,
        classifier=path.parents[2].name,
        split="TEST",
        resample=resample,
        parameters=format_spec(cell.classifier["name"], cell.classifier["params"]),
        classes=sorted(labels),
        y=y[scored],
        predicted=predicted[scored],
        proba=proba[scored][:, order],
        fit_seconds=scores.get("fit_seconds"),
        predict_seconds=scores.get("predict_seconds"),
    )

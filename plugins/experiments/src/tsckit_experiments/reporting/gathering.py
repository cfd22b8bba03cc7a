"""Gathers a results folder into a comparison for each evaluator."""

import collections
import contextlib
from collections.abc import Sequence
from typing import Any

from tsckit import Result, StateError
from tsckit.results import Cell, PlannedCell, ResultsFolder
from tsckit.toolkit import PathLike
from tsckit_experiments.reporting.comparison_data import ComparisonData
from tsckit_experiments.reporting.naming import Names, find_sweeps, name_parts
from tsckit_experiments.reporting.pairing import OK, Observation, Pairing, Repeat


def gather(folder: PathLike) -> list[ComparisonData]:
    """Everything in a results folder, by evaluator."""
    results = ResultsFolder(folder)
    by_evaluator = collections.defaultdict(list)
    for planned in results.slots():
        by_evaluator[planned.evaluator].append(planned)
    if not by_evaluator:
        raise StateError(f"{folder} has no results yet")
    return [_gathered(results, name, cells) for name, cells in by_evaluator.items()]


def _gathered(
    results: ResultsFolder, evaluator: str, cells: Sequence[PlannedCell]
) -> ComparisonData:
    model_records, data_records = _records(results, cells)
    models = _names([(it.classifier_key, it.classifier) for it in cells], model_records)
    data = _names([(it.data_key, it.data) for it in cells], data_records)
    classifiers, data_sets = (list(dict.fromkeys(it.shares.values())) for it in (models, data))
    pairings = {(c, d): Pairing() for d in data_sets for c in classifiers}
    found = ComparisonData(evaluator, classifiers, data_sets, pairings)
    _describe(found, cells, models, data)
    for key, name in models.shares.items():
        if key in model_records:
            found.records.setdefault(name, []).append(model_records[key])
    found.data_records = {data.shares[key]: record for key, record in data_records.items()}
    # The widest cells come first, so that those that they cover are not needed; then the newest.
    declared = any(planned.resamples != (0,) for planned in cells)
    for planned in sorted(cells, key=lambda planned: len(planned.resamples))[::-1]:
        pairing = pairings[models.shares[planned.classifier_key], data.shares[planned.data_key]]
        names = (models.own[planned.classifier_key], data.own[planned.data_key])
        _add(pairing, results, planned, names, declared=declared)
    places = {key: place for place, key in enumerate([*data.own, *models.own])}
    for pairing in pairings.values():
        order = sorted(pairing.observations, key=lambda it: (places[it[0]], places[it[2]], it[1]))
        pairing.observations = {repeat: pairing.observations[repeat] for repeat in order}
        pairing.runs.reverse()
        pairing.streams.reverse()
        pairing.splits = dict(reversed(pairing.splits.items()))
    return found


def _records(
    results: ResultsFolder, cells: Sequence[PlannedCell]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings of each classifier and of each data set, by key, from any cell that has them."""
    models: dict[str, Any] = {}
    data: dict[str, Any] = {}
    for planned in cells:
        if planned.classifier_key not in models or planned.data_key not in data:
            with contextlib.suppress(StateError):  # it is reported when it is read again
                if cell := results.cell(planned.key):
                    models[planned.classifier_key] = cell.classifier
                    data[planned.data_key] = {it: cell.data.get(it) for it in ("train", "test")}
    return models, data


def _names(keys_and_labels: list[tuple[str, str]], records: dict[str, Any]) -> Names:
    labels: dict[str, str] = {}
    for key, label in keys_and_labels:
        labels.setdefault(key, label)
    return name_parts(labels, records)


def _describe(
    found: ComparisonData, cells: Sequence[PlannedCell], models: Names, data: Names
) -> None:
    """Note the sweeps, the further names and the numbers of seeds."""
    model_labels = dict.fromkeys((it.classifier, it.classifier_key) for it in cells)
    data_labels = dict.fromkeys((it.data, it.data_key) for it in cells)
    for labels, names in ((model_labels, models), (data_labels, data)):
        for given, key in labels:
            if given != (used := names.own[key]) and not used.startswith(f"{given} ["):
                found.aliases[given] = used
        counts = collections.Counter(names.shares.values())
        found.seeds |= {name: n for name, n in counts.items() if n > 1}
    found.classifier_sweeps = find_sweeps(
        (label, None, models.shares[key]) for label, key in model_labels
    )
    found.sweeps = find_sweeps(
        dict.fromkeys((it.data, it.sweep[0], data.shares[it.data_key]) for it in cells if it.sweep)
    )


def _add(
    pairing: Pairing,
    results: ResultsFolder,
    planned: PlannedCell,
    names: tuple[str, str],
    *,
    declared: bool,
) -> None:
    def repeat(number: int) -> Repeat:
        return Repeat(planned.data_key, number, planned.classifier_key)

    known = pairing.observations
    wanted = [n for n in planned.resamples if not (it := known.get(repeat(n))) or it.status != OK]
    if not wanted:
        return
    cell, status, reason = _read(results, planned)
    if cell is None or cell.result is None:
        gap = Observation(names, planned, status, {}, cell and cell.seed, reason)
        known |= dict.fromkeys(map(repeat, wanted), gap)
        return
    pairing.add_confusion(cell.result, overlapping=len(wanted) < len(planned.resamples))
    overall, each = _scores(cell.result)
    if not declared and each:  # only the result can say how many repeats there were
        wanted = list(range(len(each)))
        scores = dict(enumerate(each))
    else:
        whole = len(each) == len(planned.resamples)
        scores = dict(zip(planned.resamples, each if whole else [overall], strict=False))
    for n in wanted:
        known[repeat(n)] = Observation(names, planned, OK, scores.get(n, {}), cell.seed)
    if cell.result.split:
        pairing.splits[cell.result.split] = cell.result.speaks_for
    if cell.result.baseline is not None:
        pairing.baselines.append(cell.result.baseline)
    pairing.runs.append(cell.result.curves)
    if cell.result.cost_curves:
        pairing.streams.append(cell.result)
    pairing.n_scored.add(cell.result.n_scored / max(len(each), 1))


def _read(results: ResultsFolder, planned: PlannedCell) -> tuple[Cell | None, str, str]:
    """A cell, with the status and reason that hold if it has no result."""
    try:
        cell = results.cell(planned.key)
    except StateError as error:
        return None, "damaged", str(error)
    return (cell, "failed", cell.error or "") if cell else (None, "missing", "it has not run yet")


def _scores(result: Result) -> tuple[dict[str, float], list[dict[str, float]]]:
    """The overall scores, and each resample's, with the overall one for any that it lacks."""
    seconds = {f"{name}_seconds": value for name, value in result.seconds.items()}
    overall = result.metrics | seconds
    return overall, [overall | each for each in result.resamples]

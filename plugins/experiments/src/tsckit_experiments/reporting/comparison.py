"""Gathers a results folder into classifiers x data sets x resamples, gaps included."""

import collections
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from tsckit import Result, StateError
from tsckit.data import Array, Floats
from tsckit.results import Cell, PlannedCell, ResultsFolder
from tsckit.toolkit import PathLike

OK = "ok"
# Means that differ only by the order of their sums must count as ties.
DECIMALS = 12


class Observation(NamedTuple):
    """One resample. `status` is ok, failed, damaged or missing; `scores` has the timings too."""

    planned: PlannedCell
    status: str
    scores: dict[str, float]
    seed: object = None
    reason: str = ""


@attrs.define
class Pairing:
    """One classifier on one data set."""

    observations: dict[int, Observation] = attrs.field(factory=dict)
    classes: tuple[str, ...] = ()
    confusion: Array | None = None
    curves: dict[str, Array] = attrs.field(factory=dict)

    @property
    def n_done(self) -> int:
        """How many of its resamples have a result."""
        return sum(item.status == OK for item in self.observations.values())

    @property
    def complete(self) -> bool:
        """Whether every resample that was asked for has a result."""
        return 0 < self.n_done == len(self.observations)

    def values(self, score: str) -> list[float]:
        """A score on each resample, NaN where there is none."""
        return [item.scores.get(score, math.nan) for item in self.observations.values()]

    def mean(self, score: str) -> float:
        """The mean over the resamples: NaN unless all have that score."""
        values = self.values(score)
        return round(sum(values) / len(values), DECIMALS) if values else math.nan


class ScoreTable(NamedTuple):
    """Mean scores, data sets x classifiers, with no gap."""

    classifiers: list[str]
    data_sets: list[str]
    means: Floats


@attrs.define
class Comparison:
    """Everything that one evaluator scored.

    Attributes:
        evaluator: Its spec.
        classifiers: Their names, in the order of the plans.
        data_sets: Likewise.
        pairings: By (classifier, data set); empty where none was asked for.
        sweeps: For each (base, swept names), the data sets by their swept values.
        aliases: Further names for the same classifier or data, and the name that is used.
        records: Each classifier's settings and version.
    """

    evaluator: str
    classifiers: list[str]
    data_sets: list[str]
    pairings: dict[tuple[str, str], Pairing]
    sweeps: dict[tuple[str, str], dict[str, str]] = attrs.field(factory=dict)
    aliases: dict[str, str] = attrs.field(factory=dict)
    records: dict[str, dict[str, Any]] = attrs.field(factory=dict)

    def observations(self) -> Iterator[tuple[str, str, int, Observation]]:
        """Each (classifier, data set, resample, observation)."""
        for (classifier, data), pairing in self.pairings.items():
            for resample, observation in sorted(pairing.observations.items()):
                yield classifier, data, resample, observation

    def score_names(self) -> list[str]:
        """The metrics, and the timings, which end in `_seconds`."""
        return list(dict.fromkeys(name for *_, it in self.observations() for name in it.scores))

    def table(self, score: str = "accuracy") -> ScoreTable:
        """The part that can be compared fairly.

        It has the classifiers that finished some data set, and the data sets on which all of those
        have that score for the same resamples.
        """
        classifiers = [
            classifier
            for classifier in self.classifiers
            if any(self.pairings[classifier, data].complete for data in self.data_sets)
        ]
        rows = {}
        for data in self.data_sets:
            pairings = [self.pairings[classifier, data] for classifier in classifiers]
            means = [pairing.mean(score) for pairing in pairings]
            alike = len({frozenset(pairing.observations) for pairing in pairings}) == 1
            if alike and all(map(math.isfinite, means)):
                rows[data] = means
        shape = (len(rows), len(classifiers))
        return ScoreTable(classifiers, list(rows), np.reshape(list(rows.values()), shape))

    def means(self, table: ScoreTable, score: str) -> Floats:
        """Another score, for the same data sets and classifiers."""
        return np.reshape(
            [self.pairings[c, d].mean(score) for d in table.data_sets for c in table.classifiers],
            table.means.shape,
        )


def compare(folder: PathLike) -> list[Comparison]:
    """Read a results folder: one Comparison for each evaluator that was used."""
    results = ResultsFolder(folder)
    by_evaluator = collections.defaultdict(list)
    for planned in results.slots():
        by_evaluator[planned.evaluator].append(planned)
    if not by_evaluator:
        raise StateError(f"{folder} has no results yet")
    return [_gathered(results, name, cells) for name, cells in by_evaluator.items()]


def _gathered(results: ResultsFolder, evaluator: str, cells: Sequence[PlannedCell]) -> Comparison:
    classifiers = _names((planned.classifier_key, planned.classifier) for planned in cells)
    data_sets = _names((planned.data_key, planned.data) for planned in cells)
    pairings = {(c, d): Pairing() for d in data_sets.values() for c in classifiers.values()}
    found = Comparison(evaluator, [*classifiers.values()], [*data_sets.values()], pairings)
    for planned in cells:
        classifier, data = classifiers[planned.classifier_key], data_sets[planned.data_key]
        for given, used in ((planned.classifier, classifier), (planned.data, data)):
            if given != used and not used.startswith(f"{given} ["):
                found.aliases[given] = used
        if planned.sweep:
            found.sweeps.setdefault(planned.sweep[:2], {})[planned.sweep[2]] = data
    # The widest cells come first, so that those that they cover are not needed; then the newest.
    declared = any(planned.resamples != (0,) for planned in cells)
    records = {}
    for planned in sorted(cells, key=lambda planned: len(planned.resamples))[::-1]:
        classifier, data = classifiers[planned.classifier_key], data_sets[planned.data_key]
        if cell := _add(pairings[classifier, data], results, planned, declared=declared):
            records[classifier] = cell.classifier
    for pairing in pairings.values():
        pairing.observations = dict(sorted(pairing.observations.items()))
    found.records = {name: records[name] for name in found.classifiers if name in records}
    return found


def _names(keys_and_labels: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A name for each key. Different things that were given one name are told apart."""
    labels: dict[str, str] = {}
    for key, label in keys_and_labels:
        labels.setdefault(key, label)
    uses = collections.Counter(labels.values())
    return {key: f"{it} [{key[:6]}]" if uses[it] > 1 else it for key, it in labels.items()}


def _add(
    pairing: Pairing, results: ResultsFolder, planned: PlannedCell, *, declared: bool
) -> Cell | None:
    known = pairing.observations
    wanted = [n for n in planned.resamples if n not in known or known[n].status != OK]
    if not wanted:
        return None
    cell, status, reason = None, "missing", "it has not run yet"
    try:
        if cell := results.cell(planned.key):
            status, reason = "failed", cell.error or ""
    except StateError as error:
        status, reason = "damaged", str(error)
    if cell is None or cell.result is None:
        known |= dict.fromkeys(wanted, Observation(planned, status, {}, cell and cell.seed, reason))
        return cell
    _add_confusion(pairing, cell.result, overlapping=len(wanted) < len(planned.resamples))
    overall, each = _scores(cell.result)
    if not declared and each:  # only the result can say how many repeats there were
        wanted = list(range(len(each)))
        scores = dict(enumerate(each))
    else:
        whole = len(each) == len(planned.resamples)
        scores = dict(zip(planned.resamples, each if whole else [overall], strict=False))
    known |= {n: Observation(planned, OK, scores.get(n, {}), cell.seed) for n in wanted}
    pairing.curves = cell.result.curves
    return cell


def _scores(result: Result) -> tuple[dict[str, float], list[dict[str, float]]]:
    """The overall scores, and each resample's, with the overall one for any that it lacks."""
    seconds = {f"{name}_seconds": value for name, value in result.seconds.items()}
    overall = result.metrics | seconds
    return overall, [overall | each for each in result.resamples]


def _add_confusion(pairing: Pairing, result: Result, *, overlapping: bool) -> None:
    """There is no matrix unless it counts each resample exactly once."""
    if not pairing.n_done:
        pairing.classes, pairing.confusion = result.classes, result.confusion
    elif overlapping or result.confusion is None or pairing.classes != result.classes:
        pairing.confusion = None
    elif pairing.confusion is not None and pairing.confusion.shape == result.confusion.shape:
        pairing.confusion = pairing.confusion + result.confusion

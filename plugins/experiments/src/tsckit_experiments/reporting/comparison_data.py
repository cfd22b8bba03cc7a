"""Classifiers x data sets x repeats, gaps included."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np

from tsckit.data import Floats
from tsckit_experiments.reporting.naming import Sweep
from tsckit_experiments.reporting.pairing import Observation, Pairing


class ScoreTable(NamedTuple):
    """Mean scores, data sets x classifiers, with no gap."""

    classifiers: list[str]
    data_sets: list[str]
    means: Floats


@attrs.define(repr=False)
class ComparisonData:
    """Everything that one evaluator scored. What differs only in its seeds counts as one.

    Attributes:
        evaluator: Its spec.
        classifiers: Their names, in the order of the plans.
        data_sets: Likewise.
        pairings: By (classifier, data set); empty where none was asked for.
        sweeps: The sweeps over data sets.
        classifier_sweeps: Those over classifiers.
        aliases: Further names for the same classifier or data, and the name that is used.
        seeds: The number of seeds of each classifier or data set that has several.
        records: Each classifier's settings and version, for each of its seeds.
        data_records: Those of each data set's `train` and any `test` source.
        published: The classifiers whose results were read from other people's files.
        notes: What was left out on request.
        warnings: What must be known about the published results.
        selection: The classifiers that were picked or added, on which files' names depend.
    """

    evaluator: str
    classifiers: list[str]
    data_sets: list[str]
    pairings: dict[tuple[str, str], Pairing]
    sweeps: list[Sweep] = attrs.field(factory=list)
    classifier_sweeps: list[Sweep] = attrs.field(factory=list)
    aliases: dict[str, str] = attrs.field(factory=dict)
    seeds: dict[str, int] = attrs.field(factory=dict)
    records: dict[str, list[dict[str, Any]]] = attrs.field(factory=dict)
    data_records: dict[str, dict[str, Any]] = attrs.field(factory=dict)
    published: list[str] = attrs.field(factory=list)
    notes: list[str] = attrs.field(factory=list)
    warnings: list[str] = attrs.field(factory=list)
    selection: tuple[str, ...] = ()

    def observations(self) -> Iterator[tuple[str, str, int, Observation]]:
        """Each (classifier, data set, resample, observation). These names keep their seeds."""
        for pairing in self.pairings.values():
            for repeat, observation in pairing.observations.items():
                yield *observation.names, repeat.resample, observation

    def score_names(self) -> list[str]:
        """The metrics, and the timings, which end in `_seconds`."""
        return list(dict.fromkeys(name for *_, it in self.observations() for name in it.scores))

    def table(self, score: str = "accuracy") -> ScoreTable:
        """The part that can be compared fairly.

        It has the classifiers that finished some data set, and the data sets on which all of those
        have that score for the same resamples and the same seeds of the data.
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
            if len({it.samples for it in pairings}) == 1 and all(map(math.isfinite, means)):
                rows[data] = means
        shape = (len(rows), len(classifiers))
        return ScoreTable(classifiers, list(rows), np.reshape(list(rows.values()), shape))

    def means(self, table: ScoreTable, score: str) -> Floats:
        """Another score, for the same data sets and classifiers."""
        return np.reshape(
            [self.pairings[c, d].mean(score) for d in table.data_sets for c in table.classifiers],
            table.means.shape,
        )

    def split(self, data: str) -> tuple[str, str]:
        """How a data set was split, and what its scores speak for. Old results say neither."""
        splits = [it for c in self.classifiers for it in self.pairings[c, data].splits.items()]
        # A plan has a cell for each resample, and each knows only of itself.
        names = dict.fromkeys(re.sub(r"^1 resample\b", "resamples", name) for name, _ in splits)
        return " and ".join(names), " or ".join(dict.fromkeys(it for _, it in splits if it))

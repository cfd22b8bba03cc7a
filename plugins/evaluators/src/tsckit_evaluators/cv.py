"""The `cv` evaluator."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import tsckit
from tsckit import Batch, Classifier, Result, Sink, Source, param, rules
from tsckit.data import Array
from tsckit.toolkit import Split
from tsckit_evaluators.given_folds import GivenFolds, is_splitter
from tsckit_evaluators.probabilities import Probabilities, empty_probabilities, pieces
from tsckit_evaluators.splits import SPLIT, SPLIT_HELP, check_split, divisible, splitter_of
from tsckit_evaluators.tally import Resamples, Tally
from tsckit_evaluators.trials import Trial, needs_proba, run_trial

_FOLDS = 5
_SPLIT_OR_SPLITTER = SPLIT._replace(
    wanted=f"{SPLIT.wanted}, or in Python a scikit-learn splitter",
    accepts=lambda value: SPLIT.accepts(value) or is_splitter(value),
)


@tsckit.define
class CrossValidation(tsckit.Evaluator):
    """Cross-validation that keeps groups and overlapping cases on one side, and is stratified.

    Each case is predicted once; times are sums over folds.
    """

    folds: int = param(
        _FOLDS,
        "The number of folds; with fewer cases or groups, each is left out in turn.",
        rules.integer(2),
        bare=True,
    )
    split: Any = param("auto", SPLIT_HELP, _SPLIT_OR_SPLITTER)
    random_state: int | None = param(0, "Seeds the division into folds.", rules.seed)

    def check(self, classifiers: Sequence[Classifier], data: Source, test: Source | None) -> None:
        """Refuse test data and settings that would be ignored."""
        if test is not None:
            raise tsckit.ParameterError("cv takes no test data: use holdout or resample")
        if is_splitter(self.split) and self.folds != _FOLDS:
            raise tsckit.ParameterError("cv: a splitter makes its own folds, so leave out folds=")

    def _evaluate(
        self,
        classifiers: Sequence[Classifier],
        data: Source,
        test: Source | None,
        sink: Sink | None,
    ) -> list[Result]:
        cases, split = self._divide(data)
        for classifier in classifiers:
            classifier.check_data(cases)
        results = []
        for position, classifier in enumerate(classifiers):
            trials = _each_fold(classifier, cases, split, keep_proba=needs_proba(sink))
            scored: Resamples | Tally
            if isinstance(split, GivenFolds) and split.repeats_cases:
                scored = Resamples()
                for number, (_, trial) in enumerate(trials):
                    trial.tell(sink, position, number)
                    scored.add(trial)
            else:
                trial = _joined(trials, cases, keep_proba=needs_proba(sink))
                trial.tell(sink, position)
                scored = Tally.of(trial)
            words = (split.name, split.speaks_for)
            results.append(scored.result(classifier.spec, data.title, self.spec, words))
        return results

    def _divide(self, data: Source) -> tuple[Batch, Split | GivenFolds]:
        everything = data.read()
        cases = divisible(everything, data.title)
        if is_splitter(self.split):
            return cases, GivenFolds(self.split, everything)
        splitter = splitter_of(cases, self.split)
        split = splitter.folds(self.folds, tsckit.resolve_seed(self.random_state))
        check_split(split, splitter.method, cases, data.title)
        return cases, split


def _each_fold(
    classifier: Classifier, cases: Batch, split: Split | GivenFolds, *, keep_proba: bool
) -> Iterator[tuple[Array, Trial]]:
    with tsckit.progress(f"Folds of {classifier.name}", len(split)) as bar:
        for number, (train, test) in enumerate(split):
            model = classifier.clone(f"fold{number}")
            trial = run_trial(model, cases.take(train), cases.take(test), keep_proba=keep_proba)
            yield test, trial
            bar.update(number + 1)


def _joined(trials: Iterator[tuple[Array, Trial]], cases: Batch, *, keep_proba: bool) -> Trial:
    """Each tested case's prediction by the model that did not see it, in the order of the data."""
    classes = tuple(sorted(cases.schema.classes))
    predicted = np.full(len(cases), -1, dtype=np.int32)
    chances = np.empty(len(cases))
    proba = empty_probabilities(len(cases), len(classes)) if keep_proba else None
    seconds = {"fit": 0.0, "predict": 0.0}
    for rows, trial in trials:
        predicted[rows], chances[rows] = trial.predicted, trial.chances
        if proba is not None and trial.proba is not None:
            places = np.arange(len(cases))[rows]
            for piece in pieces(len(places), len(classes)):
                proba[places[piece]] = trial.proba[piece]
        seconds = {key: total + trial.seconds[key] for key, total in seconds.items()}
    if not (tested := predicted >= 0).all():
        cases = cases.replace(X=np.empty((len(cases), 0))).take(tested)  # the values are not needed
        predicted, chances = predicted[tested], chances[tested]
        proba = None if proba is None else _taken(proba, np.flatnonzero(tested), len(classes))
    y = tsckit.recode(cases.y, cases.schema.classes, classes)[0]
    return Trial(cases, classes, y, predicted, chances, proba, seconds)


def _taken(proba: Probabilities, rows: Array, n_classes: int) -> Probabilities:
    taken = empty_probabilities(len(rows), n_classes)
    for piece in pieces(len(rows), n_classes):
        taken[piece] = proba[rows[piece]]
    return taken

"""The `cv` evaluator."""

from collections.abc import Sequence

import numpy as np

import tsckit
from tsckit import Batch, Classifier, Result, Sink, Source, param, rules
from tsckit.data import Array
from tsckit.toolkit import Stratified
from tsckit_evaluators.splits import divisible
from tsckit_evaluators.trials import Trial, result_of, run_trial, score_trial


@tsckit.define
class CrossValidation(tsckit.Evaluator):
    """Stratified cross-validation. Each case is predicted once; times are sums over folds."""

    folds: int = param(
        5,
        "The number of folds; with fewer cases, each is left out in turn.",
        rules.integer(2),
        bare=True,
    )
    random_state: int | None = param(0, "Seeds the division into folds.", rules.seed)

    def check(self, classifiers: Sequence[Classifier], data: Source, test: Source | None) -> None:
        """Refuse test data, which would be ignored."""
        if test is not None:
            raise tsckit.ParameterError("cv takes no test data: use holdout or resample")

    def _evaluate(
        self,
        classifiers: Sequence[Classifier],
        data: Source,
        test: Source | None,
        sink: Sink | None,
    ) -> list[Result]:
        cases = divisible(data.read(), data.title)
        for classifier in classifiers:
            classifier.check_data(cases)
        fold = Stratified(cases.y, tsckit.resolve_seed(self.random_state)).folds(self.folds)
        results = []
        for position, classifier in enumerate(classifiers):
            trial = _out_of_fold(classifier, cases, fold, keep_proba=bool(sink))
            if sink:
                sink(trial.predictions(position))
            results.append(result_of([score_trial(trial)], classifier.spec, data.title, self.spec))
        return results


def _out_of_fold(classifier: Classifier, cases: Batch, fold: Array, *, keep_proba: bool) -> Trial:
    """Each case's prediction by the model that did not see it, in the order of the data."""
    classes = tuple(sorted(cases.schema.classes))
    predicted = np.empty(len(cases), dtype=np.int32)
    chances = np.empty(len(cases))
    proba = np.empty((len(cases), len(classes))) if keep_proba else None
    seconds = {"fit": 0.0, "predict": 0.0}
    folds = int(fold.max()) + 1
    with tsckit.progress(f"Folds of {classifier.name}", folds) as bar:
        for number in range(folds):
            held_out = fold == number
            model = classifier.clone(f"fold{number}")
            train, test = cases.take(~held_out), cases.take(held_out)
            trial = run_trial(model, train, test, keep_proba=keep_proba)
            predicted[held_out], chances[held_out] = trial.predicted, trial.chances
            if proba is not None:
                proba[held_out] = trial.proba
            seconds = {key: total + trial.seconds[key] for key, total in seconds.items()}
            bar.update(number + 1)
    return Trial(cases, classes, predicted, chances, proba, seconds)

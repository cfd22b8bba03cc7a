"""The `resample` evaluator."""

from collections.abc import Sequence

import numpy as np

import tsckit
from tsckit import Classifier, Result, Sink, Source, param, rules
from tsckit.data import drop_unlabelled, join
from tsckit_evaluators.holdout import Holdout
from tsckit_evaluators.resamplers import resample_rows
from tsckit_evaluators.splits import divisible
from tsckit_evaluators.trials import TrialScores, result_of, run_trial, score_trial


@tsckit.define
class Resample(Holdout):
    """Holdout on stratified resamples of the training and test cases. Scores and times are means.

    Resample 0 is the split as given. Resample r adds r to a classifier's `random_state`.
    """

    resample_params = ("first", "n")

    n: int = param(30, "The number of resamples.", rules.integer(1, 100_000), bare=True)
    first: int = param(
        0, "The number of the first resample; 0 is the split as given.", rules.integer(0, 2**31)
    )
    method: str = param(
        "java",
        "Whose shuffle: tsml's, which the published 112-data-set results use, or aeon's.",
        rules.choice("java", "python"),
    )

    def _evaluate(
        self,
        classifiers: Sequence[Classifier],
        data: Source,
        test: Source | None,
        sink: Sink | None,
    ) -> list[Result]:
        train, unseen = map(drop_unlabelled, self._read(classifiers, data, test))
        # Tables of different widths join in one way as series, and in another as features.
        joined = {
            kind: divisible(join(train, unseen, time_steps=kind == "series"), data.title)
            for kind in {classifier.takes.kind for classifier in classifiers}
        }
        scored: list[list[TrialScores]] = [[] for _ in classifiers]
        with tsckit.progress("Resamples", self.n) as bar:
            for number in range(self.first, self.first + self.n):
                train_rows, test_rows = resample_rows(
                    next(iter(joined.values())), len(train), number, self.method
                )
                for position, classifier in enumerate(classifiers):
                    cases = joined[classifier.takes.kind]
                    held_out = cases.take(test_rows)
                    # The resamplers group cases by class, which would mislead an online learner.
                    online = isinstance(classifier, tsckit.OnlineClassifier)
                    shown = cases.take(np.sort(train_rows) if online else train_rows)
                    model = _for_resample(classifier, number)
                    trial = run_trial(model, shown, held_out, keep_proba=bool(sink))
                    if sink:
                        sink(trial.predictions(position, number))
                    scored[position].append(score_trial(trial))
                bar.update(number - self.first + 1)
        return [
            result_of(its_scores, classifier.spec, data.title, self.spec)
            for classifier, its_scores in zip(classifiers, scored, strict=True)
        ]


def _for_resample(classifier: Classifier, number: int) -> Classifier:
    model = classifier.clone(f"resample{number}")
    params = model.get_params(deep=False)
    if "random_state" in params:
        seed = params["random_state"]
        model.set_params(random_state=number + (0 if seed is None else tsckit.resolve_seed(seed)))
    return model

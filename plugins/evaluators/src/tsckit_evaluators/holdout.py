"""The `holdout` evaluator."""

from collections.abc import Sequence

import tsckit
from tsckit import Batch, Classifier, Result, Sink, Source, param, rules
from tsckit_evaluators.splits import read_train_and_test
from tsckit_evaluators.trials import report_unseen_classes, result_of, run_trial, score_trial


@tsckit.define
class Holdout(tsckit.Evaluator):
    """Train once, and score on test data."""

    test_size: float = param(
        0.3,
        "The share of each class to hold out when there is no test data.",
        rules.real(above=0, below=1),
    )
    random_state: int | None = param(0, "Seeds the choice of those cases.", rules.seed)

    def _evaluate(
        self,
        classifiers: Sequence[Classifier],
        data: Source,
        test: Source | None,
        sink: Sink | None,
    ) -> list[Result]:
        train, unseen = self._read(classifiers, data, test)
        results = []
        for position, classifier in enumerate(classifiers):
            trial = run_trial(classifier.clone(), train, unseen, keep_proba=bool(sink))
            if sink:
                sink(trial.predictions(position))
            results.append(result_of([score_trial(trial)], classifier.spec, data.title, self.spec))
        return results

    def _read(
        self, classifiers: Sequence[Classifier], data: Source, test: Source | None
    ) -> tuple[Batch, Batch]:
        """Read both parts, and refuse unsuitable data before any classifier trains."""
        seed = tsckit.resolve_seed(self.random_state)
        train, unseen = read_train_and_test(data, test, self.test_size, seed)
        for classifier in classifiers:
            classifier.check_data(train, unseen)
        report_unseen_classes(train, unseen)
        return train, unseen

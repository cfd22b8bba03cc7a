"""The `holdout` evaluator."""

from collections.abc import Sequence

import tsckit
from tsckit import Classifier, Result, Sink, Source, param, rules
from tsckit.data import UNLABELLED
from tsckit_evaluators.splits import (
    SPLIT,
    SPLIT_HELP,
    Parts,
    divisible,
    held_out_parts,
    read_given_parts,
    splitter_of,
)
from tsckit_evaluators.tally import Tally
from tsckit_evaluators.trials import needs_proba, present_classes, report_unseen_classes, run_trial


@tsckit.define
class Holdout(tsckit.Evaluator):
    """Train once, and score on test data."""

    test_size: float = param(
        0.3,
        "The share of each class to hold out when there is no test data.",
        rules.real(above=0, below=1),
    )
    split: str = param("auto", SPLIT_HELP, SPLIT)
    random_state: int | None = param(0, "Seeds the choice of those cases.", rules.seed)

    def check(self, classifiers: Sequence[Classifier], data: Source, test: Source | None) -> None:
        """Refuse a way of dividing the data when there is nothing to divide."""
        if self.split != "auto" and (test or data.test_split()):
            raise tsckit.ParameterError(
                f"holdout: split={self.split} would do nothing, since the test data is given"
            )

    def _evaluate(
        self,
        classifiers: Sequence[Classifier],
        data: Source,
        test: Source | None,
        sink: Sink | None,
    ) -> list[Result]:
        if test := test or data.test_split():
            parts = read_given_parts(data, test)
        else:
            cases, seed = divisible(data.read(), data.title), tsckit.resolve_seed(self.random_state)
            splitter = splitter_of(cases, self.split)
            parts = held_out_parts(cases, splitter, self.test_size, seed, data.title)
            how = ", chosen at random by class" * (splitter.method == "random")
            tsckit.notify(f"holding out {len(parts.test)} of {len(cases)} cases{how}")
            del cases, splitter  # both parts are copies
        check_parts(classifiers, parts)
        results = []
        for position, classifier in enumerate(classifiers):
            trial = run_trial(
                classifier.clone(), parts.train, parts.test, keep_proba=needs_proba(sink)
            )
            trial.tell(sink, position)
            words = (parts.name, parts.speaks_for)
            results.append(Tally.of(trial).result(classifier.spec, data.title, self.spec, words))
        return results


def check_parts(classifiers: Sequence[Classifier], parts: Parts) -> None:
    """Refuse unsuitable data before any classifier trains."""
    test = parts.test
    if test.schema.window:  # an unlabelled window that is too empty just gets no prediction
        test = test.take(test.y != UNLABELLED)
    for classifier in classifiers:
        classifier.check_data(parts.train, test)
    report_unseen_classes(present_classes(parts.train), present_classes(parts.test))

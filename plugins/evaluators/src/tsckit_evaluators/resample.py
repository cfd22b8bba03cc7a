"""The `resample` evaluator."""

from collections.abc import Sequence

import numpy as np

import tsckit
from tsckit import Batch, Classifier, DataError, Result, Sink, Source, param, rules
from tsckit.data import Array, drop_unlabelled, join
from tsckit.toolkit import Splitter
from tsckit_evaluators.holdout import Holdout, check_parts
from tsckit_evaluators.resamplers import resample_rows
from tsckit_evaluators.splits import (
    check_split,
    divisible,
    held_out_parts,
    read_given_parts,
    splitter_of,
)
from tsckit_evaluators.tally import Resamples
from tsckit_evaluators.trials import needs_proba, run_trial


@tsckit.define
class Resample(Holdout):
    """Holdout on stratified resamples of the training and test cases. Scores and times are means.

    Resample 0 is the split as given. Resample r adds r to a classifier's `random_state`.
    Groups and recordings stay whole.
    """

    resample_params = ("first", "n")

    split: str = param(
        "auto",
        "How cases are divided: auto keeps groups and recordings whole; random shuffles them all; "
        "groups insists on whole groups.",
        rules.choice("auto", "random", "groups"),
    )
    n: int = param(30, "The number of resamples.", rules.integer(1, 100_000), bare=True)
    first: int = param(
        0, "The number of the first resample; 0 is the split as given.", rules.integer(0, 2**31)
    )
    method: str = param(
        "java",
        "Whose shuffle: tsml's, which the published 112-data-set results use, or aeon's.",
        rules.choice("java", "python"),
    )

    def check(self, classifiers: Sequence[Classifier], data: Source, test: Source | None) -> None:
        """Accept anything: unlike holdout, it divides given test data anew."""

    def _evaluate(
        self,
        classifiers: Sequence[Classifier],
        data: Source,
        test: Source | None,
        sink: Sink | None,
    ) -> list[Result]:
        pool = _Pool(self, classifiers, data, test or data.test_split())
        scored = [Resamples() for _ in classifiers]
        with tsckit.progress("Resamples", self.n) as bar:
            for number in range(self.first, self.first + self.n):
                train_rows, test_rows = pool.rows(number)
                for position, classifier in enumerate(classifiers):
                    cases = pool.by_kind[classifier.takes.kind]
                    held_out = cases.take(test_rows)
                    # The resamplers group cases by class, which would mislead an online learner.
                    online = isinstance(classifier, tsckit.OnlineClassifier)
                    shown = cases.take(np.sort(train_rows) if online else train_rows)
                    model = _for_resample(classifier, number)
                    trial = run_trial(model, shown, held_out, keep_proba=needs_proba(sink))
                    trial.tell(sink, position, number)
                    scored[position].add(trial)
                bar.update(number - self.first + 1)
        words = pool.words(range(self.first, self.first + self.n))
        return [
            its_scores.result(classifier.spec, data.title, self.spec, words)
            for classifier, its_scores in zip(classifiers, scored, strict=True)
        ]


class _Pool:
    """All the cases, and the part of them that each resample trains on."""

    _cases: Batch
    _splitter: Splitter

    def __init__(
        self,
        settings: Resample,
        classifiers: Sequence[Classifier],
        data: Source,
        test: Source | None,
    ) -> None:
        self._method, self._title, self._given = settings.method, data.title, test is not None
        self._seed, self._share = tsckit.resolve_seed(settings.random_state), settings.test_size
        kinds = {classifier.takes.kind for classifier in classifiers}
        if test:
            parts = read_given_parts(data, test)
        else:
            self._take(divisible(data.read(), data.title), settings.split)
            parts = held_out_parts(self._cases, self._splitter, self._share, self._seed, data.title)
        check_parts(classifiers, parts)
        train, unseen = drop_unlabelled(parts.train), drop_unlabelled(parts.test)
        self._n_train, self._first_words = len(train), (parts.name, parts.speaks_for)
        if not test and self._splitter.method == "groups":
            self.by_kind = dict.fromkeys(kinds, self._cases)
            return
        # Tables of different widths join in one way as series, and in another as features.
        self.by_kind = {
            kind: divisible(join(train, unseen, time_steps=kind == "series"), data.title)
            for kind in kinds
        }
        self._cases = next(iter(self.by_kind.values()))
        if test:
            self._share = len(unseen) / len(self._cases)
            self._take(self._cases, settings.split)

    def rows(self, number: int) -> tuple[Array, Array]:
        """The training and test positions of a resample."""
        if self._splitter.method == "random" or (self._given and number == 0):
            return resample_rows(self._cases, self._n_train, number, self._method)
        split = self._splitter.hold_out(self._share, self._seed + number)
        check_split(split, "groups", self._cases, self._title)
        ((train, test),) = split
        return np.flatnonzero(train), np.flatnonzero(test)

    def words(self, numbers: range) -> tuple[str, str]:
        """The name of the split that those resamples make, and what it speaks for."""
        if numbers == range(1):
            return self._first_words
        name = f"{len(numbers)} resample{'s' * (len(numbers) > 1)} of {self._splitter.made_of}"
        if self._given and 0 in numbers:
            name += f"; the first is {self._first_words[0]}"
        return name, self._splitter.speaks_for

    def _take(self, cases: Batch, split: str) -> None:
        self._cases = cases
        self._splitter = splitter_of(cases, split)
        if self._splitter.method == "blocks":
            raise DataError(
                f"resample cannot divide {self._title} fairly, since some class lies in a single "
                "recording or run of overlapping cases: use cv, which tests blocks of time, or "
                "resample:split=random to shuffle them anyway"
            )


def _for_resample(classifier: Classifier, number: int) -> Classifier:
    model = classifier.clone(f"resample{number}")
    params = model.get_params(deep=False)
    if "random_state" in params:
        seed = params["random_state"]
        model.set_params(random_state=number + (0 if seed is None else tsckit.resolve_seed(seed)))
    return model

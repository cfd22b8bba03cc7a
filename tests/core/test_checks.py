"""Every conformance check is proved by a faulty part that it catches."""

import copy
import itertools

import attrs
import numpy as np
import pytest

import tsckit
from tests.toys import Lookup, Majority, Nearest, Waves
from tsckit.checks import classifiers, evaluators, online, sources
from tsckit.scaffold import classifier, evaluator, online as online_example, source

Centroid, Running, Split = classifier.Example, online_example.Example, evaluator.Example
FAULTS = {}
counter = itertools.count()


def breaks(name):
    def record(cls):
        FAULTS[name] = tsckit.register(f"breaks_{name}", cls)
        return cls

    return record


@breaks("probabilities_are_finite_and_sum_to_one")
class Overflowing(Centroid):
    def _predict_proba(self, data):
        return np.where(data.X.max() > 1e3, np.nan, super()._predict_proba(data))


@breaks("probabilities_follow_classes")
class Rolled(Centroid):
    def _predict_proba(self, data):
        return np.roll(super()._predict_proba(data), 1, axis=1)


@breaks("predict_agrees_with_probabilities")
class Contrary(Centroid):
    def _predict(self, data):
        return self._predict_proba(data).argmin(axis=1)


@breaks("labels_come_back_as_given")
class Stringly(Centroid):
    def predict(self, X):
        return super().predict(X).astype(str)


@breaks("inputs_are_not_changed")
class Centring(Centroid):
    def fit(self, X, y):
        X -= X.mean()
        return super().fit(X, y)


@breaks("inputs_are_not_aliased")
class Borrowing(Nearest):
    def _fit(self, data):
        self.cases_, self.codes_ = data.X, data.y


@breaks("predicting_changes_nothing")
class Drifting(Centroid):
    def _predict_proba(self, data):
        self.centroids_ = self.centroids_ + 1
        return super()._predict_proba(data)


@breaks("batch_equals_row_by_row")
class BatchScaled(Centroid):
    def _predict_proba(self, data):
        return super()._predict_proba(data.replace(X=data.X - data.X.mean() + 4))


@breaks("a_seed_repeats")
class Unseeded(Centroid):
    def _fit(self, data):
        super()._fit(data)
        self.centroids_ = np.roll(self.centroids_, next(counter), axis=0)


@breaks("refitting_forgets")
class Hoarding(Centroid):
    def _fit(self, data):
        self._first = getattr(self, "_first", data)
        super()._fit(self._first)


@breaks("fitting_keeps_the_settings")
class SelfTuning(Centroid):
    def _fit(self, data):
        self.power = 3
        super()._fit(data)


@breaks("unfitted_predict_raises")
class Guessing(Centroid):
    def predict(self, X):
        return np.zeros(len(X))


@breaks("save_and_load_round_trip")
class Lossy(Centroid):
    def get_state(self):
        return {"centroids_": self.centroids_ * 0}


@breaks("pickling_and_copying_round_trip")
class LossyPickle(Centroid):
    def __getstate__(self):
        return vars(self) | {"centroids_": self.centroids_ * 0}


@breaks("declared_inputs_work")
class Boasting(Centroid):
    takes = tsckit.Input("table", missing=True)

    def _predict_proba(self, data):
        return np.eye(3)[np.zeros(len(data), int)] + 0 * data.X[:, :1]


@breaks("declared_weights_count")
class Unweighted(Centroid):
    takes = tsckit.Input("series", weights=True)


@breaks("learning_is_independent_of_batch_size")
class Skimming(Majority):
    def _learn(self, data):
        super()._learn(data.take(slice(2)))


@breaks("test_then_train_equals_the_plain_loop")
class Batched(Running):
    def _test_then_train(self, data):
        codes = self._predict(data)
        self._learn(data)
        return codes


@breaks("test_then_train_never_sees_a_label_early")
class Peeking(Running):
    def _test_then_train(self, data):
        self._learn(data)
        return self._predict(data)


@breaks("an_unlabelled_row_is_only_predicted")
class SelfTaught(Running):
    def _test_then_train(self, data):
        return super()._test_then_train(data.replace(y=np.maximum(data.y, 0)))


@breaks("a_loaded_learner_carries_on")
class Forgetful(Majority):
    def get_state(self):
        return {"counts_": {0: 5}}


@breaks("a_copied_learner_carries_on")
class SharedWithItsCopy(Majority):
    def __deepcopy__(self, memo):
        return copy.copy(self)


@breaks("batches_are_well_formed")
class Renaming(Waves):
    def _batches(self, size):
        for batch, classes in zip(
            super()._batches(size), itertools.permutations("abc"), strict=False
        ):
            yield batch.replace(schema=tsckit.Schema(classes=classes))


@breaks("a_source_restarts")
class Continuing(Waves):
    def _batches(self, size):
        self.seed += 1
        return super()._batches(size)


@breaks("rows_are_independent_of_batch_size")
class BatchCentred(Waves):
    def _batches(self, size):
        return (batch.replace(X=batch.X - batch.X.mean()) for batch in super()._batches(size))


@breaks("batches_are_not_overwritten")
class Reusing(Waves):
    def _batches(self, size):
        buffer = np.empty((size, self.length))
        for batch in super()._batches(size):
            buffer[: len(batch)] = batch.X
            yield batch.replace(X=buffer[: len(batch)])


@breaks("declared_row_count_is_true")
class Miscounting(Waves):
    n_rows = 31


@breaks("one_result_per_classifier")
class Reversing(Split):
    def _evaluate(self, *arguments):
        return super()._evaluate(*arguments)[::-1]


@breaks("right_answers_are_scored_right")
class Percent(Split):
    def _evaluate(self, *arguments):
        return [
            attrs.evolve(r, metrics={"accuracy": 100 * r.metrics["accuracy"]})
            for r in super()._evaluate(*arguments)
        ]


@breaks("no_case_is_scored_after_it_is_learnt")
class Leaking(Split):
    def _evaluate(self, models, data, test, sink):
        twice = tsckit.source(tsckit.concatenate([data.read(), data.read()]))
        return super()._evaluate(models, twice, test, sink)


@breaks("classifiers_are_left_untrained")
class Training(Split):
    def _evaluate(self, models, data, test, sink):
        return super()._evaluate([model.fit(data.read()) for model in models], data, test, sink)


@breaks("the_sink_gets_every_prediction")
class Silent(Split):
    def _evaluate(self, models, data, test, sink):
        return super()._evaluate(models, data, test, None)


@breaks("an_evaluation_repeats")
class Shifting(Split):
    def _evaluate(self, *arguments):
        self.share = 0.3 + next(counter) % 4 / 10
        return super()._evaluate(*arguments)


EVERY_CHECK = [p.name for m in (classifiers, online, sources, evaluators) for p in m.CHECKS]


@pytest.mark.parametrize("name", EVERY_CHECK)
def test_each_check_catches_its_fault(name):
    (check,) = (c for c in tsckit.checks_for(FAULTS[name]()) if c.check.name == name)
    with pytest.raises(
        tsckit.CheckFailure, match=r"(?s)expected: \w.*happened: \S.*to fix: +\w"
    ) as caught:
        check()
    # An accident inside the faulty part would prove nothing about the check.
    assert type(caught.value.__cause__).__name__ in ("Violation", "PluginError")


SOUND = [Centroid, Running, source.Example, Split, Nearest, Lookup, Majority, Waves]


@pytest.mark.parametrize(
    "check",
    tsckit.checks_for(
        *(
            tsckit.register(f"sound{i}", cls)() if cls.__name__ == "Example" else cls()
            for i, cls in enumerate(SOUND)
        )
    ),
    ids=str,
)
def test_sound_parts_pass(check):
    if reason := check():
        pytest.skip(reason)


@pytest.mark.parametrize(
    "answer", [[[0.5, 0.6, 0]], [[np.nan] * 3], [[1.5, -0.5, 0]], [1, 0, 0]], ids=str
)
def test_an_evaluator_refuses_malformed_output_and_names_the_plugin(answer):
    class Malformed(Centroid):
        def _predict_proba(self, data):
            return np.repeat(answer, len(data), axis=0)

    tsckit.register("malformed", Malformed)
    with pytest.raises(tsckit.PluginError, match="the classifier 'malformed' gave"):
        tsckit.evaluate("malformed", "waves", using=Split())


def named(name, part):
    [check] = (it for it in tsckit.checks_for(part) if it.check.name == name)
    return check


def test_a_fault_that_starts_late_in_a_stream_is_caught():
    class LateSkimming(Majority):
        def _learn(self, data):
            late = sum(self.counts_.values()) + len(data) > 250
            super()._learn(data.take(slice(2)) if late else data)

    with pytest.raises(tsckit.CheckFailure, match="row by row"):
        named("learning_is_independent_of_batch_size", LateSkimming)()


@pytest.mark.parametrize(
    ("name", "part", "reason"),
    [
        ("declared_inputs_work", Unweighted, "takes no multivariate"),
        ("declared_weights_count", Centroid, "takes no weights"),
        ("fitting_keeps_the_settings", Majority, "no parameters"),
        ("probabilities_follow_classes", Majority, "learns too little"),
        ("pickling_and_copying_round_trip", type("Nameless", (Centroid,), {}), "cannot find"),
        ("batches_are_not_overwritten", Waves(n=6), "one batch"),
    ],
)
def test_a_check_with_nothing_to_check_gives_the_reason(name, part, reason):
    assert reason in named(name, part)()


@tsckit.define
class Slow(Centroid):
    quick_settings = "steps=2,width=3"

    steps: int = tsckit.param(1000, "Unused.", tsckit.rules.integer(), bare=True)
    width: int = tsckit.param(50, "Unused.", tsckit.rules.integer())


@pytest.mark.parametrize(
    ("given", "steps", "width"),
    [
        ("slow", 2, 3),
        (Slow, 2, 3),
        (Slow(width=7), 2, 7),
        ("slow:width=50", 2, 50),
        ("slow:1000", 1000, 3),
    ],
)
def test_quick_settings_replace_only_what_was_not_given(given, steps, width):
    tsckit.register("slow", Slow)
    part = tsckit.checks_for(given)[0].part
    assert (part.steps, part.width) == (steps, width)
    assert not isinstance(given, Slow) or given.steps == 1000


@tsckit.define
class Holding(Centroid):
    members: list = tsckit.param((), "Unused.", tsckit.rules.sequence(tsckit.rules.classifier))


@pytest.mark.parametrize(
    ("inner", "steps", "width"), [("slow", 2, 3), ("slow:7", 7, 3), ("slow:width=50", 2, 50)]
)
def test_quick_settings_reach_nested_parts(inner, steps, width):
    tsckit.register("slow", Slow)
    tsckit.register("holding", Holding)
    outer = tsckit.checks_for(f"holding:members=[(holding:members=[({inner})])]")[0].part
    part = outer.members[0].members[0]
    assert (part.steps, part.width) == (steps, width)


def test_checks_that_only_predict_share_a_fit():
    fits = []

    class Counting(Centroid):
        def _fit(self, data):
            fits.append(len(data))
            super()._fit(data)

    for check in tsckit.checks_for(tsckit.register("counting", Counting)):
        check()
    assert len(fits) == 11

"""The checks of every evaluator."""

import numpy as np

from tsckit.base import lookup
from tsckit.base.evaluator import Evaluator
from tsckit.base.online import OnlineClassifier
from tsckit.base.result import Predictions, Result, Sink
from tsckit.checks.suite import Suite, require
from tsckit.config.params import define, param
from tsckit.data.batch import Batch, Floats
from tsckit.errors import ParameterError

CHECKS = Suite()


@define
class Probe(OnlineClassifier):
    """Remembers each row's label. Column 0 is unique; column 1 gives the label away."""

    column: int = param(0, "The column by which rows are remembered.")

    def _start(self) -> None:
        self.seen_: dict[float, int] = {}

    def _learn(self, data: Batch) -> None:
        self.seen_.update(zip(data.X[:, self.column].tolist(), data.y.tolist(), strict=True))

    def _predict_proba(self, data: Batch) -> Floats:
        codes = [self.seen_.get(key, 0) for key in data.X[:, self.column].tolist()]
        return np.eye(len(self.classes_))[codes]


def _run(evaluator: Evaluator, probes: list[Probe], sink: Sink | None = None) -> list[Result]:
    y = np.random.default_rng(0).integers(4, size=480)
    X = np.column_stack([np.arange(len(y)), y])
    data, test = lookup.source((X[:400], y[:400])), lookup.source((X[400:], y[400:]))
    if not evaluator.trains:
        models = [probe.clone().fit(data.read()) for probe in probes]
        return evaluator.clone().evaluate(models, test, None, sink)
    try:
        evaluator.check(probes, data, None)
    except ParameterError:
        return evaluator.clone().evaluate(probes, data, test, sink)
    return evaluator.clone().evaluate(probes, data, None, sink)


@CHECKS.add("Return the Results in the classifiers' order, each with classifier.spec.")
def one_result_per_classifier(evaluator: Evaluator) -> None:
    """There is one Result per classifier, in order."""
    probes = [Probe(column=1), Probe()]
    names = [result.classifier for result in _run(evaluator, probes)]
    require(names == [probe.spec for probe in probes], f"the results were for {names}")


@CHECKS.add("Compare labels by text, and report a fraction, not a percentage.")
def right_answers_are_scored_right(evaluator: Evaluator) -> None:
    """A classifier that is nearly always right gets an accuracy near 1."""
    accuracy = _run(evaluator, [Probe(column=1)])[0].metrics["accuracy"]
    require(0.9 <= accuracy <= 1, f"its accuracy was {accuracy}")


@CHECKS.add("Predict each case with a model that has not learnt it.")
def no_case_is_scored_after_it_is_learnt(evaluator: Evaluator) -> None:
    """A classifier that only remembers rows does no better than chance on random labels."""
    accuracy = _run(evaluator, [Probe()])[0].metrics["accuracy"]
    require(accuracy < 0.5, f"its accuracy was {accuracy:.2f}, where chance is 0.25")


@CHECKS.add("Train classifier.clone().")
def classifiers_are_left_untrained(evaluator: Evaluator) -> None:
    """The classifiers given are not changed."""
    if not evaluator.trains:
        model = Probe().fit([[0, 0]], [0])
        evaluator.clone().evaluate([model], lookup.source(([[1, 0]], [0])))
        require(len(model.seen_) == 1, "the model given had learnt more")
        return
    probe = Probe()
    _run(evaluator, [probe])
    require(not hasattr(probe, "seen_"), "the one given had been trained")


@CHECKS.add("If there is a sink, pass it a Predictions for every case that you score.")
def the_sink_gets_every_prediction(evaluator: Evaluator) -> None:
    """The sink is given as many labelled predictions as n_scored says."""
    made: list[Predictions] = []
    for position, result in enumerate(_run(evaluator, [Probe(), Probe()], made.append)):
        given = sum(int((p.y >= 0).sum()) for p in made if p.classifier == position)
        require(given == result.n_scored, f"it got {given} of {result.n_scored}")


@CHECKS.add("Draw random numbers from a seed that is a parameter.")
def an_evaluation_repeats(evaluator: Evaluator) -> None:
    """The same settings give the same scores."""
    scores = {repr(_run(evaluator, [Probe()])[0].metrics) for _ in range(4)}
    require(len(scores) == 1, f"the scores varied: {' and '.join(scores)}")

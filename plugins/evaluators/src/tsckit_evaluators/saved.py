"""The `saved` evaluator."""

from collections.abc import Sequence

import attrs

import tsckit
from tsckit import Batch, Classifier, DataError, ParameterError, Result, Sink, Source
from tsckit.toolkit import StoppableRows, cut_for
from tsckit_evaluators.tally import Tally
from tsckit_evaluators.trials import needs_proba, predict_trial, report_unseen_classes

_SPLIT = ("none; the model was trained earlier", "data like this, if the model has not learnt it")


@tsckit.define
class Saved(tsckit.Evaluator):
    """Score models that are already trained, a batch at a time. They learn nothing.

    If the source has a test split, that is what is scored.
    """

    trains = False

    def check(self, classifiers: Sequence[Classifier], data: Source, test: Source | None) -> None:
        """Refuse untrained classifiers, further test data, and a pipe that is needed twice."""
        for model in classifiers:
            try:
                model.require_fitted()
            except tsckit.NotFittedError:
                raise ParameterError(
                    f"saved scores trained models, but {model.name} is not one: name a model "
                    "file that `tsc fit` wrote, or use cv or holdout"
                ) from None
        if test is not None:
            raise ParameterError(
                "a saved model is not trained again, so it takes no test data: "
                "give the data to score as --data"
            )
        first, *others = (_way_of_reading(model.schema_) for model in classifiers)
        if not data.replayable and any(way != first for way in others):
            raise ParameterError(
                f"these models read their data in different ways, and {data.title} can be read "
                "only once: save it to a file, or score one model at a time"
            )

    def _evaluate(
        self,
        classifiers: Sequence[Classifier],
        data: Source,
        test: Source | None,
        sink: Sink | None,
    ) -> list[Result]:
        if own := data.test_split():
            tsckit.notify(f"scoring the test split of {data.title}")
        source = own or data
        scorers = [_Scorer(model, position, sink) for position, model in enumerate(classifiers)]
        interrupted = False
        for together in [[scorer] for scorer in scorers] if source.replayable else [scorers]:
            schema = together[0].model.schema_
            interrupted = _one_pass(cut_for(source.expecting(schema), schema), together)
            if interrupted and (source.replayable or not all(s.has_scored for s in scorers)):
                raise KeyboardInterrupt  # stopping is the normal end of a pipe, but not of a file
        results = [scorer.result(data.title, self.spec) for scorer in scorers]
        return [attrs.evolve(result, interrupted=interrupted) for result in results]


def _way_of_reading(schema: tsckit.Schema) -> tuple[object, ...]:
    return schema.layout, schema.window, schema.step, schema.rate, schema.even


class _Scorer:
    """One model's counts so far."""

    def __init__(self, model: Classifier, position: int, sink: Sink | None) -> None:
        self.model, self._position, self._sink = model, position, sink
        self._classes = tuple(sorted(model.schema_.classes))
        self._tally: Tally | None = None

    @property
    def has_scored(self) -> bool:
        return self._tally is not None and self._tally.weight > 0

    def add(self, batch: Batch) -> None:
        self._classes = tsckit.recode(batch.y, batch.schema.classes, self._classes)[1]
        trial = predict_trial(self.model, batch, self._classes, keep_proba=needs_proba(self._sink))
        trial.tell(self._sink, self._position)
        tally = Tally.of(trial)
        self._tally = self._tally.add(tally) if self._tally else tally

    def result(self, data: str, evaluator: str) -> Result:
        if not (self._tally and self.has_scored):
            raise DataError(f"{data} has no labelled cases; `tsc predict` needs none")
        result = self._tally.result(self.model.spec, data, evaluator, _SPLIT)
        present = [label for label, scores in result.per_class.items() if scores["count"]]
        report_unseen_classes(self.model.schema_.classes, present)
        return result


def _one_pass(source: Source, scorers: Sequence[_Scorer]) -> bool:
    """Go through the source, and say whether a signal ended it."""
    with StoppableRows(source) as rows, tsckit.progress("Scoring", source.n_rows) as bar:
        for batch in rows:
            for scorer in scorers:
                scorer.add(batch)
            bar.update(rows.count)
    return rows.stopped

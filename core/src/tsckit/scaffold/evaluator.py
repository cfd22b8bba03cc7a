"""Trains on the earlier rows and scores the later ones."""

from collections.abc import Sequence

import tsckit
from tsckit import Classifier, Predictions, Result, Sink, Source, rules


@tsckit.define
class Example(tsckit.Evaluator):
    """A split in time."""

    share: float = tsckit.param(0.7, "The share that trains.", rules.real(above=0, below=1))

    def _evaluate(
        self, models: Sequence[Classifier], data: Source, test: Source | None, sink: Sink | None, /
    ) -> list[Result]:
        if test is not None:
            raise tsckit.ParameterError(f"{self.name} makes its own split, and takes no test data")
        cases = data.read()
        cut = int(len(cases) * self.share)
        past, future = cases.take(slice(cut)), cases.take(slice(cut, None))
        results = []
        for position, given in enumerate(models):
            model = given.clone().fit(past)
            codes, _ = model.classify(future)
            y, classes = tsckit.recode(future.y, future.schema.classes, model.schema_.classes)
            if sink:
                sink(Predictions(position, future.ids, classes, y, codes))
            right = (codes == y)[y >= 0]
            scores = {"accuracy": float(right.mean())}
            results.append(Result(given.spec, data.title, self.spec, len(right), scores))
        return results

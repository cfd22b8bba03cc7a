"""The base of all evaluators."""

import abc
from collections.abc import Sequence
from typing import ClassVar

from tsckit.base.classifier import Classifier
from tsckit.base.part import Part
from tsckit.base.result import Result, Sink
from tsckit.base.source import Source
from tsckit.errors import DataError, PluginError
from tsckit.storage.atomic import protecting
from tsckit.storage.tsml import naming_data
from tsckit.terminal.notices import each_notice_once


class Evaluator(Part):
    """Write `_evaluate`, and `check` if some classifiers or sources must be refused.

    Attributes:
        resample_params: If each resample can be computed alone, the names of two parameters: the
            number of the first resample, and how many there are. A plan then has a cell for each.
        trains: If False, it is given models that are already trained, and only scores them.
    """

    resample_params: ClassVar[tuple[str, str] | None] = None
    trains: ClassVar[bool] = True

    @abc.abstractmethod
    def _evaluate(
        self,
        classifiers: Sequence[Classifier],
        data: Source,
        test: Source | None,
        sink: Sink | None,
        /,
    ) -> list[Result]:
        """One Result per classifier. Train clones, and pass predictions to the sink as they come.

        `test` is the test data that the user named; `data.test_split()` is the source's own.
        """

    def check(self, classifiers: Sequence[Classifier], data: Source, test: Source | None) -> None:
        """Raise ParameterError, without reading any data, if these cannot be evaluated."""

    def evaluate(
        self,
        classifiers: Sequence[Classifier],
        data: Source,
        test: Source | None = None,
        sink: Sink | None = None,
    ) -> list[Result]:
        """Score each classifier. Those given are left as they were."""
        self.check(classifiers, data, test)
        sources = (data, test, data.test_split())
        read = [path for source in sources if source for path in source.inputs()]
        with each_notice_once(), naming_data(data.title), protecting(read):
            results = self._evaluate(classifiers, data, test, sink)
        if not (
            isinstance(results, list)
            and len(results) == len(classifiers)
            and all(isinstance(item, Result) and "accuracy" in item.metrics for item in results)
        ):
            raise PluginError(
                f"the evaluator {self.name!r} must give a list of one Result per classifier, "
                f"each with an accuracy, but gave {results!r}"
            )
        if not any(result.n_scored or result.interrupted for result in results):
            raise DataError(
                f"nothing was scored, since no row of {(test or data).title} has a label (and a "
                "weight above 0); for a file, name the column of labels with label="
            )
        return results

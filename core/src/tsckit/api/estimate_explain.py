"""What a fit will cost, and why a case gets its class, from any classifier that can say."""

from typing import Any, NamedTuple

from tsckit.api.fit_predict import open_for_prediction
from tsckit.base import lookup
from tsckit.base.classifier import Classifier
from tsckit.base.source import Source
from tsckit.data.batch import Batch
from tsckit.errors import ParameterError, PluginError
from tsckit.storage.atomic import PathLike


class Estimate(NamedTuple):
    """What a fit will cost.

    Attributes:
        peak_bytes: The most that resident memory will grow during `fit`.
        model_bytes: The size of the fitted model, and of its file.
        seconds: The time of `fit` on this machine.
    """

    peak_bytes: int
    model_bytes: int
    seconds: float


def estimate(classifier: str | Classifier, data: Any, y: Any = None) -> Estimate:
    """Predict the cost of a fit on a source, or on arrays, by the classifier's `estimate` method.

    Raises:
        LimitError: The fit would be refused, for its memory limit or for this machine's memory.
    """
    method = _optional_method(lookup.classifier(classifier), "estimate", "the cost of a fit")
    return Estimate(*(method(lookup.source(data).read()) if y is None else method(data, y)))


def explain(
    model: Classifier | PathLike,
    data: Any,
    output: PathLike | None = None,
    *,
    case: int | str | None = None,
) -> Any:
    """Return what the model's `explain` method gives for one case, and save it to any output.

    `case` is an id, as `tsc predict` prints it, or a window's `id,start`.
    By default it is the first case of the source.
    """
    model, source = open_for_prediction(model, data, output)
    method = _optional_method(model, "explain", "its predictions")
    explanation = method(_find_case(source, case))
    if output is not None:
        if not hasattr(explanation, "save"):
            raise PluginError(
                f"the `explain` method of {model.name} gave a {type(explanation).__name__}, "
                "which has no `save` method: return a tsckit.toolkit.Explanation"
            )
        explanation.save(output)
    return explanation


def _optional_method(model: Classifier, name: str, subject: str) -> Any:
    if not callable(method := getattr(model, name, None)):
        raise ParameterError(f"{model.name} cannot {name} {subject}: it has no `{name}` method")
    return method


def _find_case(source: Source, case: int | str | None) -> Batch:
    for batch in source.batches():
        starts = batch.ids if batch.starts_at is None else batch.starts_at
        for position, (id_, start) in enumerate(zip(batch.ids, starts, strict=True)):
            if case is None or str(case) in (str(id_), f"{id_},{start}"):
                found = batch.take(slice(position, position + 1))
                return found if batch.starts_at is None else found.replace(ids=[f"{id_},{start}"])
    which = "cases" if case is None else f"case with the id {case!r}; `tsc predict` lists the ids"
    raise ParameterError(f"{source.title} has no {which}")

"""From a saved model and a source to the picture of one prediction."""

from typing import Any

from tsckit import Batch, Classifier, ParameterError, Source, check_outputs, load
from tsckit.base import lookup
from tsckit.toolkit import PathLike
from tsckit_boss.base import DictionaryClassifier
from tsckit_boss.explaining.drawing import picture_format
from tsckit_boss.explaining.explanation import Explanation


def explain(
    model: Classifier | PathLike,
    data: Any,
    output: PathLike | None = None,
    *,
    case: int | str | None = None,
) -> Explanation:
    """Explain one case of a source, and draw it if there is an output.

    `case` is an id, as `tsc predict` prints it. By default it is the first case.
    """
    model_files = [] if isinstance(model, Classifier) else [model]
    model = model if isinstance(model, Classifier) else load(model)
    if not isinstance(model, DictionaryClassifier):
        raise ParameterError(f"only boss and rboss models can be explained, not {model.name}")
    model.require_fitted()
    source = lookup.source(data).expecting(model.schema_)
    if output is not None:
        picture_format(output)
        check_outputs([output], [*model_files, *source.inputs()])
    explanation = model.explain(_find(source, case))
    if output is not None:
        explanation.save(output)
    return explanation


def _find(source: Source, case: int | str | None) -> Batch:
    for batch in source.batches():
        for position, id_ in enumerate(batch.ids.tolist()):
            if case is None or str(id_) == str(case):
                return batch.take(slice(position, position + 1))
    which = "cases" if case is None else f"case with the id {case!r}; `tsc predict` lists the ids"
    raise ParameterError(f"{source.title} has no {which}")

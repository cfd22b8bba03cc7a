"""The cells that an evaluation asks for."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import attrs
from attrs import validators

from tsckit.base.evaluator import Evaluator
from tsckit.config.params import parameters
from tsckit.results.identity import KEY_LENGTH, Identity, identify, key_of
from tsckit.specs import format_spec

_KEY = validators.matches_re(re.compile(f"[0-9a-f]{{{KEY_LENGTH}}}"))
_TEXT = validators.instance_of(str)
_SOME = validators.and_(validators.instance_of((tuple, list)), validators.min_len(1))
_NUMBERS: Any = validators.deep_iterable(validators.instance_of(int), _SOME)
_TRIPLE = validators.and_(
    validators.instance_of(tuple), validators.min_len(3), validators.max_len(3)
)
_SWEEP: Any = validators.optional(validators.deep_iterable(_TEXT, _TRIPLE))


@attrs.frozen(kw_only=True)
class PlannedCell:
    """A cell that was asked for. Equal settings or data have equal keys, whatever their names.

    Attributes:
        evaluator: The evaluator's spec, without its range of resamples or its outputs.
        resamples: The numbers of the resamples in the cell; just 0 if there are none.
        sweep: If the data set is one of a sweep: its base, the swept names, and their values.
    """

    key: str = attrs.field(validator=_KEY)
    classifier: str = attrs.field(validator=_TEXT)
    classifier_key: str = attrs.field(validator=_KEY)
    data: str = attrs.field(validator=_TEXT)
    data_key: str = attrs.field(validator=_KEY)
    evaluator: str = attrs.field(validator=_TEXT)
    resamples: tuple[int, ...] = attrs.field(validator=_NUMBERS)
    sweep: tuple[str, str, str] | None = attrs.field(default=None, validator=_SWEEP)


def plan_cells(
    classifiers: Iterable[tuple[str, Identity]],
    data: tuple[str, Identity],
    evaluator: Evaluator,
    sweep: tuple[str, str, str] | None = None,
) -> Iterator[tuple[PlannedCell, dict[str, Any]]]:
    """For each named classifier on the named data: its cell, and the header for `write_cell`."""
    (data_name, source), method = data, identify(evaluator)
    numbers = resample_numbers(evaluator)
    settings = {
        item.name: value
        for item in parameters(type(evaluator)).values()
        if (value := getattr(evaluator, item.name)) != item.default
        and not (item.rule.writes or item.name in (evaluator.resample_params or ()))
    }
    spec = format_spec(evaluator.name, settings)
    for name, model in classifiers:
        cell = PlannedCell(
            key=key_of([model.key, source.key, method.key]),
            classifier=name,
            classifier_key=model.key,
            data=data_name,
            data_key=source.key,
            evaluator=spec,
            resamples=tuple(numbers or [0]),
            sweep=sweep,
        )
        records = {"classifier": model.record, "data": source.record, "evaluator": method.record}
        yield cell, {"key": cell.key, **records, "seed": model.record["params"].get("random_state")}


def resample_numbers(evaluator: Evaluator) -> range | None:
    """The resamples of an evaluator that declares `resample_params`, or else None."""
    if evaluator.resample_params is None:
        return None
    first, n = (int(getattr(evaluator, name)) for name in evaluator.resample_params)
    return range(first, first + n)

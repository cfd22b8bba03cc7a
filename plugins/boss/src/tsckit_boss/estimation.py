"""Predicts the memory and time of a fit before it starts."""

import time
from typing import Any, NamedTuple

import numpy as np

from tsckit import DataError, ParameterError
from tsckit.base import lookup
from tsckit.data import UNLABELLED
from tsckit.data.convert import convert, learn_shape
from tsckit_boss.base import DictionaryClassifier
from tsckit_boss.estimating import memory

_BYTES_PER_CASE = 20  # its label, id and position
_MODEL_OVERHEAD = 8192  # the settings and the members
_SECONDS_OVERHEAD = 8e-4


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


def estimate(classifier: Any, data: Any, y: Any = None) -> Estimate:
    """Predict the cost of fitting `boss` or `rboss` (a spec or an object) on a source or arrays.

    Raises:
        LimitError: The fit would be refused, for its memory limit or for this machine's memory.
    """
    model = lookup.classifier(classifier)
    if not isinstance(model, DictionaryClassifier):
        raise ParameterError(f"there are estimates for boss and rboss only, not for {model.name}")
    source = lookup.source(data if y is None else (data, y))
    batch = source.read()
    given = batch if y is None else data
    if not (labelled := batch.y != UNLABELLED).all():
        batch = batch.take(np.flatnonzero(labelled))
    if not len(batch):
        raise DataError(f"{source.title} has no labelled cases")
    started = time.thread_time()
    shape = learn_shape(batch, model)
    batch = convert(batch, batch.schema, shape, model)
    seconds = time.thread_time() - started + _SECONDS_OVERHEAD

    footprint = model.footprint(given, batch, shape.ragged)
    plan = model.plan(footprint)
    peak, limit = footprint.peak_bytes(plan), model.allowance().memory_limit
    if limit is None or peak + memory.progress_bytes() <= limit:
        peak += memory.progress_bytes()
    size = footprint.series_bytes(plan.cases) + _BYTES_PER_CASE * len(batch) + _MODEL_OVERHEAD
    return Estimate(peak, size, seconds + model.predict_seconds(batch, plan))

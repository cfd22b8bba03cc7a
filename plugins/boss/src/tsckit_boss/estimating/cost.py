"""Predicts the memory and time of a fit before it starts."""

import time
from typing import Any, Protocol, runtime_checkable

import tsckit
from tsckit import Batch, Estimate, ParameterError
from tsckit_boss.estimating import memory

_BYTES_PER_CASE = 20  # its label, id and position
_MODEL_OVERHEAD = 8192  # the settings and the members
_SECONDS_OVERHEAD = 8e-4


@runtime_checkable
class Measurable(Protocol):
    """What an estimate needs to know from BOSS or RBOSS."""

    def limits(self) -> memory.Limits:
        """The threads and memory that it may use."""

    def memory_model(self, given: Any, data: Batch, ragged: bool) -> memory.MemoryModel:
        """The memory model of a fit on `given`, which the core has converted to `data`."""

    def choose_sizes(self, needs: memory.MemoryModel) -> memory.FitSizes:
        """The cases and threads that a fit will use."""

    def predict_seconds(self, data: Batch, sizes: memory.FitSizes) -> float:
        """How long a fit would take."""


def estimate(classifier: str | tsckit.Classifier, data: Any, y: Any = None) -> Estimate:
    """Predict the cost of fitting `boss` or `rboss` (a spec or an object) on a source or arrays.

    Raises:
        LimitError: The fit would be refused, for its memory limit or for this machine's memory.
    """
    model = tsckit.classifier(classifier)
    if not isinstance(model, Measurable):
        raise ParameterError(f"{model.name} is not boss or rboss: use tsckit.estimate")
    given = data if y is not None or isinstance(data, Batch) else tsckit.source(data).read()
    started = time.thread_time()
    batch = model.prepare_training(given, y)
    seconds = time.thread_time() - started + _SECONDS_OVERHEAD

    needs = model.memory_model(given, batch, batch.schema.ragged)
    sizes = model.choose_sizes(needs)
    peak, limit = needs.peak_bytes(sizes), model.limits().memory_limit
    if limit is None or peak + memory.progress_bytes() <= limit:
        peak += memory.progress_bytes()
    size = needs.series_bytes(sizes.cases) + _BYTES_PER_CASE * len(batch) + _MODEL_OVERHEAD
    return Estimate(peak, size, seconds + model.predict_seconds(batch, sizes))

"""What the six classifiers share: everything but the choice of members."""

import abc
import math
import numbers
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from tsckit import (
    Batch,
    Classifier,
    DataError,
    Estimate,
    Input,
    ParameterError,
    Schema,
    Shape,
    define,
    param,
    resolve_seed,
    resolve_threads,
    rules,
)
from tsckit.data import Floats, label_text
from tsckit.toolkit import conversion_bytes, format_table, quote_list
from tsckit.units import parse_size
from tsckit_quartet.explaining import evidence_for
from tsckit_quartet.fitting import timing
from tsckit_quartet.fitting.cases import Cases
from tsckit_quartet.fitting.planning import Design, Problem, thread_bytes, threads_within
from tsckit_quartet.model.ensemble import cases_per_block
from tsckit_quartet.model.members import Forest
from tsckit_quartet.model.scaler import SHORTEST, stretched
from tsckit_quartet.model.state import KINDS, from_state, to_state

if TYPE_CHECKING:
    from tsckit.toolkit import Explanation

MOST_VALUES = 1_000_000  # in one case


def _is_class_weight(value: object) -> bool:
    if isinstance(value, dict):
        return all(isinstance(w, numbers.Real) and 0 <= float(w) < math.inf for w in value.values())
    return isinstance(value, str) and value == "balanced"


_CLASS_WEIGHT = rules.choice("balanced")._replace(
    wanted="balanced, or in Python a dict from labels to weights", accepts=_is_class_weight
)


@define
class FeatureClassifier(Classifier):
    """A vote of linear heads and forests over random features.

    Attributes:
        ensemble_: The fitted members.
    """

    takes = Input("series", multivariate=True, weights=True)

    class_weight: str | dict[Any, float] | None = param(
        None, "With balanced, a rare class counts as much as a common one.", _CLASS_WEIGHT
    )
    normalise: bool = param(
        False, "Z-normalise each series, so that level and amplitude are ignored.", rules.flag
    )
    memory_limit: int | str | None = param(
        None, "The most that resident memory may grow, in fitting or predicting.", rules.size
    )
    n_jobs: int | None = param(
        -1, "Threads to use. The model is the same for any number.", rules.threads
    )
    random_state: "int | np.random.RandomState | None" = param(
        0, "The seed of all random choices.", rules.seed
    )

    @abc.abstractmethod
    def design(self) -> Design:
        """The members that these settings ask for."""

    def seconds_allowed(self) -> float | None:
        """The time limit of a fit, if there is one."""
        return None

    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        """Forget everything, then learn from a Batch or from arrays."""
        self._call = X, time.perf_counter()  # limits also cover converting the input
        try:
            return super().fit(X, y, **options)
        finally:
            del self._call

    def estimate(self, X: Any, y: Any = None) -> Estimate:
        """The memory and time that `fit` would take, or the LimitError that it would raise."""
        data = self.prepare_training(X, y)
        job = self._job(X, data, data.schema.ragged)
        return timing.estimate(job, self.seconds_allowed())

    def explain(self, X: Any, case: int = 0) -> "Explanation":
        """Why the case at this position gets its class: the vote, and each stretch's evidence."""
        from tsckit.toolkit import Explanation

        data = self.prepare(X)
        if not rules.integer(0, len(data) - 1).accepts(case):
            raise ParameterError(f"there is no case {case!r}: the data has 0 to {len(data) - 1}")
        data, model = data.take(slice(case, case + 1)), self.ensemble_
        votes, labels = self._predict_proba(data)[0], self.labels_.tolist()
        predicted, scaled = int(votes.argmax()), model.scaler.scale(data, slice(1))[0]
        evidence = evidence_for(model, scaled, predicted, self._threads_to_predict(math.inf))
        return Explanation(
            id=data.ids.tolist()[0],
            prediction=labels[predicted],
            votes=dict(zip(labels, votes, strict=True)),
            series=data.X[0].copy(),
            evidence=stretched(evidence, data.X.shape[2]),
            channels=self.schema_.columns if self.shape_.rank == 3 else (),
        )

    def describe(self) -> str:
        """The members, and their shares of the vote."""
        rows = [
            [
                " + ".join(dict.fromkeys(KINDS[type(part)] for part in member.transforms)),
                f"{sum(part.size for part in member.transforms):,}",
                f"{len(member.roots)} trees" if isinstance(member, Forest) else "ridge",
                f"{share:.0%}",
            ]
            for member, share in zip(self.ensemble_.members, self.ensemble_.shares, strict=True)
        ]
        return format_table([["member", "features", "learner", "vote"], *rows])

    def get_state(self) -> dict[str, Any]:
        """The members' arrays."""
        state: dict[str, Any] = to_state(self.ensemble_)
        return state

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Restore what `get_state` gave, refusing anything that does not fit together."""
        ensemble = from_state(state)
        ensemble.check(self.shape_.channels, max(SHORTEST, self.shape_.length), len(self.labels_))
        self.ensemble_ = ensemble

    def _check_input(self, schema: Schema, shape: Shape) -> None:
        if shape.channels * max(SHORTEST, shape.length) > MOST_VALUES:
            raise DataError(
                f"cases of {shape.channels:,} x {shape.length:,} are too large: {self.name} takes "
                f"up to {MOST_VALUES:,} values in a case, so cut the series into windows"
            )

    def _fit(self, data: Batch) -> None:
        given, started = self._call
        job, seconds = self._job(given, data, self.shape_.ragged), self.seconds_allowed()
        if seconds is None:
            self.ensemble_ = timing.fit_all(job)
        else:
            self.ensemble_ = timing.fit_within(job, seconds, started)

    def _predict_proba(self, data: Batch) -> Floats:
        return self.ensemble_.predict(data, self._threads_to_predict(len(data)))

    def _threads_to_predict(self, cases: float) -> int:
        model = self.ensemble_
        blocks = cases / cases_per_block(*model.typical.shape)
        if blocks <= 1:
            return 1
        each = thread_bytes(model.typical.shape, model.widest, len(self.labels_))
        threads = math.ceil(min(resolve_threads(self.n_jobs), blocks))
        return threads_within(threads, each, each, self._memory_limit())

    def _memory_limit(self) -> int | None:
        return None if self.memory_limit is None else parse_size(self.memory_limit)

    def _job(self, given: Any, data: Batch, ragged: bool) -> timing.Job:
        cases = Cases.of(data, self._class_weights(data.schema.classes))
        shape = (data.cases.shape[1], max(SHORTEST, data.cases.shape[2]))
        extra = conversion_bytes(given, data, ragged)
        problem = Problem(len(cases), shape, cases.classes, data.groups is not None, extra)
        seed, threads = resolve_seed(self.random_state), resolve_threads(self.n_jobs)
        return timing.Job(self.design(), problem, cases, seed, threads, self._memory_limit())

    def _class_weights(self, classes: tuple[str, ...]) -> Floats | None:
        """A weight for each class, or None to balance them."""
        if isinstance(self.class_weight, str):
            return None
        given = {label_text(label): weight for label, weight in (self.class_weight or {}).items()}
        if (unknown := given.keys() - set(classes)) and set(classes) - given.keys():
            raise ParameterError(
                f"class_weight names {quote_list(sorted(unknown))}, but the classes are "
                f"{quote_list(classes)}"
            )
        return np.array([given.get(label, 1) for label in classes], np.float64)

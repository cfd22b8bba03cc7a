"""What BOSS and RBOSS share: everything but the choice of members."""

import abc
import time
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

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
from tsckit.data import Array, Floats
from tsckit.toolkit import CancelToken, Explanation, PathLike, conversion_bytes, write_tsml_results
from tsckit.units import format_size
from tsckit_boss.ensemble import Ensemble
from tsckit_boss.estimating import cost, memory
from tsckit_boss.estimating.memory import Limits
from tsckit_boss.explaining import evidence, text
from tsckit_boss.kernel._kernels import MAX_LENGTH, Bags, Matcher
from tsckit_boss.members import MIN_LENGTH, Member


class Call(NamedTuple):
    """A call of `fit` as the user made it, since limits also cover converting the input."""

    X: Any
    started: float


class Fitted(NamedTuple):
    """An ensemble, and the positions in the training data of the cases that it keeps."""

    ensemble: Ensemble
    kept: Array


@define
class DictionaryClassifier(Classifier):
    """A vote of nearest-neighbour classifiers over bags of words.

    Attributes:
        ensemble_: The members, with the training series that their bags are built from.
        ids_: The ids of the training cases.
        kept_: The positions among those of the cases that the model keeps.
    """

    takes = Input("series", multivariate=True)
    keeps_words: ClassVar[bool]

    n_jobs: int | None = param(
        -1, "Threads to use. The model is the same for any number.", rules.threads
    )
    random_state: "int | np.random.RandomState | None" = param(
        0, "The seed of RBOSS's random choices. BOSS makes none.", rules.seed
    )
    train_estimate_path: PathLike | None = param(
        None,
        "Write the leave-one-out votes on the training data here, as a tsml results file.",
        rules.output_path,
    )

    @abc.abstractmethod
    def choose_sizes(self, needs: memory.MemoryModel) -> memory.FitSizes:
        """The cases and threads that a fit will use, or LimitError if it cannot be done."""

    @abc.abstractmethod
    def predict_seconds(self, data: Batch, sizes: memory.FitSizes) -> float:
        """How long a fit would take, judged by timing a small part of it on this machine."""

    @abc.abstractmethod
    def _build(self, data: Batch, needs: memory.MemoryModel, seed: int, started: float) -> Fitted:
        """Choose the members."""

    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        """Forget everything, then learn from a Batch or from arrays."""
        self._call = Call(X, time.perf_counter())
        try:
            return super().fit(X, y, **options)
        finally:
            del self._call

    def _check_input(self, schema: Schema, shape: Shape) -> None:
        length = shape.length
        if not MIN_LENGTH <= length <= MAX_LENGTH:
            fault = "too short to window" if length < MIN_LENGTH else "too long"
            raise DataError(
                f"series of length {length} (n_features = {length}) are {fault}: "
                f"{self.name} takes lengths from {MIN_LENGTH} to {MAX_LENGTH:,}"
            )

    def estimate(self, X: Any, y: Any = None) -> Estimate:
        """The memory and time that `fit` would take, or the LimitError that it would raise."""
        return cost.estimate(self, X, y)

    def memory_model(self, given: Any, data: Batch, ragged: bool) -> memory.MemoryModel:
        """The memory model of a fit on `given`, which the core has converted to `data`."""
        extra = conversion_bytes(given, data, ragged)
        if self.train_estimate_path:
            extra += memory.train_estimate_bytes(len(data), len(data.schema.classes))
        return memory.MemoryModel(data.cases.shape, self.keeps_words, extra)

    def _fit(self, data: Batch) -> None:
        given, started = self._call
        needs = self.memory_model(given, data, self.shape_.ragged)
        seed = resolve_seed(self.random_state)
        self.ensemble_, self.kept_ = self._build(data, needs, seed, started)
        self.ids_ = data.ids.copy()
        if self.train_estimate_path:
            seconds = time.perf_counter() - started
            self._write_train_estimate(self.train_estimate_path, data, seed, seconds)

    def predict(self, X: Any) -> Array:
        """The predicted label of each case, as given in training."""
        stock = (Classifier._predict, DictionaryClassifier._predict_proba)
        if (type(self)._predict, type(self)._predict_proba) != stock:  # a subclass has its own vote
            return super().predict(X)
        # Not as `_predict`, which `classify` would call on top of `_predict_proba`.
        data = self.prepare(X)
        if not len(data):
            return self.labels_[:0]
        winners = self.ensemble_.winners(data.cases, len(self.labels_), self.limits())
        labels: Array = self.labels_[winners]
        return labels

    def _predict_proba(self, data: Batch) -> Floats:
        return self.ensemble_.vote(data.cases, len(self.labels_), self.limits())

    def limits(self) -> Limits:
        """The threads and memory that predictions may use."""
        return Limits(resolve_threads(self.n_jobs), None)

    @property
    def members_(self) -> list[Member]:
        """The members of the ensemble."""
        self.require_fitted()
        return list(self.ensemble_.members)

    @property
    def weights_(self) -> Floats:
        """The weight of each member's vote."""
        self.require_fitted()
        return np.array(self.ensemble_.weights)

    def train_estimate(self) -> Floats:
        """Leave-one-out probabilities of the training cases; even for one that no member scored.

        Cases of one group, and windows that overlap, are left out together. The probabilities
        are still optimistic, because the same votes chose the members.
        """
        self.require_fitted()
        votes = np.zeros((len(self.ids_), len(self.labels_)))
        votes[self.kept_] = self.ensemble_.leave_one_out(len(self.labels_), self.limits())
        votes[~votes.any(axis=1)] = 1
        shares: Floats = votes / votes.sum(axis=1, keepdims=True)
        return shares

    def explain(self, X: Any, case: int = 0) -> Explanation:
        """Why the case at this position gets its class: the vote, neighbours and evidence."""
        data = self._one_case(X, case)
        return evidence.explain_case(
            self.ensemble_,
            data,
            self.limits(),
            labels=self.labels_.tolist(),
            ids=self.ids_[self.kept_],
            channels=self.schema_.columns if self.shape_.rank == 3 else (),
        )

    def words(self, member: int, X: Any, case: int = 0) -> list[str]:
        """The word, in the letters a to d, that a member gives each window of a case."""
        series = self._one_case(X, case).X
        matcher = Matcher(series, self.ensemble_.training.sample, CancelToken())
        return text.spell(matcher.words(self._bags(member), 0), self.members_[member])

    def bags(self, member: int) -> dict[Any, dict[str, int]]:
        """A member's bag, as {word: count}, of each training case that it holds, by id."""
        bags = self._bags(member)
        words, places, counts = bags.unpack()
        found: list[dict[str, int]] = [{} for _ in bags.rows]
        spelt = text.spell(words, self.members_[member])
        for word, place, count in zip(spelt, places.tolist(), counts.tolist(), strict=True):
            found[place][word] = count
        return dict(zip(self.ids_[self.kept_[bags.rows]].tolist(), found, strict=True))

    def describe(self) -> str:
        """The members, best first."""
        training, weights = self.ensemble_.training, self.weights_
        return (
            f"{len(weights)} members, each with the bags of {training.sample:,} of "
            f"{len(self.ids_):,} training cases ({format_size(sum(self.ensemble_.bag_sizes()))} "
            f"at most, when predicting)\n\n{text.member_table(self.members_, weights)}"
        )

    def get_state(self) -> dict[str, Any]:
        """The members and the training series. Bags are rebuilt from them."""
        return self.ensemble_.get_state() | {"ids": self.ids_, "kept": self.kept_}

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Restore what `get_state` gave, refusing anything that does not fit together."""
        shape = (self.shape_.channels, self.shape_.length)
        ensemble = Ensemble.from_state(state, shape, len(self.labels_))
        ids, kept = state["ids"], state["kept"]
        if kept.dtype.kind != "i" or kept.shape != ensemble.training.labels.shape:
            raise ValueError("its kept cases do not match its series")
        if ids.ndim != 1 or not 0 <= kept.min() <= kept.max() < len(ids):
            raise ValueError("its ids do not match its kept cases")
        self.ensemble_, self.ids_, self.kept_ = ensemble, ids, kept

    def _one_case(self, X: Any, case: int) -> Batch:
        data = self.prepare(X)
        if not rules.integer(0, len(data) - 1).accepts(case):
            raise ParameterError(f"there is no case {case!r}: the data has 0 to {len(data) - 1}")
        return data.take(slice(case, case + 1))

    def _bags(self, member: int) -> Bags:
        members = self.members_
        if not rules.integer(-len(members), len(members) - 1).accepts(member):
            raise ParameterError(
                f"there is no member {member!r}: the model has 0 to {len(members) - 1}"
            )
        return self.ensemble_.training.workspace(CancelToken()).build_bags(*members[member].recipe)

    def _write_train_estimate(self, path: PathLike, data: Batch, seed: int, seconds: float) -> None:
        proba = self.train_estimate()
        write_tsml_results(
            path,
            classifier=self.name,
            split="TRAIN",
            resample=seed,
            parameters=text.tsml_parameters(self.members_, self.shape_.channels),
            classes=self.schema_.classes,
            y=data.y,
            predicted=proba.argmax(axis=1),
            proba=proba,
            fit_seconds=seconds,
            estimate_method="LOOCV",
        )

"""scikit-learn's classifiers; those with `partial_fit` are online."""

import importlib
from collections.abc import Mapping
from typing import Any, Self, cast

import numpy as np

import tsckit
from tsckit import Batch
from tsckit.data import Array, Floats
from tsckit.toolkit import Spec
from tsckit_bridges.aeon_bridge import aeon_input
from tsckit_bridges.array_bridge import ArrayBridge
from tsckit_bridges.bridge import cells_of
from tsckit_bridges.objects import comes_from, held_objects

# scikit-learn must know every class at its first row. A class that appears within this many rows
# restarts the learner on the rows so far; a later one cannot be learnt.
REPLAYED_ROWS = 10_000
_READERS_OF_TEXT = ("sklearn.compose", "sklearn.preprocessing._encoders")


class SklearnBridge(ArrayBridge):
    """A scikit-learn classifier."""

    library = package = "sklearn"
    distribution = "scikit-learn"
    base = "sklearn.base:ClassifierMixin"

    @classmethod
    def from_spec(cls, spec: Spec, values: Mapping[str, Any]) -> Self:
        """Choose the online bridge for a classifier that has `partial_fit`."""
        bridge = super().from_spec(spec, values)
        if hasattr(bridge._build(), "partial_fit"):
            return cast(Self, OnlineSklearnBridge(**bridge.get_params(deep=False)))
        return bridge

    @classmethod
    def _is_classifier(cls, model: Any) -> bool:
        from sklearn.base import is_classifier

        # The tag is lost if a user's class names BaseEstimator before ClassifierMixin.
        if super()._is_classifier(model) or is_classifier(model):
            return True
        if not hasattr(model, "predict"):
            return False
        inner = model.steps[-1][1] if hasattr(model, "steps") else getattr(model, "estimator", None)
        return inner is not None and cls._is_classifier(inner)

    def _library_settings(self) -> dict[str, Any]:
        """Voting and stacking want a name with each member, which a spec cannot give."""
        settings = super()._library_settings()
        if isinstance(members := settings.get("estimators"), list):
            settings["estimators"] = [
                (f"member{number}", it) if hasattr(it, "fit") else it
                for number, it in enumerate(members)
            ]
        return settings

    def _input(self, model: Any) -> tsckit.Input:
        from sklearn.utils import get_tags, validation

        weights = validation.has_fit_parameter(model, "sample_weight")
        held = [] if self._named else list(held_objects(model))
        first = next((it for it in held if not _passes_input_on(it)), None)
        if comes_from(first, "aeon"):
            return aeon_input(first)
        if isinstance(first, tsckit.Classifier) and first.takes.kind == "series":
            return tsckit.Input("series", multivariate=first.takes.multivariate)
        return tsckit.Input(
            "table",
            nominal=any(comes_from(it, module) for it in held for module in _READERS_OF_TEXT),
            # The tags of a pipeline do not show an imputer, so it is left to refuse NaN itself.
            missing=len(held) > 1 or get_tags(model).input_tags.allow_nan,
            weights=weights,
        )

    def _features(self, data: Batch) -> Any:
        """A frame for an object that may pick columns by name or type, or encode text."""
        if not self.takes.nominal:
            return super()._features(data)
        if not (names := self.shape_.rank == 2 and self.schema_.columns):
            return cells_of(data) if data.schema.nominal else super()._features(data)
        pandas = importlib.import_module("pandas")
        return pandas.DataFrame(cells_of(data), columns=list(names)).infer_objects()


def _passes_input_on(model: Any) -> bool:
    """Whether the input goes as it is to the first estimator that this one holds."""
    reads_series = comes_from(model, "aeon") or isinstance(model, tsckit.Classifier)
    return not reads_series and any(it is not model for it in held_objects(model))


class OnlineSklearnBridge(tsckit.OnlineClassifier, SklearnBridge):
    """Feeds `partial_fit` one row at a time, so that the batch size does not matter."""

    history_: list[Batch] | None

    def fit(  # type: ignore[override]
        self, X: Any, y: Any = None, sample_weight: Any = None, *, groups: Any = None
    ) -> Self:
        """Use the library's own `fit`, which may make many passes."""
        return tsckit.Classifier.fit(self, X, y, sample_weight=sample_weight, groups=groups)

    def _fit(self, data: Batch) -> None:
        SklearnBridge._fit(self, data)
        self.history_ = None

    def _start(self) -> None:
        self.model_ = None
        self.history_ = []

    def _learn(self, data: Batch) -> None:
        for position in range(len(data)):
            row = data.take(np.array([position]))
            pending = [row]
            if self.model_ is None or len(self.model_.classes_) < len(self.labels_):
                pending = [*self._restart(), row]
            if self.history_ is not None:
                self.history_.append(row)
                if len(self.history_) > REPLAYED_ROWS and self.model_ is not None:
                    self.history_ = None
            for past in pending if self.model_ is not None else ():
                self._feed(past)

    def _restart(self) -> list[Batch]:
        """Begin again with the classes known now; give the rows to learn again."""
        if self.history_ is None:
            raise tsckit.DataError(
                f"{self.spec} cannot add the class {self.schema_.classes[-1]!r} after fit or "
                f"after {REPLAYED_ROWS:,} rows: declare it, with classes= or an ARFF header"
            )
        if len(self.labels_) < 2:  # most of the library's learners refuse one class
            return []
        self.model_ = self._build()
        return self.history_

    def _feed(self, row: Batch) -> None:
        targets = self._targets()
        weights = {} if row.weights is None else {"sample_weight": row.weights}
        with self._blaming_the_library():
            self.model_.partial_fit(row.X, targets[row.y], classes=np.sort(targets), **weights)

    def _predict(self, data: Batch) -> Array:
        return np.zeros(len(data), np.int32) if self.model_ is None else super()._predict(data)

    def _predict_proba(self, data: Batch) -> Floats:
        if self.model_ is None:
            return np.full((len(data), len(self.labels_)), 1 / len(self.labels_))
        return super()._predict_proba(data)

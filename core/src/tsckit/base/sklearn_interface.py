"""What scikit-learn asks of an estimator, answered without importing it until it asks."""

import copy
from typing import Any, Self

import numpy as np

from tsckit.data.batch import Array


class _ColumnNames:
    """The names of the training columns, if they had any. Unlike a property, it can be assigned."""

    def __get__(self, model: Any, owner: type | None = None) -> Array:
        if model is None or not model.schema_.columns:
            raise AttributeError("feature_names_in_: the training columns had no names")
        return np.array(model.schema_.columns, dtype=object)


class SklearnInterface:
    """Tags, feature names and metadata routing for a Classifier."""

    _estimator_type = "classifier"  # what versions before 1.6 look for

    feature_names_in_ = _ColumnNames()

    def get_metadata_routing(self: Any) -> Any:
        """Which methods take `sample_weight`, and whether it has been requested for them."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if "_metadata_request" in vars(self):  # the name that scikit-learn's `clone` copies
            return copy.deepcopy(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in ("score", "fit", "partial_fit") if self.takes.weights else ("score",):
            getattr(request, method).add_request(param="sample_weight", alias=None)
        return request

    def set_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether scikit-learn's routing should pass weights to `fit`."""
        return self.__request("fit", sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether scikit-learn's routing should pass weights to `score`."""
        return self.__request("score", sample_weight)

    def __request(self, method: str, alias: bool | str | None) -> Self:
        self._metadata_request = self.get_metadata_routing()
        getattr(self._metadata_request, method).add_request(param="sample_weight", alias=alias)
        return self

    def __sklearn_tags__(self: Any) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        series = self.takes.kind == "series"
        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(poor_score=series),
            input_tags=InputTags(three_d_array=series, allow_nan=series or self.takes.missing),
        )

"""aeon's classifiers."""

from typing import Any

import tsckit
from tsckit import Batch
from tsckit_bridges.bridge import ArrayBridge


class AeonBridge(ArrayBridge):
    """An aeon classifier. The core prepares whatever input its tags say that it cannot take."""

    library = distribution = "aeon"
    package = "aeon.classification"
    base = "aeon.classification:BaseClassifier"

    def _input(self, model: Any) -> tsckit.Input:
        return tsckit.Input(
            "series",
            multivariate=model.get_tag("capability:multivariate"),
            unequal=model.get_tag("capability:unequal_length"),
            missing=model.get_tag("capability:missing_values"),
        )

    def _features(self, data: Batch) -> Any:
        if data.lengths is None or (data.lengths == data.X.shape[2]).all():
            return super()._features(data)
        return [case[:, :length].copy() for case, length in zip(data.X, data.lengths, strict=True)]

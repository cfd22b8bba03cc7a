"""aeon's classifiers."""

from typing import Any

import tsckit
from tsckit_bridges.array_bridge import ArrayBridge


class AeonBridge(ArrayBridge):
    """An aeon classifier. The core prepares whatever input its tags say that it cannot take."""

    library = distribution = "aeon"
    package = "aeon.classification"
    base = "aeon.classification:BaseClassifier"
    also_holds = ("sklearn",)

    def _input(self, model: Any) -> tsckit.Input:
        return aeon_input(model)


def aeon_input(model: Any) -> tsckit.Input:
    """What a classifier or transformer of aeon's takes."""
    return tsckit.Input(
        "series",
        multivariate=model.get_tag("capability:multivariate", False, False),
        unequal=model.get_tag("capability:unequal_length", False, False),
        missing=model.get_tag("capability:missing_values", False, False),
    )

"""The hooks of tsckit-bridges."""

import tsckit

TSCKIT_API = 1


@tsckit.hookimpl
def tsckit_classifiers() -> list[tsckit.Entry]:
    """Offer a name for each library, installed or not."""
    return [
        tsckit.Entry(
            "sklearn",
            "Any scikit-learn classifier, as in sklearn:RandomForestClassifier.",
            "tsckit_bridges.sklearn_bridge:SklearnBridge",
        ),
        tsckit.Entry(
            "aeon",
            "Any aeon classifier, as in aeon:MiniRocketClassifier.",
            "tsckit_bridges.aeon_bridge:AeonBridge",
        ),
        tsckit.Entry(
            "river",
            "Any river classifier, as in river:ARFClassifier.",
            "tsckit_bridges.river_bridge:RiverBridge",
        ),
    ]

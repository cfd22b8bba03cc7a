"""The hooks of tsckit-bridges."""

import tsckit

TSCKIT_API = 1


@tsckit.hookimpl
def tsckit_classifiers() -> list[tsckit.Entry]:
    """Offer a name for each library, installed or not."""
    return [
        tsckit.Entry(
            "sklearn",
            "A scikit-learn classifier, as in sklearn:RandomForestClassifier.",
            "tsckit_bridges.sklearn_bridge:SklearnBridge",
        ),
        tsckit.Entry(
            "aeon",
            "An aeon classifier, as in aeon:MiniRocketClassifier.",
            "tsckit_bridges.aeon_bridge:AeonBridge",
        ),
        tsckit.Entry(
            "river",
            "A river classifier, as in river:ARFClassifier.",
            "tsckit_bridges.river_bridge:RiverBridge",
        ),
    ]


@tsckit.hookimpl
def tsckit_adapters() -> list[tsckit.Entry]:
    """Offer to take the libraries' objects."""
    summary = "The classifiers of scikit-learn, aeon and river, and river's streams, as objects."
    return [tsckit.Entry("bridges", summary, "tsckit_bridges.adapter:adapt")]

"""Offers the classifiers `arf`, `hat`, `ht` and `nb`."""

from tsckit import Entry, hookimpl

TSCKIT_API = 1


@hookimpl
def tsckit_classifiers() -> list[Entry]:
    """All learn one row at a time."""
    return [
        Entry(
            "arf",
            "Adaptive random forest, for streams that drift.",
            f"{__package__}.forest:AdaptiveRandomForest",
        ),
        Entry(
            "hat",
            "Hoeffding adaptive tree, as in MOA.",
            f"{__package__}.tree:HoeffdingAdaptiveTree",
        ),
        Entry("ht", "Hoeffding tree, as in MOA.", f"{__package__}.tree:HoeffdingTree"),
        Entry("nb", "Incremental Naive Bayes, as in MOA.", f"{__package__}.bayes:NaiveBayes"),
    ]

"""Offers the classifiers `ht` and `nb`."""

from tsckit import Entry, hookimpl

TSCKIT_API = 1


@hookimpl
def tsckit_classifiers() -> list[Entry]:
    """Both learn one row at a time."""
    return [
        Entry("ht", "Hoeffding tree, as in MOA.", f"{__package__}.tree:HoeffdingTree"),
        Entry("nb", "Incremental Naive Bayes, as in MOA.", f"{__package__}.bayes:NaiveBayes"),
    ]

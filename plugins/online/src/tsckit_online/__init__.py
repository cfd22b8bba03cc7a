"""Stream classifiers that follow MOA's, and a detector of drift."""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_online.adwin import ADWIN as ADWIN
    from tsckit_online.bayes import NaiveBayes as NaiveBayes
    from tsckit_online.forest import AdaptiveRandomForest as AdaptiveRandomForest
    from tsckit_online.tree import (
        HoeffdingAdaptiveTree as HoeffdingAdaptiveTree,
        HoeffdingTree as HoeffdingTree,
    )
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "adwin": "ADWIN",
            "bayes": "NaiveBayes",
            "forest": "AdaptiveRandomForest",
            "tree": "HoeffdingAdaptiveTree HoeffdingTree",
        },
    )

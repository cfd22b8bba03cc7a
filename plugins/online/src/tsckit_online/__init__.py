"""Stream classifiers that give MOA's predictions."""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_online.bayes import NaiveBayes as NaiveBayes
    from tsckit_online.tree import HoeffdingTree as HoeffdingTree
else:
    __getattr__ = lazy_exports(__name__, {"bayes": "NaiveBayes", "tree": "HoeffdingTree"})

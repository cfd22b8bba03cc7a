"""Evaluators for tsckit."""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_evaluators.cv import CrossValidation as CrossValidation
    from tsckit_evaluators.holdout import Holdout as Holdout
    from tsckit_evaluators.prequential import Prequential as Prequential
    from tsckit_evaluators.resample import Resample as Resample
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "cv": "CrossValidation",
            "holdout": "Holdout",
            "prequential": "Prequential",
            "resample": "Resample",
        },
    )

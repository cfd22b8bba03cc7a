"""Quartet, and the classifiers that it is made from: MiniRocket, MultiRocket, Hydra and QUANT.

Each of these may use only those after it: the `classifiers`; their `base`; `fitting` and
`explaining`; the fitted `model`; the `features`; `arrays`; the `kernel`.
"""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_quartet.classifiers import (
        QUANT as QUANT,
        Hydra as Hydra,
        MiniRocket as MiniRocket,
        MultiRocket as MultiRocket,
        MultiRocketHydra as MultiRocketHydra,
        Quartet as Quartet,
    )
else:
    __getattr__ = lazy_exports(
        __name__, {"classifiers": "Hydra MiniRocket MultiRocket MultiRocketHydra QUANT Quartet"}
    )

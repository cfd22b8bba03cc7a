"""Sources that generate their data."""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_generators.agrawal import Agrawal as Agrawal
    from tsckit_generators.cbf import CBF as CBF
    from tsckit_generators.hyperplane import Hyperplane as Hyperplane
    from tsckit_generators.join import Join as Join
    from tsckit_generators.led import LED as LED
    from tsckit_generators.random_tree import RandomTree as RandomTree
    from tsckit_generators.rbf import RandomRBF as RandomRBF
    from tsckit_generators.sea import SEA as SEA
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "agrawal": "Agrawal",
            "cbf": "CBF",
            "hyperplane": "Hyperplane",
            "join": "Join",
            "led": "LED",
            "random_tree": "RandomTree",
            "rbf": "RandomRBF",
            "sea": "SEA",
        },
    )

"""Sources that generate their data."""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_generators.cbf import CBF as CBF
    from tsckit_generators.rbf import RandomRBF as RandomRBF
else:
    __getattr__ = lazy_exports(__name__, {"cbf": "CBF", "rbf": "RandomRBF"})

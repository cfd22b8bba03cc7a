"""BOSS and RBOSS, dictionary classifiers for time series."""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_boss.boss import BOSS as BOSS
    from tsckit_boss.estimation import Estimate as Estimate, estimate as estimate
    from tsckit_boss.explain_source import explain as explain
    from tsckit_boss.explaining.explanation import (
        Explanation as Explanation,
        Neighbour as Neighbour,
    )
    from tsckit_boss.members import Member as Member
    from tsckit_boss.rboss import RBOSS as RBOSS
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "boss": "BOSS",
            "estimation": "Estimate estimate",
            "explain_source": "explain",
            "explaining.explanation": "Explanation Neighbour",
            "members": "Member",
            "rboss": "RBOSS",
        },
    )

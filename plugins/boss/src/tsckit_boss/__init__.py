"""BOSS and RBOSS, dictionary classifiers for time series.

Each of these may use only those after it: the classifiers `boss` and `rboss`; their `base`, and
RBOSS's `search`; `explaining`; the `ensemble`; `estimating`; the `training_set`; `members` and
`sampling`; the `kernel`.
"""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_boss.boss import BOSS as BOSS
    from tsckit_boss.estimating.cost import estimate as estimate
    from tsckit_boss.members import Member as Member
    from tsckit_boss.rboss import RBOSS as RBOSS
else:
    __getattr__ = lazy_exports(
        __name__,
        {"boss": "BOSS", "estimating.cost": "estimate", "members": "Member", "rboss": "RBOSS"},
    )

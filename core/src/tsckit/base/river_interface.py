"""What river asks of a model that it evaluates, answered without importing it."""

import functools
import sys
from typing import Any


class RiverInterface:
    """Lets river's `progressive_val_score` and its metrics know an OnlineClassifier."""

    _supervised = True
    _multiclass = True

    @property
    def _last_step(self) -> Any:
        """River tells a model's kind from the class of this, as for one of its pipelines."""
        if "river.base" not in sys.modules:
            raise AttributeError("_last_step")
        return _instance_of(sys.modules["river.base"].Classifier)


@functools.cache
def _instance_of(abstract: Any) -> Any:
    return type(abstract.__name__, (abstract,), dict.fromkeys(abstract.__abstractmethods__))()

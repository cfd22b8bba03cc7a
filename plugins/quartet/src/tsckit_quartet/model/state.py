"""An Ensemble as the plain values that a model file holds, and back."""

from typing import Any

import attrs

from tsckit_quartet.arrays import require
from tsckit_quartet.features.hydra import Hydra
from tsckit_quartet.features.quantiles import Quantiles
from tsckit_quartet.features.rocket import Rocket
from tsckit_quartet.features.shapelets import Shapelets
from tsckit_quartet.features.words import Words
from tsckit_quartet.model.ensemble import Ensemble
from tsckit_quartet.model.levels import Levels
from tsckit_quartet.model.members import Forest, Head
from tsckit_quartet.model.scaler import Scaler

# These names, and those of the classes' fields, are the file format.
_MEMBERS: dict[str, Any] = {"head": Head, "forest": Forest}
_TRANSFORMS: dict[str, Any] = {
    "rocket": Rocket,
    "hydra": Hydra,
    "shapelets": Shapelets,
    "words": Words,
    "quantiles": Quantiles,
}
KINDS = {cls: kind for kind, cls in (_MEMBERS | _TRANSFORMS).items()}


def to_state(part: Any) -> Any:
    """A dict of the fields of each part, with the `kind` of each member and transform."""
    if isinstance(part, tuple):
        return [{"kind": KINDS[type(item)]} | to_state(item) for item in part]
    if attrs.has(type(part)):
        return {name: to_state(value) for name, value in attrs.asdict(part, recurse=False).items()}
    return part


def from_state(state: Any) -> Ensemble:
    """The inverse of `to_state`. The result has yet to be checked."""
    members = tuple(
        _build(
            _MEMBERS, saved, transforms=tuple(_build(_TRANSFORMS, t) for t in saved["transforms"])
        )
        for saved in state["members"]
    )
    scaler = Scaler(**{**state["scaler"], "levels": Levels(**state["scaler"]["levels"])})
    return Ensemble(**{**state, "scaler": scaler, "members": members})


def array_bytes(part: Any) -> int:
    """The size of the arrays in an Ensemble, or in any part of one."""
    if attrs.has(type(part)):
        part = attrs.astuple(part, recurse=False)
    return sum(map(array_bytes, part)) if isinstance(part, tuple) else getattr(part, "nbytes", 0)


def _build(classes: dict[str, Any], saved: Any, **parts: Any) -> Any:
    fields = {**saved, **parts}
    kind = fields.pop("kind")
    require(kind in classes, f"it has a part of the unknown kind {kind!r}")
    return classes[kind](**fields)

"""RBOSS's checkpoint: the score of every candidate so far.

The search is deterministic, so a resumed fit replays it and looks the scores up.
"""

from typing import Any, NamedTuple

from tsckit import Batch, StateError
from tsckit.data import Array
from tsckit.toolkit import Checkpoint, PathLike, fingerprint
from tsckit_boss.members import Member, from_table, to_table

KIND = "checkpoint of rboss"
VERSION = 1

_WINDOWS_HASHED_AT_ONCE = 32  # so that windows which overlap are never all copied
_LEAST_INTERVAL = 0.05
_WORTH_SYNCING = 10.0  # seconds of work, below which waiting for the disk costs more than it saves


class Snapshot(NamedTuple):
    """How far a fit has come, with the choices that cannot be worked out again."""

    seed: int
    cases: int
    sample: int
    seconds: float
    scored: list[Member]


class SearchCheckpoint(Checkpoint):
    """The file of one fit, which is refused to a fit on other data or with other settings."""

    def __init__(
        self, path: PathLike, data: Batch, folds: Array | None, settings: dict[str, Any]
    ) -> None:
        super().__init__(path, KIND, interval=_LEAST_INTERVAL)
        self._settings, self._shape = settings, data.cases.shape
        starts = range(0, len(data), _WINDOWS_HASHED_AT_ONCE) if data.schema.window else ()
        parts = [fingerprint(data.cases[at : at + _WINDOWS_HASHED_AT_ONCE]) for at in starts]
        grouping = [] if folds is None else [folds]
        self._data = fingerprint([parts or data.X, data.y, data.schema.classes, *grouping])

    def load(self) -> Snapshot | None:
        """What an earlier run of this very fit left, if there is a file."""
        with self.verifying():
            return self._verified(self.read()) if self.path.exists() else None

    def save(self, snapshot: Snapshot) -> None:
        """Replace the file, atomically."""
        identity = {"version": VERSION, "data": self._data, "settings": self._settings}
        state = identity | snapshot._asdict() | {"scored": to_table(snapshot.scored)}
        self.write(state, sync=snapshot.seconds > _WORTH_SYNCING)

    def _verified(self, state: Any) -> Snapshot:
        if state["version"] != VERSION:
            raise StateError(f"{self.path} was written by another version of tsckit-boss")
        if state["data"] != self._data:
            raise StateError(f"{self.path} is the checkpoint of a fit on other data")
        for key, value in self._settings.items():
            if state["settings"][key] != value:
                raise StateError(
                    f"{self.path} is the checkpoint of a fit with other settings: "
                    f"{key} was {state['settings'][key]}, and is now {value}"
                )
        seed, cases, sample, seconds, table = (state[field] for field in Snapshot._fields)
        whole = {type(seed), type(cases), type(sample)} == {int}
        if not (whole and 0 <= seed < 2**63 and 0 < sample <= cases <= self._shape[0]):
            raise ValueError("its seed or its sizes are impossible")
        if not 0 <= seconds < float("inf"):
            raise ValueError("its time is impossible")
        scored = from_table(table, self._shape[1], self._shape[2], sample)
        return Snapshot(seed, cases, sample, seconds, scored)

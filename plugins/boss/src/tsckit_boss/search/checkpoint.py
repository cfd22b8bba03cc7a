"""RBOSS's checkpoint: the score of every candidate so far.

The search is deterministic, so a resumed fit replays it and looks the scores up.
"""

import time
from pathlib import Path
from typing import Any, NamedTuple

from tsckit import Batch, StateError
from tsckit.storage.container import MALFORMED, fingerprint, read_state, write_state
from tsckit.toolkit import PathLike
from tsckit_boss.members import Member, from_table, to_table

KIND = "checkpoint of rboss"
VERSION = 1

_LEAST_INTERVAL = 0.05
_INTERVAL_IN_WRITES = 30  # so that writing takes about 3% of the time
_WORTH_SYNCING = 10.0  # seconds of work, below which waiting for the disk costs more than it saves


class Snapshot(NamedTuple):
    """How far a fit has come, with the choices that cannot be worked out again."""

    seed: int
    cases: int
    sample: int
    seconds: float
    scored: list[Member]


class Checkpoint:
    """The file of one fit."""

    def __init__(self, path: PathLike, data: Batch, settings: dict[str, Any]) -> None:
        self._path, self._settings, self._shape = path, settings, data.X.shape
        self._data = fingerprint([data.X, data.y, data.schema.classes])
        self._due = 0.0
        self.write_seconds = 0.0

    def read(self) -> Snapshot | None:
        """What an earlier run of this very fit left, if there is a file."""
        if not Path(self._path).exists():
            return None
        advice = "delete it, or choose another checkpoint_path, to start afresh"
        try:
            return self._verified(read_state(self._path, KIND))
        except StateError as error:
            raise StateError(f"{error}; {advice}") from error
        except MALFORMED as error:
            raise StateError(f"{self._path} is damaged: {error}; {advice}") from error

    @property
    def due(self) -> bool:
        """Whether it is time to write again."""
        return time.perf_counter() >= self._due

    def write(self, snapshot: Snapshot) -> None:
        """Replace the file, atomically."""
        started = time.perf_counter()
        identity = {"version": VERSION, "data": self._data, "settings": self._settings}
        state = identity | snapshot._asdict() | {"scored": to_table(snapshot.scored)}
        write_state(self._path, KIND, state, sync=snapshot.seconds > _WORTH_SYNCING)
        self.write_seconds = time.perf_counter() - started
        self._due = started + max(_LEAST_INTERVAL, _INTERVAL_IN_WRITES * self.write_seconds)

    def _verified(self, state: Any) -> Snapshot:
        if state["version"] != VERSION:
            raise StateError(f"{self._path} was written by another version of tsckit-boss")
        if state["data"] != self._data:
            raise StateError(f"{self._path} is the checkpoint of a fit on other data")
        for key, value in self._settings.items():
            if state["settings"][key] != value:
                raise StateError(
                    f"{self._path} is the checkpoint of a fit with other settings: "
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

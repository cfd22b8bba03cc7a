"""The layout of a results folder.

    tsckit-results   the format version
    cells/KEY.cell   one per cell; other settings or data give another key, so nothing is replaced
    plans/KEY.plan   the cells that a plan or an `evaluate` asked for, and what it called them

No name in it comes from the user's text.
"""

import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from tsckit.errors import OutputError, StateError, quote_list
from tsckit.results.cells import Cell, read_cell
from tsckit.results.identity import KEY_LENGTH, key_of
from tsckit.storage.atomic import PathLike, atomic_write, check_outputs
from tsckit.storage.container import MALFORMED, read_state, write_state

FOLDER_VERSION = 1
_MARKER = "tsckit-results"
_OWN_NAMES = ("cells", "plans", "figures", "report.html", "results.csv")
_KEY = attrs.validators.matches_re(re.compile(f"[0-9a-f]{{{KEY_LENGTH}}}"))
_TEXT = attrs.validators.instance_of(str)


@attrs.frozen(kw_only=True)
class Slot:
    """A cell that was asked for.

    Attributes:
        key: The cell's key.
        classifier: What the classifier is called.
        classifier_key: Equal for equal settings, whatever they are called.
        data: What the data set is called.
        data_key: Its fingerprint.
        evaluator: The evaluator's spec, without its range of resamples.
        resamples: The numbers of the resamples in the cell; just 0 if there are none.
        sweep: If the data set is one of a sweep: its base, the swept names, and their values.
    """

    key: str = attrs.field(validator=_KEY)
    classifier: str = attrs.field(validator=_TEXT)
    classifier_key: str = attrs.field(validator=_KEY)
    data: str = attrs.field(validator=_TEXT)
    data_key: str = attrs.field(validator=_KEY)
    evaluator: str = attrs.field(validator=_TEXT)
    resamples: tuple[int, ...] = attrs.field(
        validator=attrs.validators.deep_iterable(attrs.validators.instance_of(int))
    )
    sweep: tuple[str, str, str] | None = None


class ResultsFolder:
    """An existing results folder. Any number of processes may write to it at once."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        marker = self.path / _MARKER
        if not marker.is_file():
            raise StateError(
                f"{path} is not a results folder: `tsc run` and `tsc evaluate --out` make one"
            )
        version = marker.read_text(errors="replace").strip()
        if version.isdecimal() and int(version) > FOLDER_VERSION:
            raise StateError(
                f"{path} has the newer format version {version}, and this tsckit reads up to "
                f"{FOLDER_VERSION}: upgrade tsckit"
            )

    @classmethod
    def create(cls, path: PathLike, inputs: Iterable[Path] = ()) -> "ResultsFolder":
        """Open a folder for writing, and make it if need be. Other people's files are safe."""
        root = Path(path)
        for source in inputs:
            if source.is_dir() and root.resolve().is_relative_to(source.resolve()):
                raise OutputError(
                    f"cannot keep results in {path}: it is part of the input folder {source}"
                )
        clashes = [name for name in _OWN_NAMES if (root / name).exists()]
        try:
            if not (root / _MARKER).exists():
                if clashes:
                    raise OutputError(
                        f"cannot keep results in {path}: it is not a results folder, and its "
                        f"{quote_list(clashes)} would be replaced"
                    )
                root.mkdir(parents=True, exist_ok=True)
                with atomic_write(root / _MARKER) as file:
                    file.write(b"%d\n" % FOLDER_VERSION)
            folder = cls(root)
            for name in ("cells", "plans"):
                (root / name).mkdir(exist_ok=True)
                check_outputs([root / name / "results"])
        except OSError as error:
            reason = "it is a file" if root.is_file() else error.strerror
            raise OutputError(f"cannot keep results in {path}: {reason}") from error
        return folder

    def cell_path(self, key: str) -> Path:
        """Where a cell is, or will be."""
        return self.path / "cells" / f"{key}.cell"

    def cell(self, key: str, *, verify_predictions: bool = False) -> Cell | None:
        """A cell, or None if it has not run. Raises StateError if it is damaged."""
        try:
            cell = read_cell(self.cell_path(key), verify_predictions=verify_predictions)
        except FileNotFoundError:
            return None
        if cell.key != key:
            raise StateError(f"{cell.path} is damaged: it holds another cell")
        return cell

    def cell_keys(self) -> set[str]:
        """The keys of all the cells, whether or not a plan still asks for them."""
        return {path.stem for path in (self.path / "cells").glob("*.cell")}

    def plan_path(self, name: str) -> Path:
        """Where the slots of the plan of that name are."""
        return self.path / "plans" / f"{key_of(name)}.plan"

    def write_plan(self, name: str, slots: Sequence[Slot]) -> None:
        """Say which cells a plan asks for, in place of what it asked for before."""
        rows = [attrs.asdict(slot, recurse=False) for slot in slots]
        write_state(self.plan_path(name), "plan", {"name": name, "at": time.time(), "slots": rows})

    def slots(self) -> list[Slot]:
        """The cells asked for, plan by plan, the oldest first."""
        plans = [_read_plan(path) for path in sorted((self.path / "plans").glob("*.plan"))]
        return [slot for _, slots in sorted(plans, key=lambda plan: plan[0]) for slot in slots]


def _read_plan(path: Path) -> tuple[float, list[Slot]]:
    try:
        plan = read_state(path, "plan")
        return float(plan["at"]), [Slot(**row) for row in plan["slots"]]
    except MALFORMED as error:
        reason = error if isinstance(error, StateError) else f"{path} is damaged"
        raise StateError(f"{reason}. Run its plan again, or delete that file") from error

"""The layout of a results folder.

    tsckit-results   the format version
    cells/KEY.cell   one per cell; other settings or data give another key, so nothing is replaced
    plans/KEY.plan   the cells that a plan or an `evaluate` asked for, and what it called them

No name in it comes from the user's text.
"""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from tsckit.errors import OutputError, StateError, quote_list
from tsckit.results.cells import Cell, read_cell
from tsckit.results.identity import key_of
from tsckit.results.packages import FOLDER_MARKER
from tsckit.results.planning import PlannedCell
from tsckit.storage.atomic import PathLike, atomic_write, check_outputs
from tsckit.storage.container import MALFORMED, read_state, write_state

FOLDER_VERSION = 1
_OWN_NAMES = ("cells", "plans", "figures", "report.html", "results.csv")


class ResultsFolder:
    """An existing results folder. Any number of processes may write to it at once."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        marker = self.path / FOLDER_MARKER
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

    def __repr__(self) -> str:
        return f"ResultsFolder({str(self.path)!r})"

    @classmethod
    def create(cls, path: PathLike, inputs: Iterable[Path] = ()) -> "ResultsFolder":
        """Open a folder for writing, and make it if need be. Other people's files are safe."""
        root = Path(path)
        for source in inputs:
            if source.is_dir() and root.resolve().is_relative_to(source.resolve()):
                raise OutputError(
                    f"cannot keep results in {path}: it is part of the input folder {source}"
                )
            if any(source.resolve().is_relative_to((root / it).resolve()) for it in _OWN_NAMES):
                raise OutputError(
                    f"cannot keep results in {path}: its report could replace the input {source}. "
                    "Choose another folder"
                )
        clashes = [name for name in _OWN_NAMES if (root / name).exists()]
        try:
            if not (root / FOLDER_MARKER).exists():
                if clashes:
                    raise OutputError(
                        f"cannot keep results in {path}: it is not a results folder, and its "
                        f"{quote_list(clashes)} would be replaced"
                    )
                root.mkdir(parents=True, exist_ok=True)
                with atomic_write(root / FOLDER_MARKER) as file:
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

    def plan_path(self, name: str) -> Path:
        """The file that lists the cells of the plan of that name."""
        return self.path / "plans" / f"{key_of(name)}.plan"

    def write_plan(self, name: str, cells: Sequence[PlannedCell]) -> None:
        """Say which cells a plan asks for, in place of what it asked for before."""
        rows = [attrs.asdict(cell, recurse=False) for cell in cells]
        write_state(self.plan_path(name), "plan", {"name": name, "at": time.time(), "slots": rows})

    def slots(self) -> list[PlannedCell]:
        """The cells asked for, plan by plan, the oldest first."""
        plans = [_read_plan(path) for path in sorted((self.path / "plans").glob("*.plan"))]
        return [cell for _, cells in sorted(plans, key=lambda plan: plan[0]) for cell in cells]


def _read_plan(path: Path) -> tuple[float, list[PlannedCell]]:
    try:
        plan = read_state(path, "plan")
        return float(plan["at"]), [PlannedCell(**row) for row in plan["slots"]]
    except MALFORMED as error:
        reason = error if isinstance(error, StateError) else f"{path} is damaged"
        raise StateError(f"{reason}. Run its plan again, or delete that file") from error

"""The results folder, which `tsc evaluate --out` and `tsc run` write and `tsc report` reads.

It may use `base` and the layers that `base` may use. The names here are public, and its modules
are not.
"""

from tsckit.results.cells import Cell, write_cell
from tsckit.results.folder import ResultsFolder
from tsckit.results.identity import (
    Identity,
    identify,
    identify_data,
    input_files,
)
from tsckit.results.packages import source_digest
from tsckit.results.planning import (
    PlannedCell,
    plan_cells,
    resample_numbers,
)
from tsckit.results.provenance import (
    clear_caches,
    installed_version,
    value_digest,
)
from tsckit.results.recording import recording

__all__ = [
    "Cell",
    "Identity",
    "PlannedCell",
    "ResultsFolder",
    "clear_caches",
    "identify",
    "identify_data",
    "input_files",
    "installed_version",
    "plan_cells",
    "recording",
    "resample_numbers",
    "source_digest",
    "value_digest",
    "write_cell",
]

"""The results folder, which `tsc evaluate --out` and `tsc run` write and `tsc report` reads.

It may use `base` and the layers above it. The names here are public, and its modules are not.
"""

from tsckit.results.cells import Cell as Cell, write_cell as write_cell
from tsckit.results.folder import ResultsFolder as ResultsFolder
from tsckit.results.identity import (
    Identity as Identity,
    identify as identify,
    identify_data as identify_data,
    input_files as input_files,
)
from tsckit.results.packages import source_digest as source_digest
from tsckit.results.planning import (
    PlannedCell as PlannedCell,
    plan_cells as plan_cells,
    resample_numbers as resample_numbers,
)
from tsckit.results.provenance import (
    clear_caches as clear_caches,
    installed_version as installed_version,
)
from tsckit.results.recording import recording as recording

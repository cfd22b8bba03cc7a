"""The results folder, which `tsc evaluate --out` and `tsc run` write and `tsc report` reads."""

from tsckit.results.cells import Cell, CellWriter, read_cell, write_cell
from tsckit.results.folder import ResultsFolder, Slot
from tsckit.results.identity import Identity, identify, identify_data
from tsckit.results.recording import recording

__all__ = [
    "Cell",
    "CellWriter",
    "Identity",
    "ResultsFolder",
    "Slot",
    "identify",
    "identify_data",
    "read_cell",
    "recording",
    "write_cell",
]

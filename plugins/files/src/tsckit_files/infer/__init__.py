"""Guesses whatever the user has left unsaid, and turns the head of a table into one Layout.

Every guess lives here. The other layers use only the names below, so that the rules can change
without them. It may use `layout`, `settings`, `text` and what lies below them, but not `tables`.
"""

from tsckit_files.infer.arff import arff_layout
from tsckit_files.infer.arrays import ArrayRoles, array_roles, time_first
from tsckit_files.infer.delimited import delimited_layout, start_of_table
from tsckit_files.infer.folder import (
    channel_name,
    folder_labels,
    has_arrays,
    is_data_file,
    is_label_table,
    is_part,
    label_table_layout,
    name_labels,
    names_files,
)
from tsckit_files.infer.formats import (
    array_format,
    binary_format,
    is_ucr_name,
    is_workbook,
    text_format,
)
from tsckit_files.infer.frames import frame_layout
from tsckit_files.infer.groups import is_group_name
from tsckit_files.infer.keys import FIRST_ROWS, HiddenSeries
from tsckit_files.infer.label_files import has_intervals, label_file_layout
from tsckit_files.infer.preamble import find_separator
from tsckit_files.infer.sample import SAMPLE_ROWS, Probe, Sample, sample_size
from tsckit_files.infer.sheets import choose_sheet
from tsckit_files.infer.ts import ts_layout

__all__ = [
    "FIRST_ROWS",
    "SAMPLE_ROWS",
    "ArrayRoles",
    "HiddenSeries",
    "Probe",
    "Sample",
    "arff_layout",
    "array_format",
    "array_roles",
    "binary_format",
    "channel_name",
    "choose_sheet",
    "delimited_layout",
    "find_separator",
    "folder_labels",
    "frame_layout",
    "has_arrays",
    "has_intervals",
    "is_data_file",
    "is_group_name",
    "is_label_table",
    "is_part",
    "is_ucr_name",
    "is_workbook",
    "label_file_layout",
    "label_table_layout",
    "name_labels",
    "names_files",
    "sample_size",
    "start_of_table",
    "text_format",
    "time_first",
    "ts_layout",
]

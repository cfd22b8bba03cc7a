"""Guesses whatever the user has left unsaid, and turns the head of a table into one Layout.

Every guess lives here. The other layers use only the names below, so that the rules can change
without them. It may use `layout`, `settings`, `text` and what lies below them, but not `tables`.
"""

from tsckit_files.infer.arff import arff_layout
from tsckit_files.infer.delimited import delimited_layout
from tsckit_files.infer.folder import is_data_file, is_label_table, is_part, label_table_layout
from tsckit_files.infer.formats import binary_format, is_ucr_name, is_workbook, text_format
from tsckit_files.infer.frames import frame_layout
from tsckit_files.infer.preamble import find_separator
from tsckit_files.infer.sample import SAMPLE_ROWS, Probe, Sample, sample_size
from tsckit_files.infer.sheets import choose_sheet
from tsckit_files.infer.ts import ts_layout

__all__ = [
    "SAMPLE_ROWS",
    "Probe",
    "Sample",
    "arff_layout",
    "binary_format",
    "choose_sheet",
    "delimited_layout",
    "find_separator",
    "frame_layout",
    "is_data_file",
    "is_label_table",
    "is_part",
    "is_ucr_name",
    "is_workbook",
    "label_table_layout",
    "sample_size",
    "text_format",
    "ts_layout",
]

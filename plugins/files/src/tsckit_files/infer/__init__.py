"""Guesses whatever the user has left unsaid, and turns the head of a table into one Layout.

Every guess lives here. The other layers use only the names below, so that the rules can change
without them. It may use `layout`, `settings`, `text` and what lies below them, but not `tables`.
Each name loads on first use, so that a format starts without the rules of the others.
"""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_files.infer.arff import (
        arff_layout as arff_layout,
        leave_out_arff_counters as leave_out_arff_counters,
    )
    from tsckit_files.infer.arrays import (
        ArrayRoles as ArrayRoles,
        array_roles as array_roles,
        time_first as time_first,
    )
    from tsckit_files.infer.delimited import (
        delimited_layout as delimited_layout,
        start_of_table as start_of_table,
    )
    from tsckit_files.infer.folder import (
        channel_name as channel_name,
        folder_labels as folder_labels,
        has_arrays as has_arrays,
        is_data_file as is_data_file,
        is_label_table as is_label_table,
        is_no_value as is_no_value,
        is_part as is_part,
        label_table_layout as label_table_layout,
        name_labels as name_labels,
        names_files as names_files,
    )
    from tsckit_files.infer.formats import (
        array_format as array_format,
        binary_format as binary_format,
        is_ucr_name as is_ucr_name,
        is_workbook as is_workbook,
        text_format as text_format,
    )
    from tsckit_files.infer.frames import frame_layout as frame_layout
    from tsckit_files.infer.groups import is_group_name as is_group_name
    from tsckit_files.infer.intervals import (
        IntervalColumns as IntervalColumns,
        interval_columns as interval_columns,
    )
    from tsckit_files.infer.keys import FIRST_ROWS as FIRST_ROWS, HiddenSeries as HiddenSeries
    from tsckit_files.infer.label_files import (
        has_intervals as has_intervals,
        label_file_layout as label_file_layout,
        without_comments as without_comments,
    )
    from tsckit_files.infer.preamble import find_separator as find_separator
    from tsckit_files.infer.recordings import names_time_or_id as names_time_or_id
    from tsckit_files.infer.sample import (
        SAMPLE_ROWS as SAMPLE_ROWS,
        Probe as Probe,
        Sample as Sample,
        sample_size as sample_size,
    )
    from tsckit_files.infer.sheets import choose_sheet as choose_sheet
    from tsckit_files.infer.ts import ts_layout as ts_layout
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "arff": "arff_layout leave_out_arff_counters",
            "arrays": "ArrayRoles array_roles time_first",
            "delimited": "delimited_layout start_of_table",
            "folder": "channel_name folder_labels has_arrays is_data_file is_no_value "
            "is_label_table is_part label_table_layout name_labels names_files",
            "formats": "array_format binary_format is_ucr_name is_workbook text_format",
            "frames": "frame_layout",
            "groups": "is_group_name",
            "intervals": "IntervalColumns interval_columns",
            "keys": "FIRST_ROWS HiddenSeries",
            "label_files": "has_intervals label_file_layout without_comments",
            "preamble": "find_separator",
            "recordings": "names_time_or_id",
            "sample": "SAMPLE_ROWS Probe Sample sample_size",
            "sheets": "choose_sheet",
            "ts": "ts_layout",
        },
    )

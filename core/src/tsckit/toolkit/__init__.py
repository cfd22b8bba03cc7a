"""The public helpers for plugins. Names load on first use.

It may use every layer but `checks`, `scaffold` and `cli`. Its own modules are not public.
"""

from typing import TYPE_CHECKING

from tsckit.discovery.lazy import lazy_exports

if TYPE_CHECKING:
    from tsckit.api.evaluate import default_evaluator as default_evaluator
    from tsckit.api.live import judge as judge
    from tsckit.api.save_load import (
        model_from_state as model_from_state,
        model_to_state as model_to_state,
        require_saveable as require_saveable,
    )
    from tsckit.base.part import plain_params as plain_params
    from tsckit.base.source import WindowedSource as WindowedSource, cut_for as cut_for
    from tsckit.base.stopping import StoppableRows as StoppableRows, until_stopped as until_stopped
    from tsckit.config.resources import SURELY_FREE as SURELY_FREE, free_memory as free_memory
    from tsckit.data.grouping import Groups as Groups, groups_of as groups_of
    from tsckit.data.placement import cases_overlap as cases_overlap
    from tsckit.data.splitting import Split as Split, Splitter as Splitter, Stratified as Stratified
    from tsckit.discovery.registry import installed_names as installed_names
    from tsckit.errors import quote_list as quote_list, suggest_name as suggest_name
    from tsckit.specs import Spec as Spec, format_spec as format_spec, format_value as format_value
    from tsckit.storage.atomic import PathLike as PathLike
    from tsckit.storage.checkpoint import Checkpoint as Checkpoint
    from tsckit.storage.container import fingerprint as fingerprint
    from tsckit.storage.csv import csv_cell as csv_cell, csv_row as csv_row
    from tsckit.storage.tsml import write_tsml_results as write_tsml_results
    from tsckit.terminal.notices import each_notice_once as each_notice_once
    from tsckit.terminal.progress import Progress as Progress
    from tsckit.terminal.tables import format_table as format_table, printable as printable
    from tsckit.toolkit.explanation import Explanation as Explanation, Neighbour as Neighbour
    from tsckit.toolkit.memory import conversion_bytes as conversion_bytes
    from tsckit.toolkit.modules import (
        module_state as module_state,
        restore_module as restore_module,
    )
    from tsckit.toolkit.options import (
        completing as completing,
        data_option as data_option,
        json_option as json_option,
    )
    from tsckit.toolkit.pictures import (
        picture_format as picture_format,
        save_picture as save_picture,
        short_text as short_text,
    )
    from tsckit.toolkit.workers import (
        Cancelled as Cancelled,
        CancelToken as CancelToken,
        WorkerPool as WorkerPool,
    )
    from tsckit.windows.cutting import Cutter as Cutter
    from tsckit.windows.rates import OneRate as OneRate, as_seconds as as_seconds
    from tsckit.windows.recording import Rows as Rows
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "..api.evaluate": "default_evaluator",
            "..api.live": "judge",
            "..api.save_load": "model_from_state model_to_state require_saveable",
            "..base.part": "plain_params",
            "..base.source": "WindowedSource cut_for",
            "..base.stopping": "StoppableRows until_stopped",
            "..config.resources": "SURELY_FREE free_memory",
            "..data.grouping": "Groups groups_of",
            "..data.placement": "cases_overlap",
            "..data.splitting": "Split Splitter Stratified",
            "..discovery.registry": "installed_names",
            "..errors": "quote_list suggest_name",
            "..specs": "Spec format_spec format_value",
            "..storage.atomic": "PathLike",
            "..storage.checkpoint": "Checkpoint",
            "..storage.container": "fingerprint",
            "..storage.csv": "csv_cell csv_row",
            "..storage.tsml": "write_tsml_results",
            "..terminal.notices": "each_notice_once",
            "..terminal.progress": "Progress",
            "..terminal.tables": "format_table printable",
            "..windows.cutting": "Cutter",
            "..windows.rates": "OneRate as_seconds",
            "..windows.recording": "Rows",
            "explanation": "Explanation Neighbour",
            "memory": "conversion_bytes",
            "modules": "module_state restore_module",
            "options": "completing data_option json_option",
            "pictures": "picture_format save_picture short_text",
            "workers": "CancelToken Cancelled WorkerPool",
        },
    )

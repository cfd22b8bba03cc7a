"""Gathers the rows of a long table into one array for each role, with the times as numbers."""

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import DataError
from tsckit_files.layout import Layout
from tsckit_files.tables.cases import label_codes
from tsckit_files.tables.columns import Coder, Column, MetaColumn, Rows, Table, row_error
from tsckit_files.tables.order import Floats, Indices
from tsckit_files.tables.recordings import with_gaps
from tsckit_files.text.times import DAY, BadTime, is_clock, join_times, past_midnight, read_times

KEYS = {
    MetaColumn.DAY: "time",
    MetaColumn.CASE: "id",
    MetaColumn.TIME: "time",
    MetaColumn.DATE: "date",
    MetaColumn.CHANNEL: "channel",
}


@attrs.define
class Steps:
    """Each array has an entry for each row. `case` and `channel` hold codes."""

    values: Floats  # rows x columns
    lines: Floats
    case: Indices
    channel: Indices
    time: Floats | None
    labels: NDArray[np.int32] | None
    groups: NDArray[np.object_] | None
    gaps: Floats | None  # the empty lines above each row, if the table has no ids
    undated: bool = False  # the times are times of day

    def take(self, rows: slice | Indices) -> "Steps":
        """Some of the rows, in the order given."""
        *arrays, undated = attrs.astuple(self, recurse=False)

        def part(array: NDArray[np.generic]) -> NDArray[np.generic]:
            return array[rows] if isinstance(rows, slice) else array.take(rows, axis=0)

        return Steps(*(a if a is None else part(a) for a in arrays), undated)  # type: ignore[arg-type, call-arg]


def gather_steps(
    table: Table,
    columns: list[Column],
    coders: dict[MetaColumn, Coder],
    layout: Layout,
    parts: list[Rows],
) -> Steps:
    """All the rows of `parts`. That list is emptied, so that their memory can serve again."""
    if not (count := sum(len(part.X) for part in parts)):
        raise DataError(f"{table.name} has no rows")
    used = [MetaColumn.LINE, *(MetaColumn(~column.slot) for column in columns if column.slot < 0)]
    used += [MetaColumn.GAP] * (layout.id is None) + [MetaColumn.CLOCK] * (MetaColumn.DAY in used)
    meta = {role: _joined([part.meta[role] for part in parts]) for role in used}
    values, lines = _joined([part.X for part in parts]), meta[MetaColumn.LINE]
    groups = [part.groups for part in parts if part.groups is not None]
    parts.clear()
    for role, what in KEYS.items():
        if role in meta and (empty := np.isnan(meta[role])).any():
            raise row_error(table, lines[empty.argmax()], f" has no {what}")
    gaps = meta.get(MetaColumn.GAP)
    if len(columns) == 1 and gaps is not None:
        values = with_gaps(values, gaps, layout)
        count, gaps = len(values), None
        lines = lines[-1] + np.arange(1 - count, 1)
    case, channel = (
        meta[role].astype(np.intp) if role in meta else np.zeros(count, np.intp)
        for role in (MetaColumn.CASE, MetaColumn.CHANNEL)
    )
    labels = label_codes(meta[MetaColumn.LABEL]) if MetaColumn.LABEL in meta else None
    named = np.concatenate(groups) if groups else None
    steps = Steps(values, lines, case, channel, meta.get(MetaColumn.TIME), labels, named, gaps)
    if layout.time is not None and (times := columns[layout.time].times):
        days = meta[MetaColumn.DAY]
        try:
            steps.time = join_times(times, days, meta[MetaColumn.CLOCK], layout.dayfirst)
        except BadTime as error:
            line = lines[(days == times.examples.index(error.text)).argmax()]
            raise row_error(table, line, f", column {layout.names[layout.time]}: {error}") from None
        if layout.date is None and is_clock(times.examples[int(days[0])]):
            steps.time, steps.undated = past_midnight(steps.time, case), True
    if layout.date is not None and steps.time is not None:
        dates = np.array(coders[MetaColumn.DATE].texts, object)[meta[MetaColumn.DATE].astype(int)]
        try:
            steps.time = steps.time + _day_starts(dates.tolist(), steps.time, layout)
        except BadTime as error:
            line = lines[(dates == error.text).argmax()]
            raise row_error(table, line, f", column {layout.names[layout.date]}: {error}") from None
    return steps


def _joined(parts: list[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _day_starts(dates: list[str], time: Floats, layout: Layout) -> Floats:
    """What a column of dates adds to the times of day."""
    days = read_times(dates, layout.dayfirst)
    if layout.numeric_time:  # in any unit, such as 2300 for 23:00
        step = np.diff(np.unique(time)).min() if np.ptp(time) else 1
        return np.asarray(np.unique(days, return_inverse=True)[1] * (np.ptp(time) + step))
    return days * DAY if dates[0].isdecimal() else days  # 20240301, or the number of the day

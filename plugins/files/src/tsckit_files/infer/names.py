"""What column names say: their usual roles, and their order in time."""

import collections
import functools
import re
from collections.abc import Sequence

import numpy as np

from tsckit_files.errors import BadCell
from tsckit_files.text.names import key
from tsckit_files.text.numbers import numbers_in
from tsckit_files.text.times import is_clock, looks_like_time, past_midnight, read_times

# Keys of the usual names. Within a role, an earlier group wins over a later one.
LABEL_NAMES = [
    {"label", "class", "target"},
    {"labels", "classlabel", "classval", "classname"},
    {"classid", "labelid"},
]
ID_NAMES = [
    {"id"},
    {"caseid", "seriesid", "sampleid", "instanceid", "uniqueid"},
    {"case", "series", "instance", "instances"},
]
TIME_NAMES = [
    {"time", "timestamp", "datetime"},
    {"timepoint", "timepoints", "timestep", "timeindex"},
]
USUAL_NAMES = set().union(*LABEL_NAMES, *ID_NAMES, *TIME_NAMES)
CHANNEL_NAMES = [{"channel", "variable", "dimension", "dim", "signal"}]
INDEX_NAMES = {"", "#", "unnamed0"}
DAY_NAMES = {"date", "day"}
OUTCOME_NAMES = {"state", "status", "outcome", "result", "fault", "condition", "activity"}
OUTCOME_NAMES |= {"diagnosis", "survived", "failure", "anomaly", "klasse", "classe", "clase"}
GROUP_KINDS = ["subject", "participant", "patient", "person", "user", "machine", "session", "run"]
GROUP_NAME = re.compile(rf"({'|'.join(GROUP_KINDS)})(id|no|nr|num|number|name)?|groupid")
NOTE_NAMES = {"note", "notes", "remark", "remarks", "comment", "comments", "description"}

# These names only lower the evidence that the content must give.
CLOCK_NAME = re.compile(
    r"t|ds|date|step|sample|index|frame|ticks?|epoch|hour|[mun]s|sec(ond)?s?|millis|micros"
    r"|.*(time(stamp)?|elapsed.*|clock)|time.*|zeit.*|temps|tiempo|tempo|tijd"
)
COUNTER_NAME = re.compile(r"no|nr|index|idx|record|row|sample|serial.*|.*(number|nummer)|key")
FEATURE_NAME = re.compile(
    r"[abcfvxyz]|value|([abcfvxyz]|feat(ure)?|att(r(ibute)?)?|var|col|pc|sensor|ch(annel)?)_?\d+",
    re.IGNORECASE,
)
ID_SUFFIX = re.compile(r".*(?:[\W_](?i:id)|[a-z]I[dD])")
UNIT = re.compile(r"(?<=\w)(?: ?[(\[].*[)\]]|_(?:s|ms|us|ns|sec|min|h|utc))$", re.IGNORECASE)
CHANNEL_STEP = re.compile(
    r"(.*?[^\W\d_]|.+?(?=[_. \[-]t?\d+\]?$))(?:[_. \[-]t?)?(\d{1,9})\]?|t?(\d{1,9})[_. -](\D.*)"
)
NUMBERED = re.compile(r"(\D*)(\d+(?:[.,]\d+)?)(\D*)", re.ASCII)


def role_key(name: str) -> str:
    """The key of a name without its unit: `Time (s)` is `time`."""
    return name if re.fullmatch(r"\w_\w", name) else key(UNIT.sub("", name[:200]))  # i_d


def main_series(names: list[str]) -> list[int]:
    """Which names are the steps of a series, if those are nearly all."""
    if positions_in_time(names) is not None:
        return list(range(len(names)))
    shapes = [re.sub(r"-?\d[\d.,:/ -]*", "0", name) for name in names]
    shape, steps = collections.Counter(shapes).most_common(1)[0] if names else ("", 0)
    timely = re.fullmatch(r"(t|time|step)?[ _]?0(t0)?", shape.lower())
    enough = (4, 2) if timely else (8, 4)  # steps, and steps for each other column
    others = len(names) - steps
    if "0" not in shape or others > 10 or steps < max(enough[0], enough[1] * others):
        return []
    return [index for index, found in enumerate(shapes) if found == shape]


def channel_columns(names: list[str]) -> dict[str, list[int]]:
    """For names such as x_0 to z_127, the places of each channel's steps in order; else none."""
    found: dict[str, dict[int, int]] = collections.defaultdict(dict)
    if len(names) < 8 or positions_in_time(names):
        return {}
    for place, name in enumerate(names):
        if match := CHANNEL_STEP.fullmatch(name):
            found[match[1] or match[4]][int(match[2] or match[3])] = place
    found = {stem: steps for stem, steps in found.items() if len(steps) >= 4}
    alike = len({frozenset(steps) for steps in found.values()}) == 1 < len(found)
    beside = len(names) - sum(map(len, found.values()))
    if not alike or beside > min(10, len(names) // 5):
        return {}
    return {stem: [steps[n] for n in sorted(steps)] for stem, steps in found.items()}


def positions_in_time(names: Sequence[str], dayfirst: bool | None = None) -> list[float] | None:
    """Where each name lies if all are steps of one series: numbers, dates or t1, t2, t3."""
    return _positions(tuple(names), dayfirst) if len(names) > 1 else None


@functools.lru_cache(2)  # several rules ask about the same, perhaps very many, names
def _positions(names: tuple[str, ...], dayfirst: bool | None) -> list[float] | None:
    numbers = numbers_in(list(names[:1]))
    if not np.isnan(numbers[0]):
        numbers = numbers_in(list(names))
        return None if np.isnan(numbers).any() else list(numbers.tolist())
    if looks_like_time(names[0]):
        try:
            times = read_times(list(names), dayfirst)
            return list((past_midnight(times) if is_clock(names[0]) else times).tolist())
        except BadCell:
            return list(map(float, range(len(names)))) if looks_like_time(names[-1]) else None
    first = NUMBERED.fullmatch(names[0])
    positions = []
    for name in names:
        match = NUMBERED.fullmatch(name)
        if not first or not match or match.group(1, 3) != first.group(1, 3):
            return None
        positions.append(float(match[2].replace(",", ".")))
    # t-3, t-2, t-1 count up to the present.
    return (
        [-step for step in positions] if names[0].lower().startswith(("t-", "lag")) else positions
    )

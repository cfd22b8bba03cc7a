"""Dates and times in their common spellings, as numbers that sort in the same order."""

import functools
import re
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from tsckit_files._native.clocks import TimeSplitter
from tsckit_files.errors import BadCell
from tsckit_files.text.dialect import tidy

CLOCK = re.compile(
    r"(?:^|[T ])(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+|:(?:\d{3}){1,3})?))? ?([AP]M)?"
    r" ?(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?$",
    re.IGNORECASE,
)
# Elapsed time as pandas, spreadsheets and MATLAB write it.
ELAPSED = re.compile(
    r"(\d+) days (\d\d):(\d\d):(\d\d(?:\.\d+)?)|(\d+):(\d\d[.,]\d+)|(\d+(?:\.\d+)?) sec"
)
ELAPSED_UNITS = (86_400, 3600, 60, 1, 60, 1, 1)  # seconds in each of its groups
DATE = re.compile(
    r"\d{4}([-/.])\d\d?(\1\d\d?)?|\d\d?([-/.])\d\d?\3(\d\d|\d{4})"
    r"|(\d\d?\.?[- /])?[A-Za-z]{3,9}\.?[- /](\d\d?,? )?(\d\d|\d{4})"
)
YEAR_FIRST = "%y %m %d"
PLAIN_NUMBER = re.compile(r"\d+(\.\d*)?", re.ASCII)
# Tried on a date whose fields have been set apart by single spaces.
DATE_FORMATS = [
    "%Y %m %d",
    "%Y %m",
    YEAR_FIRST,
    *(
        f"{fields} {year}"
        for year in ("%Y", "%y")
        for fields in ("%d %m", "%m %d", "%d %b", "%d %B", "%b %d", "%B %d", "%b", "%B")
    ),
]
EPOCH = datetime(1970, 1, 1)
DAY = 86_400  # seconds
SETTLING_DAYS = 26  # counting halves for AM and PM, a run of so many goes past a month's 12th

Floats = NDArray[np.float64]


class BadTime(BadCell):
    """A text is not a usable time."""

    def __init__(self, text: str, reason: str) -> None:
        super().__init__(f"{text!r} {reason}")
        self.text = text


def looks_like_time(text: str) -> bool:
    """Whether a text is a date, a time of day or both."""
    date, _ = _split(text)
    if not date:
        return bool(text)
    return bool(DATE.fullmatch(date)) and any(_day(date, form) is not None for form in DATE_FORMATS)


def is_clock(text: str) -> bool:
    """Whether a text is a time of day without a date."""
    return CLOCK.match(text) is not None


def zone_offset(text: str) -> bool | None:
    """Whether a time is in another zone than UTC. None if it names no zone."""
    match = CLOCK.search(text)
    if match is None or not (match[5] or text.upper().endswith(("Z", "UTC", "GMT"))):
        return None
    return bool(int(match[6] or 0) or int(match[7] or 0))


def past_midnight(clocks: Floats, case: NDArray[np.intp] | None = None) -> Floats:
    """Add days to times of day, if that makes each case's rows run one way in small steps."""
    case = np.zeros(len(clocks), np.intp) if case is None else case
    rows = np.argsort(case, kind="stable")
    steps = np.diff(clocks[rows])
    days = np.where(np.diff(case[rows]) == 0, -np.round(steps / DAY), 0)
    steps = (steps + days * DAY)[np.diff(case[rows]) == 0]
    if not days.any() or steps.min() < 0 < steps.max() or abs(steps).max() > DAY / 6:
        return clocks
    unwrapped = clocks.copy()
    unwrapped[rows[1:]] += DAY * np.cumsum(days)
    return unwrapped


def read_times(texts: list[str], dayfirst: bool | None) -> Floats:
    """Seconds since the first text or its midnight. One spelling must fit all, and order them."""
    splitter = TimeSplitter()
    codes, clocks = splitter.split_all(texts)
    if np.isnan(codes).any():
        raise BadTime("", "is not a number, or a date or time")
    return join_times(splitter, codes, clocks, dayfirst)


class TimeReader:
    """Reads the blocks of one column, so that what the earlier dates showed holds for later ones.

    Alone, 12/03/2024 and 01/04/2024 could have the month first, but not after 13/03/2024.
    """

    def __init__(self, first: str, dayfirst: bool | None) -> None:
        self._earlier, self._dayfirst = [first], dayfirst

    def read(self, texts: list[str]) -> Floats:
        """The seconds of texts that are not empty, as `read_times` counts them from `first`."""
        splitter, known = TimeSplitter(), len(self._earlier)
        seconds = join_times(splitter, *splitter.split_all(self._earlier + texts), self._dayfirst)
        self._earlier = splitter.examples[:SETTLING_DAYS]
        return seconds[known:]


def join_times(
    splitter: TimeSplitter, codes: Floats, clocks: Floats, dayfirst: bool | None
) -> Floats:
    """The result of `read_times`, for rows that have been split."""
    places = codes.astype(np.intp)
    used = np.flatnonzero(np.bincount(places))
    if len(used) <= used[-1] or places[0]:  # other rows were split too, and the origin comes first
        used = np.r_[places[0], used[used != places[0]]]
        renumbered = np.empty(used.max() + 1, np.intp)
        renumbered[used] = np.arange(len(used))
        places = renumbered[places]
    days = [tidy(splitter.days[code]) for code in used.tolist()]
    texts = [splitter.examples[code] for code in used.tolist()]
    if PLAIN_NUMBER.fullmatch(days[0]):
        return np.asarray(_long_numbers(days, texts)[places] + (clocks - clocks[0]))
    try:
        stamps = list(map(datetime.fromisoformat, days))
    except ValueError:
        return _spelt_times(days, texts, places, clocks, dayfirst)
    stamps = [stamp if stamp.tzinfo else stamp.replace(tzinfo=UTC) for stamp in stamps]
    starts = np.array([(stamp - stamps[0]).total_seconds() for stamp in stamps])
    return _seconds(starts, places, clocks, clocks[0])


def _seconds(starts: Floats, places: NDArray[np.intp], clocks: Floats, origin: float = 0) -> Floats:
    """Each row's start of day plus its clock. Whole microseconds add up without rounding."""
    seconds = clocks - origin
    seconds /= 1e3
    seconds += (starts * 1e6).take(places)
    seconds /= 1e6
    return seconds


def _long_numbers(days: list[str], texts: list[str]) -> Floats:
    """Numbers with too many digits for a float, until they are shifted."""
    from decimal import Decimal

    for day, text in zip(days, texts, strict=True):
        if not PLAIN_NUMBER.fullmatch(day):
            raise BadTime(text, f"is not a number like {texts[0]!r}")
    origin = Decimal(days[0])
    return np.array([float(Decimal(day) - origin) for day in days])


def _spelt_times(
    days: list[str],
    texts: list[str],
    places: NDArray[np.intp],
    clocks: Floats,
    dayfirst: bool | None,
) -> Floats:
    dates, offsets = zip(*map(_split, days), strict=True)
    unwanted = {None: "none", True: "%m %d", False: "%d %m"}[dayfirst]
    forms: dict[str, dict[str, float]] = {f: {} for f in DATE_FORMATS if not f.startswith(unwanted)}
    for date in dict.fromkeys(dates):
        for form in list(forms):
            if (day := _day(date, form)) is None:
                del forms[form]
            else:
                forms[form][date] = day
        if not forms:
            index = dates.index(date)
            like = f" spelt like {texts[0]!r}" if index else ""
            raise BadTime(texts[index], f"is not a number, or a date or time{like}")
    starts = {tuple(found[d] - found[dates[0]] for d in dates): f for f, found in forms.items()}
    readings = {form: _seconds(np.add(at, offsets), places, clocks) for at, form in starts.items()}
    if len(readings) == 1:
        return readings.popitem()[1]
    first, *others = sorted(_likely(readings, len(set(dates)), dayfirst), key=np.ptp)
    for other in others:
        order = np.argsort(first, kind="stable")
        if (reversed_at := np.flatnonzero(np.diff(other[order]) < 0)).size:
            raise BadTime(
                texts[places[order[reversed_at[0]]]],
                "may have the day or the month first, which changes the order. "
                "Add dayfirst=true or dayfirst=false",
            )
    return first


def _likely(readings: dict[str, Floats], dates: int, dayfirst: bool | None) -> list[Floats]:
    """The readings that remain: one that turns days into years, or breaks the order, does not."""
    if YEAR_FIRST in readings:
        year_first = readings.pop(YEAR_FIRST)
        ratio = min(map(np.ptp, readings.values())) / max(np.ptp(year_first), 1)
        if dayfirst is None and ratio > 10:
            return [year_first]
        if dayfirst is None and ratio > 0.1:
            readings[YEAR_FIRST] = year_first
    in_order = [times for times in readings.values() if _new_times_rise(times)]
    return in_order if in_order and dates > 2 else list(readings.values())


def _new_times_rise(times: Floats) -> bool:
    """Times that came before do not count, since the cases of a long table may share theirs."""
    return bool((np.diff(np.unique(times, return_index=True)[1]) > 0).all())


def _split(text: str) -> tuple[str, float]:
    """The date in a text, and the seconds from its midnight in UTC."""
    if elapsed := ELAPSED.fullmatch(text):
        counts = (float(count.replace(",", ".")) for count in elapsed.groups("0"))
        return "", sum(count * unit for count, unit in zip(counts, ELAPSED_UNITS, strict=True))
    match = CLOCK.search(text)
    if match is None:
        return text, 0.0
    hour, minute, second, half, sign, zone_hours, zone_minutes = match.groups("")
    hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    minutes = 60 * hours + int(minute)
    if sign:
        minutes -= int(sign + "1") * (60 * int(zone_hours) + int(zone_minutes or 0))
    seconds = float(re.sub("[,:]", ".", second) or 0)
    return text[: match.start()].rstrip(", "), 60 * minutes + seconds


@functools.lru_cache(1 << 10)  # the blocks of a feed, and the files of a folder, share their dates
def _day(date: str, form: str) -> float | None:
    if not date:
        return 0.0
    try:
        return (datetime.strptime(re.sub(r"[-/., ]+", " ", date), form) - EPOCH).total_seconds()
    except ValueError:
        return None

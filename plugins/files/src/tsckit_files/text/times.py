"""Dates and times in their common spellings, as numbers that sort in the same order."""

import contextlib
import re
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from tsckit_files.errors import BadCell

CLOCK = re.compile(
    r"(?:^|[T ])(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([AP]M)?"
    r" ?(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?$",
    re.IGNORECASE,
)
# Elapsed time as pandas, spreadsheets and MATLAB write it.
ELAPSED = re.compile(
    r"(\d+) days (\d\d):(\d\d):(\d\d(?:\.\d+)?)|(\d+):(\d\d[.,]\d+)|(\d+(?:\.\d+)?) sec"
)
ELAPSED_UNITS = (86_400, 3600, 60, 1, 60, 1, 1)  # seconds in each of its groups
PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.]+Z?)?")
DATE = re.compile(
    r"\d{4}([-/.])\d\d?(\1\d\d?)?|\d\d?([-/.])\d\d?\3(\d\d|\d{4})"
    r"|(\d\d?\.?[- /])?[A-Za-z]{3,9}\.?[- /](\d\d?,? )?(\d\d|\d{4})"
)
YEAR_FIRST = "%y %m %d"
PLAIN_NUMBER = re.compile(r"\d+(\.\d*)?", re.ASCII)
NANOSECONDS = re.compile(r"(?<=:\d\d\.\d{6})\d+")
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


def past_midnight(
    clocks: NDArray[np.float64], case: NDArray[np.intp] | None = None
) -> NDArray[np.float64]:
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


def read_times(texts: list[str], dayfirst: bool | None) -> NDArray[np.float64]:
    """Seconds since the first text. One spelling must fit all, and settle their order."""
    if PLAIN_NUMBER.fullmatch(texts[0]):  # with too many digits for a float, until shifted
        if odd := next((text for text in texts if not PLAIN_NUMBER.fullmatch(text)), None):
            raise BadTime(odd, f"is not a number like {texts[0]!r}")
        from decimal import Decimal

        origin = Decimal(texts[0])
        return np.array([float(Decimal(text) - origin) for text in texts])
    if len(texts[0]) < 28 and PLAIN_ISO.fullmatch(texts[0]) and len(set(map(len, texts))) == 1:
        with contextlib.suppress(ValueError):  # the slower way finds the text at fault
            stamps = np.array([text.rstrip("Z") for text in texts], dtype="datetime64[us]")
            return np.asarray((stamps - stamps[0]) / np.timedelta64(1, "s"))
    distinct = list(dict.fromkeys(texts))
    seconds = dict(zip(distinct, _read_distinct(distinct, dayfirst).tolist(), strict=True))
    return np.fromiter(map(seconds.__getitem__, texts), np.float64, len(texts))


def _read_distinct(texts: list[str], dayfirst: bool | None) -> NDArray[np.float64]:
    try:
        stamps = [datetime.fromisoformat(text) for text in texts]
    except ValueError:
        return _read_spelt_times(texts, dayfirst)
    stamps = [stamp if stamp.tzinfo else stamp.replace(tzinfo=UTC) for stamp in stamps]
    finer = (NANOSECONDS.search(text) for text in texts)  # than datetime holds
    rest = [float("0.000000" + digits[0]) if digits else 0.0 for digits in finer]
    seconds = [(stamp - stamps[0]).total_seconds() for stamp in stamps]
    return np.asarray(np.add(seconds, rest))


def _read_spelt_times(texts: list[str], dayfirst: bool | None) -> NDArray[np.float64]:
    dates, clocks = zip(*map(_split, texts), strict=True)
    unwanted = {None: "none", True: "%m %d", False: "%d %m"}[dayfirst]
    days: dict[str, dict[str, float]] = {f: {} for f in DATE_FORMATS if not f.startswith(unwanted)}
    for date in dict.fromkeys(dates):
        for form in list(days):
            if (day := _day(date, form)) is None:
                del days[form]
            else:
                days[form][date] = day
        if not days:
            index = dates.index(date)
            like = f" spelt like {texts[0]!r}" if index else ""
            raise BadTime(texts[index], f"is not a number, or a date or time{like}")
    readings = {
        form: np.array([found[date] - found[dates[0]] for date in dates]) + clocks
        for form, found in days.items()
    }
    first, *others = sorted(_likely(readings, len(set(dates)), dayfirst), key=np.ptp)
    order = np.argsort(first, kind="stable")
    for other in others:
        if (reversed_at := np.flatnonzero(np.diff(other[order]) < 0)).size:
            raise BadTime(
                texts[order[reversed_at[0]]],
                "may have the day or the month first, which changes the order. "
                "Add dayfirst=true or dayfirst=false",
            )
    return np.asarray(first)


def _likely(
    readings: dict[str, NDArray[np.float64]], dates: int, dayfirst: bool | None
) -> list[NDArray[np.float64]]:
    """The readings that remain: one that turns days into years, or breaks the order, does not."""
    if len(readings) > 1 and YEAR_FIRST in readings:
        year_first = readings.pop(YEAR_FIRST)
        ratio = min(map(np.ptp, readings.values())) / max(np.ptp(year_first), 1)
        if dayfirst is None and ratio > 10:
            return [year_first]
        if dayfirst is None and ratio > 0.1:
            readings[YEAR_FIRST] = year_first
    in_order = [times for times in readings.values() if (np.diff(times) >= 0).all()]
    return in_order if in_order and dates > 2 else list(readings.values())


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
    return text[: match.start()].rstrip(", "), 60 * minutes + float(second.replace(",", ".") or 0)


def _day(date: str, form: str) -> float | None:
    if not date:
        return 0.0
    try:
        return (datetime.strptime(re.sub(r"[-/., ]+", " ", date), form) - EPOCH).total_seconds()
    except ValueError:
        return None

"""Sizes, durations and rates as people write them. MB is 2**20 bytes."""

import datetime
import math
import numbers
import re
from collections.abc import Mapping

from tsckit.errors import ParameterError

_SIZE_UNITS = {"": 1, "b": 1} | {
    prefix + suffix: 1024**power
    for power, prefix in enumerate("kmgt", start=1)
    for suffix in ("", "b", "ib")
}
_TIME_UNITS = {
    unit: seconds
    for seconds, units in {
        0.001: "ms",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hour hours",
        86400: "d day days",
    }.items()
    for unit in units.split()
} | {"": 1}
_RATE_UNITS = {"": 1, "hz": 1, "khz": 1000}
_AMOUNT = re.compile(r"\s*((?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)\s*([a-z]*)\s*")


def parse_size(size: float | str) -> int:
    """Bytes, from a number or text such as `500MB`."""
    return math.ceil(_amount(size, _SIZE_UNITS, "size, such as 500MB"))


def parse_duration(duration: float | str | datetime.timedelta) -> float:
    """Seconds, from a number, a timedelta or text such as `30s` or `2h`."""
    if isinstance(duration, datetime.timedelta):
        duration = duration.total_seconds()
    return _amount(duration, _TIME_UNITS, "duration, such as 30s")


def parse_rate(rate: float | str) -> float:
    """Rows per second, from a number or text such as `50Hz` or `12kHz`."""
    return _amount(rate, _RATE_UNITS, "rate, such as 50Hz")


def _amount(value: object, units: Mapping[str, float], wanted: str) -> float:
    amount = math.nan
    if isinstance(value, str):
        if (match := _AMOUNT.fullmatch(value.lower())) and match[2] in units:
            amount = float(match[1]) * units[match[2]]
    elif isinstance(value, numbers.Real) and not isinstance(value, bool):
        amount = float(value)
    if not 0 < amount < math.inf:
        raise ParameterError(f"{value!r} is not a positive {wanted}")
    return amount


def format_size(size: float) -> str:
    """Write bytes for people, rounded up, so that the text is safe to use as a limit."""
    for power, unit in ((3, "GB"), (2, "MB"), (1, "kB")):
        if size >= 1024**power:
            return f"{math.ceil(size / 1024**power * 10) / 10:g}{unit}"
    return f"{math.ceil(size)}B"


def format_duration(seconds: float) -> str:
    """Write seconds for people, to three digits."""
    for length, unit in ((3600, "h"), (60, "min"), (1, "s"), (1e-3, "ms")):
        if seconds >= length * 0.9995:
            return f"{seconds / length:.3g}{unit}"
    return f"{seconds * 1e6:.3g}us"

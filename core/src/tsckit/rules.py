"""Rules for parameter values: what is allowed, in words and as a test."""

import math
import numbers
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tsckit.errors import ParameterError
from tsckit.specs import parse_value, unquote
from tsckit.units import parse_duration, parse_size


class Rule(NamedTuple):
    """`wanted` completes "must be ..."; `parse` reads the value from a spec."""

    wanted: str
    accepts: Callable[[Any], bool]
    parse: Callable[[str], Any] = parse_value


def _is_integer(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def _parse_integer(text: str) -> Any:
    value = parse_value(text)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def integer(low: int = 0, high: int = 2**63 - 1) -> Rule:
    """A whole number within inclusive bounds. A spec may write it as `1e6`."""
    wanted = f"a whole number from {low}" + (f" to {high}" if high < 2**63 - 1 else "")
    return Rule(wanted, lambda value: _is_integer(value) and low <= value <= high, _parse_integer)


def real(
    *,
    above: float | None = None,
    least: float | None = None,
    most: float | None = None,
    below: float | None = None,
) -> Rule:
    """A finite number. `least` and `most` are inclusive bounds, `above` and `below` exclusive."""
    bounds = {"above": above, "at least": least, "at most": most, "below": below}
    words = " and ".join(f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None)

    def accepts(value: Any) -> bool:
        return (
            isinstance(value, numbers.Real | np.floating)
            and not isinstance(value, bool)
            and math.isfinite(value)
            and (above is None or float(value) > above)
            and (least is None or float(value) >= least)
            and (most is None or float(value) <= most)
            and (below is None or float(value) < below)
        )

    return Rule(f"a number {words}".strip(), accepts)


def choice(*options: str) -> Rule:
    """One of a few words."""
    return Rule(
        f"one of {', '.join(options)}",
        lambda value: isinstance(value, str) and value in options,
        lambda text: unquote(text).lower(),
    )


def sequence(item: Rule) -> Rule:
    """A list or tuple, possibly empty. Declare its default as a tuple."""
    return Rule(
        f"a list in brackets, each item {item.wanted}",
        lambda value: isinstance(value, list | tuple) and all(map(item.accepts, value)),
    )


def optional(rule: Rule) -> Rule:
    """Also allow None. A parameter whose default is None allows it already."""
    return Rule(
        f"{rule.wanted}, or none",
        lambda value: value is None or rule.accepts(value),
        lambda text: None if text.lower() == "none" else rule.parse(text),
    )


def _parses(parse: Callable[[Any], object]) -> Callable[[Any], bool]:
    def accepts(value: object) -> bool:
        try:
            parse(value)
        except ParameterError:
            return False
        return True

    return accepts


anything = Rule("any value", lambda value: True)
flag = Rule("true or false", lambda value: isinstance(value, bool | np.bool_))
text = Rule("text", lambda value: isinstance(value, str), unquote)
path = Rule("a path", lambda value: isinstance(value, str | os.PathLike) and value != "", unquote)
# A file that the part writes: it is checked before work starts, and varied for each of many fits.
output_path = path._replace(wanted="a path to write")
size = Rule("a size such as 500MB", _parses(parse_size))
duration = Rule("a duration such as 30s", _parses(parse_duration))
seed = optional(
    Rule(
        "a whole number from 0 to 2**63 - 1",
        lambda value: integer().accepts(value) or isinstance(value, np.random.RandomState),
        _parse_integer,
    )
)
threads = optional(
    Rule(
        "a number of threads, or -1 for all cores",
        lambda value: _is_integer(value) and value != 0,
    )
)

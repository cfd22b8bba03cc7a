"""Rules for parameter values: what is allowed, in words and as a test."""

import functools
import math
import numbers
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tsckit.errors import ParameterError
from tsckit.specs import parse_list, parse_nested, parse_value, unquote
from tsckit.units import parse_duration, parse_rate, parse_size


class Rule(NamedTuple):
    """What a parameter may be.

    Attributes:
        wanted: Completes "must be ...".
        accepts: Tests a value.
        parse: Reads the value from its text in a spec.
        writes: The value is a file that the part writes.
        builder: For a nested part, the function that builds it, as "module:name".
        is_list: The value is a list of such items.
    """

    wanted: str
    accepts: Callable[[Any], bool]
    parse: Callable[[str], Any] = parse_value
    writes: bool = False
    builder: str = ""
    is_list: bool = False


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
        functools.partial(parse_list, parse_item=item.parse) if item.builder else parse_value,
        writes=item.writes,
        builder=item.builder,
        is_list=True,
    )


def optional(rule: Rule) -> Rule:
    """Also allow None. A parameter whose default is None allows it already."""
    return rule._replace(
        wanted=f"{rule.wanted}, or none",
        accepts=lambda value: value is None or rule.accepts(value),
        parse=lambda text: None if text.lower() == "none" else rule.parse(text),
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
output_path = path._replace(wanted="a path to write", writes=True)
size = Rule("a size such as 500MB", _parses(parse_size))
duration = Rule("a duration such as 30s", _parses(parse_duration))
rate = Rule("a rate such as 50Hz", _parses(parse_rate))
span = Rule(
    "a number of rows, or a duration such as 2.5s",
    lambda value: (
        integer(1).accepts(value)
        or (isinstance(value, str) and value[-1:].isalpha() and duration.accepts(value))
    ),
    _parse_integer,
)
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
# A part within another. Its builder is named, not imported, since parts are made of rules.
classifier = Rule(
    "a classifier, with its spec in parentheses",
    lambda value: isinstance(value, str) or hasattr(value, "fit") or hasattr(value, "learn_one"),
    parse_nested,
    builder="tsckit:classifier",
)
source = Rule(
    "a source, with its spec in parentheses",
    lambda value: value is not None and not isinstance(value, numbers.Number),
    parse_nested,
    builder="tsckit:source",
)

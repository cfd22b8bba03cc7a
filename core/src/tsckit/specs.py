"""The grammar `NAME[:ARG[,ARG...]]`, where an ARG is `key=value` and the first may be bare.

A value is a word, a number, "quoted text", a [list], or the (spec) of a nested part.
"""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tsckit.errors import ParameterError

_KEY = re.compile(r"\s*([A-Za-z_]\w*)\s*=(.*)", re.DOTALL)
_WORDS = {"true": True, "false": False, "none": None}
_DEEPEST = 20
_INNER_PAIR = re.compile(r"(?<=.)\([^(),=\[\]\"]*\)")  # as in `temp (C)`, which needs no quotes


class Spec(NamedTuple):
    """A parsed spec. Values are still as typed, quotes included."""

    name: str
    bare: str | None
    texts: dict[str, str]


def parse_spec(text: str) -> Spec:
    """Split a spec into its name and arguments."""
    name, _, rest = text.partition(":")
    bare = None
    texts: dict[str, str] = {}
    for position, argument in enumerate(_split(rest) if rest.strip() else []):
        if not (pair := _KEY.fullmatch(argument)):
            if position:
                raise ParameterError(
                    f"in {text!r}, expected key=value but found {argument!r}; "
                    "put a value that holds commas in double quotes"
                )
            bare = argument.strip()
        elif pair[1] in texts:
            raise ParameterError(f"in {text!r}, {pair[1]} is given twice")
        else:
            texts[pair[1]] = pair[2].strip()
    return Spec(name.strip(), bare, texts)


def _split(text: str) -> list[str]:
    """Split at the commas outside double quotes, brackets and nested specs."""
    parts, start, brackets, parentheses, quoted, previous = [], 0, 0, 0, False, ","
    for position, character in enumerate(text):
        if character == '"':
            quoted = not quoted
        elif not quoted:
            brackets += (character == "[") - (character == "]")
            # Only a parenthesis that starts a value opens a spec; others are part of a name.
            if parentheses or (character == "(" and previous in "=,["):
                parentheses += (character == "(") - (character == ")")
            if brackets + parentheses > _DEEPEST:
                break
            if character == "," and brackets == parentheses == 0:
                parts.append(text[start:position])
                start = position + 1
        previous = previous if character.isspace() else character
    if quoted or brackets or parentheses:
        what = "quote" if quoted else "bracket" if brackets else "parenthesis"
        raise ParameterError(f"unbalanced {what} in {text!r}")
    return [*parts, text[start:]]


def unquote(text: str) -> str:
    """Read a value as text. Inside double quotes, two of them stand for one."""
    if len(text) >= 2 and text[0] == text[-1] == '"':
        return text[1:-1].replace('""', '"')
    return text


def parse_nested(text: str) -> str:
    """The spec of a nested part, which needs its parentheses only if it holds commas."""
    return text[1:-1].strip() if text.startswith("(") and text.endswith(")") else unquote(text)


def parse_list(text: str, parse_item: Callable[[str], Any]) -> Any:
    """Read a [list]. Anything else is left as text, for a rule to refuse."""
    if not (text.startswith("[") and text.endswith("]")):
        return text
    return [parse_item(item.strip()) for item in _split(text[1:-1]) if item.strip()]


def parse_value(text: str) -> Any:
    """Read a value by its looks: a number, true, false, none, a [list], or else text."""
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        return parse_list(text, parse_value)
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return unquote(text)


def format_value(value: Any) -> str:
    """Write a value as a spec holds it."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(format_value, value))}]"
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | os.PathLike):
        text = str(value)
        special = re.search(r'[,"=\[\]()]', _INNER_PAIR.sub("", text))
        if not text or special or parse_value(text) != text:
            return '"' + text.replace('"', '""') + '"'
        return text
    if hasattr(type(value), "from_spec"):
        return f"({value.spec})"
    return str(value) if hasattr(value, "__float__") else f"<{type(value).__name__}>"


def format_spec(name: str, values: Mapping[str, object], bare: str | None = None) -> str:
    """Write a spec; the parameter named by `bare` goes first, without its key."""
    arguments = [format_value(value) for key, value in values.items() if key == bare]
    arguments += [f"{key}={format_value(value)}" for key, value in values.items() if key != bare]
    return f"{name}:{','.join(arguments)}" if arguments else name

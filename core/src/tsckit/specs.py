"""The grammar `NAME[:ARG[,ARG...]]`, where an ARG is `key=value` and the first may be bare."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from tsckit.errors import ParameterError

_KEY = re.compile(r"\s*([A-Za-z_]\w*)\s*=(.*)", re.DOTALL)
_WORDS = {"true": True, "false": False, "none": None}
_DEEPEST_LIST = 20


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
    """Split at the commas outside double quotes and brackets."""
    parts, start, depth, quoted = [], 0, 0, False
    for position, character in enumerate(text):
        if character == '"':
            quoted = not quoted
        elif not quoted:
            depth += (character == "[") - (character == "]")
            if depth > _DEEPEST_LIST:
                break
            if character == "," and depth == 0:
                parts.append(text[start:position])
                start = position + 1
    if quoted or depth:
        raise ParameterError(f"unbalanced {'quote' if quoted else 'bracket'} in {text!r}")
    return [*parts, text[start:]]


def unquote(text: str) -> str:
    """Read a value as text. Inside double quotes, two of them stand for one."""
    if len(text) >= 2 and text[0] == text[-1] == '"':
        return text[1:-1].replace('""', '"')
    return text


def parse_value(text: str) -> Any:
    """Read a value by its looks: a number, true, false, none, a [list], or else text."""
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        return [parse_value(item) for item in _split(text[1:-1]) if item.strip()]
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return unquote(text)


def format_value(value: object) -> str:
    """Write a value so that `parse_value` reads it back."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(format_value, value))}]"
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | os.PathLike):
        text = str(value)
        if not text or re.search(r'[,"=\[\]]', text) or parse_value(text) != text:
            return '"' + text.replace('"', '""') + '"'
        return text
    return str(value) if hasattr(value, "__float__") else f"<{type(value).__name__}>"


def format_spec(name: str, values: Mapping[str, object], bare: str | None = None) -> str:
    """Write a spec; the parameter named by `bare` goes first, without its key."""
    arguments = [format_value(value) for key, value in values.items() if key == bare]
    arguments += [f"{key}={format_value(value)}" for key, value in values.items() if key != bare]
    return f"{name}:{','.join(arguments)}" if arguments else name

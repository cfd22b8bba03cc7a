"""Parameters, declared once as attrs fields."""

import functools
import inspect
import pkgutil
from typing import Any, NamedTuple, TypeVar, dataclass_transform

import attrs

from tsckit import rules
from tsckit.errors import ParameterError
from tsckit.rules import Rule

REQUIRED: Any = attrs.NOTHING
_HEADING = "\n\nParameters:\n"
_Class = TypeVar("_Class", bound=type)


class Parameter(NamedTuple):
    """One declared parameter."""

    name: str
    default: Any
    help: str
    rule: Rule
    bare: bool


@dataclass_transform(kw_only_default=True, eq_default=False)
def define(cls: _Class) -> _Class:
    """Make an attrs class with the settings that scikit-learn's tools can clone and search."""
    cls = attrs.define(cls, slots=False, eq=False, kw_only=True, repr=False)
    document_parameters(cls)
    return cls


def document_parameters(cls: type) -> None:
    """End a class's docstring with its declared parameters, for `help` and editors."""
    lines = []
    for item in _declared(cls).values():
        default = "required" if item.default is REQUIRED else f"default {item.default!r}"
        lines += [f"    {item.name} ({item.rule.wanted}; {default}):", f"        {item.help}"]
    if lines:
        cls.__doc__ = own_docstring(cls) + _HEADING + "\n".join(lines)


def own_docstring(cls: type) -> str:
    """A class's docstring without the parameters that were added to it."""
    return inspect.cleandoc((cls.__doc__ or "").partition(_HEADING)[0])


def param(default: Any, text: str, rule: Rule = rules.anything, *, bare: bool = False) -> Any:
    """Declare a parameter with its default (or `REQUIRED`), help text and rule.

    A `bare` parameter may stand first in a spec without its key. The value is kept as given, except
    that the spec of a nested classifier or source is built into the object.
    """
    if default is None and not rule.accepts(None):
        rule = rules.optional(rule)

    def validate(owner: Any, field: Any, value: object) -> None:
        if not rule.accepts(value):
            raise ParameterError(f"{owner.name}: {field.name} must be {rule.wanted}, not {value!r}")

    return attrs.field(
        default=default,
        converter=functools.partial(_build_nested, rule) if rule.builder else None,
        validator=validate,
        metadata={"tsckit": (text, rule, bare)},
    )


def _build_nested(rule: Rule, value: Any) -> Any:
    """Objects pass through untouched, as scikit-learn's `clone` demands."""
    if value is None or not rule.accepts(value):
        return value
    build = pkgutil.resolve_name(rule.builder)
    if not rule.is_list:
        return build(value)
    parts = list(map(build, value))
    return value if all(new is old for new, old in zip(parts, value, strict=True)) else parts


@functools.cache
def parameters(cls: type) -> dict[str, Parameter]:
    """The parameters of a class, by name. Plain attrs fields count, with no rule."""
    return _declared(cls)


def _declared(cls: type) -> dict[str, Parameter]:
    found = {}
    for field in attrs.fields(cls) if attrs.has(cls) else ():
        plain = (field.metadata.get("help", ""), rules.anything, False)
        if field.init:
            declared = field.metadata.get("tsckit", plain)
            found[field.name] = Parameter(field.name, field.default, *declared)
    return found


def bare_key(cls: type) -> str | None:
    """The parameter that may stand first in a spec without its key."""
    return next((item.name for item in parameters(cls).values() if item.bare), None)

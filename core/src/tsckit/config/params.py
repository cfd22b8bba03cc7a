"""Parameters, declared once as attrs fields, and the base of everything that has them."""

import abc
import copy
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar, dataclass_transform

import attrs

from tsckit import rules
from tsckit.discovery.registry import installed
from tsckit.errors import ParameterError, quote_list, suggest_name
from tsckit.rules import Rule
from tsckit.specs import Spec, format_spec

REQUIRED: Any = attrs.NOTHING
_Class = TypeVar("_Class", bound=type)


class Parameter(NamedTuple):
    """One declared parameter."""

    name: str
    default: Any
    help: str
    rule: Rule
    bare: bool
    writes: bool


@dataclass_transform(kw_only_default=True, eq_default=False)
def define(cls: _Class) -> _Class:
    """Make an attrs class with the settings that scikit-learn's tools can clone and search."""
    return attrs.define(cls, slots=False, eq=False, kw_only=True, repr=False)


def param(default: Any, text: str, rule: Rule = rules.anything, *, bare: bool = False) -> Any:
    """Declare a parameter with its default (or `REQUIRED`), help text and rule.

    A `bare` parameter may stand first in a spec without its key. The value is kept as given.
    """
    writes = rule is rules.output_path
    if default is None and not rule.accepts(None):
        rule = rules.optional(rule)

    def validate(owner: "Configurable", field: Any, value: object) -> None:
        if not rule.accepts(value):
            raise ParameterError(f"{owner.name}: {field.name} must be {rule.wanted}, not {value!r}")

    return attrs.field(
        default=default, validator=validate, metadata={"tsckit": (text, rule, bare, writes)}
    )


@functools.cache
def parameters(cls: type) -> dict[str, Parameter]:
    """The parameters of a class, by name. Plain attrs fields count, with no rule."""
    found = {}
    for field in attrs.fields(cls) if attrs.has(cls) else ():
        plain = (field.metadata.get("help", ""), rules.anything, False, False)
        if field.init:
            declared = field.metadata.get("tsckit", plain)
            found[field.name] = Parameter(field.name, field.default, *declared)
    return found


class Configurable(abc.ABC):  # noqa: B024 (its subclasses have the abstract methods)
    """A classifier, source or evaluator: settings in the constructor, and a spec that names it."""

    @classmethod
    def from_spec(cls, spec: Spec, values: Mapping[str, Any]) -> Self:
        """Build from a parsed spec, and from Python values that add to it or override it."""
        known = parameters(cls)
        texts = dict(spec.texts)
        if spec.bare is not None:
            key = _bare_key(cls)
            if key is None or key in texts:
                raise ParameterError(f"{spec.name}: expected key=value but found {spec.bare!r}")
            texts[key] = spec.bare
        _refuse_unknown(spec.name, [*texts, *values], known)
        given = {key: known[key].rule.parse(text) for key, text in texts.items()} | dict(values)
        if missing := [key for key in known if known[key].default is REQUIRED and key not in given]:
            raise ParameterError(
                f"{spec.name} needs {quote_list(missing)}: see `tsc describe {spec.name}`"
            )
        return cls(**given)

    @property
    def name(self) -> str:
        """The registered name, or else the name of the class."""
        supplier = installed().supplier_of(type(self))
        return supplier.entry.name if supplier else type(self).__name__

    @property
    def spec(self) -> str:
        """The name, with the settings that differ from their defaults."""
        return format_spec(self.name, self._changed_params(), _bare_key(type(self)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, by name."""
        return {key: getattr(self, key) for key in parameters(type(self))}

    def set_params(self, **params: Any) -> Self:
        """Change settings, and return self."""
        _refuse_unknown(type(self).__name__, list(params), parameters(type(self)))
        for key, value in params.items():
            setattr(self, key, value)
        return self

    def outputs(self) -> list[Path]:
        """The files that the settings ask this part to write."""
        return list(self._output_params().values())

    def clone(self, tag: str = "") -> Self:
        """A fresh, unfitted copy. With a tag, each output `a.csv` becomes `a.TAG.csv`."""
        params = copy.deepcopy(self.get_params(deep=False))
        if tag:
            for key, path in self._output_params().items():
                params[key] = str(path.with_name(f"{path.stem}.{tag}{path.suffix}"))
        return type(self)(**params)

    def _output_params(self) -> dict[str, Path]:
        written = (item.name for item in parameters(type(self)).values() if item.writes)
        return {key: Path(getattr(self, key)) for key in written if getattr(self, key)}

    def _changed_params(self) -> dict[str, Any]:
        known = parameters(type(self))
        return {
            key: value
            for key, value in self.get_params(deep=False).items()
            if key not in known or not _is_default(value, known[key].default)
        }

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value!r}" for key, value in self._changed_params().items())
        return f"{type(self).__name__}({settings})"


def _is_default(value: object, default: object) -> bool:
    if isinstance(value, list):
        value = tuple(value)
    return value is default or (isinstance(value, str | int | float | tuple) and value == default)


def _bare_key(cls: type) -> str | None:
    return next((item.name for item in parameters(cls).values() if item.bare), None)


def _refuse_unknown(owner: str, keys: list[str], known: Mapping[str, Parameter]) -> None:
    for key in keys:
        if key not in known:
            raise ParameterError(f"{owner} has no parameter {key!r}; {suggest_name(key, known)}")

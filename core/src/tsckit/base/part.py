"""What classifiers, sources and evaluators share: settings, a name and a spec."""

import abc
import copy
import datetime
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from tsckit.config.params import REQUIRED, bare_key, document_parameters, parameters
from tsckit.discovery.registry import installed
from tsckit.errors import ParameterError, quote_list, suggest_name
from tsckit.specs import Spec, format_spec, parse_spec
from tsckit.terminal.reprs import short_repr


class Part(abc.ABC):  # noqa: B024 (its subclasses have the abstract methods)
    """A classifier, source or evaluator. A setting may itself be a part, or hold some."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        document_parameters(cls)  # those that it inherits; `define` adds its own

    @classmethod
    def from_spec(cls, spec: Spec, values: Mapping[str, Any]) -> Self:
        """Build from a parsed spec, and from Python values that add to it or override it."""
        known = parameters(cls)
        texts = dict(spec.texts)
        if spec.bare is not None:
            key = bare_key(cls)
            if key is None or key in texts:
                raise ParameterError(f"{spec.name}: expected key=value but found {spec.bare!r}")
            texts[key] = spec.bare
        _refuse_unknown(spec.name, list(texts), known)
        given = {key: known[key].rule.parse(text) for key, text in texts.items()} | dict(values)
        inner = {key: given.pop(key) for key in values if "__" in key and key not in known}
        _refuse_unknown(spec.name, list(given), known)
        if missing := [key for key in known if known[key].default is REQUIRED and key not in given]:
            raise ParameterError(
                f"{spec.name} needs {quote_list(missing)}: see `tsc describe {spec.name}`"
            )
        return cls(**given).clone().set_params(**inner) if inner else cls(**given)

    @property
    def name(self) -> str:
        """The registered name, or else the name of the class."""
        supplier = installed().supplier_of(type(self))
        return supplier.entry.name if supplier else type(self).__name__

    @property
    def spec(self) -> str:
        """The name, with the settings that differ from their defaults."""
        return format_spec(self.name, _changed_params(self), bare_key(type(self)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, by name. If `deep`, also those of nested parts, as `outer__inner`."""
        params = {key: getattr(self, key) for key in parameters(type(self))}
        for path, part in nested_parts(self) if deep else ():
            params |= {f"{path}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change settings, which are named as in `get_params`, and return self."""
        owner, known = type(self).__name__, parameters(type(self))
        _refuse_unknown(owner, [key for key in params if "__" not in key], known)
        for key in [key for key in params if key in known]:
            setattr(self, key, params.pop(key))
        for path, part in nested_parts(self):
            keys = [key for key in params if key.startswith(f"{path}__")]
            part.set_params(**{key.removeprefix(f"{path}__"): params.pop(key) for key in keys})
        _refuse_unknown(owner, list(params), self.get_params())
        return self

    def plain_settings(self) -> dict[str, Any]:
        """Plain values that stand for some settings in saved files and in a result's identity.

        Override it for a setting that is an object. To be loaded, it must accept the plain value.
        """
        return {}

    def outputs(self) -> list[Path]:
        """The files that the settings ask this part, or one nested in it, to write."""
        inner = (path for _, part in nested_parts(self) for path in part.outputs())
        own = (path for value in _output_params(self).values() for path in _listed(value))
        return [*map(Path, own), *inner]

    def clone(self, tag: str = "") -> Self:
        """A fresh, unfitted copy. With a tag, each output `a.csv` becomes `a.TAG.csv`."""
        copies = {id(part): part.clone(tag) for _, part in nested_parts(self)}
        params = copy.deepcopy(self.get_params(deep=False), copies)
        for key, value in _output_params(self).items() if tag else ():
            paths = [str(it.with_stem(f"{it.stem}.{tag}")) for it in map(Path, _listed(value))]
            params[key] = paths if isinstance(value, list | tuple) else paths[0]
        return type(self)(**params)

    def __repr__(self) -> str:
        return short_repr(self, _changed_params(self))


def nested_parts(part: Part) -> Iterator[tuple[str, Part]]:
    """The parts among a part's settings, each with its path: `base`, or `members__0` in a list."""
    for key, value in part.get_params(deep=False).items():
        if type(value) not in _SCALARS:
            yield from _parts_in(value, key)


_SCALARS = frozenset({type(None), bool, int, float, str})


def _parts_in(value: object, path: str) -> Iterator[tuple[str, Part]]:
    if isinstance(value, Part):
        yield path, value
    elif isinstance(value, list | tuple | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts_in(item, f"{path}__{key}")


def replace_parts(value: Any, convert: Callable[[Part], Any]) -> Any:
    """A value with each part converted, at any depth in its lists, tuples and dicts."""
    if type(value) in _SCALARS:
        return value
    if type(value) in (list, tuple):
        return type(value)(replace_parts(item, convert) for item in value)
    if type(value) is dict:
        return {key: replace_parts(item, convert) for key, item in value.items()}
    return convert(value) if isinstance(value, Part) else value


def plain_params(part: Part, nested: Callable[[Part], Any] | None = None) -> dict[str, Any]:
    """All the settings of a part as plain values, to save or to compare.

    `nested` converts each part among them. By default that gives its name and its own settings.
    """
    nested = nested or (lambda inner: (inner.name, plain_params(inner)))
    params = part.get_params(deep=False) | part.plain_settings()
    return {key: replace_parts(_plain(value), nested) for key, value in params.items()}


def quick_params(part: Part) -> dict[str, Any]:
    """The values that a class names in its `quick_settings`, and those of its nested parts."""
    known = parameters(type(part))
    texts = parse_spec(f"{part.name}:{getattr(part, 'quick_settings', '')}").texts
    for key in texts.keys() - known.keys():
        raise ParameterError(f"the quick_settings of {part.name} name no parameter: {key!r}")
    quick = {key: known[key].rule.parse(text) for key, text in texts.items()}
    for path, inner in nested_parts(part):
        if path.partition("__")[0] not in texts:
            quick |= {f"{path}__{key}": value for key, value in quick_params(inner).items()}
    return quick


def changed_paths(part: Part) -> set[str]:
    """The settings that differ from their defaults, named as by `get_params`."""
    inner = (f"{path}__{key}" for path, it in nested_parts(part) for key in changed_paths(it))
    return {*_changed_params(part), *inner}


def _plain(value: object) -> object:
    if type(value) in _SCALARS:
        return value
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, np.generic):
        return value.item()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _listed(value: Any) -> list[Any]:
    return [item for item in value if item] if isinstance(value, list | tuple) else [value]


def _output_params(part: Part) -> dict[str, Any]:
    written = (item.name for item in parameters(type(part)).values() if item.rule.writes)
    return {key: getattr(part, key) for key in written if getattr(part, key)}


def _changed_params(part: Part) -> dict[str, Any]:
    known = parameters(type(part))
    return {
        key: value
        for key, value in part.get_params(deep=False).items()
        if key not in known or not _is_default(value, known[key].default)
    }


def _is_default(value: object, default: object) -> bool:
    value = replace_parts(value, lambda part: part.spec)
    if isinstance(value, list):
        value = tuple(value)
    return value is default or (isinstance(value, str | int | float | tuple) and value == default)


def _refuse_unknown(owner: str, keys: list[str], known: Mapping[str, object]) -> None:
    for key in keys:
        if key not in known:
            raise ParameterError(f"{owner} has no parameter {key!r}; {suggest_name(key, known)}")

"""Copies, seeds, prints and identifies the libraries' objects, by walking their settings."""

import contextlib
import copy
import functools
import inspect
import itertools
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import tsckit
from tsckit.results import value_digest
from tsckit.toolkit import suggest_name

SEED_NAMES = ("random_state", "seed")
_POSITIONAL = "*"  # the key of what a constructor takes as *args
_LONGEST_VALUE = 60


def comes_from(value: object, package: str) -> bool:
    """Whether an object's class, or a base of it, belongs to a package. Imports nothing."""
    cls: Any = type(value)
    return _descends_from(cls, package)


@functools.lru_cache(1024)
def _descends_from(cls: type, package: str) -> bool:
    return any(f"{base.__module__}.".startswith(f"{package}.") for base in cls.__mro__)


@functools.lru_cache(1024)
def parameters_of(function: Any) -> Mapping[str, inspect.Parameter]:
    """The parameters of a function or class, which are slow to find."""
    return inspect.signature(function).parameters


def settings_of(value: Any) -> dict[str, Any] | None:
    """What an estimator or a generator of data was made with. None for any other value."""
    if isinstance(value, type) or comes_from(value, "sklearn.frozen"):  # which must stay trained
        return None
    if (steps := _river_steps(value)) is not None:
        return steps
    if hasattr(value, "_get_params"):
        return _river_settings(value)
    return dict(value.get_params(deep=False)) if hasattr(value, "get_params") else None


def _river_steps(value: Any) -> dict[str, Any] | None:
    """The members of one of river's pipelines or unions, by name."""
    if comes_from(value, "river.compose"):
        for name in ("steps", "transformers"):
            if isinstance(steps := getattr(value, name, None), Mapping):
                return dict(steps)
    return None


def _river_settings(value: Any) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name, item in list(parameters_of(type(value).__init__).items())[1:]:
        if item.kind is item.VAR_POSITIONAL:
            given = getattr(value, name, ())
            settings[_POSITIONAL] = sorted(given, key=repr) if type(given) is set else list(given)
        elif item.kind is item.VAR_KEYWORD:
            settings |= getattr(value, name, {})
        else:
            settings[name] = getattr(value, name)
    return settings


def _made_with(value: Any, settings: dict[str, Any]) -> Any:
    if _river_steps(value) is not None:
        return type(value)(*settings.items())
    if hasattr(value, "_get_params"):
        return type(value)(*settings.pop(_POSITIONAL, ()), **settings)
    if isinstance(value, tsckit.Classifier):
        return type(value)(**settings)
    from sklearn.base import clone

    return clone(value).set_params(**settings)  # a clone keeps `set_output` and requests too


def _each(value: Any, convert: Callable[[Any], Any]) -> Any:
    """A list, tuple or dict with its items converted, or a copy of anything else."""
    if type(value) in (list, tuple):
        return type(value)(map(convert, value))
    if type(value) is dict:
        return {key: convert(item) for key, item in value.items()}
    return copy.deepcopy(value)


def fresh(value: Any, seed: int | None = None) -> Any:
    """An untrained copy. Its open seeds count up from `seed`, so that equal members differ."""
    seeds = itertools.repeat(None) if seed is None else itertools.count(seed)

    def copied(item: Any) -> Any:
        if (settings := settings_of(item)) is None:
            item = _each(item, copied)
            if hasattr(item, "get_n_splits") and getattr(item, "random_state", 0) is None:
                item.random_state = next(seeds) if getattr(item, "shuffle", True) else None
            return item
        settings |= {key: next(seeds) for key in SEED_NAMES if settings.get(key, 0) is None}
        return _made_with(item, _each(settings, copied))

    return copied(value)


def changed(value: Any, changes: Mapping[str, Any]) -> Any:
    """An untrained copy with other settings, those of a member being named `member__key`."""
    value = fresh(value)
    if hasattr(value, "set_params"):
        known = value.get_params()
        for key in changes.keys() - known.keys():
            raise _unknown(value, key, known)
        return value.set_params(**changes)
    for path, new in changes.items():
        settings = settings_of(value) or {}
        key, _, rest = path.partition("__")
        if key not in settings:
            raise _unknown(value, key, settings)
        settings[key] = changed(settings[key], {rest: new}) if rest else new
        value = _made_with(value, settings)
    return value


def _unknown(value: object, key: str, known: Mapping[str, Any]) -> tsckit.ParameterError:
    owner = type(value).__name__
    return tsckit.ParameterError(f"{owner} has no parameter {key!r}; {suggest_name(key, known)}")


def held_objects(value: Any) -> Iterator[Any]:
    """The estimators in a value at every depth, each before those that it holds."""
    if (settings := settings_of(value)) is not None:
        yield value
        value = settings
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from held_objects(item)


def digest(value: Any) -> str:
    """A hash of an object's settings, of the user's code in it, and of its libraries' versions."""
    return value_digest(_recipe(value))


def _recipe(value: Any) -> Any:
    if (settings := settings_of(value)) is not None:
        packages = (cls.__module__.partition(".")[0] for cls in type(value).__mro__)
        versions = (getattr(sys.modules.get(name), "__version__", None) for name in packages)
        cloned_too = [
            getattr(value, it, None) for it in ("_sklearn_output_config", "_metadata_request")
        ]
        return type(value), _recipe(settings), _recipe(cloned_too), tuple(versions)
    if _is_named_distribution(value):  # whose pickle holds NumPy's global generator
        return type(value.dist), _recipe([value.args, value.kwds])
    if type(value) is dict:
        return "dict", *map(_recipe, value.items())
    if type(value) in (list, tuple, set):
        return type(value), *map(_recipe, sorted(value, key=repr) if type(value) is set else value)
    if not (inspect.isfunction(value) or inspect.isclass(value)):
        try:
            pickle.dumps(value)  # by which it is hashed
        except (pickle.PicklingError, AttributeError, TypeError):
            return os.urandom(16)  # so it equals nothing
    return value


def _is_named_distribution(value: Any) -> bool:
    """Such as `scipy.stats.uniform(0, 1)` in a random search, which its arguments settle."""
    dist = getattr(value, "dist", None) if comes_from(value, "scipy.stats") else None
    return type(dist) is type(getattr(sys.modules.get("scipy.stats"), getattr(dist, "name", ""), 0))


def as_text(value: Any) -> str:
    """An object on one line, as Python would make it, without the settings left at defaults."""
    if (settings := settings_of(value)) is None:
        return _value_text(value)
    if _river_steps(value) is not None:
        arguments = list(map(as_text, settings.values()))
    else:
        steps = (
            settings.pop("steps")
            if comes_from(value, "sklearn.pipeline") and "steps" in settings
            else ()
        )
        arguments = [*map(as_text, [*(it[1] for it in steps), *settings.pop(_POSITIONAL, ())])]
        cls: Any = type(value)
        for key, item in settings.items():
            if (text := as_text(item)) != _default_texts(cls).get(key):
                arguments.append(f"{key}={text}")
    return f"{type(value).__name__}({', '.join(arguments)})"


@functools.cache
def _default_texts(cls: Any) -> dict[str, str]:
    defaults = {key: it.default for key, it in parameters_of(cls).items()}
    if hasattr(cls, "_get_params"):  # river's constructors replace many a None with an object
        with contextlib.suppress(Exception):
            defaults |= _river_settings(cls())
    return {key: as_text(default) for key, default in defaults.items()}


def _value_text(value: Any) -> str:
    if _is_named_distribution(value):
        keywords = (f"{key}={item!r}" for key, item in value.kwds.items())
        return f"{value.dist.name}({', '.join([*map(repr, value.args), *keywords])})"
    if type(value) in (list, tuple):
        items = ", ".join(map(as_text, value))
        return f"[{items}]" if type(value) is list else f"({items})"
    if type(value) is dict:
        return "{" + ", ".join(f"{key!r}: {as_text(it)}" for key, it in value.items()) + "}"
    text = getattr(value, "__name__", None) or re.sub(r" at 0x\w+|\s*\n\s*", "", repr(value))
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."

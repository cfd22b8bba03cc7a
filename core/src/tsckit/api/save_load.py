"""Saving and loading fitted classifiers, with any parts that they hold."""

from typing import Any

import attrs
import numpy as np

from tsckit import rules
from tsckit.base.classifier import Classifier
from tsckit.base.lookup import BASES, load_class
from tsckit.base.part import Part, plain_params, replace_parts
from tsckit.data.batch import Schema
from tsckit.data.convert import Shape
from tsckit.discovery.registry import installed
from tsckit.errors import ParameterError, PluginError, StateError, TsckitError
from tsckit.specs import Spec
from tsckit.storage.atomic import PathLike
from tsckit.storage.container import MALFORMED, fingerprint, read_state, write_state

_NESTED = "$part"  # the key that marks a nested part; its value is the kind


def save(model: Classifier, path: PathLike) -> None:
    """Write a fitted classifier to one file, replacing it atomically."""
    model.require_fitted()
    write_state(path, "model", model_to_state(model))


def load(path: PathLike) -> Classifier:
    """Read a saved classifier. No code from the file is run."""
    return model_from_state(read_state(path, "model"), str(path))


def fitted_model(model: Classifier | PathLike) -> Classifier:
    """A model that is given as a fitted classifier, or as its file."""
    model = model if isinstance(model, Classifier) else load(model)
    model.require_fitted()
    return model


def require_saveable(model: Classifier) -> None:
    """Raise StateError, before any training, if a model of this classifier could not be saved."""
    fingerprint(_settings_to_state(model))


def model_to_state(model: Classifier) -> dict[str, Any]:
    """Everything needed to restore a fitted classifier, as values that a Checkpoint can hold."""
    schema = model.schema_
    nominal = {column: tuple(texts) for column, texts in schema.nominal.items()}
    return _settings_to_state(model) | {
        "state_version": model.state_version,
        "schema": attrs.asdict(schema, recurse=False)
        | {"nominal": nominal, "layout": dict(schema.layout), "labels": ()},
        "shape": attrs.asdict(model.shape_, recurse=False),
        "labels": model.labels_,
        "state": replace_parts(model.get_state(), _nested_to_state),
    }


def model_from_state(saved: Any, origin: str) -> Classifier:
    """The inverse of `model_to_state`. `origin` names the file in messages."""
    try:
        return _restore_model(saved, origin)
    except _Unreadable:
        raise
    except MALFORMED as error:
        reason = error if isinstance(error, TsckitError | ValueError) else repr(error)
        raise StateError(f"{origin} does not hold a valid model: {reason}") from error


class _Unreadable(StateError):
    """The file may be sound, but this installation cannot open it."""


def _settings_to_state(part: Part) -> dict[str, Any]:
    if isinstance(part, Classifier):
        part.check_saveable()
    cls, supplier = type(part), installed().supplier_of(type(part))
    if supplier is None or not (
        supplier.load() is cls  # or else a variant, which the registered class must choose again
        or type(_build(supplier.load(), supplier.entry.name, part.get_params(deep=False))) is cls
    ):
        raise StateError(
            f"cannot save {cls.__name__}, since a model finds its class by name: "
            f'install it as a plugin, or call tsckit.register("NAME", {cls.__name__})'
        )
    return {
        "name": supplier.entry.name,
        "distribution": supplier.distribution,
        "version": installed().versions.get(supplier.distribution, ""),
        "params": plain_params(part, _nested_to_state),
    }


def _nested_to_state(part: Part) -> dict[str, Any]:
    kind = next(kind for kind, base in BASES.items() if isinstance(part, base))
    if isinstance(part, Classifier) and "schema_" in vars(part):
        return {_NESTED: kind} | model_to_state(part)
    return {_NESTED: kind} | _settings_to_state(part)


def _restore_nested(value: Any, origin: str) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_restore_nested(item, origin) for item in value)
    if type(value) is not dict:
        return value
    if _NESTED not in value:
        return {key: _restore_nested(item, origin) for key, item in value.items()}
    if "state" in value:
        return _restore_model(value, origin)
    return _restore_settings(value[_NESTED], value, origin)


def _restore_settings(kind: str, saved: Any, origin: str) -> Any:
    name, distribution = saved["name"], saved["distribution"]
    needs = f"{origin} needs the {kind} {name!r} from {distribution or 'tsckit.register'}"
    try:
        supplier = installed().find(kind, name)
    except (ParameterError, PluginError) as error:
        raise _Unreadable(f"{needs}, but {error}") from error
    if distribution and supplier.distribution not in (distribution, ""):
        raise _Unreadable(f"{needs}, but here that name belongs to {supplier.distribution}")
    return _build(load_class(kind, name), name, _restore_nested(saved["params"], origin))


def _build(cls: type[Part], name: str, params: dict[str, Any]) -> Part:
    return cls.from_spec(Spec(name, None, {}), params)


def _restore_model(saved: Any, origin: str) -> Classifier:
    model: Classifier = _restore_settings("classifier", saved, origin)
    if (version := saved["state_version"]) > model.state_version:
        raise _Unreadable(
            f"{origin} was saved by the newer {saved['distribution']} {saved['version']}: "
            "upgrade it"
        )
    state = _restore_nested(saved["state"], origin)
    if version < model.state_version:
        state = model.migrate_state(state, version)
    schema, shape = Schema(**saved["schema"]), Shape(**saved["shape"])
    _check_agreement(schema, shape, saved["labels"])
    model._check_input(schema, shape)
    model._set_core_attributes(schema, shape, saved["labels"])
    model.set_state(state)
    return model


def _check_agreement(schema: Schema, shape: Shape, labels: Any) -> None:
    lists = [schema.columns, schema.classes, *schema.nominal.values()]
    if not all(type(texts) is tuple and set(map(type, texts)) <= {str} for texts in lists):
        raise ValueError("its names are not text")
    if labels.shape != (len(set(schema.classes)),) or len(labels) != len(schema.classes):
        raise ValueError("its labels do not match its classes")
    if not all(type(column) is int and 0 <= column < shape.length for column in schema.nominal):
        raise ValueError("its nominal columns are out of range")
    width = shape.length if shape.rank == 2 else shape.channels
    if (0 < len(schema.columns) < width and not shape.ragged) or type(schema.layout) is not dict:
        raise ValueError("its columns do not match its shape")
    if any(map(np.ndim, (schema.ragged, schema.instants, schema.even, shape.ragged))):
        raise ValueError("a flag of its data is not true or false")
    counts_rows = type(schema.window) is type(schema.step) is int
    if not counts_rows or (schema.window and (schema.step < 1 or schema.window < 2)):
        raise ValueError("its window and step are not numbers of rows")
    if schema.window and not shape.is_window(schema.window):
        raise ValueError("its window does not match its shape")
    if not (schema.rate is None or rules.real(above=0).accepts(schema.rate)):
        raise ValueError("its rate is not a positive number")
    kinds = {tuple(map(type, channel)) for channel in schema.seen}
    for_each_channel = type(schema.seen) is tuple and len(schema.seen) in (0, shape.channels)
    if not (for_each_channel and kinds <= {(float, float, bool)}):
        raise ValueError("its ranges do not match its channels")

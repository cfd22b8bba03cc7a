"""Saving and loading fitted classifiers."""

import datetime
import os
from typing import Any

import attrs
import numpy as np

from tsckit.base.classifier import Classifier
from tsckit.base.lookup import load_class
from tsckit.config.params import Configurable
from tsckit.data.batch import Schema
from tsckit.data.convert import Shape
from tsckit.discovery.registry import Supplied, installed
from tsckit.errors import ParameterError, PluginError, StateError, TsckitError
from tsckit.specs import Spec
from tsckit.storage.atomic import PathLike
from tsckit.storage.container import MALFORMED, fingerprint, read_state, write_state


def save(model: Classifier, path: PathLike) -> None:
    """Write a fitted classifier to one file, replacing it atomically."""
    model.require_fitted()
    write_state(path, "model", model_to_state(model))


def load(path: PathLike) -> Classifier:
    """Read a saved classifier. No code from the file is run."""
    return model_from_state(read_state(path, "model"), str(path))


def plain_params(part: Configurable) -> dict[str, Any]:
    """All the settings of a part, in a form that can be saved."""
    return {key: _plain(value) for key, value in part.get_params(deep=False).items()}


def _plain(value: object) -> object:
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, np.generic):
        return value.item()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def require_saveable(model: Classifier) -> Supplied:
    """Refuse a classifier, fitted or not, whose model could not be restored."""
    model.check_saveable()
    supplier = installed().supplier_of(type(model))
    params = plain_params(model)
    if supplier is None or type(_unfitted(supplier.entry.name, params)) is not type(model):
        raise StateError(
            f"cannot save {type(model).__name__}, since a model finds its class by name: "
            f'install it as a plugin, or call tsckit.register("NAME", {type(model).__name__})'
        )
    fingerprint(params)
    return supplier


def model_to_state(model: Classifier) -> dict[str, Any]:
    """Everything needed to restore a model, for a model file or a checkpoint."""
    supplier = require_saveable(model)
    schema = model.schema_
    return {
        "name": supplier.entry.name,
        "distribution": supplier.distribution,
        "version": installed().versions.get(supplier.distribution, ""),
        "state_version": model.state_version,
        "params": plain_params(model),
        "schema": attrs.asdict(schema, recurse=False)
        | {"nominal": dict(schema.nominal), "layout": dict(schema.layout)},
        "shape": attrs.asdict(model.shape_),
        "labels": model.labels_,
        "state": model.get_state(),
    }


def model_from_state(saved: Any, origin: str) -> Classifier:
    """The inverse of `model_to_state`. `origin` names the file in messages."""
    try:
        _require_plugin(saved, origin)
        model = _unfitted(saved["name"], saved["params"])
        state, version = saved["state"], saved["state_version"]
        if version > model.state_version:
            raise _Unreadable(
                f"{origin} was saved by the newer {saved['distribution']} {saved['version']}: "
                "upgrade it"
            )
        if version < model.state_version:
            state = model.migrate_state(state, version)
        schema, shape = Schema(**saved["schema"]), Shape(**saved["shape"])
        _check_agreement(schema, shape, saved["labels"])
        model._adopt(schema, shape, saved["labels"])
        model.set_state(state)
    except _Unreadable:
        raise
    except MALFORMED as error:
        reason = error if isinstance(error, TsckitError | ValueError) else repr(error)
        raise StateError(f"{origin} does not hold a valid model: {reason}") from error
    return model


class _Unreadable(StateError):
    """The file may be sound, but this installation cannot open it."""


def _require_plugin(saved: Any, origin: str) -> None:
    name, distribution = saved["name"], saved["distribution"]
    needs = f"{origin} needs the classifier {name!r} from {distribution or 'tsckit.register'}"
    try:
        supplier = installed().find("classifier", name)
    except (ParameterError, PluginError) as error:
        raise _Unreadable(f"{needs}, but {error}") from error
    if distribution and supplier.distribution not in (distribution, ""):
        raise _Unreadable(f"{needs}, but here that name belongs to {supplier.distribution}")


def _unfitted(name: str, params: dict[str, Any]) -> Classifier:
    model = load_class("classifier", name).from_spec(Spec(name, None, {}), params)
    assert isinstance(model, Classifier)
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

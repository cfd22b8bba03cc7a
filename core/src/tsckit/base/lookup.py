"""Builds classifiers, sources and evaluators from specs."""

import inspect
import os
from typing import Any, TypeVar

import numpy as np

from tsckit.base.classifier import Classifier
from tsckit.base.evaluator import Evaluator
from tsckit.base.memory_source import MemorySource
from tsckit.base.part import Part
from tsckit.base.source import Source
from tsckit.config.params import bare_key, own_docstring
from tsckit.data.arrays import as_batch
from tsckit.data.batch import Batch
from tsckit.discovery.catalogue import known_distribution, known_names
from tsckit.discovery.hookspecs import Entry
from tsckit.discovery.registry import NAME, installed
from tsckit.errors import ParameterError, PluginError, suggest_name
from tsckit.specs import Spec, parse_spec
from tsckit.terminal.notices import notify

BASES: dict[str, type[Part]] = {
    "classifier": Classifier,
    "source": Source,
    "evaluator": Evaluator,
}
_Class = TypeVar("_Class", bound=type[Part])


def classifier(spec: Any, /, **params: Any) -> Classifier:
    """Build a classifier from a spec such as `rboss:time_limit=30s`; keywords add to it.

    It also takes an object of another library, if a plugin has an adapter for that.
    """
    built: Classifier = build("classifier", _adapted("classifier", spec), params)
    return built


def evaluator(spec: Any, /, **params: Any) -> Evaluator:
    """Build an evaluator from a spec such as `resample:n=30`; keywords add to it.

    A scikit-learn splitter gives `cv` with its folds.
    """
    if hasattr(spec, "get_n_splits"):
        spec, params = "cv", {"split": spec, **params}
    built: Evaluator = build("evaluator", spec, params)
    return built


def source(spec: Any, /, **params: Any) -> Source:
    """Build a source from a spec, a path, `-`, a DataFrame, a Batch, `X` or a pair `(X, y)`.

    With the last three, `groups=` says what each case belongs to, such as a person. It also
    takes an object of another library, if a plugin has an adapter for that.
    """
    spec = _adapted("source", spec)
    if isinstance(spec, list | np.ndarray | Batch):
        spec = (spec,)
    if isinstance(spec, tuple):
        groups = params.pop("groups", None)
        spec = MemorySource(batch=as_batch(*spec, groups=groups)[0], grouped=groups is not None)
    if isinstance(spec, str) and not _names_a_source(spec):
        if os.path.lexists(spec) or "=" not in spec:
            return _file(spec, params)
        spec = f"file:{spec}"
    if not isinstance(spec, str | Source):
        return _file(spec, params)
    built: Source = build("source", spec, params)
    return built


def _adapted(kind: str, value: Any) -> Any:
    """The part that a plugin makes of another library's object, or else the value as it is."""
    if isinstance(value, str | os.PathLike | Part | Batch | np.ndarray):
        return value
    for name, supplied in sorted(installed().of_kind("adapter").items()):
        try:
            adapt = supplied.load()
        except PluginError as error:  # which must not stop the use of arrays
            notify(str(error))
            continue
        if isinstance(part := adapt(kind, value), BASES[kind]):
            return part
        if part is not None:
            raise PluginError(f"the adapter {name!r} must give a {kind} or None, not {part!r}")
    return value


def _names_a_source(text: str) -> bool:
    """A word that is no file is taken as a name, so that a typo gets the nearest one."""
    name = text.partition(":")[0]
    if name in installed().of_kind("source") or name in known_names("source"):
        return True
    return len(name) > 1 and NAME.fullmatch(name) is not None and not os.path.lexists(text)


def _file(value: object, params: dict[str, Any]) -> Source:
    if "groups" in params:
        raise ParameterError(
            "groups= goes with arrays, as in (X, y); for a file or a DataFrame, name the column "
            "with group="
        )
    cls: Any = load_class("source", "file")
    built: Source = cls.from_spec(Spec("file", None, {}), {str(bare_key(cls)): value, **params})
    return built


def build(kind: str, spec: object, params: dict[str, Any]) -> Any:
    """Build any kind of part. An object passes through, or is copied if there are settings."""
    if isinstance(spec, BASES[kind]):
        return spec.clone().set_params(**params) if params else spec
    if not isinstance(spec, str):
        library = type(spec).__module__.partition(".")[0]
        home = None if library in installed().of_kind(kind) else known_distribution(kind, library)
        hint = f"; {library}'s objects need {home}" if home else ""
        raise ParameterError(f"expected a spec or a tsckit {kind} object, not {spec!r}{hint}")
    parsed = parse_spec(spec)
    return load_class(kind, parsed.name).from_spec(parsed, params)


def load_class(kind: str, name: str) -> type[Part]:
    """The class registered under a name."""
    supplied = installed().find(kind, name)
    cls = supplied.load()
    owner = f"the {kind} {name!r} from {supplied.distribution or 'this program'}"
    if not (isinstance(cls, type) and issubclass(cls, BASES[kind])):
        raise PluginError(f"{owner} must be a subclass of tsckit.{BASES[kind].__name__}")
    if inspect.isabstract(cls):
        raise PluginError(f"{owner} must define {', '.join(sorted(cls.__abstractmethods__))}")
    return cls


def kind_of_name(name: str) -> str:
    """Whether a name is a classifier, source or evaluator; the first, if it is several."""
    names = {kind: {*installed().of_kind(kind), *known_names(kind)} for kind in BASES}
    for kind in BASES:
        if name in names[kind]:
            return kind
    raise ParameterError(
        f"there is nothing named {name!r}; {suggest_name(name, set().union(*names.values()))}"
    )


def register(name: str, cls: _Class) -> _Class:
    """Give a class a name in this process, without packaging, so that specs and models find it."""
    for kind, base in BASES.items():
        if issubclass(cls, base):
            summary = next(filter(None, map(own_docstring, cls.__mro__)), "").partition("\n")[0]
            installed().add(kind, Entry(name, summary, cls))
            return cls
    raise ParameterError(f"{cls.__name__} is not a Classifier, Source or Evaluator")

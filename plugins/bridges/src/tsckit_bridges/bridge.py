"""What the bridges share: building a library's classifier from a name or from the user's object."""

import abc
import contextlib
import importlib.util
import pkgutil
import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np

import tsckit
from tsckit import Batch, ParameterError, PluginError, param, rules
from tsckit.data import Array
from tsckit.toolkit import Spec, format_spec, format_value, suggest_name
from tsckit_bridges import objects
from tsckit_bridges.discovery import exported_classes

_NAME_OR_OBJECT = rules.text._replace(
    wanted="text, or in Python the library's object", accepts=rules.classifier.accepts
)


@tsckit.define
class Bridge(tsckit.Classifier):
    """A classifier of another library. Its model cannot be saved, since that would need pickle."""

    library: ClassVar[str]
    distribution: ClassVar[str]
    # Only subclasses of `base` that `package` exports can be named.
    package: ClassVar[str]
    base: ClassVar[str]
    seed_name: ClassVar[str] = "random_state"
    also_holds: ClassVar[tuple[str, ...]] = ()  # other libraries whose classifiers it can wrap

    estimator: Any = param(
        tsckit.REQUIRED, "The name of the library's class.", _NAME_OR_OBJECT, bare=True
    )
    random_state: int | None = param(0, "Its seed, if it takes one.", rules.seed)
    settings: dict[str, Any] | None = param(
        None, "Its other parameters. Give them as further key=value pairs or keywords."
    )

    def __attrs_post_init__(self) -> None:
        self._build()  # so that a wrong name or key is refused before any work

    @abc.abstractmethod
    def _input(self, model: Any) -> tsckit.Input:
        """What the library's classifier takes."""

    @classmethod
    def _is_classifier(cls, model: Any) -> bool:
        return isinstance(model, pkgutil.resolve_name(cls.base))

    @classmethod
    def around(cls, model: Any) -> Self:
        """A bridge that holds an untrained copy of the library's object."""
        name = type(model).__name__
        if not cls._is_classifier(model):
            raise ParameterError(f"{cls.distribution} does not take this {name} for a classifier")
        try:
            model = objects.fresh(model)
        except (AttributeError, RuntimeError, TypeError, ValueError) as error:
            raise ParameterError(
                f"this {name} cannot be copied from its settings: {error}. A constructor must keep "
                "each argument in an attribute of the same name"
            ) from error
        seed = getattr(model, cls.seed_name, None)
        values = {"estimator": model, "random_state": seed if rules.integer().accepts(seed) else 0}
        return cls.from_spec(Spec(cls.library, None, {}), values)

    @classmethod
    def from_spec(cls, spec: Spec, values: Mapping[str, Any]) -> Self:
        """Collect the keys that are not the bridge's own into `settings`."""
        # After the class's name, `estimator=` is the setting of a wrapper, as in scikit-learn.
        own = {"estimator", "random_state", "settings"} - ({"estimator"} if spec.bare else set())
        texts = {key: text for key, text in spec.texts.items() if key in own}
        given = {key: _setting(text) for key, text in spec.texts.items() if key not in own}
        given |= {key: value for key, value in values.items() if key not in own}
        kept = {key: value for key, value in values.items() if key in own}
        kept["settings"] = _merged(kept.get("settings"), given)
        return super().from_spec(spec._replace(texts=texts), kept)

    @property
    def name(self) -> str:
        """The library and the class."""
        return f"{self.library}:{self.estimator if self._named else type(self.estimator).__name__}"

    @property
    def spec(self) -> str:
        """The library, the class and its settings."""
        seed = {} if self.random_state == 0 else {"random_state": self.random_state}
        if self._named:
            values = {"": self.estimator, **seed, **(self.settings or {})}
            return format_spec(self.library, values, "")
        shown = not seed or getattr(self.estimator, self.seed_name, None) is not None
        more = "" if shown else f",random_state={format_value(self.random_state)}"
        return f"{self.library}:{objects.as_text(self._object())}{more}"

    def __repr__(self) -> str:
        return super().__repr__() if self._named else f"<{self.spec}>"

    def set_params(self, **params: Any) -> Self:
        """Change settings, and return self. The library's are named as it names them."""
        if self._named and params.keys().isdisjoint(("estimator", "settings")):
            keys = [key for key in params if key.split("__")[0] not in ("random_state", "settings")]
            if keys:
                self.settings = _merged(self.settings, {key: params.pop(key) for key in keys})
                self._build()
        if not self._named and "estimator" not in params:
            theirs = {
                k: params.pop(k) for k in list(params) if k not in ("random_state", "settings")
            }
            seeded = getattr(self.estimator, self.seed_name, None) is not None
            if seeded and "random_state" in params:
                theirs[self.seed_name] = params["random_state"]
            self.estimator = objects.changed(self.estimator, theirs)
            self._build()
        return super().set_params(**params)

    def plain_settings(self) -> dict[str, Any]:
        """An object counts by its settings and code, and not by what it has learnt."""
        if self._named:
            return {}
        return {"estimator": f"{objects.as_text(self.estimator)} {objects.digest(self.estimator)}"}

    @property
    def _named(self) -> bool:
        return isinstance(self.estimator, str)

    def _object(self) -> Any:
        return objects.changed(self.estimator, self.settings) if self.settings else self.estimator

    def _build(self, **defaults: Any) -> Any:
        """A new, seeded classifier of the library. `defaults` are for one that is named."""
        with self._blaming_the_library():
            if self._named:
                model = self._from_name(defaults)
            else:
                model = objects.fresh(self._object(), self._seed())
            self.takes = self._input(model)
        return model

    def _seed(self) -> int | None:
        return None if self.random_state is None else tsckit.resolve_seed(self.random_state)

    def _from_name(self, defaults: dict[str, Any]) -> Any:
        if importlib.util.find_spec(self.library) is None:
            raise PluginError(f"{self.spec} needs its library: pip install {self.distribution}")
        known = exported_classes(self.package, self.base, self.estimator)
        if self.estimator not in known:
            raise ParameterError(
                f"{self.distribution} has no classifier {self.estimator!r}; "
                + suggest_name(self.estimator, exported_classes(self.package, self.base))
            )
        accepted = objects.parameters_of(known[self.estimator])
        settings = defaults | self._library_settings()
        for key in settings.keys() - accepted.keys():
            raise ParameterError(
                f"{self.estimator} has no parameter {key!r}; {suggest_name(key, accepted)}"
            )
        for key, item in accepted.items():
            required = item.default is item.empty and item.kind is item.POSITIONAL_OR_KEYWORD
            if required and key not in settings:
                raise ParameterError(
                    f"{self.name} needs {key!r}. Write a classifier as {key}=({self.library}:NAME) "
                    "and several as [(first),(second)]; if it is something else, build the "
                    f"{self.estimator} in Python and give that object"
                )
        if self.random_state is not None and self.seed_name in accepted:
            settings.setdefault(self.seed_name, self.random_state)
        return known[self.estimator](**settings)

    def _library_settings(self) -> dict[str, Any]:
        """The keywords for the constructor of a classifier that is named."""
        return {key: self._for_library(value) for key, value in (self.settings or {}).items()}

    def _for_library(self, value: Any) -> Any:
        """A nested classifier as the library's own object. One with the default seed gets ours."""
        if type(value) in (list, tuple):
            return type(value)(map(self._for_library, value))
        if not isinstance(value, tsckit.Classifier):
            return objects.fresh(value, self._seed())
        if isinstance(value, Bridge) and value.library in (self.library, *self.also_holds):
            seed = self.random_state if value.random_state in (0, None) else value.random_state
            return value.clone().set_params(random_state=seed)._build()
        if self.library != "sklearn":  # whose interface every tsckit classifier has
            whose = " and ".join(f"{it}'s" for it in (self.library, *self.also_holds))
            raise ParameterError(f"{self.name} can hold only {whose} classifiers, not {value.name}")
        return value.clone()

    @contextlib.contextmanager
    def _blaming_the_library(self) -> Iterator[None]:
        try:
            with np.errstate(all="ignore"):  # young learners would warn on every row
                yield
        except (tsckit.TsckitError, MemoryError):
            raise
        except Exception as error:
            raise PluginError(f"{self.spec} failed: {type(error).__name__}: {error}") from error

    def _targets(self) -> Array:
        """Each class as the library sees it: the user's label, so that results equal theirs."""
        return np.array(self.schema_.classes) if self.labels_.dtype == object else self.labels_

    def check_saveable(self) -> None:
        """Refuse, since saved state never holds code."""
        raise tsckit.StateError(
            f"{self.spec} cannot be saved without pickle, which tsckit's files never hold; "
            f"use {self.distribution} itself to keep such a model"
        )

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Refuse, since no such file can have been written."""
        self.check_saveable()


def _merged(settings: dict[str, Any] | None, changes: dict[str, Any]) -> dict[str, Any] | None:
    """Settings with changes, of which `model__depth` goes to the classifier held as `model`."""
    merged = dict(settings or {})
    for key, value in changes.items():
        outer, _, inner = key.partition("__")
        if inner and isinstance(merged.get(outer), tsckit.Classifier):
            merged[outer] = tsckit.classifier(merged[outer], **{inner: value})
        else:
            merged[key] = value
    return merged or None


def _setting(text: str) -> Any:
    """A value by its looks. A spec in parentheses is a classifier, alone or in a list."""
    if not re.match(r"(\[\s*)?\(\s*[A-Za-z]", text):
        if text.startswith("("):
            raise ParameterError(f"write the list {text} in brackets: parentheses hold a spec")
        return rules.anything.parse(text)
    if text.startswith("("):
        return tsckit.classifier(rules.classifier.parse(text))
    return [tsckit.classifier(spec) for spec in rules.sequence(rules.classifier).parse(text)]


def cells_of(data: Batch) -> Array:
    """A table as objects, with text for its nominal values and NaN for what is missing."""
    cells = data.X.astype(object)
    for column, texts in data.schema.nominal.items():
        codes = np.nan_to_num(data.X[:, column], nan=-1).astype(int)
        cells[:, column] = np.array([*texts, np.nan], dtype=object)[codes]
    return cells

"""Finds plugins through entry points and resolves names to what they supply."""

import functools
import os
import pkgutil
import re
from collections.abc import Iterable
from importlib import metadata
from typing import Any, NamedTuple

import pluggy

from tsckit.discovery import catalogue, hookspecs
from tsckit.discovery.hookspecs import Entry
from tsckit.errors import ParameterError, PluginError, TsckitError, suggest_name

HOOKS = {
    "classifier": "tsckit_classifiers",
    "source": "tsckit_stream_sources",
    "evaluator": "tsckit_evaluators",
    "command": "tsckit_commands",
    "adapter": "tsckit_adapters",
}
NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
CORE = "tsckit-core"


class Registration(NamedTuple):
    """An entry, with its kind and the distribution that supplies it."""

    kind: str
    entry: Entry
    distribution: str

    def load(self) -> Any:
        """Import the class or command."""
        target = self.entry.target
        try:
            return pkgutil.resolve_name(target) if isinstance(target, str) else target
        except Exception as error:
            raise PluginError(
                f"{self.distribution} could not load {self.entry.name!r}: {_reason(error)}"
            ) from error


class Registry:
    """The names supplied by a set of entry points. One plugin's fault stops no other."""

    def __init__(self, entry_points: Iterable[metadata.EntryPoint]) -> None:
        self.versions: dict[str, str] = {}
        self.errors: dict[str, list[str]] = {}
        self._supplied: dict[tuple[str, str], Registration] = {}
        self.supplier_of = functools.lru_cache(256)(self._find_supplier)  # every name asks
        offers = [Registration("command", entry, CORE) for entry in catalogue.BUILT_IN_COMMANDS]
        for point in entry_points:
            about = point.dist.metadata if point.dist else {"Name": point.name, "Version": ""}
            distribution = about["Name"]
            self.versions[distribution] = about["Version"]
            try:
                offers += _collect(point.load(), distribution)
            except (Exception, SystemExit) as error:
                self.errors.setdefault(distribution, []).append(_reason(error))
        for offer in sorted(offers, key=_precedence):
            self._admit(offer)

    def _admit(self, offer: Registration) -> None:
        holder = self._supplied.setdefault((offer.kind, offer.entry.name), offer)
        if holder is not offer:
            self.errors.setdefault(offer.distribution, []).append(
                f"the {offer.kind} name {offer.entry.name!r} clashes with {holder.distribution}, "
                "which keeps it"
            )

    def add(self, kind: str, entry: Entry) -> None:
        """Supply a name from the running program, replacing an earlier one added this way."""
        holder = self._supplied.get((kind, entry.name))
        if holder and holder.distribution:
            raise ParameterError(f"{holder.distribution} already supplies {entry.name!r}")
        self._supplied[kind, entry.name] = Registration(kind, _valid(entry), "")
        self.supplier_of.cache_clear()

    def of_kind(self, kind: str) -> dict[str, Registration]:
        """Everything of one kind, by name."""
        return {name: item for (its, name), item in self._supplied.items() if its == kind}

    def find(self, kind: str, name: str) -> Registration:
        """Look a name up, or say why it is not there."""
        if found := self._supplied.get((kind, name)):
            return found
        home = catalogue.known_distribution(kind, name)
        if home in self.errors:
            raise PluginError(f"{home} failed to load: {'; '.join(self.errors[home])}")
        if home:
            raise PluginError(
                f"the {kind} {name!r} comes with {home}, which is not installed: "
                f"run `{catalogue.install_command(home)}` in the tsckit checkout"
            )
        message = f"there is no {kind} {name!r}; "
        message += suggest_name(name, {*self.of_kind(kind), *catalogue.known_names(kind)})
        if self.errors:
            message += f" ({', '.join(self.errors)} failed to load: see `tsc list-plugins`)"
        raise ParameterError(message)

    def _find_supplier(self, cls: type) -> Registration | None:
        """The entry for a class, or for a base that a plugin varies within its own package."""
        package = cls.__module__.partition(".")[0]
        for base in cls.__mro__:
            for item in self._supplied.values() if base.__module__.startswith(package) else ():
                if base is not cls and not item.distribution:
                    continue
                target = item.entry.target
                # Names are compared first so that no unrelated plugin is imported.
                named = isinstance(target, str) and target.endswith(f":{base.__name__}")
                if target is base or (named and package in str(target) and item.load() is base):
                    return item
        return None

    def listing(self) -> list[dict[str, Any]]:
        """One record per distribution: its version, its names, and its error or None."""
        return [
            {
                "distribution": distribution,
                "version": version,
                **{f"{kind}s": self._names_from(distribution, kind) for kind in HOOKS},
                "error": "; ".join(self.errors.get(distribution, [])) or None,
            }
            for distribution, version in sorted(self.versions.items())
        ]

    def _names_from(self, distribution: str, kind: str) -> list[str]:
        return [n for n, item in self.of_kind(kind).items() if item.distribution == distribution]


@functools.cache
def installed() -> Registry:
    """The installed plugins, or those that `TSCKIT_PLUGINS` lists by entry-point name."""
    points = metadata.entry_points(group="tsckit")
    chosen = os.environ.get("TSCKIT_PLUGINS")
    return Registry(p for p in points if chosen is None or p.name in re.split("[, ]+", chosen))


def installed_names(kind: str) -> list[str]:
    """The names of each classifier, source, evaluator or command, registered ones included."""
    return list(installed().of_kind(kind))


def list_plugins() -> list[dict[str, Any]]:
    """What each installed plugin supplies, as `tsc list-plugins --json` prints it."""
    return installed().listing()


def _collect(plugin: object, distribution: str) -> list[Registration]:
    wanted = getattr(plugin, "TSCKIT_API", hookspecs.API_VERSION)
    if wanted != hookspecs.API_VERSION:
        raise PluginError(
            f"it was built for plugin API {wanted}, but this tsckit has API "
            f"{hookspecs.API_VERSION}: upgrade whichever is older"
        )
    # A manager per plugin, so that a fault is pinned on its author.
    manager = pluggy.PluginManager("tsckit")
    manager.add_hookspecs(hookspecs)
    manager.register(plugin)
    for hook in vars(manager.hook).keys() - HOOKS.values():
        raise PluginError(f"unknown hook {hook!r}; {suggest_name(hook, HOOKS.values())}")
    offers = [
        Registration(kind, _valid(entry), distribution)
        for kind, hook in HOOKS.items()
        for entries in getattr(manager.hook, hook)()
        for entry in entries
    ]
    if not offers:
        raise PluginError("it supplies nothing: is each hook marked with @tsckit.hookimpl?")
    return offers


def _valid(entry: object) -> Entry:
    if not isinstance(entry, Entry):
        raise PluginError(f"a hook must return a list of tsckit.Entry, but gave {entry!r}")
    if not NAME.fullmatch(entry.name):
        raise PluginError(f"the name {entry.name!r} must be a letter, then letters, digits, - or _")
    return entry


def _precedence(offer: Registration) -> tuple[bool, str]:
    """Installing a stranger's plugin must not change what a documented name means."""
    rightful = (CORE, catalogue.known_distribution(offer.kind, offer.entry.name))
    return offer.distribution not in rightful, offer.distribution


def _reason(error: BaseException) -> str:
    return str(error) if isinstance(error, TsckitError) else f"{type(error).__name__}: {error}"

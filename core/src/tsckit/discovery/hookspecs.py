"""The hooks that a plugin implements.

A plugin is a module named by an entry point in the group `tsckit`:

    TSCKIT_API = 1

    @tsckit.hookimpl
    def tsckit_classifiers():
        return [tsckit.Entry("centroid", "Nearest class mean.", "my_package.model:Centroid")]

Each hook runs once per process, when the first name is looked up or listed, so the module should
import nothing slow. If two plugins offer one name, one keeps it and the other is listed with the
clash; its other names still work.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import pluggy

API_VERSION = 1

hookspec = pluggy.HookspecMarker("tsckit")
hookimpl = pluggy.HookimplMarker("tsckit")


class Entry(NamedTuple):
    """A name, its one-line summary, and the class or function, or a lazy `"module:attribute"`."""

    name: str
    summary: str
    target: str | Callable[..., object]


@hookspec
def tsckit_classifiers() -> Iterable[Entry] | None:
    """Offer subclasses of `Classifier` or `OnlineClassifier`."""


@hookspec
def tsckit_stream_sources() -> Iterable[Entry] | None:
    """Offer subclasses of `Source`."""


@hookspec
def tsckit_evaluators() -> Iterable[Entry] | None:
    """Offer subclasses of `Evaluator`."""


@hookspec
def tsckit_commands() -> Iterable[Entry] | None:
    """Offer click commands as subcommands of `tsc`. A built-in command keeps its name."""


@hookspec
def tsckit_adapters() -> Iterable[Entry] | None:
    """Offer functions `adapt(kind, value)`, which make a part of another library's object.

    They are loaded only when a classifier or source is given as an object that is not a part, and
    asked in the order of their names. One that does not know the object returns None.
    """

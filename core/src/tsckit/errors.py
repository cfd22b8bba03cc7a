"""The errors that a user can cause or cure. `tsc` prints each as one message."""

import sys
from collections.abc import Callable, Iterable


class TsckitError(Exception):
    """The base of every error that tsckit raises on purpose."""


class ParameterError(TsckitError, ValueError):
    """A spec, name or setting is wrong, or the parts named cannot work together."""


class DataError(TsckitError, ValueError):
    """The data cannot be read, or does not suit the classifier."""


class StateError(TsckitError, ValueError):
    """A model, checkpoint or result cannot be saved or restored."""


class OutputError(TsckitError):
    """An output path cannot be written, or writing it would lose data."""


class LimitError(TsckitError):
    """The work cannot be done within a limit of time or memory."""


class PluginError(TsckitError):
    """A plugin is missing or broken, or broke its contract."""


class NotFittedError(TsckitError, ValueError, AttributeError):
    """A classifier was used before it was fitted."""

    def __reduce__(self) -> tuple[object, ...]:
        return not_fitted_error, self.args


def not_fitted_error(message: str) -> NotFittedError:
    """A NotFittedError that is also scikit-learn's, if the program uses that."""
    kind: Callable[[str], NotFittedError] = NotFittedError
    if theirs := sys.modules.get("sklearn.exceptions"):
        kind = type("NotFittedError", (NotFittedError, theirs.NotFittedError), {})
    return kind(message)


def suggest_name(wrong: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else the choices."""
    import difflib

    names = {name.lower(): name for name in known}
    if nearest := difflib.get_close_matches(wrong.lower(), names, n=1):
        return f"did you mean {names[nearest[0]]!r}?"
    return f"choose from {quote_list(sorted(names.values()), 20)}" if names else "there are none"


def quote_list(names: Iterable[object], most: int = 5) -> str:
    """Quote names for a message, cutting a long list short."""
    items = list(names)
    shown = ", ".join(map(repr, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"

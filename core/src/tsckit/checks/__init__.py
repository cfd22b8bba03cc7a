"""The conformance checks: one small, named check per promise of the contracts.

@pytest.mark.parametrize("check", tsckit.checks_for("centroid"), ids=str)
def test_conformance(check):
    check()
"""

import logging
from typing import NamedTuple

from tsckit.base import lookup
from tsckit.base.online import OnlineClassifier
from tsckit.base.part import Part
from tsckit.checks import classifiers, evaluators, online, sources
from tsckit.checks.promises import Broken, NotApplicable, Promise
from tsckit.errors import ParameterError
from tsckit.specs import parse_spec


class CheckFailure(AssertionError):
    """A promise was broken. The message says what was expected, what happened and what to do."""


class Check(NamedTuple):
    """One promise, applied to one part."""

    part: Part
    promise: Promise

    def __str__(self) -> str:
        return f"{self.part.spec}-{self.promise.name}"

    def __call__(self) -> str | None:
        """Raise CheckFailure if the promise is broken. Give the reason if it does not apply."""
        logging.getLogger("tsckit").addFilter(_never)  # notices about sample data are noise
        try:
            self.promise.test(self.part)
        except NotApplicable as reason:
            return str(reason)
        except Exception as error:
            happened = error if isinstance(error, Broken) else f"{type(error).__name__}: {error}"
            raise CheckFailure(
                f"expected: {self.promise.expected}\n"
                f"happened: {happened}\n"
                f"to fix:   {self.promise.remedy}"
            ) from error
        finally:
            logging.getLogger("tsckit").removeFilter(_never)
        return None


def _never(_: logging.LogRecord) -> bool:
    return False


def checks_for(*parts: str | Part | type[Part]) -> list[Check]:
    """Every check of some classifiers, sources or evaluators, as specs, objects or classes."""
    built = [_built(part) for part in parts]
    suites: dict[type, list[Promise]] = {
        lookup.BASES["classifier"]: classifiers.PROMISES,
        OnlineClassifier: online.PROMISES,
        lookup.BASES["source"]: sources.PROMISES,
        lookup.BASES["evaluator"]: evaluators.PROMISES,
    }
    if strangers := [part for part in built if not isinstance(part, tuple(suites))]:
        raise ParameterError(
            f"expected a spec or a classifier, source or evaluator, not {strangers[0]!r}"
        )
    return [
        Check(part, promise)
        for part in built
        for base in type(part).__mro__[::-1]
        for promise in suites.get(base, ())
    ]


def _built(part: str | Part | type[Part]) -> Part:
    if isinstance(part, str):
        built: Part = lookup.build(lookup.kind_of_name(parse_spec(part).name), part, {})
        return built
    return part() if isinstance(part, type) else part

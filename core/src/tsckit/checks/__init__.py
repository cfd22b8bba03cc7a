"""The conformance checks: one small, named check for each rule of the contracts.

It may use `api` and the layers that `api` may use.
"""

import re
from typing import Any, NamedTuple

from tsckit.base import lookup
from tsckit.base.classifier import Classifier
from tsckit.base.evaluator import Evaluator
from tsckit.base.online import OnlineClassifier
from tsckit.base.part import Part, changed_paths, quick_params
from tsckit.base.source import Source
from tsckit.checks import classifiers, evaluators, online, sources
from tsckit.checks.samples import Models
from tsckit.checks.suite import Check, NotApplicable, Violation
from tsckit.config.params import bare_key
from tsckit.errors import ParameterError
from tsckit.specs import parse_spec
from tsckit.terminal.notices import without_notices

_SUITES = {
    Classifier: classifiers.CHECKS,
    OnlineClassifier: online.CHECKS,
    Source: sources.CHECKS,
    Evaluator: evaluators.CHECKS,
}


class CheckFailure(AssertionError):
    """A check failed. The message says what was expected, what happened and what to do."""


class BoundCheck(NamedTuple):
    """One check, applied to one part. `argument` is what the check's function is given."""

    part: Part
    check: Check
    argument: Any

    def __str__(self) -> str:
        return f"{self.part.spec}-{self.check.name}"

    def __call__(self) -> str | None:
        """Raise CheckFailure if it fails. Give the reason if it does not apply."""
        try:
            with without_notices():
                self.check.test(self.argument)
        except NotApplicable as reason:
            return str(reason)
        except Exception as error:
            kind = "" if isinstance(error, Violation) else f"{type(error).__name__}: "
            raise CheckFailure(
                f"expected: {self.check.expected}\n"
                f"happened: {kind}{error}\n"
                f"to fix:   {self.check.remedy}"
            ) from error
        return None


def checks_for(*parts: str | Part | type[Part]) -> list[BoundCheck]:
    """Every check of some classifiers, sources or evaluators, as specs, objects or classes.

    A class's `quick_settings`, such as `"steps=20"`, replace the defaults of those parameters,
    in nested parts too.
    """
    bound = []
    for part in map(_built, parts):
        argument = Models(part) if isinstance(part, Classifier) else part
        suites = (suite for base, suite in _SUITES.items() if isinstance(part, base))
        bound += [BoundCheck(part, check, argument) for suite in suites for check in suite]
    return bound


def _built(given: object) -> Part:
    written: set[str] = set()  # a spec may name a default, which the object cannot show
    if isinstance(given, str):
        spec = parse_spec(given)
        written = set(re.findall(r"(\w+)\s*=", given))
        given = lookup.build(lookup.kind_of_name(spec.name), given, {})
        if spec.bare is not None:
            written.add(str(bare_key(type(given))))
    part = given() if isinstance(given, type) else given
    if not isinstance(part, Classifier | Source | Evaluator):
        raise ParameterError(f"expected a spec or a classifier, source or evaluator, not {part!r}")
    quick = {
        path: value
        for path, value in quick_params(part).items()
        if path not in changed_paths(part) and path.rpartition("__")[2] not in written
    }
    return part.clone().set_params(**quick) if quick else part

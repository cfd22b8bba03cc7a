"""Sets published results beside one's own, where they are about the same data and splits."""

import collections
import re
from collections.abc import Iterable, Mapping

import attrs

from tsckit import ParameterError
from tsckit.toolkit import quote_list
from tsckit_experiments.reporting.comparison_data import ComparisonData
from tsckit_experiments.reporting.naming import without_seeds
from tsckit_experiments.reporting.pairing import OK, Observation, Pairing, Repeat
from tsckit_experiments.reporting.published import Scores, data_name

_NOT_PUBLISHED = "none is published for {}"
_RESAMPLERS = (
    "Published results were not computed here, and their tables follow two different resamplers: "
    "those of BOSS and cBOSS use tsml's (method=java), and those of HIVE-COTE 2, MultiRocket+Hydra "
    "and QUANT use aeon's (method=python). Only resample 0, the archive's split, is the same in "
    "both. {} Only the data sets and resamples that all have are compared."
)


def with_published(
    comparisons: list[ComparisonData], published: Mapping[str, Scores]
) -> list[ComparisonData]:
    """Add the published classifiers to each comparison that can take them. One at least must."""
    reasons = [_why_not_comparable(it, published) for it in comparisons]
    if all(reasons):
        raise ParameterError(f"no published result can be compared, since {'; and '.join(reasons)}")
    return [
        attrs.evolve(it, notes=[*it.notes, f"No published result is shown, since {reason}."])
        if reason
        else _joined(it, published)
        for it, reason in zip(comparisons, reasons, strict=True)
    ]


def _why_not_comparable(comparison: ComparisonData, published: Mapping[str, Scores]) -> str:
    name, _, settings = comparison.evaluator.partition(":")
    if name not in ("resample", "holdout") or re.search(r"\bsplit=(?!random)", settings):
        return (
            f"{comparison.evaluator} does not use the archive's split, as resample and holdout do"
        )
    reasons = {
        data: [_why_not(comparison, data, scores) for scores in published.values()]
        for data in comparison.data_sets
    }
    if not all(map(all, reasons.values())):
        return ""
    return "; ".join(_by_reason((max(why, key=len), data) for data, why in reasons.items()))


def _by_reason(reasons_and_data: Iterable[tuple[str, str]]) -> list[str]:
    grouped = collections.defaultdict(list)
    for reason, data in reasons_and_data:
        grouped[reason].append(data)
    return [reason.format(quote_list(names)) for reason, names in grouped.items()]


def _why_not(comparison: ComparisonData, data: str, scores: Scores) -> str:
    """Why one classifier's published scores are not about this data set, with `{}` for its name."""
    theirs, record = scores.get(data_name(data)), comparison.data_records.get(data)
    if not theirs:
        return _NOT_PUBLISHED
    seeds: list[tuple[str, object]] = []
    without_seeds(record, seeds)
    if seeds:
        return "{} is generated, and only shares a name with the archive's data"
    if record and not record["test"]:
        return "{} has no test data of its own, so its split is not the archive's"
    ours = [comparison.pairings[name, data] for name in comparison.classifiers]
    if not any(it.resample in theirs for pairing in ours for it in pairing.observations):
        return "no resample of {} is among the published ones"
    accuracies = [it["accuracy"] for it in theirs.values() if "accuracy" in it]
    if not all(_are_shares_of(accuracies, n) for pairing in ours for n in pairing.n_scored):
        return "the published accuracies on {} come from another number of test cases"
    return ""


def _are_shares_of(accuracies: list[float], n: float) -> bool:
    """Whether each is a whole number of cases out of n, as far as its decimals can tell."""
    decimals = max((len(f"{it:.6f}".rstrip("0")) - 2 for it in accuracies), default=0)
    return all(abs(it * n - round(it * n)) <= n * 10.0**-decimals for it in accuracies)


def _joined(comparison: ComparisonData, published: Mapping[str, Scores]) -> ComparisonData:
    pairings: dict[tuple[str, str], Pairing] = {}
    refused: dict[tuple[str, str], None] = {}
    cut = []
    for data in comparison.data_sets:
        reasons = {name: _why_not(comparison, data, it) for name, it in published.items()}
        refused |= {
            (why, data): None for why in reasons.values() if why not in ("", _NOT_PUBLISHED)
        }
        theirs = {name: published[name][data_name(data)] for name in reasons if not reasons[name]}
        ours = {name: comparison.pairings[name, data] for name in comparison.classifiers}
        samples = {sample for pairing in ours.values() for sample in pairing.samples}
        shared = {it for it in samples if all(it[1] in scores for scores in theirs.values())}
        if not shared:
            refused["the published results share no resample of {}", data] = None
            shared, theirs = samples, {}
        cut += [data] * (shared != samples)
        for name, pairing in ours.items():
            kept = {at: it for at, it in pairing.observations.items() if at[:2] in shared}
            pairings[name, data] = attrs.evolve(pairing, observations=kept)
        for name in published:
            pairings[name, data] = Pairing(
                {
                    Repeat(*at): Observation((name, data), None, OK, theirs[name][at[1]])
                    for at in (sorted(shared) if name in theirs else ())
                }
            )
    if comparison.evaluator.startswith("holdout"):
        method = "The results of this folder are on resample 0."
    else:
        resampler = "python" if "method=python" in comparison.evaluator else "java"
        method = f"The results of this folder use method={resampler}."
    warnings = [_RESAMPLERS.format(method)]
    warnings += [f"Published results are withheld, since {it}." for it in _by_reason(refused)]
    if cut:
        warnings.append(f"Resamples that are not published are left out of {'; '.join(cut)}.")
    return attrs.evolve(
        comparison,
        classifiers=[*comparison.classifiers, *published],
        pairings=pairings,
        published=list(published),
        warnings=[*comparison.warnings, *warnings],
        selection=(*comparison.selection, *sorted(published)),
    )

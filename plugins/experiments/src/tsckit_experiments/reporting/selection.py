"""Picks classifiers by name, and sets published results beside one's own."""

import collections
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import attrs

from tsckit import ParameterError
from tsckit.toolkit import PathLike, quote_list, suggest_name
from tsckit_experiments.reporting.comparison_data import ComparisonData
from tsckit_experiments.reporting.naming import Sweep, without_seeds
from tsckit_experiments.reporting.pairing import OK, Observation, Pairing, Repeat
from tsckit_experiments.reporting.published import MARK, Scores, data_name, read_published

_NOT_PUBLISHED = "none is published for {}"
_RESAMPLERS = (
    "Published results were not computed here, and their tables follow two different resamplers: "
    "those of BOSS and cBOSS use tsml's (method=java), and those of HIVE-COTE 2, MultiRocket+Hydra "
    "and QUANT use aeon's (method=python). Only resample 0, the archive's split, is the same in "
    "both. {} Only the data sets and resamples that all have are compared."
)


def names_meant(
    given: str, comparisons: Sequence[ComparisonData], more: Collection[str]
) -> list[str]:
    """The classifier of that name, or those of that sweep. If there is none, case is ignored."""
    meanings: dict[str, list[str]] = {name.removesuffix(MARK): [name] for name in more}
    meanings |= {name: [name] for name in more}
    own: dict[str, list[str]] = collections.defaultdict(list)
    for comparison in comparisons:
        for sweep in comparison.classifier_sweeps:
            own[sweep.base] += sweep.members.values()
    for comparison in comparisons:
        own |= {it: [to] for it, to in comparison.aliases.items() if to in comparison.classifiers}
        own |= {name: [name] for name in comparison.classifiers}
    meanings |= own
    alike = (names for name, names in meanings.items() if name.casefold() == given.casefold())
    if found := meanings.get(given) or [name for names in alike for name in names]:
        return list(dict.fromkeys(found))
    raise ParameterError(
        f"the results have no classifier {given!r}; {suggest_name(given, meanings)}"
    )


def selected(
    comparisons: list[ComparisonData],
    paths: PathLike | Iterable[PathLike],
    names: str | Iterable[str],
    also: str | None = None,
) -> list[ComparisonData]:
    """Add the results published at `paths`. Keep the classifiers in `names`, if any, and `also`.

    The published classifiers all stay if none of them is in `names`.
    """
    published, only = read_published(_as_list(paths)), _as_list(names)
    chosen = {name for given in only for name in names_meant(given, comparisons, published)}
    narrows_published = bool(chosen & published.keys())
    chosen.update(names_meant(also, comparisons, published) if also else ())
    if narrows_published:
        published = {name: it for name, it in published.items() if name in chosen}
    if only:
        comparisons = [_narrowed(it, chosen) for it in comparisons if chosen & {*it.classifiers}]
        if not comparisons:
            raise ParameterError("`--only` must name one of the folder's own classifiers too")
    if not published:
        return comparisons
    reasons = [_why_not_comparable(it, published) for it in comparisons]
    if all(reasons):
        raise ParameterError(f"no published result can be compared, since {'; and '.join(reasons)}")
    return [
        attrs.evolve(it, notes=[*it.notes, f"No published result is shown, since {reason}."])
        if reason
        else _joined(it, published)
        for it, reason in zip(comparisons, reasons, strict=True)
    ]


def _as_list(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given or ())


def _narrowed(comparison: ComparisonData, chosen: set[str]) -> ComparisonData:
    kept = [name for name in comparison.classifiers if name in chosen]
    if not (others := [name for name in comparison.classifiers if name not in chosen]):
        return comparison
    used = {d for (c, d), it in comparison.pairings.items() if c in chosen and it.observations}

    def within(sweeps: list[Sweep], names: set[str]) -> list[Sweep]:
        members = ({at: it for at, it in s.members.items() if it in names} for s in sweeps)
        return [sweep._replace(members=it) for sweep, it in zip(sweeps, members, strict=True)]

    return attrs.evolve(
        comparison,
        classifiers=kept,
        data_sets=[name for name in comparison.data_sets if name in used],
        pairings={
            (c, d): it for (c, d), it in comparison.pairings.items() if c in kept and d in used
        },
        sweeps=within(comparison.sweeps, used),
        classifier_sweeps=within(comparison.classifier_sweeps, chosen),
        records={name: it for name, it in comparison.records.items() if name in chosen},
        seeds={name: n for name, n in comparison.seeds.items() if name not in others},
        notes=[*comparison.notes, f"Left out by --only: {'; '.join(others)}."],
        selection=tuple(sorted(kept)),
    )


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

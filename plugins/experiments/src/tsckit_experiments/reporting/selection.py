"""Picks the classifiers to show, one's own and published, by name."""

import collections
import os
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import attrs

from tsckit import ParameterError
from tsckit.toolkit import PathLike, suggest_name
from tsckit_experiments.reporting.comparison_data import ComparisonData
from tsckit_experiments.reporting.naming import Sweep
from tsckit_experiments.reporting.published import MARK, read_published
from tsckit_experiments.reporting.published_matching import with_published


def names_meant(
    given: str, comparisons: Sequence[ComparisonData], more: Collection[str]
) -> list[str]:
    """The classifier of that name, or those of that sweep.

    If there is none, case is ignored, and the folder's own classifiers come before those in `more`.
    """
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

    def alike(among: dict[str, list[str]]) -> list[str]:
        return [it for name in among if name.casefold() == given.casefold() for it in among[name]]

    if found := meanings.get(given) or alike(own) or alike(meanings):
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
    return with_published(comparisons, published) if published else comparisons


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

"""Says in plain words who leads a comparison, by how much, and whether that is significant."""

import collections

from tsckit_experiments.reporting import ranking
from tsckit_experiments.reporting.naming import listed
from tsckit_experiments.reporting.pairing import DECIMALS
from tsckit_experiments.reporting.ranked_table import FEWEST_DATA_SETS_TO_TEST, RankedTable

_MOST_NAMED = 5


def verdict(ranked: RankedTable) -> str:
    """It is about the leader, or the classifier in focus, against the best of the others."""
    names, data_sets, means = ranked.table
    score = ranked.score.replace("_", " ")
    if not data_sets:
        return f"Nothing can be ranked by {score}."
    where = f"on {data_sets[0]}" if len(data_sets) == 1 else f"over {len(data_sets)} data sets"
    if not ranked.has_pairs:
        return f"{names[0]} alone is scored, with a mean {score} of {means.mean():.4f} {where}."
    subject = ranked.focus or 0
    rival = int(subject == 0)
    sentences = [_standing(ranked, subject, rival, where), _margin(ranked, subject, rival, score)]
    return " ".join([*sentences, *_significance(ranked, subject, rival)])


def _listed(names: list[str]) -> str:
    return f"{len(names)} of the others" if len(names) > _MOST_NAMED else listed(names)


def _standing(ranked: RankedTable, subject: int, rival: int, where: str) -> str:
    names, ranks = ranked.table.classifiers, ranked.ranks
    name, ahead = names[subject], int((ranks < ranks[subject]).sum())
    level = [it for i, it in enumerate(names) if ranks[i] == ranks[subject] and i != subject]
    mine, theirs = "", ""
    if len(ranked.table.data_sets) > 1:
        mine, theirs = f", with a mean rank of {ranks[subject]:.2f}", f" ({ranks[rival]:.2f})"
    if ahead:
        place = f"{'shares' if level else 'is in'} place {ahead + 1} of {len(names)}"
        best = _listed([it for it, rank in zip(names, ranks, strict=True) if rank == ranks[0]])
        return f"{name} {place} {where}{mine}; the lead goes to {best}{theirs}."
    if level:
        return f"{name} shares the lead with {_listed(level)} {where}{mine}."
    return f"{name} leads {where}{mine}, ahead of {names[rival]}{theirs}."


def _margin(ranked: RankedTable, subject: int, rival: int, score: str) -> str:
    names, data_sets, means = ranked.table
    mine, theirs = means[:, subject].mean(), means[:, rival].mean()
    gap = round(float(mine - theirs), DECIMALS)
    size = format(abs(gap), ".4f" if abs(gap) >= 1e-4 else ".1e")
    relation = f"{size} {'above' if gap > 0 else 'below'}" if gap else "equal to"
    text = f"Its mean {score} is {mine:.4f}, {relation} that of {names[rival]}"
    if len(data_sets) == 1:
        return f"{text}."
    gaps = (ranked.signed_means[:, subject] - ranked.signed_means[:, rival]).round(DECIMALS)
    wins, ties, losses = sum(gaps > 0), sum(gaps == 0), sum(gaps < 0)
    return f"{text}, against which it wins {wins}, ties {ties} and loses {losses}."


def _significance(ranked: RankedTable, subject: int, rival: int) -> list[str]:
    names, n, alpha = ranked.table.classifiers, len(ranked.table.data_sets), ranked.alpha
    if not ranked.testable:
        return [f"There is no test, which needs at least {FEWEST_DATA_SETS_TO_TEST} data sets."]
    # The subject is the first of each of its pairs. A test may favour the one that ranks lower.
    tests = {test.second: test for test in ranked.tests if test.first == subject}
    outcomes = {other: it.favours * (it.adjusted_p <= alpha) for other, it in tests.items()}
    outcome = {
        1: f"significant, in favour of {names[subject]}",
        0: "not significant",
        -1: f"significant, in favour of {names[rival]}",
    }[outcomes[rival]]
    p = ("Holm's p" if len(names) > 2 else "p") + f" = {tests[rival].adjusted_p:.3g}"
    sentences = [f"That difference is {outcome} (Wilcoxon, {p}, level {alpha:g})."]
    if n < (fewest := ranking.fewest_data_sets(len(ranked.tests), alpha)):
        sentences.append(f"No difference can be significant with fewer than {fewest} data sets.")
    elif len(names) > 2:
        groups = collections.defaultdict(list)
        for other, sign in outcomes.items():
            groups[sign].append(names[other])
        words = {
            1: "significantly better than",
            -1: "significantly worse than",
            0: "not significantly different from",
        }
        parts = [f"{words[sign]} {_listed(groups[sign])}" for sign in words if groups[sign]]
        sentences.append(f"In all, {names[subject]} is {'; it is '.join(parts)}.")
    return sentences

"""Why an ensemble gave one case its class."""

from collections.abc import Sequence

import numpy as np

from tsckit import Batch
from tsckit.data import Array, Codes, Floats
from tsckit.toolkit import CancelToken, Explanation, Neighbour
from tsckit_boss.ensemble import Ensemble
from tsckit_boss.estimating.memory import Limits
from tsckit_boss.kernel._kernels import Bags, Matcher


def explain_case(
    ensemble: Ensemble,
    case: Batch,
    limits: Limits,
    *,
    labels: Sequence[object],
    ids: Array,
    channels: Sequence[str],
) -> Explanation:
    """Explain the one case of a prepared Batch. `ids` are those of the ensemble's series."""
    training = ensemble.training
    votes = ensemble.vote(case.X, len(labels), limits)[0]
    predicted = int(votes.argmax())

    matcher = Matcher(case.X, training.sample, CancelToken())
    evidence = np.zeros(case.X.shape[1:])
    shares = np.zeros(len(training.labels))
    weights = np.array(ensemble.weights) / np.sum(ensemble.weights)
    for part, built in ensemble.bags(limits):
        for member, weight, bags in zip(ensemble.members[part], weights[part], built, strict=True):
            shares[bags.rows[matcher.distances(bags, 0).argmin()]] += weight
            by_word = _word_evidence(
                matcher.words(bags, 0), bags, training.labels[bags.rows], predicted
            )
            evidence[member.channel] += weight * _spread(by_word, member.window)

    nearest = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    return Explanation(
        id=case.ids.tolist()[0],
        prediction=labels[predicted],
        votes=dict(zip(labels, votes, strict=True)),
        neighbours=[
            Neighbour(
                id_, labels[training.labels[row]], float(shares[row]), training.series[row].copy()
            )
            for id_, row in zip(ids[nearest].tolist(), nearest, strict=True)
        ],
        series=case.X[0].copy(),
        evidence=evidence / (abs(evidence).max() or 1),
        channels=channels,
    )


def _word_evidence(words: Array, bags: Bags, labels: Codes, predicted: int) -> Floats:
    """For each word: the share of the predicted class's bags that hold it, less that of others."""
    ours = labels == predicted
    worth = np.where(ours, 1 / max(1, ours.sum()), -1 / max(1, (~ours).sum()))
    held, places, _ = bags.unpack()
    totals = np.concatenate([[0], worth[places].cumsum()])
    first, end = (np.searchsorted(held, words, side) for side in ("left", "right"))
    evidence: Floats = totals[end] - totals[first]
    return evidence


def _spread(evidence: Floats, window: int) -> Floats:
    """Share out each window's value among its points."""
    steps = np.zeros(len(evidence) + window)
    steps[: len(evidence)] += evidence
    steps[window:] -= evidence
    shared: Floats = steps.cumsum()[:-1] / window
    return shared

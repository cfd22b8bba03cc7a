"""Why an ensemble gave one case its class."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tsckit import Batch
from tsckit.data import Array, Codes, Floats
from tsckit.toolkit import PathLike
from tsckit_boss.kernel._kernels import Bags, Brake, Matcher

if TYPE_CHECKING:
    from tsckit_boss.base import DictionaryClassifier


class Neighbour(NamedTuple):
    """A training case, and the share of the vote cast by the members that found it nearest."""

    id: Any
    label: Any
    share: float
    series: Floats


class Explanation(NamedTuple):
    """The reasons for one prediction.

    Attributes:
        id: The id of the case.
        prediction: Its predicted label.
        votes: The share of the vote of each label, largest first.
        neighbours: The training cases that some member found nearest, largest share first.
        series: Channels x length, as the model saw it.
        evidence: Channels x length, from -1 to 1: how much each point speaks for the prediction.
        channels: The names of the channels, if they have any.
    """

    id: Any
    prediction: Any
    votes: dict[Any, float]
    neighbours: list[Neighbour]
    series: Floats
    evidence: Floats
    channels: tuple[str, ...]

    def save(self, path: PathLike) -> None:
        """Draw it, as PNG or SVG by the file's suffix."""
        from tsckit_boss.explaining.drawing import save_figure

        save_figure(self, path)


def explain_case(model: "DictionaryClassifier", case: Batch) -> Explanation:
    """Explain the one case of a prepared Batch."""
    ensemble, labels = model.ensemble_, model.labels_.tolist()
    training = ensemble.training
    votes = ensemble.vote(case.X, len(labels), model.allowance())[0]
    predicted = int(votes.argmax())

    matcher = Matcher(case.X, training.sample, Brake())
    evidence = np.zeros(case.X.shape[1:])
    shares = np.zeros(len(training.labels))
    weights = model.weights_ / model.weights_.sum()
    for part, built in ensemble.bags(model.allowance()):
        for member, weight, bags in zip(ensemble.members[part], weights[part], built, strict=True):
            shares[bags.rows[matcher.distances(bags, 0).argmin()]] += weight
            leaning = _leaning(matcher.words(bags, 0), bags, training.labels[bags.rows], predicted)
            evidence[member.channel] += weight * _spread(leaning, member.window)

    nearest = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    ids = model.ids_[model.kept_[nearest]].tolist()
    return Explanation(
        id=case.ids.tolist()[0],
        prediction=labels[predicted],
        votes={labels[code]: float(votes[code]) for code in np.argsort(-votes, kind="stable")},
        neighbours=[
            Neighbour(
                id_, labels[training.labels[row]], float(shares[row]), training.series[row].copy()
            )
            for id_, row in zip(ids, nearest, strict=True)
        ],
        series=case.X[0].copy(),
        evidence=evidence / (abs(evidence).max() or 1),
        channels=model.schema_.columns if model.shape_.rank == 3 else (),
    )


def _leaning(words: Array, bags: Bags, labels: Codes, predicted: int) -> Floats:
    """For each word: the share of the predicted class's bags that hold it, less that of others."""
    ours = labels == predicted
    worth = np.where(ours, 1 / max(1, ours.sum()), -1 / max(1, (~ours).sum()))
    held, places, _ = bags.unpack()
    totals = np.concatenate([[0], worth[places].cumsum()])
    first, end = (np.searchsorted(held, words, side) for side in ("left", "right"))
    leaning: Floats = totals[end] - totals[first]
    return leaning


def _spread(leaning: Floats, window: int) -> Floats:
    """Share out each window's value among its points."""
    steps = np.zeros(len(leaning) + window)
    steps[: len(leaning)] += leaning
    steps[window:] -= leaning
    shared: Floats = steps.cumsum()[:-1] / window
    return shared

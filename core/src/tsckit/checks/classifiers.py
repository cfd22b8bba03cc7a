"""The promises of every classifier."""

import copy
import itertools

import numpy as np

from tsckit.base.classifier import Classifier
from tsckit.checks.promises import Broken, NotApplicable, Promises, require, require_same
from tsckit.checks.samples import LABELS, LENGTH, fitted, fresh, reloaded, sample, unseen
from tsckit.data.batch import Array
from tsckit.errors import NotFittedError

PROMISES = Promises()
# Single-precision backends round differently in batches of different sizes.
ROUNDING = 1e-4


def _require_valid(model: Classifier, X: object, rows: int) -> None:
    proba = model.predict_proba(X)
    require(proba.shape == (rows, len(model.classes_)), f"they had shape {proba.shape}")
    require(np.isfinite(proba).all() and proba.min() >= 0, f"they held {proba.min()}")
    require_same(np.ones(rows), proba.sum(axis=1), "in the sums", 1e-6)


@PROMISES.add("Return cases x classes from _predict_proba; divide each row by its sum.")
def probabilities_are_finite_and_sum_to_one(classifier: Classifier) -> None:
    """Probabilities are finite, not negative, and sum to 1, also far from the training data."""
    X = np.vstack([unseen(), unseen() * 1e6, np.zeros(LENGTH)])
    _require_valid(fitted(classifier), X, len(X))


@PROMISES.add("Put the probability of class code c in column c.")
def probabilities_follow_classes(classifier: Classifier) -> None:
    """Column i of the probabilities belongs to classes_[i], and classes_ is sorted."""
    model, (X, y) = fitted(classifier), sample(seed=1)
    require_same(np.sort(LABELS), model.classes_, "in classes_")
    best = model.predict_proba(X).argmax(axis=1)
    as_given = np.mean(model.classes_[best] == y)
    for order in itertools.permutations(model.classes_):
        if np.mean(np.array(order)[best] == y) > as_given + 0.5:
            raise Broken(
                f"accuracy is {as_given:.2f}, but high if the columns are {np.array(order)}"
            )


@PROMISES.add("Delete _predict, or make it choose a most probable class.")
def predict_agrees_with_probabilities(classifier: Classifier) -> None:
    """The predicted class has the highest probability."""
    model = fitted(classifier)
    proba = model.predict_proba(unseen())
    chosen = proba[model.predict(unseen())[:, None] == model.classes_]
    require_same(proba.max(axis=1), chosen, "from the best class to the chosen one", 1e-9)


@PROMISES.add("Work with the codes in data.y, and leave fit and predict to the base class.")
def labels_come_back_as_given(classifier: Classifier) -> None:
    """Predictions are the training labels, of the same type."""
    X, _ = sample()
    for labels in (LABELS, np.array(["01", "1", "NA"]), np.array([True, False, False])):
        predicted = fresh(classifier).fit(X, np.resize(labels, len(X))).predict(X)
        same = predicted.dtype.kind == labels.dtype.kind and set(predicted) <= set(labels)
        require(same, f"the labels {labels!r} came back as {np.unique(predicted)!r}")


@PROMISES.add("Copy data.X before changing it.")
def inputs_are_not_changed(classifier: Classifier) -> None:
    """Fitting and predicting leave the caller's arrays as they were."""
    X, y = sample()
    fresh(classifier).fit(X, y).predict_proba(X)
    require_same(sample()[0], X, "in X")
    require_same(sample()[1], y, "in y")


@PROMISES.add("Keep data.X.copy(), not data.X or a view of it.")
def inputs_are_not_aliased(classifier: Classifier) -> None:
    """A model does not change when the caller reuses the training array."""
    X, y = sample()
    model = fresh(classifier).fit(X, y)
    before = model.predict_proba(unseen())
    X[:] = np.roll(X, 1, axis=0)
    require_same(before, model.predict_proba(unseen()), "after X was overwritten")


@PROMISES.add("Set no attribute, and draw no random number, while predicting.")
def predicting_changes_nothing(classifier: Classifier) -> None:
    """Predicting the same cases again gives the same answer."""
    model = fitted(classifier)
    before = model.predict_proba(unseen())
    model.predict(sample(seed=2, noise=3)[0])
    require_same(before, model.predict_proba(unseen()), "after other cases were predicted")


@PROMISES.add("Compute nothing across the cases being predicted; learn any scaling in _fit.")
def batch_equals_row_by_row(classifier: Classifier) -> None:
    """A case's prediction does not depend on what else is predicted."""
    model = fitted(classifier)
    alone = [model.predict_proba(row[None])[0] for row in unseen()]
    require_same(model.predict_proba(unseen()), alone, "predicting one at a time", ROUNDING)


@PROMISES.add("Declare random_state, and draw from np.random.default_rng(resolve_seed(...)).")
def a_seed_repeats(classifier: Classifier) -> None:
    """Two fits with the same settings and data give the same model."""
    first, second = (fitted(classifier).predict_proba(unseen()) for _ in range(2))
    require_same(first, second, "in a second fit")


@PROMISES.add("Start afresh in _fit, and end the names of learnt attributes in an underscore.")
def refitting_forgets(classifier: Classifier) -> None:
    """A refitted model equals one that was fitted only once."""
    X, y = sample(seed=3)
    refitted = fresh(classifier).fit(X, np.roll(y, 1)).fit(*sample())
    once = fitted(classifier)
    require_same(once.predict_proba(unseen()), refitted.predict_proba(unseen()), "on refitting")


@PROMISES.add("Store what you learn in attributes that end in an underscore, not in parameters.")
def fitting_keeps_the_settings(classifier: Classifier) -> None:
    """Parameters have the same values after fit."""
    model = fresh(classifier)
    before = copy.deepcopy(model.get_params())
    for key, value in model.fit(*sample()).get_params().items():
        require(repr(value) == repr(before[key]), f"{key} went from {before[key]!r} to {value!r}")


@PROMISES.add("Leave predict to the base class.")
def unfitted_predict_raises(classifier: Classifier) -> None:
    """Predicting before fitting raises NotFittedError."""
    try:
        answer = fresh(classifier).predict(unseen())
    except NotFittedError:
        return
    raise Broken(f"it answered {answer}")


@PROMISES.add(
    "Keep all you learn in arrays or JSON values named x_, or write get_state and set_state."
)
def save_and_load_round_trip(classifier: Classifier) -> None:
    """A loaded model has the same settings and gives the same answers."""
    model = fitted(classifier)
    loaded = reloaded(model)
    require_same(model.predict_proba(unseen()), loaded.predict_proba(unseen()), "after loading")
    require_same(model.predict(unseen()), loaded.predict(unseen()), "after loading")


def _awkward_samples(classifier: Classifier) -> dict[str, object]:
    X, _ = sample()
    takes = classifier.takes
    gappy = np.where(np.eye(*X.shape), np.nan, X)
    worded = X.astype(object)
    worded[:, 0] = np.resize(["red", "green", "blue", "green"], len(X))
    every = {
        "multivariate": np.stack([X, X[:, ::-1]], axis=1),
        "unequal": [row[: LENGTH - position % 5] for position, row in enumerate(X)],
        "missing": gappy,
        "nominal": worded,
    }
    return {capability: data for capability, data in every.items() if getattr(takes, capability)}


@PROMISES.add("Handle that input, or remove the capability from `takes`.")
def declared_inputs_work(classifier: Classifier) -> None:
    """Each kind of input that `takes` declares can be fitted and predicted."""
    y = sample()[1]
    for capability, X in _awkward_samples(classifier).items():
        try:
            _require_valid(fresh(classifier).fit(X, y), X, len(y))
        except Exception as error:
            raise Broken(f"with {capability}=True, {type(error).__name__}: {error}") from error


@PROMISES.add("Use data.weights when it is not None, or remove weights=True from `takes`.")
def declared_weights_count(classifier: Classifier) -> None:
    """Weights change what is learnt."""
    if not classifier.takes.weights:
        raise NotApplicable("it takes no weights")
    X, y = sample()
    both, labels = np.vstack([X, X]), np.concatenate([y, np.roll(y, 1)])

    def favouring(weights: list[float]) -> Array:
        model = fresh(classifier).fit(both, labels, sample_weight=np.repeat(weights, len(X)))
        return model.predict_proba(X)

    differ = not np.allclose(favouring([9, 0.1]), favouring([0.1, 9]))
    require(differ, "opposite weights on contradictory labels gave the same probabilities")

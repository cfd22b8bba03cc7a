"""The checks of every classifier."""

import copy
import itertools

import numpy as np

from tsckit.base.classifier import Classifier
from tsckit.checks.samples import LABELS, LENGTH, Models, copies, reloaded, sample, unseen
from tsckit.checks.suite import NotApplicable, Suite, Violation, require, require_same
from tsckit.data.batch import Array
from tsckit.errors import NotFittedError

CHECKS = Suite()
# Single-precision backends round differently in batches of different sizes.
ROUNDING = 1e-4


def _require_valid(model: Classifier, X: object, rows: int) -> None:
    proba = model.predict_proba(X)
    require(proba.shape == (rows, len(model.classes_)), f"they had shape {proba.shape}")
    require(np.isfinite(proba).all() and proba.min() >= 0, f"they held {proba.min()}")
    require_same(np.ones(rows), proba.sum(axis=1), "in the sums", 1e-6)


@CHECKS.add("Return cases x classes from _predict_proba; divide each row by its sum.")
def probabilities_are_finite_and_sum_to_one(models: Models[Classifier]) -> None:
    """Probabilities are finite, not negative, and sum to 1, also far from the training data."""
    X = np.vstack([unseen(), unseen() * 1e6, np.zeros(LENGTH)])
    _require_valid(models.shared(), X, len(X))


@CHECKS.add("Put the probability of class code c in column c.")
def probabilities_follow_classes(models: Models[Classifier]) -> None:
    """Column i of the probabilities belongs to classes_[i], and classes_ is sorted."""
    model, (X, y) = models.shared(), sample(seed=1)
    require_same(np.sort(LABELS), model.classes_, "in classes_")
    best = model.predict_proba(X).argmax(axis=1)
    accuracy = {
        order: np.mean(np.array(order)[best] == y)
        for order in itertools.permutations(model.classes_.tolist())
    }
    as_given, order = accuracy[tuple(model.classes_)], max(accuracy, key=accuracy.__getitem__)
    if accuracy[order] <= 0.5:
        raise NotApplicable("it learns too little of the sample to show which column is which")
    if accuracy[order] > as_given + 0.5:
        raise Violation(f"accuracy is {as_given:.2f}, but high if the columns are {order}")


@CHECKS.add("Delete _predict, or make it choose a most probable class.")
def predict_agrees_with_probabilities(models: Models[Classifier]) -> None:
    """The predicted class has the highest probability."""
    model = models.shared()
    proba = model.predict_proba(unseen())
    chosen = proba[model.predict(unseen())[:, None] == model.classes_]
    require_same(proba.max(axis=1), chosen, "from the best class to the chosen one", 1e-9)


@CHECKS.add("Work with the codes in data.y, and leave fit and predict to the base class.")
def labels_come_back_as_given(models: Models[Classifier]) -> None:
    """Predictions are the training labels, of the same type."""
    X, _ = sample()
    for labels in (LABELS, np.array(["01", "1", "NA"]), np.array([True, False, False])):
        predicted = models.fresh().fit(X, np.resize(labels, len(X))).predict(X)
        same = predicted.dtype.kind == labels.dtype.kind and set(predicted) <= set(labels)
        require(same, f"the labels {labels!r} came back as {np.unique(predicted)!r}")


@CHECKS.add("Copy data.X before changing it.")
def inputs_are_not_changed(models: Models[Classifier]) -> None:
    """Fitting and predicting leave the caller's arrays as they were."""
    X, y = sample()
    models.fresh().fit(X, y).predict_proba(X)
    require_same(sample()[0], X, "in X")
    require_same(sample()[1], y, "in y")


@CHECKS.add("Keep data.X.copy(), not data.X or a view of it.")
def inputs_are_not_aliased(models: Models[Classifier]) -> None:
    """A model does not change when the caller reuses the training array."""
    X, y = sample()
    model = models.fresh().fit(X, y)
    before = model.predict_proba(unseen())
    X[:] = np.roll(X, 1, axis=0)
    require_same(before, model.predict_proba(unseen()), "after X was overwritten")


@CHECKS.add("Set no attribute, and draw no random number, while predicting.")
def predicting_changes_nothing(models: Models[Classifier]) -> None:
    """Predicting the same cases again gives the same answer."""
    model = models.shared()
    model.predict(sample(seed=2, noise=3)[0])
    again = model.predict_proba(unseen())
    require_same(models.first_answer(), again, "after other cases were predicted")


@CHECKS.add("Compute nothing across the cases being predicted; learn any scaling in _fit.")
def batch_equals_row_by_row(models: Models[Classifier]) -> None:
    """A case's prediction does not depend on what else is predicted."""
    model = models.shared()
    alone = [model.predict_proba(row[None])[0] for row in unseen()]
    require_same(model.predict_proba(unseen()), alone, "predicting one at a time", ROUNDING)


@CHECKS.add("Declare random_state, and draw from np.random.default_rng(resolve_seed(...)).")
def a_seed_repeats(models: Models[Classifier]) -> None:
    """Two fits with the same settings and data give the same model."""
    second = models.fresh().fit(*models.training_data())
    require_same(models.first_answer(), second.predict_proba(unseen()), "in a second fit")


@CHECKS.add("Start afresh in _fit, and end the names of learnt attributes in an underscore.")
def refitting_forgets(models: Models[Classifier]) -> None:
    """A refitted model equals one that was fitted only once."""
    X, y = sample(seed=3)
    refitted = models.fresh().fit(X, np.roll(y, 1)).fit(*models.training_data())
    require_same(models.first_answer(), refitted.predict_proba(unseen()), "on refitting")


@CHECKS.add("Store what you learn in attributes that end in an underscore, not in parameters.")
def fitting_keeps_the_settings(models: Models[Classifier]) -> None:
    """Parameters have the same values after fit."""
    model = models.fresh()
    if not (before := copy.deepcopy(model.get_params())):
        raise NotApplicable("it has no parameters")
    for key, value in model.fit(*sample()).get_params().items():
        require(repr(value) == repr(before[key]), f"{key} went from {before[key]!r} to {value!r}")


@CHECKS.add("Leave predict to the base class.")
def unfitted_predict_raises(models: Models[Classifier]) -> None:
    """Predicting before fitting raises NotFittedError."""
    try:
        answer = models.fresh().predict(unseen())
    except NotFittedError:
        return
    raise Violation(f"it answered {answer}")


@CHECKS.add(
    "Keep all you learn in arrays or JSON values named x_, or write get_state and set_state."
)
def save_and_load_round_trip(models: Models[Classifier]) -> None:
    """A loaded model has the same settings and gives the same answers."""
    model = models.shared()
    loaded = reloaded(model)
    require_same(model.predict_proba(unseen()), loaded.predict_proba(unseen()), "after loading")
    require_same(model.predict(unseen()), loaded.predict(unseen()), "after loading")


@CHECKS.add(
    "Keep no lambda, lock or open file in the model, or write __getstate__ and __setstate__."
)
def pickling_and_copying_round_trip(models: Models[Classifier]) -> None:
    """A fitted model that is pickled or deep copied gives the same answers."""
    model = models.shared()
    for how, other in copies(model).items():
        require_same(model.predict_proba(unseen()), other.predict_proba(unseen()), f"after {how}")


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


@CHECKS.add("Handle that input, or remove the capability from `takes`.")
def declared_inputs_work(models: Models[Classifier]) -> None:
    """Each kind of input that `takes` declares can be fitted and predicted."""
    y = sample()[1]
    if not (samples := _awkward_samples(models.classifier)):
        raise NotApplicable("it takes no multivariate, unequal, missing or nominal input")
    for capability, X in samples.items():
        try:
            _require_valid(models.fresh().fit(X, y), X, len(y))
        except Exception as error:
            raise Violation(f"with {capability}=True, {type(error).__name__}: {error}") from error


@CHECKS.add("Use data.weights when it is not None, or remove weights=True from `takes`.")
def declared_weights_count(models: Models[Classifier]) -> None:
    """Weights change what is learnt."""
    if not models.classifier.takes.weights:
        raise NotApplicable("it takes no weights")
    X, y = sample()
    both, labels = np.vstack([X, X]), np.concatenate([y, np.roll(y, 1)])

    def favouring(weights: list[float]) -> Array:
        model = models.fresh().fit(both, labels, sample_weight=np.repeat(weights, len(X)))
        return model.predict_proba(X)

    differ = not np.allclose(favouring([9, 0.1]), favouring([0.1, 9]))
    require(differ, "opposite weights on contradictory labels gave the same probabilities")

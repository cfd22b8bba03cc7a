"""Small, easy data for the checks, and the models that are fitted to it."""

import copy
import functools
import pickle
import tempfile
from pathlib import Path
from typing import Generic, TypeVar, cast

import numpy as np

from tsckit.api.save_load import load, save
from tsckit.base.classifier import Classifier
from tsckit.base.online import OnlineClassifier
from tsckit.checks.suite import NotApplicable
from tsckit.data.batch import Array, Floats
from tsckit.errors import StateError

LENGTH = 32
# Sorted order, order of appearance and order as text all differ.
LABELS = np.array([10, -1, 2])
Model = TypeVar("Model", bound=Classifier)


def sample(seed: int = 0, rows: int = 30, noise: float | Floats = 0.1) -> tuple[Floats, Array]:
    """Three classes that differ both in shape, as series, and in level, as a table."""
    classes = np.arange(rows) % 3
    waves = np.sin(np.outer(1 + 2 * classes, np.linspace(0, 2 * np.pi, LENGTH)))
    X = 3 + waves + classes[:, None] + np.random.default_rng(seed).normal(0, noise, waves.shape)
    return abs(X), LABELS[classes]


def stream(rows: int = 300) -> tuple[Floats, Array]:
    """Noisy rows with one clear column, so a Hoeffding tree splits at its first try, at row 200."""
    return sample(seed=4, rows=rows, noise=np.array([0.25] + [2.0] * (LENGTH - 1)))


def unseen() -> Floats:
    """Cases so noisy that any change in a model shows in their probabilities."""
    return sample(seed=99, rows=18, noise=1.0)[0]


class Models(Generic[Model]):
    """Copies of the classifier under check. The checks that only predict share one fit."""

    def __init__(self, classifier: Model) -> None:
        self.classifier = classifier

    def fresh(self) -> Model:
        """An unfitted copy with a fixed seed."""
        model = self.classifier.clone()
        if model.get_params().get("random_state", 0) is None:
            model.set_params(random_state=0)
        return model

    def training_data(self) -> tuple[Floats, Array]:
        """What the shared model is fitted to."""
        return stream() if isinstance(self.classifier, OnlineClassifier) else sample()

    def shared(self) -> Model:
        """A fitted model, which no check may train or alter."""
        return self._fitted[0]

    def first_answer(self) -> Floats:
        """Its probabilities for `unseen()`, taken before any other prediction could change it."""
        return self._fitted[1]

    @functools.cached_property
    def _fitted(self) -> tuple[Model, Floats]:
        model = self.fresh().fit(*self.training_data())
        return model, model.predict_proba(unseen())


def copies(model: Model) -> dict[str, Model]:
    """The model after pickling and after deep copying, as joblib and scikit-learn do to it."""
    try:
        pickle.dumps(type(model))
    except (pickle.PicklingError, AttributeError) as error:
        raise NotApplicable("pickle cannot find its class by name") from error
    return {"pickling": pickle.loads(pickle.dumps(model)), "deep copying": copy.deepcopy(model)}


def reloaded(model: Model) -> Model:
    """The model after a trip through a file."""
    try:
        model.check_saveable()
    except StateError as refusal:
        raise NotApplicable(str(refusal)) from refusal
    with tempfile.TemporaryDirectory() as folder:
        save(model, Path(folder, "model.tsc"))
        return cast(Model, load(Path(folder, "model.tsc")))

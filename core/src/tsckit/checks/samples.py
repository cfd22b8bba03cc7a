"""Small, easy data for the checks."""

import tempfile
from pathlib import Path

import numpy as np

from tsckit.api.save_load import load, save
from tsckit.base.classifier import Classifier
from tsckit.checks.promises import NotApplicable
from tsckit.data.batch import Array, Floats
from tsckit.errors import StateError

LENGTH = 32
# Sorted order, order of appearance and order as text all differ.
LABELS = np.array([10, -1, 2])


def sample(seed: int = 0, rows: int = 30, noise: float = 0.1) -> tuple[Floats, Array]:
    """Three classes that differ both in shape, as series, and in level, as a table."""
    classes = np.arange(rows) % 3
    waves = np.sin(np.outer(1 + 2 * classes, np.linspace(0, 2 * np.pi, LENGTH)))
    X = 3 + waves + classes[:, None] + np.random.default_rng(seed).normal(0, noise, waves.shape)
    return abs(X), LABELS[classes]


def unseen() -> Floats:
    """Cases so noisy that any change in a model shows in their probabilities."""
    return sample(seed=99, rows=18, noise=1.0)[0]


def fresh(classifier: Classifier) -> Classifier:
    """An unfitted copy with a fixed seed."""
    model = classifier.clone()
    if model.get_params().get("random_state", 0) is None:
        model.set_params(random_state=0)
    return model


def fitted(classifier: Classifier) -> Classifier:
    """A copy trained on the usual sample."""
    return fresh(classifier).fit(*sample())


def reloaded(model: Classifier) -> Classifier:
    """The model after a trip through a file."""
    try:
        model.check_saveable()
    except StateError as refusal:
        raise NotApplicable(str(refusal)) from refusal
    with tempfile.TemporaryDirectory() as folder:
        save(model, Path(folder, "model.tsc"))
        return load(Path(folder, "model.tsc"))

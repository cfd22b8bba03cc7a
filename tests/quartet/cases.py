"""Made-up data for the tests."""

import numpy as np

import tsckit

NAMES = ["quartet", "minirocket", "multirocket", "hydra", "mrhydra", "quant"]


def small(name, **settings):
    """A classifier with few features, unless the settings say otherwise."""
    quick = type(tsckit.classifier(name)).quick_settings
    return tsckit.classifier(f"{name}:{quick}").set_params(**settings)


def waves(cases=45, channels=1, length=40, classes=3, noise=0.3, seed=0):
    """Sines whose frequency depends on the class, with a random phase in each channel."""
    random, y = np.random.default_rng(seed), np.arange(cases) % classes
    turns = (1 + y)[:, None, None] * np.linspace(0, 2 * np.pi, length)
    X = np.sin(turns + random.uniform(0, 2 * np.pi, (cases, channels, 1)))
    return X + noise * random.normal(size=X.shape), y


def batch(X, y, **fields):
    schema = tsckit.Schema(classes=tuple(map(str, range(y.max() + 1))))
    return tsckit.Batch(X, y, schema, **fields)


def log_loss(proba, y):
    return -np.log(proba[np.arange(len(y)), y]).mean()

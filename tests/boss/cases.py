"""Generated series with a known answer."""

import numpy as np


def waves(cases=30, length=60, seed=0, classes=3, channels=1, noise=0.5):
    """Each class is a sine of its own frequency, at a random phase."""
    rng = np.random.default_rng(seed)
    y = np.arange(cases) % classes
    angles = (0.25 + 0.2 * y[:, None, None]) * np.arange(length)
    phases = rng.uniform(0, 6.3, (cases, channels, 1))
    return np.sin(angles + phases) + noise * rng.normal(size=(cases, channels, length)), y


def planted(cases, length, places, seed):
    """Noise; the cases of class 1 also hold a burst of 24 points that starts at their place."""
    X = np.random.default_rng(seed).normal(size=(cases, length)) * 0.3
    y = np.arange(cases) % 2
    for case, place in zip(np.flatnonzero(y), np.resize(places, y.sum()), strict=True):
        X[case, place : place + 24] += 3 * np.sin(np.arange(24) * np.pi / 4)
    return X, y


def archive(folder, name, split):
    table = np.loadtxt(folder / "ucr" / name / f"{name}_{split}.tsv")
    return table[:, 1:], table[:, 0]

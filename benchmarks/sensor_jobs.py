"""The six jobs of the recordings, cut with plain NumPy and split by whole groups."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.harness import data_folder

HYDRAULIC_STATES = ["cooler", "valve", "pump", "accumulator"]
JOBS = ["bearings", *HYDRAULIC_STATES, "skab"]
TEST_SHARE = 0.3


class Cases(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray


def split(job, seed=0):
    """The training and test cases. The bearings have one split, by load, whatever the seed."""
    if job == "bearings":
        return bearings("train"), bearings("test")
    cases = skab() if job == "skab" else hydraulic(job)
    groups = np.random.default_rng(seed).permutation(np.unique(cases.groups))
    tested = np.isin(cases.groups, groups[: round(TEST_SHARE * len(groups))])
    return tuple(Cases(*(values[rows] for values in cases)) for rows in (~tested, tested))


def joined(recordings):
    """Cases from the windows and labels of each recording, which is their group."""
    windows, labels = zip(*recordings, strict=True)
    groups = np.repeat(np.arange(len(labels)), [len(part) for part in labels])
    return Cases(np.concatenate(windows), np.concatenate(labels), groups)


@functools.cache
def bearings(part):
    """Windows of 1,024 that do not overlap."""
    from scipy.io import loadmat

    def recording(path):
        (signal,) = (value for key, value in loadmat(path).items() if key.endswith("DE_time"))
        windows = signal.astype(float).reshape(-1, 1, 1024)
        return windows, np.full(len(windows), path.parent.name)

    return joined(map(recording, sorted((data_folder() / "recordings/cwru" / part).glob("*/*"))))


@functools.cache
def skab():
    """Windows of 32 with step 16, labelled as most of their rows are."""

    def recording(path):
        rows = np.loadtxt(path, delimiter=";", skiprows=1, usecols=range(1, 10))
        windows = sliding_window_view(rows, 32, axis=0)[::16]
        return windows[:, :8], (windows[:, 8].mean(axis=1) > 0.5).astype(int)

    return joined(map(recording, sorted((data_folder() / "recordings/skab").glob("*/*"))))


@functools.cache
def hydraulic(state):
    """A case for each cycle. Successive cycles with the same four states are one group."""
    folder = data_folder() / "recordings/hydraulic"
    X = np.stack([np.loadtxt(path) for path in sorted(folder.glob("[A-Z]*.txt.gz"))], axis=1)
    states = np.loadtxt(folder / "profile.txt.gz", dtype=int)[:, :4]
    runs = np.append(0, np.diff(states, axis=0).any(axis=1).cumsum())
    return Cases(X, states[:, HYDRAULIC_STATES.index(state)], runs)

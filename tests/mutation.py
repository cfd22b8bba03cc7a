"""Seeded changes to saved state. MUTATIONS in the environment asks for a longer run."""

import copy
import os

import numpy as np

ROUNDS = int(os.environ.get("MUTATIONS", "150"))
ODD = [None, True, -1, 7, 10**30, 10**400, 1e308, np.nan, np.inf, "", "x"]
ODD += [[], [None], ["x"], {}, (), {"x": None}, {1: 2}]
ODD += [np.zeros(0), np.full(3, 99), np.ones((2, 2)), np.array(["x"]), 0, 0.5, {"x": 1}]


def mutated(value, chance, favourite="result"):
    """A copy in which one value, at some depth, is dropped, reshaped or replaced.

    A dict that has the key `favourite` is changed there half the time.
    """
    if isinstance(value, dict | list | tuple) and value and chance.random() < 0.93:
        changed = list(value) if isinstance(value, tuple) else copy.copy(value)
        keys = list(value) if isinstance(value, dict) else range(len(value))
        key = favourite if favourite in keys and chance.random() < 0.5 else chance.choice(keys)
        if chance.random() < 0.1:
            del changed[key]
        else:
            changed[key] = mutated(value[key], chance, favourite)
        return type(value)(changed)
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and chance.random() < 0.7:
        return np.array(chance.choice(_changed_arrays(value)))
    return chance.choice(ODD)


def _changed_arrays(array):
    rows = np.atleast_1d(array)
    reshaped = [rows[1:], rows[::-1], array.ravel()[1:], array[None], array.T]
    with np.errstate(all="ignore"):
        scaled = [-array, array * 0, array * np.nan, array * 1e30, array.astype(float) * 1e200]
        return [*reshaped, *scaled, array > 0]

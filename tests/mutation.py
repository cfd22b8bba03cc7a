"""Seeded changes to saved state. MUTATIONS in the environment asks for a longer run."""

import copy
import os

import numpy as np

ROUNDS = int(os.environ.get("MUTATIONS", "150"))
ODD = [
    None,
    True,
    -1,
    7,
    10**30,
    10**400,
    1e308,
    np.nan,
    np.inf,
    "",
    "x",
    [],
    [None],
    ["x"],
    {},
    (),
]
ODD += [{"x": None}, {1: 2}, np.zeros(0), np.full(3, 99), np.ones((2, 2)), np.array(["x"])]


def mutated(value, chance):
    """A copy in which one value, at some depth, is dropped, reshaped or replaced."""
    if isinstance(value, dict | list | tuple) and value and chance.random() < 0.93:
        changed = list(value) if isinstance(value, tuple) else copy.copy(value)
        keys = list(value) if isinstance(value, dict) else range(len(value))
        key = "result" if "result" in keys and chance.random() < 0.5 else chance.choice(keys)
        if chance.random() < 0.1:
            del changed[key]
        else:
            changed[key] = mutated(value[key], chance)
        return type(value)(changed)
    if (
        isinstance(value, np.ndarray)
        and value.dtype.kind in "iuf"
        and value.ndim
        and chance.random() < 0.6
    ):
        return chance.choice([value[1:], value[None], value[::-1], -value, value * np.nan])
    return chance.choice(ODD)

"""The paper's grid of kernel sizes and pool factors, scored on held-out training cases."""

import itertools
import time
from collections.abc import Callable

import numpy as np

from tsckit import Batch, notify, progress
from tsckit.data import Array, Codes, Floats
from tsckit.toolkit import Splitter

GRID = tuple(itertools.product((0.1, 0.2, 0.05), (5, 3, 2)))  # the likeliest first
HELD_OUT_SHARE = 0.2
LEAST_SECONDS = 1.0  # a shorter fit would say little about its settings

# (kernel size, pool factor, cases to train on, cases to score, deadline) -> the probabilities of
# as many of the latter as there was time for
Trial = Callable[[float, int, Array, Array, float], Floats]


def search_grid(trial: Trial, data: Batch, seed: int, deadline: float) -> list[dict[str, float]]:
    """The score of each cell that there was time for, best first. Leaves time for a last fit."""
    kept, held_out = hold_out(data, seed)
    if not held_out.any():
        notify("mcnn: skipping the search, since no class has a case or group to spare for it")
        return []
    scored = np.random.default_rng(seed).permutation(np.flatnonzero(held_out))
    answers: dict[tuple[float, int], Floats] = {}
    with progress("mcnn: searching", len(GRID)) as bar:
        for cell in GRID:
            now = time.monotonic()
            seconds = max(LEAST_SECONDS, (deadline - now) / (len(GRID) - len(answers) + 2))
            if now + 2 * LEAST_SECONDS > deadline:
                notify(f"mcnn: time_limit left room to try {len(answers)} of {len(GRID)} settings")
                break
            answers[cell] = trial(*cell, kept, scored, now + seconds)
            scored = scored[: len(answers[cell])]  # all cells are judged on the same cases
            bar.update(len(answers))
    scores = [
        _score(*cell, proba[: len(scored)], data.y[scored]) for cell, proba in answers.items()
    ]
    return sorted(scores, key=lambda score: score["log_loss"])


def _score(kernel_size: float, pool_factor: int, proba: Floats, truth: Codes) -> dict[str, float]:
    right = proba[np.arange(len(truth)), truth]
    return {
        "kernel_size": kernel_size,
        "pool_factor": pool_factor,
        "error": float(np.mean(proba.argmax(axis=1) != truth)),
        "log_loss": float(-np.log(right.clip(1e-12)).mean()),
    }


def hold_out(data: Batch, seed: int) -> tuple[Array, Array]:
    """Masks of the cases to train on, and of about a fifth of each class, but never all of it.

    Whole cases or groups are split, before slicing, since the windows of one are near copies.
    """
    nothing = (np.ones(len(data), bool), np.zeros(len(data), bool))
    return next(iter(Splitter(data).hold_out(HELD_OUT_SHARE, seed, round_up=True)), nothing)

"""Classifies a series by the mean probabilities of its windows."""

import math
import time

import numpy as np
import torch

from tsckit import progress
from tsckit.data import Floats
from tsckit_mcnn.network import MCNN
from tsckit_mcnn.scaling import Scaling

VOTERS = 5  # windows overlap so much that more of them add only time
CHUNK_WINDOWS = 160
CHUNK_POINTS = 2**17  # fewer windows at a time if they are long,
CHUNK_VALUES = 2**20  # or have many channels


def vote(network: MCNN, scaling: Scaling, X: Floats, deadline: float = math.inf) -> Floats:
    """Cases x classes, for unscaled series. Works in chunks, so memory does not grow with X.

    Past the deadline it stops, and gives only the first cases.
    """
    channels, window = network.ts_shape
    starts = sorted({round((X.shape[2] - window) * k / (VOTERS - 1)) for k in range(VOTERS)})
    most = min(CHUNK_WINDOWS, CHUNK_POINTS // window, CHUNK_VALUES // (channels * window))
    size = max(1, most // len(starts))
    weight = network.output.weight
    proba = np.empty((len(X), len(weight)))
    with progress("mcnn: predicting", len(X)) as bar:
        for first in range(0, len(X), size):
            series = torch.from_numpy(scaling.apply(X[first : first + size])).to(weight.device)
            logits = network.classify(network.window_features(series, starts))
            votes = logits.double().softmax(1).view(len(series), len(starts), -1)
            proba[first : first + size] = votes.mean(1).cpu().numpy()
            bar.update(first + len(series))
            if time.monotonic() > deadline:
                return proba[: first + size]
    return proba

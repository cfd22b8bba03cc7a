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
CHUNK_VALUES = 2**17  # fewer windows at a time if they are long


def vote(network: MCNN, scaling: Scaling, X: Floats, deadline: float = math.inf) -> Floats:
    """Cases x classes, for unscaled series. Works in chunks, so memory does not grow with X.

    Past the deadline it stops, and gives only the first cases.
    """
    channels, window = network.ts_shape
    starts = np.unique(np.linspace(0, X.shape[2] - window, VOTERS).round().astype(int)).tolist()
    size = max(1, min(CHUNK_WINDOWS, CHUNK_VALUES // (channels * window)) // len(starts))
    weight = network.output.weight
    proba = np.empty((len(X), len(weight)))
    with progress("mcnn: predicting", len(X)) as bar:
        for first in range(0, len(X), size):
            series = torch.from_numpy(scaling.apply(X[first : first + size])).to(weight.device)
            logits = network(torch.cat([series[:, :, start : start + window] for start in starts]))
            votes = logits.double().softmax(1).view(len(starts), len(series), -1)
            proba[first : first + size] = votes.mean(0).cpu().numpy()
            bar.update(first + len(series))
            if time.monotonic() > deadline:
                return proba[: first + size]
    return proba

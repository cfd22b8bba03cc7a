"""Fits training into a time limit. Deadlines are times of `time.monotonic`."""

import math
import time
from collections.abc import Iterator

import torch
from torch import Tensor

from tsckit import notify
from tsckit.data import Floats
from tsckit_mcnn.fast_path import kernel_threads
from tsckit_mcnn.network import MCNN
from tsckit_mcnn.scaling import LEAST_SAMPLE, sample_cases

SETTLING_BATCHES = 32
STEPPING_SHARE = 0.9  # of a time limit; the rest is for the last step and for settling
LEAST_STEPS = 16  # batches shrink if a time limit would allow fewer
LEAST_WINDOWS = 6  # that go through the network: two each for timing, for a step and for settling
BRIEF_SECONDS = 0.05
# What cannot be stopped halfway is estimated beforehand, for one slow core.
FIXED_SHARE = 0.25  # the most of the time left that each such job may take
MEASURING_SECONDS = 8e-8  # for each value of the sample
WHITENING_SECONDS = 2e-6  # for each branch and pair of taps
CONVOLVING_SECONDS = 1.5e-11  # for each multiply-add of the local filters


def schedule(steps: int, deadline: float) -> Iterator[float]:
    """The share of training done before each step; there is always one step.

    The clock counts only in the second half of the time allowed. So a generous limit changes
    nothing, and under a tight one the learning rate still falls to zero.
    """
    started = time.monotonic()
    allowed = (deadline - started) * STEPPING_SHARE
    yield 0.0
    for step in range(1, steps):
        spent = time.monotonic() - started
        # One more step and the settling must fit too, however long a step takes.
        passes = step + 1 + settling_batches(step + 1)
        if spent >= allowed or started + spent / step * passes > deadline:
            return
        yield max(step / steps, 2 * spent / allowed - 1)


def settling_batches(steps: int) -> int:
    """One forward pass for every ten steps takes at most a tenth of their time."""
    return min(SETTLING_BATCHES, math.ceil(steps / 10))


def _affordable(least: int, most: int, seconds_each: float, deadline: float) -> int:
    """How many parts of a job fit into its share of the time left."""
    seconds = max(BRIEF_SECONDS, FIXED_SHARE * (deadline - time.monotonic()))
    return int(max(least, min(most, seconds / seconds_each)))


def affordable_sample(X: Floats, deadline: float) -> Floats:
    """The cases to measure the data by: fewer than usual if each is huge and time is short."""
    return sample_cases(X, _affordable(1, LEAST_SAMPLE, MEASURING_SECONDS * X[0].size, deadline))


def affordable_taps(least: int, most: int, work: int, deadline: float) -> int:
    """The kernel size that leaves time to train, if one tap of one window takes `work` products."""
    seconds = CONVOLVING_SECONDS * LEAST_WINDOWS * work / kernel_threads()
    taps = _affordable(least, most, seconds, deadline)
    if taps < most:
        notify(f"mcnn: time_limit leaves room for filters of only {taps} taps, not {most}")
    return taps


def affords_whitening(network: MCNN, deadline: float) -> bool:
    """Whether there is time to decorrelate the taps, which takes long if they are many."""
    seconds = WHITENING_SECONDS * len(network.branches) * network.kernel_size**2
    if _affordable(0, 1, seconds, deadline):
        return True
    notify(f"mcnn: time_limit leaves no room to decorrelate {network.kernel_size} taps")
    return False


def affordable_batch(network: MCNN, series: Tensor, most: int, steps: int, deadline: float) -> int:
    """The batch size that leaves time for enough steps, found by timing ever larger batches."""
    window = series[:1, :, : network.ts_shape[1]].to(network.output.weight.device)
    size = 2 if deadline < math.inf else most
    while size < most:
        seconds = _time_forward(network, window, size)
        # A first call may be mostly torch's own preparation.
        if size == 2 and seconds < BRIEF_SECONDS:
            seconds = _time_forward(network, window, size)
        if time.monotonic() + 2 * seconds * (min(steps, LEAST_STEPS) + 1) > deadline:
            notify(f"mcnn: time_limit leaves room for batches of only {size} windows, not {most}")
            return size
        size *= 2
    return most


def _time_forward(network: MCNN, window: Tensor, size: int) -> float:
    started = time.monotonic()
    with torch.no_grad():
        network.eval()(window.expand(size, -1, -1)).sum().item()  # which waits for a GPU
    return time.monotonic() - started

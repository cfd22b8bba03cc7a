"""The training recipe. Its constants were chosen by cross-validation on training splits."""

import contextlib
import itertools
import math
import time
from collections.abc import Iterator
from typing import Any

import torch
from torch import Generator, Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize
from torch.optim.adam import adam

from tsckit import notify, progress
from tsckit_mcnn.network import MCNN

LEARNING_RATE = 0.003
WARM_UP_STEPS = 40
DROPOUT = 0.2
LABEL_SMOOTHING = 0.1
SETTLING_BATCHES = 32
STEPPING_SHARE = 0.9  # of a time limit; the rest is for the last step and for settling
LEAST_STEPS = 16  # batches shrink if a time limit would allow fewer
WHITENING_FLOOR = 0.1  # variance; fainter directions than this are mostly noise
WHITENING_PATCHES = 4096


class Trainer:
    """Adam on the cross-entropy of one network."""

    def __init__(self, network: MCNN, generator: Generator, *, bfloat16: bool) -> None:
        self._network, self._generator, self._bfloat16 = network, generator, bfloat16
        self._weights: list[Tensor] = [it for it in network.parameters() if it.requires_grad]
        # Fused Adam pairs the wrong values, without an error, unless its tensors are contiguous.
        self._values = [_in_memory_order(weight.detach(), weight) for weight in self._weights]
        self._means = [torch.zeros_like(values) for values in self._values]
        self._squares = [torch.zeros_like(values) for values in self._values]
        self._counts = [weight.new_zeros(()) for weight in self._weights]

    def step(self, windows: Tensor, labels: Tensor, rate: float) -> Tensor:
        """Learn from one batch, and give its loss."""
        features = self._network.features(windows)
        # A filter is dropped in all bins at once: its neighbouring bins could stand in for one.
        draws = torch.rand(len(features), 1, features.shape[2], generator=self._generator)
        features = features * (draws > DROPOUT).to(features).div_(1 - DROPOUT)
        # Inside any other autocast block, the cache would keep the first step's weights.
        with torch.autocast("cpu", torch.bfloat16, enabled=self._bfloat16, cache_enabled=False):
            logits = self._network.classify(features.bfloat16() if self._bfloat16 else features)
        loss = functional.cross_entropy(logits.float(), labels, label_smoothing=LABEL_SMOOTHING)
        gradients = torch.autograd.grad(loss, self._weights)
        with torch.no_grad():
            # The function, because making an optimiser object imports torch's whole compiler.
            adam(
                self._values,
                list(map(_in_memory_order, gradients, self._weights)),
                self._means,
                self._squares,
                [],
                self._counts,
                fused=True,
                lr=rate,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                weight_decay=0,
                amsgrad=False,
                maximize=False,
            )
        return loss.detach()


def _in_memory_order(tensor: Tensor, weight: Tensor) -> Tensor:
    """`tensor`, with its axes ordered so that `weight` would be contiguous."""
    if not weight.is_contiguous():
        tensor = tensor.permute(sorted(range(weight.dim()), key=weight.stride, reverse=True))
    return tensor.contiguous()


def train(
    network: MCNN,
    series: Tensor,
    labels: Tensor,
    *,
    steps: int,
    batch_size: int,
    deadline: float,
    generator: Generator,
    bfloat16: bool,
) -> list[float]:
    """Fit a network to random windows of scaled series, and give the loss of each step."""
    device = network.output.weight.device
    losses: list[float] = []
    with _whitened(network, series, generator), progress("mcnn", 1) as bar:
        size = _affordable_batch(network, series, batch_size, min(steps, LEAST_STEPS), deadline)
        batches = _batches(series, labels, network.ts_shape[1], size, generator)
        trainer = Trainer(network.train(), generator, bfloat16=bfloat16)
        for step, done in enumerate(schedule(steps, deadline), start=1):
            warmth = min(1, step / min(WARM_UP_STEPS, steps / 10))
            rate = LEARNING_RATE * warmth * (1 + math.cos(math.pi * done)) / 2
            windows, truth = next(batches)
            losses.append(trainer.step(windows.to(device), truth.to(device), rate).item())
            bar.update(done, f"loss {losses[-1]:.3f}")
    settling = itertools.islice(batches, _settling_batches(len(losses)))
    _settle_norms(network, (windows.to(device) for windows, _ in settling))
    return losses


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
        passes = step + 1 + _settling_batches(step + 1)
        if spent >= allowed or started + spent / step * passes > deadline:
            return
        yield max(step / steps, 2 * spent / allowed - 1)


def _settling_batches(steps: int) -> int:
    """One forward pass for every ten steps takes at most a tenth of their time."""
    return min(SETTLING_BATCHES, math.ceil(steps / 10))


def _affordable_batch(network: MCNN, series: Tensor, most: int, steps: int, deadline: float) -> int:
    """The batch size that leaves time for so many steps, found by timing ever larger batches."""
    window = series[:1, :, : network.ts_shape[1]].to(network.output.weight.device)
    size = 2 if deadline < math.inf else most
    while size < most:
        seconds = _time_features(network, window, size)
        if size == 2 and seconds < 0.05:  # a first call may be mostly torch's own preparation
            seconds = _time_features(network, window, size)
        if time.monotonic() + 2 * seconds * (steps + 1) > deadline:
            notify(f"mcnn: time_limit leaves room for batches of only {size} windows, not {most}")
            return size
        size *= 2
    return most


def _time_features(network: MCNN, window: Tensor, size: int) -> float:
    started = time.monotonic()
    with torch.no_grad():
        network.eval().features(window.expand(size, -1, -1)).sum().item()  # which waits for a GPU
    return time.monotonic() - started


def _settle_norms(network: MCNN, batches: Iterator[Tensor]) -> None:
    """Measures the batch norms' statistics afresh: running means lag behind the last weights."""
    for part in network.modules():
        if isinstance(part, nn.BatchNorm1d):
            part.reset_running_stats()
            part.momentum = None  # a plain mean
    with torch.no_grad():
        for windows in batches:
            network(windows)
    network.eval()


def _batches(
    series: Tensor, labels: Tensor, window: int, size: int, generator: Generator
) -> Iterator[tuple[Tensor, Tensor]]:
    """Full batches without end: the cases in shuffled rounds, each sliced at a random place."""
    windows = series.unfold(2, window, 1)
    queue = torch.empty(0, dtype=torch.int64)
    while True:
        while len(queue) < size:
            queue = torch.cat([queue, torch.randperm(len(series), generator=generator)])
        cases, queue = queue[:size], queue[size:]
        starts = torch.randint(windows.shape[2], (size,), generator=generator)
        yield windows[cases, :, starts], labels[cases]


class _Mixing(nn.Module):
    def __init__(self, matrix: Tensor) -> None:
        super().__init__()
        self.matrix = matrix

    def forward(self, filters: Tensor) -> Tensor:
        return filters @ self.matrix


@contextlib.contextmanager
def _whitened(network: MCNN, series: Tensor, generator: Generator) -> Iterator[None]:
    """Trains the local filters as if on decorrelated patches; they end as ordinary filters.

    Neighbouring samples are so alike that otherwise most filters would measure only the level.
    """
    for branch in network.branches:
        matrix = _whitening(_transformed(branch, series), network.kernel_size, generator)
        parametrize.register_parametrization(branch, "weight", _Mixing(matrix.to(branch.weight)))
    yield
    for branch in network.branches:
        parametrize.remove_parametrizations(branch, "weight")


def _transformed(branch: nn.Module, series: Tensor) -> Tensor:
    """All the series, on the CPU, after a transform that may have weights on another device."""
    transform: Any = branch.transform
    held = transform.state_dict().values() if isinstance(transform, nn.Module) else ()
    with torch.no_grad():
        result: Tensor = transform(series.to(next(iter(held), series).device))
    return result.cpu()


def _whitening(series: Tensor, taps: int, generator: Generator) -> Tensor:
    """The inverse square root of the second moments of a sample of patches."""
    if series.shape[2] < taps:
        series = functional.pad(series, (0, taps - series.shape[2]))
    patches = series.unfold(2, taps, 1)
    places = tuple(
        torch.randint(size, (WHITENING_PATCHES,), generator=generator) for size in patches.shape[:3]
    )
    sample = patches[places].double()
    variances, axes = torch.linalg.eigh(sample.T @ sample / len(sample))
    matrix: Tensor = (axes / (variances + WHITENING_FLOOR).sqrt()) @ axes.T
    return matrix

"""The training recipe. Its constants were chosen by cross-validation on training splits."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Generator, Tensor, nn
from torch.nn import functional
from torch.optim.adam import adam

from tsckit import progress
from tsckit.data import Codes, Floats
from tsckit_mcnn.network import MCNN
from tsckit_mcnn.scaling import Scaling
from tsckit_mcnn.time_limit import affordable_batch, affords_whitening, schedule, settling_batches
from tsckit_mcnn.whitening import whitened

LEARNING_RATE = 0.003
WARM_UP_STEPS = 40
DROPOUT = 0.2
LABEL_SMOOTHING = 0.1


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
    scaling: Scaling,
    X: Floats,
    y: Codes,
    *,
    sample: Floats,
    steps: int,
    batch_size: int,
    deadline: float,
    generator: Generator,
    bfloat16: bool,
) -> list[float]:
    """Fit a network to random windows of unscaled series, and give the loss of each step."""
    device = network.output.weight.device
    losses: list[float] = []
    series = torch.from_numpy(scaling.apply(sample))

    def scaled(cases: Tensor) -> Tensor:
        """Of large data, only the cases that are drawn get scaled, so the others cost nothing."""
        if sample is X:
            return series[cases]
        return torch.from_numpy(scaling.apply(X[cases.numpy()]))

    whitening = affords_whitening(network, deadline)
    with (
        whitened(network, series, generator) if whitening else contextlib.nullcontext(),
        progress("mcnn", 1) as bar,
    ):
        size = affordable_batch(network, series, batch_size, steps, deadline)
        batches = _batches(scaled, y, network.ts_shape[1], size, generator)
        trainer = Trainer(network.train(), generator, bfloat16=bfloat16)
        for step, done in enumerate(schedule(steps, deadline), start=1):
            warmth = min(1, step / min(WARM_UP_STEPS, steps / 10))
            rate = LEARNING_RATE * warmth * (1 + math.cos(math.pi * done)) / 2
            windows, truth = next(batches)
            losses.append(trainer.step(windows.to(device), truth.to(device), rate).item())
            bar.update(done, f"loss {losses[-1]:.3f}")
    settling = itertools.islice(batches, settling_batches(len(losses)))
    _settle_norms(network, (windows.to(device) for windows, _ in settling))
    return losses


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
    scaled: Callable[[Tensor], Tensor], y: Codes, window: int, size: int, generator: Generator
) -> Iterator[tuple[Tensor, Tensor]]:
    """Full batches without end: the cases in shuffled rounds, each sliced at a random place."""
    queue = torch.empty(0, dtype=torch.int64)
    while True:
        while len(queue) < size:
            queue = torch.cat([queue, torch.randperm(len(y), generator=generator)])
        cases, queue = queue[:size], queue[size:]
        windows = scaled(cases).unfold(2, window, 1)
        starts = torch.randint(windows.shape[2], (size,), generator=generator)
        labels = torch.from_numpy(y[cases.numpy()].astype(np.int64))
        yield windows[torch.arange(size), :, starts], labels

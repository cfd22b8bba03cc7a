"""The classifier's whole recipe as a plain PyTorch script, for tests and benchmarks.

It draws random numbers in the classifier's order, so from the same weights it takes the same steps.
"""

import math

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import parametrize

from tests.mcnn.plain import branch_inputs

BATCH = 32


class Mixing(nn.Module):
    def __init__(self, matrix):
        super().__init__()
        self.matrix = matrix

    def forward(self, filters):
        return filters @ self.matrix


class PlainClassifier:
    """Trains a PlainMCNN with batch norm, on series of cases x channels x length."""

    def __init__(self, network, window, generator, bfloat16=False):
        self.network, self.window = network, window
        self.generator, self.bfloat16 = generator, bfloat16

    def fit(self, X, y, steps):
        self.classes, codes = np.unique(y, return_inverse=True)
        usual = X.clip(*np.quantile(X, [0.01, 0.99], axis=(0, 2), method="nearest", keepdims=True))
        self.centre, self.spread = usual.mean((0, 2))[:, None], usual.std((0, 2))[:, None]
        series = self.scale(X)
        for branch, inputs in zip(self.network.branches, branch_inputs(series), strict=True):
            parametrize.register_parametrization(branch, "weight", Mixing(self.whitening(inputs)))
        batches = self.batches(series, torch.from_numpy(codes))
        optimiser = torch.optim.Adam(self.network.parameters(), fused=True)
        self.losses = []
        for step in range(steps):
            warmth = min(1, (step + 1) / min(40, steps / 10))
            decay = (1 + math.cos(math.pi * step / steps)) / 2
            optimiser.param_groups[0]["lr"] = 0.003 * warmth * decay
            optimiser.zero_grad()
            self.losses.append(self.backward(*next(batches)))
            optimiser.step()
        for branch in self.network.branches:
            parametrize.remove_parametrizations(branch, "weight")
        settling = (next(batches)[0] for _ in range(min(32, math.ceil(steps / 10))))
        torch.optim.swa_utils.update_bn(settling, self.network)
        self.network.eval()
        return self

    def scale(self, X):
        return 10 * (torch.from_numpy((X - self.centre) / self.spread).float() / 10).asinh()

    def whitening(self, series):
        patches = series.unfold(2, self.network.taps, 1)
        places = [self.draw(size, 4096) for size in patches.shape[:3]]
        sample = patches[*places].double()
        variances, axes = torch.linalg.eigh(sample.T @ sample / len(sample))
        return ((axes / (variances + 0.1).sqrt()) @ axes.T).float()

    def draw(self, choices, count):
        return torch.randint(choices, (count,), generator=self.generator)

    def batches(self, series, labels):
        windows, queue = series.unfold(2, self.window, 1), torch.empty(0, dtype=torch.int64)
        while True:
            while len(queue) < BATCH:
                queue = torch.cat([queue, torch.randperm(len(series), generator=self.generator)])
            cases, queue = queue[:BATCH], queue[BATCH:]
            yield windows[cases, :, self.draw(windows.shape[2], BATCH)], labels[cases]

    def backward(self, windows, labels):
        draws = torch.rand(BATCH, self.network.head[0].in_channels, generator=self.generator)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.bfloat16):
            logits = self.network(windows, (draws > 0.2) / 0.8)
        loss = functional.cross_entropy(logits.float(), labels, label_smoothing=0.1)
        loss.backward()
        return loss.item()

    @torch.inference_mode()
    def predict_proba(self, X):
        starts = np.unique(np.linspace(0, X.shape[2] - self.window, 5).round().astype(int))
        windows = self.scale(X).unfold(2, self.window, 1)[:, :, starts].transpose(1, 2)
        logits = torch.cat([self.network(batch) for batch in windows.flatten(0, 1).split(BATCH)])
        return logits.softmax(1).view(len(X), len(starts), -1).mean(1).numpy()

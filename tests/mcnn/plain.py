"""The same network from torch's stock layers: the truth for tests, and the peer for benchmarks."""

import math

import torch
from torch import nn
from torch.nn import functional

from tsckit_mcnn import Downsample, Identity, MovingAvg

TRANSFORMATIONS = {
    "identity": {"class": Identity, "params": []},
    "movingAvg": {"class": MovingAvg, "params": [3, 4, 5]},
    "downsample": {"class": Downsample, "params": [2, 3]},
}


def branch_inputs(series):
    smoothed = [functional.avg_pool1d(series, min(size, series.shape[2]), 1) for size in (3, 4, 5)]
    return [series, *smoothed, series[:, :, ::2], series[:, :, ::3]]


def padded_convolution(inputs, outputs, taps):
    convolution = nn.Conv1d(inputs, outputs, taps, padding=(taps - 1) // 2)
    return [convolution] if taps % 2 else [nn.ConstantPad1d((0, 1), 0), convolution]


class PlainMCNN(nn.Module):
    """With `fixed_windows` it pools by `MaxPool1d`, which suits only some lengths."""

    def __init__(self, shape, classes, bins, taps, filters=256, fixed_windows=False):
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(
                *padded_convolution(shape[0], filters, taps),
                nn.ReLU(),
                nn.MaxPool1d(math.ceil(series.shape[2] / bins), ceil_mode=True)
                if fixed_windows
                else nn.AdaptiveMaxPool1d(bins),
            )
            for series in branch_inputs(torch.zeros(1, *shape))
        )
        self.head = nn.Sequential(
            *padded_convolution(6 * filters, filters, min(taps, bins)),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(filters * bins, filters),
            nn.ReLU(),
            nn.Linear(filters, classes, bias=False),
        )

    def forward(self, series):
        pairs = zip(self.branches, branch_inputs(series), strict=True)
        return self.head(torch.cat([branch(inputs) for branch, inputs in pairs], dim=1))


def in_plain_layout(network, get=lambda weight: weight):
    """A value for each parameter of an MCNN, in the order and shapes of PlainMCNN's."""
    full = network.full_convolution
    return [
        *(get(weight) for branch in network.branches for weight in (branch.weight, branch.bias)),
        torch.stack([get(tap) for tap in full.taps], dim=2),
        *map(get, (full.bias, network.dense.weight, network.dense.bias, network.output.weight)),
    ]


def plain_copy(network, **options):
    classes, filters = network.output.weight.shape
    sizes = network.ts_shape, classes, network.pool_factor, network.kernel_size, filters
    plain = PlainMCNN(*sizes, **options)
    with torch.no_grad():
        for target, source in zip(plain.parameters(), in_plain_layout(network), strict=True):
            target.copy_(source)
    return plain

"""The same network from torch's stock layers: the truth for tests, and the peer for benchmarks."""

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


class Convolution(nn.Conv2d):
    """Keeps the length. It has a height of 1, since only 2-D layers can put channels last."""

    def __init__(self, inputs, outputs, taps):
        super().__init__(inputs, outputs, (1, taps), padding=(0, (taps - 1) // 2))

    def forward(self, series):
        return super().forward(
            series if self.kernel_size[1] % 2 else functional.pad(series, (0, 1))
        )


def pool(responses, bins):
    if torch.is_grad_enabled():
        return functional.adaptive_max_pool2d(responses, (1, bins))
    length = responses.shape[3]  # without a gradient, this way is faster
    spans = [(k * length // bins, -(-(k + 1) * length // bins)) for k in range(bins)]
    return torch.stack([responses[..., start:stop].amax(3) for start, stop in spans], 3)


class PlainMCNN(nn.Module):
    def __init__(self, shape, classes, bins, taps, filters=256, batch_norm=False):
        super().__init__()
        self.bins, self.taps, self.layout = bins, taps, torch.contiguous_format
        self.branches = nn.ModuleList(Convolution(shape[0], filters, taps) for _ in range(6))
        self.local_norm = nn.BatchNorm1d(6 * filters * bins, 1e-4) if batch_norm else nn.Identity()
        self.head = nn.Sequential(
            Convolution(6 * filters, filters, min(taps, bins)),
            nn.BatchNorm2d(filters, 1e-4) if batch_norm else nn.Identity(),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(filters * bins, filters),
            nn.ReLU(),
            nn.Linear(filters, classes, bias=False),
        )

    def use_layout(self, layout):
        self.layout = layout
        return self.to(memory_format=layout)

    def forward(self, series, dropout_mask=None):
        peaks = [
            pool(branch(inputs[:, :, None].to(memory_format=self.layout)), self.bins)
            for branch, inputs in zip(self.branches, branch_inputs(series), strict=True)
        ]
        stacked = torch.cat(peaks, dim=1)
        features = self.local_norm(stacked.flatten(1)).relu().view(stacked.shape)
        if dropout_mask is not None:
            features = features * dropout_mask.to(features)[:, :, None, None]
        return self.head(features.to(memory_format=self.layout))


def in_plain_layout(network, get=lambda weight: weight):
    """A value for each parameter of an MCNN but its norms', in PlainMCNN's order and shapes."""
    full = network.full_convolution
    values = [
        *(get(weight) for branch in network.branches for weight in (branch.weight, branch.bias)),
        torch.stack([get(tap) for tap in full.taps], dim=2),
        *map(get, (full.bias, network.dense.weight, network.dense.bias, network.output.weight)),
    ]
    return [value[:, :, None] if value.dim() == 3 else value for value in values]


def plain_copy(network):
    """With the same weights; batch norms start afresh."""
    classes, filters = network.output.weight.shape
    sizes = network.ts_shape, classes, network.pool_factor, network.kernel_size, filters
    plain = PlainMCNN(*sizes, batch_norm=isinstance(network.full_norm, nn.BatchNorm1d))
    layers = [part for part in plain.modules() if isinstance(part, nn.Conv2d | nn.Linear)]
    targets = [weight for layer in layers for weight in layer.parameters()]
    with torch.no_grad():
        for target, source in zip(targets, in_plain_layout(network), strict=True):
            target.copy_(source)
    return plain

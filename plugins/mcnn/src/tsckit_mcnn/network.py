"""The multi-scale convolutional network of Cui, Chen and Chen (2016), as a torch module."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from tsckit_mcnn.layers import Branch, Dense, FullConvolution
from tsckit_mcnn.local_convolution import convolve_and_pool, find_peaks, suits_kernel
from tsckit_mcnn.transforms import transform_windows, whole_number

LARGEST_SHARE = 0.5
LEAST_VARIANCE = 1e-4  # so that batch norm magnifies a nearly constant feature at most 100 times


def kernel_length(kernel_size: float, length: int) -> int:
    """The number of taps that `kernel_size` stands for, at least 1."""
    if not 0 < kernel_size < math.inf:
        raise ValueError(f"kernel_size must be a positive number, not {kernel_size!r}")
    if kernel_size <= LARGEST_SHARE:
        kernel_size *= length
    elif kernel_size < 1:  # as `0.05 * length` is for a short series
        warnings.warn(
            f"kernel_size={kernel_size:g} is read as 1 tap: only values up to {LARGEST_SHARE} are "
            "shares of the length. Pass a whole number of taps for a longer kernel.",
            stacklevel=3,
        )
    return max(1, math.floor(round(kernel_size, 9)))  # 0.29 * 100 is just below 29


class MCNN(nn.Module):
    """Maps cases x channels x length to logits, cases x classes.

    Args:
        ts_shape: The channels and length of one series.
        n_classes: The number of logits.
        pool_factor: The number of values that max pooling keeps of each filter's response.
        kernel_size: The length of the local filters: a share of the series' length if at most
            0.5, otherwise a number of taps, rounded down.
        transformations: Entries `{"class": T, "params": [...]}` under any names. Each parameter
            makes one branch from `T(parameter)`; no parameters make one branch from `T()`.
        filters: The filters of each convolution, and the units of the hidden dense layer.
        batch_norm: Normalise the output of both convolutions, which the paper does not.
        generator: Draws the first weights, in place of torch's global generator.
    """

    def __init__(
        self,
        ts_shape: tuple[int, int],
        n_classes: int,
        pool_factor: int,
        kernel_size: float,
        transformations: Mapping[str, Mapping[str, Any]],
        *,
        filters: int = 256,
        batch_norm: bool = False,
        generator: torch.Generator | None = None,
    ) -> None:
        super().__init__()
        if len(ts_shape) != 2:
            raise ValueError(f"ts_shape must be (channels, length), not {ts_shape!r}")
        if not transformations:
            raise ValueError("transformations is empty, but the network needs at least one branch")
        self.ts_shape = (whole_number("channels", ts_shape[0]), whole_number("length", ts_shape[1]))
        self.pool_factor = whole_number("pool_factor", pool_factor)
        self.kernel_size = kernel_length(kernel_size, self.ts_shape[1])
        filters = whole_number("filters", filters)
        self.branches: Any = nn.ModuleList(
            Branch(transform, self.ts_shape, self.kernel_size, filters, generator)
            for entry in transformations.values()
            for transform in [*map(entry["class"], entry.get("params", ()))] or [entry["class"]()]
        )
        stacked = filters * len(self.branches)
        norm = nn.BatchNorm1d if batch_norm else nn.Identity
        self.local_norm = norm(stacked * self.pool_factor, eps=LEAST_VARIANCE)
        self.full_convolution = FullConvolution(
            stacked, filters, min(self.kernel_size, self.pool_factor), generator
        )
        self.full_norm = norm(filters, eps=LEAST_VARIANCE)
        self.dense = Dense(filters * self.pool_factor, filters, generator)
        self.output = Dense(filters, whole_number("n_classes", n_classes), generator, bias=False)

    def forward(self, series: Tensor) -> Tensor:
        """The logits, which suit `nn.CrossEntropyLoss`; `softmax(1)` makes them probabilities."""
        return self.classify(self.features(series))

    def features(self, series: Tensor) -> Tensor:
        """The local stage's output, not yet rectified: cases x bins x all branches' filters."""
        if series.dim() != 3 or series.shape[1:] != self.ts_shape:
            channels, length = self.ts_shape
            raise ValueError(
                f"this network takes input of shape (cases, {channels}, {length}), "
                f"not {tuple(series.shape)}"
            )
        peaks = convolve_and_pool(
            [branch.transform(series) for branch in self.branches],
            [branch.weight for branch in self.branches],
            self.pool_factor,
        )
        return self._normalised(peaks)

    @torch.no_grad()
    def window_features(self, series: Tensor, starts: Sequence[int]) -> Tensor:
        """`features`, without a gradient, for each longer series' windows at `starts` in turn."""
        length, filters = self.ts_shape[1], [branch.weight for branch in self.branches]
        if series.dim() != 3 or not 0 <= min(starts) <= max(starts) <= series.shape[2] - length:
            raise ValueError(
                f"windows of {length} points at {starts} do not fit series of shape "
                f"{tuple(series.shape)}"
            )
        shared = [transform_windows(it.transform, series, starts, length) for it in self.branches]
        if all(shared):
            inputs, windows = zip(*filter(None, shared), strict=True)
            if suits_kernel(inputs, filters):
                return self._normalised(find_peaks(inputs, windows, filters, self.pool_factor))
        cut = [series[:, :, start : start + length] for start in starts]
        return self.features(torch.stack(cut, 1).flatten(0, 1))

    def _normalised(self, peaks: Sequence[Tensor]) -> Tensor:
        # Adding a bias and rectifying keep order, so they can wait until after max pooling.
        pooled = torch.cat([*peaks], dim=2).add_(torch.cat([each.bias for each in self.branches]))
        normalised: Tensor = self.local_norm(pooled.flatten(1))
        return normalised.view_as(pooled)

    def classify(self, features: Tensor) -> Tensor:
        """The logits for the output of `features`."""
        convolved = self.full_convolution(features)
        hidden = self.full_norm(convolved.flatten(0, 1)).relu().view(convolved.shape)
        logits: Tensor = self.output(self.dense(hidden.mT.flatten(1)).relu())
        return logits

    def extra_repr(self) -> str:
        """The settings that `print` shows."""
        return f"ts_shape={self.ts_shape}, pool_factor={self.pool_factor}"

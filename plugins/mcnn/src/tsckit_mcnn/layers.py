"""The network's layers. They start as torch's own do, but can draw from a private generator."""

import math
from collections.abc import Callable

import torch
from torch import Generator, Tensor, nn
from torch.nn import functional

from tsckit_mcnn.operations import linear

Transform = Callable[[Tensor], Tensor]


class Branch(nn.Module):
    """A transform, and the filters (filters x channels x taps) of its local convolution."""

    def __init__(
        self,
        transform: Transform,
        shape: tuple[int, int],
        taps: int,
        filters: int,
        generator: Generator | None,
    ) -> None:
        super().__init__()
        self.transform = transform
        channels = _output_channels(transform, shape)
        self.weight = _uniform((filters, channels, taps), channels * taps, generator)
        self.bias = _uniform((filters,), channels * taps, generator)

    def extra_repr(self) -> str:
        """The settings that `print` shows."""
        return "filters={}, channels={}, taps={}".format(*self.weight.shape)


class FullConvolution(nn.Module):
    """A zero-padded convolution across bins, as one matrix product for each tap.

    Bins are few, so leaving out the products with padding saves about a quarter of the work.
    """

    def __init__(self, inputs: int, outputs: int, taps: int, generator: Generator | None) -> None:
        super().__init__()
        self.taps = nn.ParameterList(
            _uniform((outputs, inputs), inputs * taps, generator) for _ in range(taps)
        )
        self.bias = _uniform((outputs,), inputs * taps, generator)

    def forward(self, features: Tensor) -> Tensor:
        """Maps cases x bins x inputs to bins x cases x outputs."""
        cases, bins, _ = features.shape
        rows = features.transpose(0, 1).flatten(0, 1)  # so each tap reads one run of rows
        total: Tensor = self.bias
        for shift, weight in enumerate(self.taps, start=-((len(self.taps) - 1) // 2)):
            before, after = max(0, shift) * cases, max(0, -shift) * cases
            product = linear(rows[before : bins * cases - after], weight)
            total = total + functional.pad(product, (0, 0, after, before))
        return total.view(bins, cases, len(self.bias))


class Dense(nn.Module):
    """A fully connected layer."""

    def __init__(
        self, inputs: int, outputs: int, generator: Generator | None, *, bias: bool = True
    ) -> None:
        super().__init__()
        self.weight = _uniform((outputs, inputs), inputs, generator)
        self.bias = _uniform((outputs,), inputs, generator) if bias else None

    def forward(self, inputs: Tensor) -> Tensor:
        """Maps cases x inputs to cases x outputs."""
        product = linear(inputs, self.weight)
        return product if self.bias is None else product + self.bias

    def extra_repr(self) -> str:
        """The settings that `print` shows."""
        return "inputs={1}, outputs={0}".format(*self.weight.shape)


def _uniform(shape: tuple[int, ...], fan_in: int, generator: Generator | None) -> nn.Parameter:
    bound = 1 / math.sqrt(fan_in)
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound, generator=generator))


def _output_channels(transform: Transform, shape: tuple[int, int]) -> int:
    """Tries a transform on a dummy series, without letting it learn from that."""
    parts = transform.modules() if isinstance(transform, nn.Module) else ()
    learning = [part for part in parts if part.training]
    for part in learning:
        part.training = False
    with torch.no_grad():
        result = transform(torch.ones(1, *shape))
    for part in learning:
        part.training = True
    if result.dim() != 3 or len(result) != 1 or not result.numel():
        raise ValueError(
            f"a transform must return (cases, channels, length), but {transform!r} "
            f"turns the shape {(1, *shape)} into {tuple(result.shape)}"
        )
    return result.shape[1]

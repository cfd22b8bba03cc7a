"""The network's layers. They start as torch's own do, but can draw from a private generator."""

import math
from collections.abc import Callable

import torch
from torch import Generator, Tensor, nn

from tsckit_mcnn.full_convolution import rectify_and_convolve
from tsckit_mcnn.product import linear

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
    """A rectifier, and then a zero-padded convolution across bins."""

    def __init__(self, inputs: int, outputs: int, taps: int, generator: Generator | None) -> None:
        super().__init__()
        self.taps = nn.ParameterList(
            _uniform((outputs, inputs), inputs * taps, generator) for _ in range(taps)
        )
        self.bias = _uniform((outputs,), inputs * taps, generator)

    def forward(self, features: Tensor) -> Tensor:
        """Maps cases x bins x inputs to cases x bins x outputs."""
        return rectify_and_convolve(features, [*self.taps], self.bias)

    def arrange_by_input(self) -> None:
        """Rearrange the weights' memory for the sparse kernel. Their shapes and values stay."""
        for tap in self.taps:
            tap.data = tap.data.mT.contiguous().mT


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

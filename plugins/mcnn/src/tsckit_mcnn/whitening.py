"""Trains the local filters as if on decorrelated patches; they end as ordinary filters.

Neighbouring samples are so alike that otherwise most filters would measure only the level.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch import Generator, Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from tsckit_mcnn.network import MCNN
from tsckit_mcnn.product import linear

FLOOR = 0.1  # variance; fainter directions than this are mostly noise
PATCHES = 4096


class _Mixing(nn.Module):
    def __init__(self, matrix: Tensor) -> None:
        super().__init__()
        self.matrix = matrix

    def forward(self, filters: Tensor) -> Tensor:
        return linear(filters.flatten(0, 1), self.matrix.mT).view_as(filters)


@contextlib.contextmanager
def whitened(network: MCNN, series: Tensor, generator: Generator) -> Iterator[None]:
    """Within the block, the filters are whitened for a sample of scaled series."""
    for branch in network.branches:
        matrix = _whitening(_transformed(branch, series), network.kernel_size, generator)
        parametrize.register_parametrization(branch, "weight", _Mixing(matrix.to(branch.weight)))
    yield
    for branch in network.branches:
        parametrize.remove_parametrizations(branch, "weight")


def _transformed(branch: nn.Module, series: Tensor) -> Tensor:
    """The series, on the CPU, after a transform that may have weights on another device."""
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
        torch.randint(size, (PATCHES,), generator=generator) for size in patches.shape[:3]
    )
    sample = patches[places].double()
    variances, axes = torch.linalg.eigh(sample.T @ sample / len(sample))
    matrix: Tensor = (axes / (variances + FLOOR).sqrt()) @ axes.T
    return matrix

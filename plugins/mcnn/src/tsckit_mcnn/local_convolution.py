"""The local stage: each branch's convolution, followed by max pooling."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from tsckit_mcnn import _kernels
from tsckit_mcnn.fast_path import are_plain_floats, as_array, run_in_parts


def convolve_and_pool(
    inputs: Sequence[Tensor], filters: Sequence[Tensor], bins: int
) -> Sequence[Tensor]:
    """For each branch, the peak response of each filter in each bin: cases x bins x filters."""
    counts = [series.shape[0] for series in inputs]
    if min(counts) != max(counts):
        raise ValueError(f"a transform must keep every case, but the branches got {counts}")
    if are_plain_floats(*inputs, *filters) and all(map(_suits_kernel, inputs, filters)):
        padded = [_pad(*pair, _kernels.SLACK) for pair in zip(inputs, filters, strict=True)]
        peaks: Sequence[Tensor] = _Peaks.apply(padded, bins, *filters)  # type: ignore[no-untyped-call]
        return peaks
    return [
        _pool(functional.conv1d(_pad(series, weight), weight), bins).mT
        for series, weight in zip(inputs, filters, strict=True)
    ]


def _pool(responses: Tensor, bins: int) -> Tensor:
    """Adaptive max pooling whose gradient repeats.

    CUDA adds up the gradients of the bins that share a position in any order, which changes the
    rounding if there are more than two. That takes more bins than positions.
    """
    length = responses.shape[2]
    if length >= bins:
        return functional.adaptive_max_pool1d(responses, bins)
    spans = [(k * length // bins, -(-(k + 1) * length // bins)) for k in range(bins)]
    return torch.stack([responses[:, :, start:stop].max(2).values for start, stop in spans], 2)


def _suits_kernel(series: Tensor, filters: Tensor) -> bool:
    return (
        not series.requires_grad
        and series.numel() > 0
        and series.shape[1] == filters.shape[1]
        and series.shape[2] <= _kernels.MAX_LENGTH
        and len(filters) % _kernels.FILTER_BLOCK == 0
        and bool(series.sum().isfinite())  # the kernel's maximum could pass over a NaN
    )


def _pad(series: Tensor, filters: Tensor, slack: int = 0) -> Tensor:
    taps = filters.shape[2]
    return functional.pad(series, ((taps - 1) // 2, taps // 2 + slack)).contiguous()


class _Peaks(torch.autograd.Function):
    """Keeps only each bin's winning position, since no other one has a gradient."""

    @staticmethod
    def forward(context: Any, padded: list[Tensor], bins: int, *filters: Tensor) -> Any:
        cases = len(padded[0])
        peaks = [weight.new_empty(cases, bins, len(weight)) for weight in filters]
        winners = [torch.empty_like(branch) for branch in peaks]
        arrays = [[*map(as_array, it)] for it in zip(padded, filters, peaks, winners, strict=True)]

        def convolve(rows: slice) -> None:
            for series, weight, best, where in arrays:
                _kernels.convolve_and_pool(series[rows], weight, best[rows], where[rows])

        work = cases * sum(series.shape[2] * weight.size for series, weight, *_ in arrays)
        run_in_parts(convolve, cases, work)
        context.save_for_backward(*padded, *winners)
        context.shapes = [weight.shape for weight in filters]
        return tuple(peaks)

    @staticmethod
    @once_differentiable
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        saved = context.saved_tensors
        padded, winners = saved[: len(upstream)], saved[len(upstream) :]
        gradients = [padded[0].new_empty(shape) for shape in context.shapes]
        for branch in zip(padded, gradients, upstream, winners, strict=True):
            _kernels.filter_gradient(*map(as_array, branch))
        return None, None, *gradients

"""The local stage: each branch's convolution, followed by max pooling."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from tsckit_mcnn import _kernels
from tsckit_mcnn.fast_path import are_plain_floats, as_array, run_in_parts
from tsckit_mcnn.plan import plan_windows


def convolve_and_pool(
    inputs: Sequence[Tensor], filters: Sequence[Tensor], bins: int
) -> Sequence[Tensor]:
    """For each branch, the peak response of each filter in each bin: cases x bins x filters."""
    counts = [series.shape[0] for series in inputs]
    if min(counts) != max(counts):
        raise ValueError(f"a transform must keep every case, but the branches got {counts}")
    if suits_kernel(inputs, filters):
        if not torch.is_grad_enabled():
            return find_peaks(inputs, _whole(inputs), filters, bins)
        peaks: Sequence[Tensor] = _Peaks.apply(inputs, bins, *filters)  # type: ignore[no-untyped-call]
        return peaks
    return [
        _pool(functional.conv1d(_pad(series, weight.shape[2]), weight), bins).mT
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


def suits_kernel(inputs: Sequence[Tensor], filters: Sequence[Tensor]) -> bool:
    """Whether the kernel can take all the branches."""
    return are_plain_floats(*inputs, *filters) and all(
        not series.requires_grad
        and series.numel() > 0
        and series.shape[1] == weight.shape[1]
        and series.shape[2] <= _kernels.MAX_LENGTH
        and len(weight) % _kernels.FILTER_BLOCK == 0
        and math.isfinite(series.sum())  # the kernel's maximum could pass over a NaN
        for series, weight in zip(inputs, filters, strict=True)
    )


def find_peaks(
    inputs: Sequence[Tensor],
    windows: Sequence[tuple[range, ...]],
    filters: Sequence[Tensor],
    bins: int,
    winners: Sequence[Tensor] = (),
) -> list[Tensor]:
    """`convolve_and_pool` for each case's windows in turn, by the kernel and without a gradient.

    Fills `winners`, if given, with the positions of the peaks.
    """
    cases, each = len(inputs[0]), len(windows[0])
    peaks = [weight.new_empty(cases * each, bins, len(weight)) for weight in filters]
    plans = [plan_windows(it, weight.shape[2]) for it, weight in zip(windows, filters, strict=True)]
    weights = [*map(as_array, filters)]

    def convolve(part: slice) -> None:
        rows = slice(part.start * each, part.stop * each)
        for branch, plan in enumerate(plans):
            results = (as_array(it[branch])[rows] for it in (peaks, winners) if it)
            series = inputs[branch].numpy()[part]
            _kernels.convolve_and_pool(series, weights[branch], plan, *results)

    work = sum(len(plan.strip) * weight.size for plan, weight in zip(plans, weights, strict=True))
    run_in_parts(convolve, cases, cases * work)
    return peaks


def _whole(inputs: Sequence[Tensor]) -> list[tuple[range, ...]]:
    return [(range(series.shape[2]),) for series in inputs]


def _pad(series: Tensor, taps: int, slack: int = 0) -> Tensor:
    return functional.pad(series, ((taps - 1) // 2, taps // 2 + slack)).contiguous()


class _Peaks(torch.autograd.Function):
    """Keeps only each bin's winning position, since no other one has a gradient."""

    @staticmethod
    def forward(context: Any, inputs: Sequence[Tensor], bins: int, *filters: Tensor) -> Any:
        winners = [weight.new_empty(len(inputs[0]), bins, len(weight)) for weight in filters]
        context.shapes = [weight.shape for weight in filters]
        padded = [
            _pad(series, weight.shape[2], _kernels.SLACK)
            for series, weight in zip(inputs, filters, strict=True)
        ]
        context.save_for_backward(*padded, *winners)
        return tuple(find_peaks(inputs, _whole(inputs), filters, bins, winners))

    @staticmethod
    @once_differentiable
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        saved = context.saved_tensors
        padded, winners = saved[: len(upstream)], saved[len(upstream) :]
        gradients = [padded[0].new_empty(shape) for shape in context.shapes]
        branches = [
            [tensor.numpy(force=True) for tensor in branch]
            for branch in zip(padded, gradients, upstream, winners, strict=True)
        ]

        def differentiate(part: slice) -> None:
            for arrays in branches[part]:
                _kernels.filter_gradient(*arrays)

        work = upstream[0].shape[:2].numel() * sum(map(Tensor.numel, gradients))
        run_in_parts(differentiate, len(branches), work)
        return None, None, *gradients

"""The network's two costly operations, with a fast path for float32 on a CPU.

Everything else (other devices and types, tracing, gradients for the input) takes torch's own
operators, which give the same values up to rounding.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual
from torch.autograd.function import once_differentiable
from torch.nn import functional

from tsckit_mcnn import _kernels

# Multiply-adds that repay starting a thread, or preparing a oneDNN product.
WORK_PER_THREAD = 200_000_000
WORK_PER_PRODUCT = 1_000_000

# torch sends float32 products to MKL, which takes twice as long as oneDNN on AMD processors.
HAS_ONEDNN = torch.backends.cpu.get_cpu_capability() in {"AVX2", "AVX512"} and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)


def linear(inputs: Tensor, weight: Tensor) -> Tensor:
    """`inputs` times the transpose of `weight`, for two matrices."""
    if (
        HAS_ONEDNN
        and _are_plain_floats(inputs, weight)
        and not torch.is_autocast_enabled("cpu")
        and len(inputs) * weight.numel() >= WORK_PER_PRODUCT
    ):
        product: Tensor = _Product.apply(inputs, weight)  # type: ignore[no-untyped-call]
        return product
    return functional.linear(inputs, weight)


def convolve_and_pool(
    inputs: Sequence[Tensor], filters: Sequence[Tensor], bins: int
) -> Sequence[Tensor]:
    """For each branch, the peak response of each filter in each bin: cases x bins x filters."""
    counts = [series.shape[0] for series in inputs]
    if min(counts) != max(counts):
        raise ValueError(f"a transform must keep every case, but the branches got {counts}")
    if _are_plain_floats(*inputs, *filters) and all(map(_suits_kernel, inputs, filters)):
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


def _are_plain_floats(*tensors: Tensor) -> bool:
    """Whether these are float32 values in main memory, under no tracer or transformation."""
    return not (
        torch.compiler.is_compiling()
        or torch.jit.is_tracing()  # type: ignore[attr-defined,no-untyped-call]
        or torch._C._are_functorch_transforms_active()
    ) and all(
        tensor.is_cpu and tensor.dtype == torch.float32 and unpack_dual(tensor).tangent is None  # type: ignore[no-untyped-call]
        for tensor in tensors
    )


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


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor) -> Any:
        context.save_for_backward(inputs, weight)
        if not weight.mT.is_contiguous():  # oneDNN is fast on the two dense layouts only
            weight = weight.contiguous()
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, None, "none", [], "")

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, Tensor | None]:
        inputs, weight = context.saved_tensors
        for_inputs, for_weight = context.needs_input_grad
        return (
            linear(upstream, weight.mT) if for_inputs else None,
            linear(upstream.mT, inputs.mT) if for_weight else None,
        )


class _Peaks(torch.autograd.Function):
    """Keeps only each bin's winning position, since no other one has a gradient."""

    @staticmethod
    def forward(context: Any, padded: list[Tensor], bins: int, *filters: Tensor) -> Any:
        cases = len(padded[0])
        peaks = [weight.new_empty(cases, bins, len(weight)) for weight in filters]
        winners = [torch.empty_like(branch) for branch in peaks]
        arrays = [
            [tensor.detach().contiguous().numpy() for tensor in branch]
            for branch in zip(padded, filters, peaks, winners, strict=True)
        ]

        def convolve(rows: slice) -> None:
            for series, weight, best, where in arrays:
                _kernels.convolve_and_pool(series[rows], weight, best[rows], where[rows])

        work = cases * sum(series.shape[2] * weight.size for series, weight, *_ in arrays)
        threads = min(torch.get_num_threads(), cases, work // WORK_PER_THREAD)
        if threads > 1:
            parts = [
                slice(i * cases // threads, (i + 1) * cases // threads) for i in range(threads)
            ]
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(convolve, parts))
        else:
            convolve(slice(None))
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
            _kernels.filter_gradient(*(tensor.contiguous().numpy() for tensor in branch))
        return None, None, *gradients

"""The full stage: a zero-padded convolution across the bins of rectified features."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from tsckit_mcnn import _sparse
from tsckit_mcnn.fast_path import are_plain_floats, as_array, run_in_parts
from tsckit_mcnn.product import linear

# The sparse kernel's vectors are AVX2's. With AVX-512, dense products go twice as fast or more.
SPARSE_IS_FASTER = torch.backends.cpu.get_cpu_capability() == "AVX2"


def rectify_and_convolve(features: Tensor, taps: Sequence[Tensor], bias: Tensor) -> Tensor:
    """Maps cases x bins x inputs to cases x bins x outputs. Each tap is outputs x inputs.

    Taps whose memory is arranged by input ask for the kernel that skips what is not positive.
    """
    cases, bins, inputs = features.shape
    if (
        all(tap.mT.is_contiguous() for tap in taps)
        and inputs % _sparse.INPUT_BLOCK == len(bias) % _sparse.OUTPUT_BLOCK == 0
        and 0 < cases * bins <= _sparse.MAX_ROWS
        and are_plain_floats(features, bias, *taps)
        and not torch.is_autocast_enabled("cpu")
    ):
        results: Tensor = _Sparse.apply(features, bias, *taps)  # type: ignore[no-untyped-call]
        return results
    return _convolve(features.relu(), taps, bias)


def _convolve(features: Tensor, taps: Sequence[Tensor], bias: Tensor) -> Tensor:
    """One matrix product for each tap. Leaving out the padding saves a quarter of the work."""
    cases, bins, _ = features.shape
    rows = features.transpose(0, 1).flatten(0, 1)  # so each tap reads one run of rows
    total = bias
    for shift, weight in enumerate(taps, start=-((len(taps) - 1) // 2)):
        before, after = max(0, shift) * cases, max(0, -shift) * cases
        product = linear(rows[before : bins * cases - after], weight)
        total = total + functional.pad(product, (0, 0, after, before))
    return total.view(bins, cases, len(bias)).transpose(0, 1)


def _work(features: Tensor, taps: Sequence[Tensor]) -> int:
    """The multiply-adds of one pass: about two in three are with zeros or padding."""
    return features.numel() * len(taps) * len(taps[0]) // 3


class _Sparse(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, bias: Tensor, *taps: Tensor) -> Any:
        context.save_for_backward(features, *taps)
        results = bias.repeat(*features.shape[:2], 1)
        values, sums = as_array(features), as_array(results)
        weights = [as_array(tap.mT) for tap in taps]
        run_in_parts(
            lambda cases: _sparse.add_convolution(values[cases], weights, sums[cases]),
            len(features),
            _work(features, taps),
        )
        return results

    @staticmethod
    @once_differentiable
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, ...]:
        features, *taps = context.saved_tensors
        for_features = features.new_empty(features.shape)
        for_taps = [torch.empty_like(tap) for tap in taps]
        arguments = (
            as_array(features),
            [as_array(tap.mT) for tap in taps],
            as_array(upstream),
            as_array(for_features),
            [as_array(gradient.mT) for gradient in for_taps],
        )
        run_in_parts(
            lambda blocks: _sparse.fill_gradients(*arguments, blocks),
            features.shape[2] // _sparse.INPUT_BLOCK,
            2 * _work(features, taps),
        )
        return for_features, upstream.sum((0, 1)), *for_taps

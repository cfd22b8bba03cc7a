"""The product of two matrices, by oneDNN where that is faster than torch's choice."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from tsckit_mcnn.fast_path import are_plain_floats

WORK_PER_PRODUCT = 1_000_000  # multiply-adds that repay preparing a oneDNN product

# torch sends float32 products to MKL, which takes twice as long as oneDNN on AMD processors.
HAS_ONEDNN = torch.backends.cpu.get_cpu_capability() in {"AVX2", "AVX512"} and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)


def linear(inputs: Tensor, weight: Tensor) -> Tensor:
    """`inputs` times the transpose of `weight`, for two matrices."""
    if (
        HAS_ONEDNN
        and are_plain_floats(inputs, weight)
        and not torch.is_autocast_enabled("cpu")
        and len(inputs) * weight.numel() >= WORK_PER_PRODUCT
    ):
        product: Tensor = _Product.apply(inputs, weight)  # type: ignore[no-untyped-call]
        return product
    return functional.linear(inputs, weight)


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

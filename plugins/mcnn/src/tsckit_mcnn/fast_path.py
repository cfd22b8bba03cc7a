"""What the fast paths share: the tensors that they take, and their threads.

They are for float32 on a CPU. Everything else (other devices and types, tracing) takes torch's own
operators, which give the same values up to rounding.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from contextvars import ContextVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from tsckit.toolkit import CancelToken, WorkerPool

WORK_PER_THREAD = 50_000_000  # multiply-adds that repay starting a thread

_pool: ContextVar[WorkerPool[CancelToken] | None] = ContextVar("pool", default=None)


def are_plain_floats(*tensors: Tensor) -> bool:
    """Whether these are float32 values in main memory, under no tracer or transformation."""
    return not (
        torch.compiler.is_compiling()
        or torch.jit.is_tracing()  # type: ignore[attr-defined,no-untyped-call]
        or torch._C._are_functorch_transforms_active()
    ) and all(
        tensor.is_cpu and tensor.dtype == torch.float32 and unpack_dual(tensor).tangent is None  # type: ignore[no-untyped-call]
        for tensor in tensors
    )


def as_array(tensor: Tensor) -> NDArray[np.float32]:
    """The tensor's own memory if it is contiguous, and otherwise a copy."""
    return tensor.detach().contiguous().numpy()


@contextlib.contextmanager
def kernels_on(threads: int) -> Iterator[None]:
    """Within the block, the kernels share one set of threads, and need not start their own."""
    with WorkerPool(threads) as pool:
        before = _pool.set(pool)
        try:
            yield
        finally:
            _pool.reset(before)


def kernel_threads() -> int:
    """The most threads that a kernel may use: outside `kernels_on`, as many as torch has."""
    return pool.threads if (pool := _pool.get()) else torch.get_num_threads()


def run_in_parts(task: Callable[[slice], None], count: int, work: int) -> None:
    """Share `range(count)` among as many threads as `work` multiply-adds repay."""
    threads = max(1, min(kernel_threads(), count, work // WORK_PER_THREAD))
    edges = (part * count // threads for part in range(threads + 1))
    kept = _pool.get()
    with contextlib.nullcontext(kept) if kept else WorkerPool(threads) as pool:
        pool.run(lambda _, ends: task(slice(*ends)), itertools.pairwise(edges))

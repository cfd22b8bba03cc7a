"""Chooses the device, the threads and the precision."""

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import Any

import torch

from tsckit import ParameterError, resolve_threads
from tsckit_mcnn.fast_path import kernels_on

_CORES = os.cpu_count() or 1  # torch starts all the threads that it is given, however many
_gpu_lock = threading.RLock()  # torch's CUDA settings belong to the process, not to a thread
_forked = False


def _use_one_thread() -> None:
    """A forked child lacks the threads of torch's OpenMP pool, and would wait for them for ever."""
    global _forked
    _forked = True
    torch.set_num_threads(1)


os.register_at_fork(after_in_child=_use_one_thread)

# glibc hands free memory back to the system once it exceeds twice the largest block yet freed, of
# up to 32 MiB. Until it has seen such a block, every step would fault in its tensors' pages anew.
torch.empty(31 * 2**20, dtype=torch.uint8, device="cpu")


def find_device(name: str) -> torch.device:
    """The device that `name` stands for, if it is present. Parallel jobs take the GPUs in turn."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    job = os.environ.get("TSCKIT_JOB", "")
    if name == "cuda" and job.isdecimal() and torch.cuda.device_count():
        name = f"cuda:{int(job) % torch.cuda.device_count()}"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ParameterError(
            f"mcnn: device {name!r} is not present (torch finds {torch.cuda.device_count()} "
            "CUDA devices); use device=auto or device=cpu"
        )
    return device


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether this is a processor with bfloat16 instructions; others emulate them slowly."""
    return (
        device.type == "cpu"
        and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    )


@contextlib.contextmanager
def torch_settings(
    n_jobs: int | None, device: torch.device, *, kernels: bool, training: bool, tf32: bool = False
) -> Iterator[None]:
    """Sets the threads and modes that the work needs, then restores the caller's.

    `kernels` says that on a CPU, ours do all the heavy work. Then torch gets one thread, since its
    idle ones would spin on the cores that the kernels need.
    """
    threads = 1 if _forked else min(resolve_threads(n_jobs), _CORES)
    before = torch.get_num_threads()
    torch.set_num_threads(1 if kernels and device.type == "cpu" else threads)
    try:
        with (
            kernels_on(threads),
            torch.inference_mode(not training),
            torch.set_grad_enabled(training),
            torch.autocast(device.type, enabled=False),
            cuda_settings(tf32=tf32) if device.type == "cuda" else contextlib.nullcontext(),
        ):
            yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def cuda_settings(*, tf32: bool) -> Iterator[None]:
    """Makes cuDNN repeat its results, and turns TF32 on or off. Then restores the caller's."""
    cudnn: Any = torch.backends.cudnn
    wanted: list[tuple[Any, str, Any]] = [
        (cudnn, "deterministic", True),
        (cudnn, "benchmark", False),
    ]
    if hasattr(cudnn, "conv"):  # from torch 2.9, which refuses a mix of this and `allow_tf32`
        precision = "tf32" if tf32 else "ieee"
        wanted += [
            (it, "fp32_precision", precision) for it in (cudnn.conv, torch.backends.cuda.matmul)
        ]
    else:
        wanted += [(it, "allow_tf32", tf32) for it in (cudnn, torch.backends.cuda.matmul)]
    with _gpu_lock, contextlib.ExitStack() as restore:
        for owner, name, value in wanted:
            restore.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        yield

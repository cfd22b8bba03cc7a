"""Chooses the device, the threads and the precision."""

import contextlib
from collections.abc import Iterator

import torch

from tsckit import ParameterError, resolve_threads


def find_device(name: str) -> torch.device:
    """The device that `name` stands for, if it is present."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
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
def torch_settings(n_jobs: int | None, device: torch.device, *, training: bool) -> Iterator[None]:
    """Sets the threads and modes that the work needs, then restores the caller's."""
    before = torch.get_num_threads()
    torch.set_num_threads(resolve_threads(n_jobs))
    try:
        with (
            torch.inference_mode(not training),
            torch.set_grad_enabled(training),
            torch.autocast(device.type, enabled=False),
        ):
            yield
    finally:
        torch.set_num_threads(before)

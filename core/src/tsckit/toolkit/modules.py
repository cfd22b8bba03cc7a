"""The weights of a torch module as plain arrays, and back. It does not import torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tsckit.data.batch import Array


def module_state(module: Any) -> dict[str, Array]:
    """A torch module's weights and buffers as arrays, from any device, for `get_state`."""
    return {name: _array(tensor) for name, tensor in module.state_dict().items()}


def _array(tensor: Any) -> Array:
    tensor = tensor.detach().cpu()
    if tensor.is_floating_point() and tensor.element_size() < 4:  # NumPy has no bfloat16
        tensor = tensor.float()
    array: Array = tensor.numpy()
    return array


def restore_module(module: Any, state: Mapping[str, Array]) -> Any:
    """Fill a newly built module from `module_state`, and return it in evaluation mode.

    Raises ValueError, as `set_state` should, unless the names and shapes are the module's own.
    """
    tensors = module.state_dict()
    for name in sorted(tensors.keys() ^ state.keys()):
        raise ValueError(f"its weights do not suit its network: only one has {name!r}")
    for name, tensor in tensors.items():
        array = state[name]
        numbers = isinstance(array, np.ndarray) and array.dtype.kind in "biuf"
        if not numbers or array.shape != tuple(tensor.shape):
            raise ValueError(
                f"its weights do not suit its network: {name!r} must be numbers of shape "
                f"{tuple(tensor.shape)}"
            )
        tensors[name] = tensor.new_tensor(array)
    module.load_state_dict(tensors)
    return module.eval()

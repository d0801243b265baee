"""The training device, its precision and random state, and conversions between tensors and NumPy arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from namkosh.core.array_types import Float32Array

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def seed_torch(seed: int) -> Iterator[None]:
    """Seed PyTorch's random state for this block, and restore the caller's afterwards."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def use_mixed_precision(enabled: bool = True) -> torch.autocast:
    """Return a bfloat16 autocast context if the hardware supports it. Emulation is slower than float32."""
    if DEVICE.type == "cuda":
        is_supported = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_supported = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=enabled and is_supported)


def to_tensor(array: NDArray[Any]) -> Tensor:
    """Return `array` as a tensor on `DEVICE`. On the CPU they share memory."""
    return torch.from_numpy(array).to(DEVICE)


def to_array(tensor: Tensor) -> Float32Array:
    """Return a NumPy copy of a float32 `tensor`."""
    return tensor.detach().cpu().numpy().copy()


def export_weights(module: nn.Module) -> dict[str, Float32Array]:
    """Return a NumPy copy of the `state_dict` of `module`, for inference."""
    return {name: to_array(weight) for name, weight in module.state_dict().items()}

"""Where to train, and at what precision."""

import ctypes
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor, nn

# From mallopt(3). Left to itself, glibc raises the trim threshold up to this value.
_M_TRIM_THRESHOLD, _USUAL_TRIM_THRESHOLD = -1, 64 * 2**20
_M_MMAP_MAX, _USUAL_MMAP_MAX = -4, 65_536


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def fast_precision(device: torch.device) -> torch.autocast:
    """bf16 where the hardware has it; emulated, it is slower than fp32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def avoid_slow_cpu_gradients(network: nn.Module) -> None:
    """Wide or strided depthwise convolutions learn several times slower in bf16 than in fp32."""
    for layer in network.modules():
        if (
            isinstance(layer, nn.Conv2d)
            and layer.groups == layer.in_channels > 1
            and (layer.kernel_size, layer.stride) != ((3, 3), (1, 1))
        ):
            layer.forward = partial(_in_fp32_while_learning, layer.forward)  # type: ignore[method-assign]


def _in_fp32_while_learning(forward: Callable[[Tensor], Tensor], values: Tensor) -> Tensor:
    if values.dtype != torch.bfloat16 or not values.requires_grad:
        return forward(values)
    with torch.autocast("cpu", enabled=False):
        return forward(values.float()).bfloat16()


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc gives each large tensor fresh pages, and faulting them in can double a step's time."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        libc.mallopt(_M_MMAP_MAX, _USUAL_MMAP_MAX)
        libc.mallopt(_M_TRIM_THRESHOLD, _USUAL_TRIM_THRESHOLD)
        libc.malloc_trim(0)

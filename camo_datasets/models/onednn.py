"""Multiplies in 32 bits with oneDNN on the CPUs where torch's usual library is slow."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

# In a smaller product, copying the inputs and preparing for their shape take as long as oneDNN saves.
_FEWEST_TOKENS = 32
_NARROWEST = 256


def _gains(inputs: torch.Tensor, weight: torch.Tensor) -> bool:
    is_in_32_bits = inputs.dtype == weight.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return is_in_32_bits and min(weight.shape) >= _NARROWEST and inputs.shape[:-1].numel() >= _FEWEST_TOKENS


class _OneDnnProducts(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.nn.functional.linear and not kwargs and _gains(args[0], args[1]):
            inputs, *parameters = args
            # torch hands a tensor in this layout to oneDNN, in the backward pass too.
            return function(inputs.to_mkldnn(), *parameters).to_dense()
        return function(*args, **kwargs or {})


def has_slow_mkl(device: torch.device) -> bool:
    """torch multiplies with Intel's MKL, which takes twice as long as oneDNN does on an AMD CPU with AVX-512."""
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    cpu = torch.cpu.get_capabilities()
    return bool(cpu.get("avx512_f")) and "AMD" in cpu.get("cpu_name", "")


def quick_products(device: torch.device) -> AbstractContextManager[Any]:
    """Within it, wide linear layers in 32 bits give the same results, and where MKL is slow give them sooner."""
    return _OneDnnProducts() if has_slow_mkl(device) else nullcontext()

"""Spares a forward pass in 16 bits the work that autocast would waste."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from camo_datasets.models.onednn import has_slow_mkl
from camo_datasets.models.precision import widened_arguments

Product = Callable[[torch.Tensor], torch.Tensor]

_USUAL_TOKENS = 1_024  # oneDNN lays the weights out for a batch of about this size.


def _packed_product(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs.to(weight.dtype), weight, bias, "none", [], "")


def _product(linear: torch.nn.Linear, dtype: torch.dtype) -> Product:
    """Prepares the layer's weights, and returns the function that applies them."""
    weight = linear.weight.detach().to(dtype)
    bias = None if linear.bias is None else linear.bias.detach().to(dtype)
    if has_slow_mkl(weight.device):
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_TOKENS)
        return partial(_packed_product, packed, bias)
    return partial(torch.nn.functional.linear, weight=weight, bias=bias)


def _attention_in_32_bits(*args: Any, **kwargs: Any) -> torch.Tensor:
    with torch.autocast("cpu", enabled=False):
        args, kwargs = widened_arguments(args, kwargs)
        return torch.nn.functional.scaled_dot_product_attention(*args, **kwargs)


class SixteenBits(TorchFunctionMode):
    """Within it and autocast, the model gives autocast's results sooner, with its weights as they are now.

    Autocast would round the linear layers' weights anew in each call, which doubles the time of a small one. Here
    they are rounded once. Where MKL is slow, they are also laid out once for oneDNN, and attention runs in 32 bits,
    which MKL does faster there than 16.
    """

    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        super().__init__()
        self._device = model.device
        self._widens_attention = has_slow_mkl(model.device)
        linears = [module for module in model.modules() if type(module) is torch.nn.Linear]
        self._products: dict[tuple[int, ...], Product] = {
            (id(linear.weight), id(linear.bias)): _product(linear, dtype) for linear in linears
        }

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # Autocast is off in the parts of a model that must stay in 32 bits.
        if function is torch.nn.functional.linear and not kwargs and torch.is_autocast_enabled(self._device.type):
            inputs, *parameters = args
            if product := self._products.get(tuple(map(id, parameters))):
                return product(inputs)
        if function is torch.nn.functional.scaled_dot_product_attention and self._widens_attention:
            function = _attention_in_32_bits
        return function(*args, **kwargs or {})

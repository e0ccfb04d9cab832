"""A quick and rough forward pass, for x86 CPUs that have no 16-bit arithmetic."""

from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode

_LARGEST = 127
_ZERO = 128  # The inputs are unsigned, so their zero is in the middle.
_NARROWEST = 256  # In a narrower layer, rounding the inputs takes as long as it saves.
_ROUNDING_OFFSET = torch.tensor(_ZERO + 0.5)


def has_8_bits(device: torch.device) -> bool:
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    return torch.cpu.get_capabilities().get("avx2", False)


def _scales(rows: torch.Tensor) -> torch.Tensor:
    """Gives each row the scale at which its largest value just fits in 8 bits."""
    largest = rows.abs().amax(-1, keepdim=True)
    return largest.clamp_(min=torch.finfo().tiny).div_(_LARGEST)


class _Weights(NamedTuple):
    packed: torch.Tensor
    scales: torch.Tensor
    zero_points: torch.Tensor


def _quantize(weight: torch.Tensor) -> _Weights:
    scales = _scales(weight)
    rounded = (weight / scales).round_().to(torch.int8)
    packed = torch.ops.onednn.qlinear_prepack(rounded, None)
    return _Weights(packed, scales.flatten(), torch.zeros(len(weight), dtype=torch.int64))


class EightBits(TorchFunctionMode):
    """Within it, the model's wide linear layers multiply in 8 bits, with its weights as they are now.

    Each token has its own scale, so a text's score doesn't depend on its batch. torch's `quantize_dynamic` has one
    scale for the batch, and errs five times as much.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        linears = [module for module in model.modules() if type(module) is torch.nn.Linear]
        wide = [linear.weight for linear in linears if min(linear.weight.shape) >= _NARROWEST]
        self.weights = {id(weight): _quantize(weight.detach()) for weight in wide}

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.nn.functional.linear and not kwargs and id(args[1]) in self.weights:
            return self._linear(*args)
        return function(*args, **kwargs or {})

    def _linear(self, inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
        scales = _scales(inputs)
        rounded = torch.addcdiv(_ROUNDING_OFFSET, inputs, scales).to(torch.uint8)
        # The operation takes only one scale for all its inputs, so it is given 1, and the tokens' are applied after.
        outputs = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _ZERO, *self.weights[id(weight)], None, 1.0, 0, torch.float32, "none", [], ""
        )
        return outputs.mul_(scales) if bias is None else torch.addcmul(bias, outputs, scales, out=outputs)

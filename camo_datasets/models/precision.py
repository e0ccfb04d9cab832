"""Where a model runs, and how much of it can run in 16 bits.

Most models lose nothing that matters. Some do: Pythia's attention scores are so large that rounding them leaves little
of its gradient. So each model is tried, and keeps in 32 bits as much as it needs.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import Any, Literal

import torch
from torch.nn.utils import get_total_norm

from camo_datasets.models.encoding import Encoder
from camo_datasets.models.trial_texts import TRIAL_TEXTS

Fp32Parts = Literal["nothing", "attention", "everything"]  # These parts of a model stay in 32 bits.

# The tolerances are relative errors.
_GRADIENT_TOLERANCE = 0.1  # In 16 bits, BERT, GPT-2 and T5 have about 0.01, and Pythia-70m has over 1.
_LOGIT_TOLERANCE = 0.015  # In 16 bits, they have about 0.005, and Pythia-70m has 0.025.
_LOGIT_TOLERANCE_IN_8_BITS = 0.04  # In 8 bits, MiniLM has 0.002 and BERT 0.01.
_SHORT_TEXTS = ("Thanks", "what a fool")
# The order of the arithmetic alone may move the logits this far.
_NOISE_IN_32_BITS = 1e-5
_NOISE_IN_16_BITS = 0.03


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fast_dtype(device: torch.device) -> torch.dtype | None:
    """Returns the 16-bit type that this device computes natively, if any."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
        return torch.bfloat16
    return None


@contextmanager
def without_cudnn_attention() -> Iterator[None]:
    """cuDNN plans anew for each shape of batch, which takes far longer than the work, and our shapes all differ."""
    was_enabled = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(was_enabled)


def _widened(value: Any) -> Any:
    return value.float() if isinstance(value, torch.Tensor) and value.is_floating_point() else value


def widened_arguments(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Puts a call's floating-point tensors in 32 bits."""
    return tuple(map(_widened, args)), {name: _widened(value) for name, value in kwargs.items()}


@torch.compiler.disable
def _leave_autocast(device: str, module: Any, args: Any, kwargs: Any) -> Any:
    module.was_autocast = torch.is_autocast_enabled(device)
    torch.set_autocast_enabled(device, False)
    return widened_arguments(args, kwargs)


@torch.compiler.disable
def _resume_autocast(device: str, module: Any, *_: Any) -> None:
    torch.set_autocast_enabled(device, vars(module).pop("was_autocast"))


@contextmanager
def in_32_bits(model: Any, parts: Fp32Parts) -> Iterator[None]:
    """Turns autocast off in those parts of the model. Hooks do it, since they follow a model onto several GPUs."""
    with ExitStack() as hooks:
        if parts != "nothing" and model.dtype == torch.float32:  # `bf16_full_eval` casts the weights themselves.
            before = partial(_leave_autocast, model.device.type)
            after = partial(_resume_autocast, model.device.type)
            for module in model.modules():
                if parts == "everything" or type(module).__name__.endswith("Attention"):
                    hooks.enter_context(module.register_forward_pre_hook(before, with_kwargs=True))
                    hooks.enter_context(module.register_forward_hook(after, always_call=True))
        yield


@contextmanager
def evaluating(model: Any) -> Iterator[None]:
    was_training = model.training
    model.eval()
    try:
        yield
    finally:
        model.train(was_training)


def model_inputs(model: Any, encoder: Encoder, rows: Sequence[list[int]]) -> dict[str, torch.Tensor]:
    """Pads the rows of token ids into one batch on the model's device."""
    return {name: value.to(model.device) for name, value in encoder.pad(rows).items()}


def _trial_inputs(model: Any, encoder: Encoder) -> dict[str, torch.Tensor]:
    return model_inputs(model, encoder, encoder.encode(TRIAL_TEXTS))


def keeps_its_logits(model: Any, encoder: Encoder, rounding: AbstractContextManager[Any]) -> bool:
    """Tells whether the model's logits stay near enough under that rounding for most of its predictions to stand."""
    inputs = _trial_inputs(model, encoder)
    with evaluating(model), torch.no_grad():
        truth = model(**inputs).logits
        with rounding:
            rounded = model(**inputs).logits
    return bool(rounded.dist(truth) <= _LOGIT_TOLERANCE_IN_8_BITS * truth.norm())


def ignores_padding(model: Any, encoder: Encoder) -> bool:
    """Tells whether a text scores the same beside a longer one as alone. FNet and ConvBERT mix the padding in."""

    def logits(rows: list[list[int]]) -> torch.Tensor:
        return model(**model_inputs(model, encoder, rows)).logits.float()

    *short_rows, long_row = encoder.encode([*_SHORT_TEXTS, TRIAL_TEXTS[0]])
    if max(map(len, short_rows)) >= len(long_row):  # A tiny max_length leaves nothing to try.
        return False
    with evaluating(model), torch.no_grad(), without_cudnn_attention(), in_32_bits(model, "everything"):
        alone = torch.cat([logits([row]) for row in short_rows])
        padded = logits([*short_rows, long_row])[:-1]
    noise = _NOISE_IN_32_BITS if model.dtype == torch.float32 else _NOISE_IN_16_BITS
    return bool(padded.dist(alone) <= noise * alone.norm())


def needs_32_bits(model: Any, encoder: Encoder, dtype: torch.dtype, *, training: bool) -> Fp32Parts:
    """Finds the least that must stay in 32 bits for a sound gradient or, if not `training`, for sound logits."""
    if model.dtype != torch.float32 or "flash" in str(model.config._attn_implementation):
        return "nothing"  # It can't run in 32 bits.
    inputs = _trial_inputs(model, encoder)
    if training:  # A head of the user's own may insist on labels.
        inputs["labels"] = torch.zeros(len(TRIAL_TEXTS), dtype=torch.int64, device=model.device)
    weights = [weight for weight in model.parameters() if training and weight.requires_grad]

    def trial(parts: Fp32Parts) -> Sequence[torch.Tensor]:
        with evaluating(model), in_32_bits(model, parts), torch.set_grad_enabled(bool(weights)):
            with torch.autocast(model.device.type, dtype):
                outputs = model(**inputs)
            # In a tuple, the loss comes first if there are labels.
            logits = outputs["logits"] if isinstance(outputs, Mapping) else outputs[1 if training else 0]
            if not weights:
                return [logits.float()]
            return torch.autograd.grad(logits.float()[:, 0].sum(), weights, materialize_grads=True)

    truth = trial("everything")
    tolerance = _GRADIENT_TOLERANCE if weights else _LOGIT_TOLERANCE
    allowed = tolerance * get_total_norm(truth)
    for parts in ("nothing", "attention"):
        errors = [found.dist(true) for found, true in zip(trial(parts), truth, strict=True)]
        if get_total_norm(errors) <= allowed:
            return parts
    return "everything"

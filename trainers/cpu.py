"""What makes training on a CPU faster, and leaves the model's mathematics as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from camo_datasets.models.encoding import token_batches

_STEPS = 2**16
_PART_TOKENS = 3_072


def _dropout(values: torch.Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> torch.Tensor:
    dropped = round(p * _STEPS)
    if not (training and 0 < dropped < _STEPS) or inplace:
        return torch.nn.functional.dropout(values, p, training, inplace)
    words = torch.empty((values.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    draws = words.view(torch.int16)[: values.numel()].view(values.shape)
    kept = draws.ge_(dropped - _STEPS // 2).to(values.dtype)
    return (values * kept).mul_(_STEPS / (_STEPS - dropped))


class QuickDropout(TorchFunctionMode):
    """Dropout with 16 random bits for each value. Stock dropout draws 64, on one thread, for a third of a step."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return (_dropout if function is torch.nn.functional.dropout else function)(*args, **kwargs or {})


@contextmanager
def plain_attention(model: Any) -> Iterator[None]:
    """Fused attention trains slowly on a CPU, and hides its dropout from `QuickDropout`."""
    before = model.config._attn_implementation
    model.set_attn_implementation("eager")
    try:
        yield
    finally:
        model.set_attn_implementation(before)


def _rows_of(batch: dict[str, Any], rows: Any) -> dict[str, Any]:
    used = batch["attention_mask"][rows].any(dim=0)
    part = {name: value[rows] for name, value in batch.items()}
    return part | {name: part[name][:, used] for name in ("input_ids", "attention_mask")}


def in_parts(batch: dict[str, Any]) -> list[dict[str, Any]]:
    """A batch of long or unequal texts as several, each with its share of the loss. Whole, it could take gigabytes."""
    lengths = batch["attention_mask"].sum(dim=1).numpy()
    parts = list(token_batches(lengths, _PART_TOKENS))
    return (
        [_rows_of(batch, rows) | {"share": len(rows) / len(lengths)} for rows in parts] if len(parts) > 1 else [batch]
    )

"""What makes training on a CPU faster, and leaves the model's mathematics as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from camo_datasets.models.encoding import token_batches

_STEPS = 2**16  # A draw has this many possible values.
_DRAWS_AN_INTEGER = 4  # One random 64-bit integer is cut into this many draws.
_PART_TOKENS = 3_072


def _dropout(values: torch.Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> torch.Tensor:
    dropped = round(p * _STEPS)
    if not (training and 0 < dropped < _STEPS) or inplace:
        return torch.nn.functional.dropout(values, p, training, inplace)
    integers = torch.empty(ceil(values.numel() / _DRAWS_AN_INTEGER), dtype=torch.int64)
    integers.random_(-(2**63), None)
    draws = integers.view(torch.int16)[: values.numel()].view(values.shape)
    # The draws are signed, so the lowest is half of the steps below 0.
    kept = draws.ge_(dropped - _STEPS // 2).to(values.dtype)
    return (values * kept).mul_(_STEPS / (_STEPS - dropped))


class QuickDropout(TorchFunctionMode):
    """Within it, dropout draws 16 random bits for each value. Stock dropout draws 64, on one thread."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.nn.functional.dropout:
            function = _dropout
        return function(*args, **kwargs or {})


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
    """Takes some rows of a batch, without the padding that only the others need."""
    used = batch["attention_mask"][rows].any(dim=0)
    part = {name: value[rows] for name, value in batch.items()}
    return part | {name: part[name][:, used] for name in ("input_ids", "attention_mask")}


def in_parts(batch: dict[str, Any]) -> list[dict[str, Any]]:
    """Cuts a batch of long or unequal texts into several, each with its share of the loss.

    Run whole, such a batch would be mostly padding, and could take gigabytes.
    """
    lengths = batch["attention_mask"].sum(dim=1).numpy()
    parts = list(token_batches(lengths, _PART_TOKENS))
    if len(parts) == 1:
        return [batch]
    return [_rows_of(batch, rows) | {"share": len(rows) / len(lengths)} for rows in parts]

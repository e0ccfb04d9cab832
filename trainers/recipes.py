"""The two sets of training settings that a sweep offers."""

from dataclasses import dataclass
from math import ceil
from typing import Any

from camo_datasets.errors import unknown

_SHARED = {
    "weight_decay": 0.01,
    "max_grad_norm": 1.0,
    "per_device_eval_batch_size": 32,
    "eval_strategy": "steps",
    "save_strategy": "steps",
    "save_total_limit": 2,
    "load_best_model_at_end": True,
    "restore_callback_states_from_checkpoint": True,
    "report_to": "none",
}
_FEWEST_STEPS = 200


@dataclass(frozen=True)
class Recipe:
    name: str
    arguments: dict[str, Any]  # Of `TrainingArguments`, whose default AdamW and linear decay are the paper's.
    patience: int | None = None  # In evaluations.
    dropout: float | None = None


def make_recipe(
    name: str, rows: int, processes: int, epochs: float | None, learning_rate: float | None, batch_size: int
) -> Recipe:
    shared = _SHARED | {"per_device_train_batch_size": batch_size}
    steps_per_epoch = ceil(rows / (batch_size * processes))
    if name == "short":
        # Two epochs, or up to ten of a corpus so small that two would be only a few steps.
        steps = ceil(steps_per_epoch * (epochs or min(10, max(2, ceil(_FEWEST_STEPS / steps_per_epoch)))))
        own = {"max_steps": steps, "learning_rate": learning_rate or 8e-5, "warmup_steps": steps // 10}
        return Recipe(name, shared | own | dict.fromkeys(("eval_steps", "save_steps"), ceil(steps / 4)))
    if name == "paper":
        steps = ceil(epochs * steps_per_epoch / 3) if epochs else 20_000
        own = {"max_steps": steps, "learning_rate": learning_rate or 5e-5, "warmup_steps": 250}
        own |= {"gradient_accumulation_steps": 3, "eval_steps": 200, "save_steps": 200}
        return Recipe(name, shared | own, patience=1_600 // 200, dropout=0.1)
    raise unknown("recipe", name, ("short", "paper"))

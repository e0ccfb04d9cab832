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
# The short recipe has two epochs, or up to ten of a corpus so small that two would be only a few steps.
_FEWEST_EPOCHS = 2
_MOST_EPOCHS = 10
_FEWEST_STEPS = 200
_SHORT_EVALUATIONS = 4

# These are from the paper's Table 2.
_PAPER_STEPS = 20_000
_PAPER_BATCHES_A_STEP = 3
_PAPER_STEPS_AN_EVALUATION = 200
_PAPER_STEPS_WITHOUT_GAIN = 1_600


@dataclass(frozen=True)
class Recipe:
    """A set of training settings.

    Attributes:
        name: "short" or "paper".
        arguments: Keywords for `TrainingArguments`, whose default AdamW and linear decay are the paper's.
        patience: Training stops after this many evaluations bring no gain.
        dropout: It replaces the model's own.
    """

    name: str
    arguments: dict[str, Any]
    patience: int | None = None
    dropout: float | None = None


def make_recipe(
    name: str, rows: int, processes: int, epochs: float | None, learning_rate: float | None, batch_size: int
) -> Recipe:
    """Fits the named recipe to so many training rows and processes. The other arguments are those of `sweep`."""
    shared = _SHARED | {"per_device_train_batch_size": batch_size}
    batches = ceil(rows / (batch_size * processes))
    if name == "short":
        enough_epochs = max(_FEWEST_EPOCHS, ceil(_FEWEST_STEPS / batches))
        steps = ceil(batches * (epochs or min(_MOST_EPOCHS, enough_epochs)))
        own = {
            "max_steps": steps,
            "learning_rate": learning_rate or 8e-5,
            "warmup_steps": steps // 10,
            "eval_steps": ceil(steps / _SHORT_EVALUATIONS),
            "save_steps": ceil(steps / _SHORT_EVALUATIONS),
        }
        return Recipe(name, shared | own)
    if name == "paper":
        own = {
            "max_steps": ceil(epochs * batches / _PAPER_BATCHES_A_STEP) if epochs else _PAPER_STEPS,
            "learning_rate": learning_rate or 5e-5,
            "warmup_steps": 250,
            "gradient_accumulation_steps": _PAPER_BATCHES_A_STEP,
            "eval_steps": _PAPER_STEPS_AN_EVALUATION,
            "save_steps": _PAPER_STEPS_AN_EVALUATION,
        }
        patience = _PAPER_STEPS_WITHOUT_GAIN // _PAPER_STEPS_AN_EVALUATION
        return Recipe(name, shared | own, patience=patience, dropout=0.1)
    raise unknown("recipe", name, ("short", "paper"))

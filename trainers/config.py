"""The regimes, and the training arguments that choose one."""

import logging
import re
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from transformers import TrainingArguments

from camo_datasets.errors import CamoError, check_float, check_int, unknown
from camo_datasets.models import best_device, fast_dtype
from camo_datasets.variants import PERCENTS

logger = logging.getLogger(__name__)

PAPER_REGIMES = ("naive", *(f"{kind}-{percent}" for kind in ("static", "dynamic") for percent in PERCENTS))


class Regime(NamedTuple):
    kind: str  # "naive", "static", "dynamic" or "robust".
    percent: int  # Of the rows, in training and in validation.


def parse_regime(name: str) -> Regime:
    if name in ("naive", "robust"):
        return Regime(name, 0 if name == "naive" else 100)
    if match := re.fullmatch(r"(static|dynamic)-(100|[1-9]\d?)", str(name)):
        return Regime(match[1], int(match[2]))
    raise unknown("regime", name, [*PAPER_REGIMES, "robust"])


@dataclass
class CamoConfig(TrainingArguments):
    """`TrainingArguments`, and how to camouflage the training data."""

    regime: str = field(default="dynamic-75", metadata={"help": "naive, static-P, dynamic-P or robust."})
    level: str = field(default="mixed", metadata={"help": "The level that static and dynamic train on."})
    lang: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    max_length: int = field(default=512, metadata={"help": "In tokens. Camouflage makes texts 2 to 3 times as long."})
    mixed_precision: bool = field(default=True, metadata={"help": "Train in 16 bits where the hardware has them."})
    raw_share: float = field(default=0.25, metadata={"help": "robust: the share of camouflaged rows left unrestored."})

    def __post_init__(self) -> None:
        parse_regime(self.regime)
        if not 0 <= check_float("raw_share", self.raw_share) <= 1:
            raise CamoError(f"raw_share must be from 0 to 1, not {self.raw_share}.")
        self.max_length = check_int("max_length", self.max_length, least=1)
        if self.level == "augly":
            raise CamoError("AugLy is the outside test, so it is never trained on.")
        device = torch.device("cpu") if self.use_cpu else best_device()
        self.use_cpu: bool = device.type == "cpu"
        if self.use_cpu:
            self.dataloader_pin_memory = False
        # The parent class turns the field into "no", "bf16" or "fp16", which is what a copy is then given.
        if self.mixed_precision not in (False, "no") and not (self.bf16 or self.fp16):
            self.bf16: bool = fast_dtype(device) == torch.bfloat16
            self.fp16: bool = fast_dtype(device) == torch.float16
        if self.load_best_model_at_end and self.metric_for_best_model is None:
            self.metric_for_best_model: str | None = "f1_macro"
        # The rows arrive already shuffled and grouped by length, and with only the columns that are needed.
        self.train_sampling_strategy = "sequential"
        self.remove_unused_columns = False
        self.ddp_broadcast_buffers = False  # Processes would wait on each other for a batch's differing parts.
        super().__post_init__()
        if super().n_gpu > 1:
            logger.warning("Training on one of %d GPUs. To use them all, start with torchrun.", super().n_gpu)

    @property
    def n_gpu(self) -> int:
        """One GPU a process. With more, the Trainer would multiply the batch size and leave 16 bits, unasked."""
        return min(1, super().n_gpu)

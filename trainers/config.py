"""The regimes, and the training arguments that choose one."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import torch
from transformers import TrainingArguments

from camo_datasets.checks import check_option
from camo_datasets.data.configs import PERCENTS
from camo_datasets.data.transform import DynamicCamouflage
from camo_datasets.engine import Level
from camo_datasets.engine.levels import get_level
from camo_datasets.errors import CamoError, unknown
from camo_datasets.models.precision import best_device, fast_dtype

logger = logging.getLogger(__name__)

PAPER_REGIMES = ("naive", *(f"{kind}-{percent}" for kind in ("static", "dynamic") for percent in PERCENTS))


class Regime(NamedTuple):
    kind: Literal["naive", "static", "dynamic", "robust"]
    percent: int  # This share of the rows is camouflaged, in training and in validation.


def parse_regime(name: str) -> Regime:
    if name == "naive":
        return Regime("naive", 0)
    if name == "robust":
        return Regime("robust", 100)
    if match := re.fullmatch(r"(static|dynamic)-(100|[1-9]\d?)", str(name)):
        return Regime("static" if match[1] == "static" else "dynamic", int(match[2]))
    raise unknown("regime", name, [*PAPER_REGIMES, "robust"])


def expand_regimes(names: Sequence[str]) -> list[str]:
    """Puts the paper's regimes in place of "paper", and refuses a name that is no regime."""
    regimes: list[str] = []
    for name in names:
        regimes += PAPER_REGIMES if name == "paper" else [name]
    for regime in regimes:
        parse_regime(regime)
    return regimes


@dataclass
class CamoConfig(TrainingArguments):
    """`TrainingArguments`, and how to camouflage the training data.

    Args:
        regime: "naive", "static-P", "dynamic-P" or "robust", where P is the percentage of rows to camouflage.
        level: The level that the static and dynamic regimes train on.
        lang: The language of the texts. The default is the restorer's if one is given, and otherwise English.
        text_column: The datasets' column of texts, if its name isn't a usual one.
        label_column: Their column of labels, likewise.
        max_length: Truncate the texts to this many tokens. Camouflage makes them two to three times as long.
        mixed_precision: Train in 16 bits where the hardware has them.
        raw_share: In the robust regime, how many rows are added camouflaged and unrestored, as a share of a batch.
        disguises: In the robust regime, how many disguises of a row are drawn. It trains on the worst.
        spellings: In the robust regime, a file of real spellings, as for `audit`, to train on and to restore.
    """

    # The robust regime draws from these levels. Its disguises are the attack's, less those that are held out and those
    # that the restorer undoes exactly.
    DISGUISE_LEVELS: ClassVar[Sequence[str]] = ("typos", "l1-v2", "l2-v2", "l3-v2", "wild")
    RAW_LEVELS: ClassVar[Mapping[str, float]] = {"mixed": 0.5, "l3-v2": 0.25, "wild": 0.25}

    regime: str = "dynamic-75"
    level: str = "mixed"
    lang: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    max_length: int = 512
    mixed_precision: bool = True
    raw_share: float = 0.75
    disguises: int = 3
    spellings: str | None = None

    def __post_init__(self) -> None:
        parse_regime(self.regime)
        self.max_length = check_option("max_length", self.max_length, int)
        if check_option("disguises", self.disguises, int) < 0:
            raise CamoError(f"disguises must be 0 or more, not {self.disguises}.")
        if self.spellings is not None:
            self.spellings = os.fspath(self.spellings)
        if not 0 <= check_option("raw_share", self.raw_share, float) <= 1:
            raise CamoError(f"raw_share must be from 0 to 1, not {self.raw_share}.")
        level = get_level(self.level)
        if level.held_out:
            raise CamoError(f"The level {level.name} stands for an unseen attack, so it is never trained on.")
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
        """A process uses one GPU. With more, the Trainer would multiply the batch size and leave 16 bits, unasked."""
        return min(1, super().n_gpu)

    @property
    def camouflage_seed(self) -> int:
        return self.seed if self.data_seed is None else self.data_seed

    def make_camouflage(self, lang: str) -> DynamicCamouflage:
        """Makes the transform that camouflages the regime's rows."""
        regime = parse_regime(self.regime)
        level = get_level(self.level)
        if regime.kind == "robust":
            recipes = []
            for name, share in self.RAW_LEVELS.items():
                recipes += [(share * weight, steps) for weight, steps in get_level(name).recipes]
            level = Level("robust", mix=recipes)
        return DynamicCamouflage(level, regime.percent, seed=self.camouflage_seed, lang=lang)

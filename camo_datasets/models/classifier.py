"""A transformers model's predictions, in batches of like length."""

import shutil
from array import array
from collections.abc import Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm.auto import tqdm
from transformers import TextClassificationPipeline
from xxhash import xxh3_64_intdigest

from camo_datasets.checks import check_texts
from camo_datasets.errors import CamoError
from camo_datasets.models.eight_bits import EightBits, has_8_bits
from camo_datasets.models.encoding import Encoder, token_batches
from camo_datasets.models.head import Head
from camo_datasets.models.last_layer import first_token_only
from camo_datasets.models.onednn import quick_products
from camo_datasets.models.options import ModelOptions
from camo_datasets.models.outputs import Outputs
from camo_datasets.models.precision import (
    Fp32Parts,
    evaluating,
    fast_dtype,
    ignores_padding,
    in_32_bits,
    keeps_its_logits,
    model_inputs,
    needs_32_bits,
    without_cudnn_attention,
)
from camo_datasets.models.progress_bars import without_progress_bars
from camo_datasets.models.sixteen_bits import SixteenBits
from camo_datasets.restore import Restorer, restored

# A pipeline or a caller may have set these, and they change the scores. They are saved in config.json, under the key.
SAVED_SETTINGS = ("max_length", "activation", "multi_label")
SETTINGS_KEY = "camo_settings"

_CPU_BATCH_TOKENS = 1_024
_GPU_BATCH_TOKENS = 32_768
_MOST_RECENT_ROWS = 100_000


@dataclass(eq=False, repr=False)
class Classifier:
    """A model with its tokenizer and, if it has one, its restorer. Calling it answers as a `pipeline` does.

    Args:
        model: A transformers sequence classifier.
        tokenizer: Its tokenizer.
        restorer: The restorer that it was trained behind.
        max_length: Truncate the texts to this many tokens. The default is the model's limit.
        activation: "softmax", "sigmoid" or "none". The default is a pipeline's.
        multi_label: The outputs are independent, though the model's config doesn't say so.
        distributed: Share the batches among torchrun's processes.
        progress: Show a progress bar.
    """

    model: Any
    tokenizer: Any
    restorer: Restorer | None = None
    max_length: int | None = None
    activation: str | None = None
    multi_label: bool = False
    distributed: bool = False
    progress: bool = False

    def __post_init__(self) -> None:
        config = self.model.config
        self.labels = [str(config.id2label[index]) for index in range(config.num_labels)]
        self.multi_label |= self.activation == "sigmoid" or config.num_labels == 1
        self.multi_label |= config.problem_type in ("multi_label_classification", "regression")
        self.encoder = Encoder(self.tokenizer, self.model, self.max_length)
        self._fast_dtype = fast_dtype(self.model.device)
        self._recent_logits: dict[int, NDArray[np.float64]] = {}

    @classmethod
    def from_pipeline(cls, pipeline: Any) -> Self:
        if not isinstance(pipeline, TextClassificationPipeline):
            raise CamoError(
                "Pass a text-classification pipeline, a model's folder, or a function from texts to scores."
            )
        function = pipeline._postprocess_params.get("function_to_apply")
        activation = function.value if function else None
        max_length = pipeline._preprocess_params.get("max_length")
        return cls(pipeline.model, pipeline.tokenizer, max_length=max_length, activation=activation)

    def with_options(self, options: ModelOptions) -> Self:
        return replace(
            self,
            max_length=options.max_length or self.max_length,
            multi_label=self.multi_label or options.multi_label,
            progress=self.progress or options.progress,
        )

    def save(self, folder: Path) -> str:
        """Writes what `load_classifier` reads, and returns where in the folder that is."""
        with without_progress_bars():
            self.model.save_pretrained(folder)
        config = copy(self.model.config)
        setattr(config, SETTINGS_KEY, {name: getattr(self, name) for name in SAVED_SETTINGS})
        config.save_pretrained(folder)
        for weights in folder.glob("*.safetensors"):  # They are written for their owner alone, unlike the other files.
            shutil.copymode(folder / "config.json", weights)
        self.tokenizer.save_pretrained(folder)
        if self.restorer:
            self.restorer.save(folder)
        return "."

    def __call__(self, texts: str | Sequence[str]) -> list[dict[str, Any]]:
        """Gives the top label and its score for each text."""
        texts = check_texts([texts] if isinstance(texts, str) else texts)
        scores = self.outputs(restored(texts, self.restorer)).scores
        return [{"label": self.labels[row.argmax()], "score": float(row.max())} for row in scores]

    def outputs(self, texts: Sequence[str], *, fast: bool = False) -> Outputs:
        """Gives the bare model's score for each label.

        `fast` allows the bits in `quick_bits`. It assumes that the weights haven't changed since it was first used.
        """
        rows = self.encoder.encode(texts)
        return self.head.outputs(self.logits(rows, fast=fast), self.encoder.truncated(texts, rows))

    def logits(self, rows: list[list[int]], *, fast: bool = False) -> NDArray[np.float64]:
        """Gives the logits for each row of token ids."""
        if fast:
            return self._quick_logits(rows)
        return self._logits(rows, None).cpu().double().numpy()

    def _quick_logits(self, rows: list[list[int]]) -> NDArray[np.float64]:
        """Runs no recent row twice. Many disguises give the same tokens, as in a change of case or an unknown glyph."""
        known = self._recent_logits
        if len(known) > _MOST_RECENT_ROWS:
            known.clear()
        keys = [xxh3_64_intdigest(array("q", row).tobytes()) for row in rows]
        new = {key: row for key, row in zip(keys, rows, strict=True) if key not in known}
        found = self._logits(list(new.values()), self.quick_bits).cpu().double().numpy()
        known.update(zip(new, found, strict=True))
        return np.array([known[key] for key in keys]).reshape(len(rows), len(self.labels))

    @property
    def head(self) -> Head:
        activation: Any
        if self.activation:
            activation = self.activation
        elif self.model.config.problem_type == "regression":
            activation = "none"
        else:
            activation = "sigmoid" if self.multi_label else "softmax"
        return Head(self.labels, activation, self.multi_label)

    @cached_property
    def _fp32_parts(self) -> Fp32Parts:
        return needs_32_bits(self.model, self.encoder, self._fast_dtype, training=False)

    @cached_property
    def _sixteen_bits(self) -> SixteenBits:
        return SixteenBits(self.model, self._fast_dtype)

    @cached_property
    def _eight_bits(self) -> EightBits:
        return EightBits(self.model)

    @cached_property
    def quick_bits(self) -> int | None:
        """Says in which fewer bits this model runs faster on its device, if any: 16, or failing that 8."""
        if self.model.dtype != torch.float32:
            return None
        if self._fast_dtype:
            return 16
        try:
            may_gain = has_8_bits(self.model.device) and self._eight_bits.weights
            return 8 if may_gain and keeps_its_logits(self.model, self.encoder, self._eight_bits) else None
        except (AttributeError, RuntimeError, TypeError):
            return None  # The 8-bit operations are private to torch, so a build may lack them or call them otherwise.

    @cached_property
    def _ignores_padding(self) -> bool:
        return ignores_padding(self.model, self.encoder)

    @property
    def _is_shared(self) -> bool:
        return self.distributed and torch.distributed.is_initialized()

    def _batches(self, rows: list[list[int]]) -> list[NDArray[np.int64]]:
        """Gives the places of the rows in each batch that this process is to run."""
        lengths = np.array([len(row) for row in rows], np.int64)
        tokens = _CPU_BATCH_TOKENS if self.model.device.type == "cpu" else _GPU_BATCH_TOKENS
        batches = list(token_batches(lengths, tokens))
        if self._is_shared:
            batches = batches[torch.distributed.get_rank() :: torch.distributed.get_world_size()]
        if len(set(lengths)) > 1 and not self._ignores_padding:
            # Padding would change this model's scores, so each length gets a batch of its own.
            batches = [batch[lengths[batch] == length] for batch in batches for length in np.unique(lengths[batch])]
        return batches

    def _logits(self, rows: list[list[int]], bits: int | None) -> torch.Tensor:
        device = self.model.device
        batches = self._batches(rows)
        logits = torch.zeros(len(rows), len(self.labels), device=device)
        # A model that stays wholly in 32 bits has no use for a rounded copy of its weights.
        rounds_weights = bits == 16 and self._fp32_parts != "everything"
        with (
            in_32_bits(self.model, self._fp32_parts if bits == 16 else "nothing"),
            torch.autocast(device.type, self._fast_dtype, enabled=bits == 16),
            self._sixteen_bits if rounds_weights else nullcontext(),
            self._eight_bits if bits == 8 else nullcontext(),
            quick_products(device) if bits is None else nullcontext(),
            torch.no_grad(),
            without_cudnn_attention(),
            first_token_only(self.model),
            evaluating(self.model),
        ):
            for batch in tqdm(batches, "Predicting", leave=False, delay=2, disable=not self.progress):
                inputs = model_inputs(self.model, self.encoder, [rows[place] for place in batch])
                logits[batch] = self.model(**inputs).logits.float()
        if self._is_shared:
            torch.distributed.all_reduce(logits)
        return logits

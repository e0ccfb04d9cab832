"""Prediction, in batches of like length."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm.auto import tqdm

from camo_datasets.errors import check_texts
from camo_datasets.models.encoding import Encoder, token_batches
from camo_datasets.models.precision import Exact, evaluating, fast_dtype, in_32_bits, needs_32_bits
from camo_datasets.restore import Restorer, restored

_BATCH_TOKENS = {"cpu": 2_048, "accelerator": 32_768}


class Classifier:
    """A model with its tokenizer and, if it has one, its restorer. Calling it answers as a `pipeline` does."""

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        restorer: Restorer | None = None,
        *,
        max_length: int | None = None,
        distributed: bool = False,
        progress: bool = False,
    ) -> None:
        self.model, self.tokenizer, self.restorer = model, tokenizer, restorer
        self.labels = [str(model.config.id2label[index]) for index in range(model.config.num_labels)]
        is_regression = model.config.problem_type == "regression"
        self.multi_label = model.config.problem_type == "multi_label_classification" or len(self.labels) == 1
        self.activation = "none" if is_regression else "sigmoid" if self.multi_label else "softmax"  # As `pipeline`.
        self.multi_label |= is_regression
        self.progress = progress
        self._encoder = Encoder(tokenizer, model, max_length)
        self.max_length = self._encoder.max_length
        self._distributed = distributed and torch.distributed.is_initialized()
        self._fast_dtype = fast_dtype(model.device) if model.dtype == torch.float32 else None

    @property
    def has_fast_mode(self) -> bool:
        return self._fast_dtype is not None

    @cached_property
    def _exact(self) -> Exact:
        return needs_32_bits(self.model, self._encoder, self._fast_dtype, training=False)

    @contextmanager
    def _predicting(self, fast: bool) -> Iterator[None]:
        fast = fast and self.has_fast_mode
        with (
            in_32_bits(self.model, self._exact if fast else "nothing"),
            torch.autocast(self.model.device.type, self._fast_dtype, enabled=fast),
            torch.no_grad(),
            evaluating(self.model),
        ):
            yield

    def __call__(self, texts: str | Sequence[str]) -> list[dict[str, Any]]:
        texts = check_texts([texts] if isinstance(texts, str) else texts)
        scores, _ = self.model_scores(restored(texts, self.restorer))
        return [{"label": self.labels[row.argmax()], "score": float(row.max())} for row in scores]

    def model_scores(self, texts: Sequence[str], *, fast: bool = False) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """The bare model's probability for each label, and which texts were truncated. `fast` allows 16 bits."""
        rows = self._encoder.encode(texts)
        device = self.model.device
        tokens = _BATCH_TOKENS["cpu" if device.type == "cpu" else "accelerator"]
        batches = list(token_batches(np.array([len(row) for row in rows], np.int64), tokens))
        if self._distributed:
            batches = batches[torch.distributed.get_rank() :: torch.distributed.get_world_size()]
        logits = torch.zeros(len(rows), len(self.labels), device=device)
        with self._predicting(fast):
            for batch in tqdm(batches, "Predicting", leave=False, delay=2, disable=not self.progress):
                inputs = self._encoder.pad([rows[place] for place in batch])
                outputs = self.model(**{name: value.to(device) for name, value in inputs.items()})
                logits[batch] = outputs.logits.float()
        if self._distributed:
            torch.distributed.all_reduce(logits)
        logits = logits.cpu().double()
        scores = {"sigmoid": logits.sigmoid(), "softmax": logits.softmax(-1), "none": logits}[self.activation]
        return scores.numpy(), self._encoder.truncated(texts, rows)

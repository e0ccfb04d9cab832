"""Transformers classifiers: loading, tokenizing, and prediction in batches of like length."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm.auto import tqdm
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging as transformers_logging

from camo_datasets.errors import CamoError, check_texts
from camo_datasets.restore import RESTORER_FILE, Restorer

_BATCH_TOKENS = {"cpu": 2_048, "accelerator": 32_768}
_TOKENIZER_BATCH = 2_000
_DROPOUTS = ("dropout", "dropout_rate", "hidden_dropout", "hidden_dropout_prob", "resid_pdrop")
_UNSET_LENGTH = 10**9


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fast_dtype(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that this device computes natively, if any."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16") else None


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Loads quietly, since we check the weights ourselves, and turns a failure into a message."""
    verbosity, bars = transformers_logging.get_verbosity(), transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        advice = " If you trust its code, pass --trust-remote-code." if "trust_remote_code" in str(error) else ""
        raise CamoError(f"The model {name} can't be loaded: {str(error).splitlines()[0]}{advice}") from None
    finally:
        transformers_logging.set_verbosity(verbosity)
        if bars:
            transformers_logging.enable_progress_bar()


def load_tokenizer(name: str, *, trust_remote_code: bool = False) -> Any:
    with _loading(name):
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=trust_remote_code)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # What a folder with no tokenizer files silently gives.
        raise CamoError(f"The model {name} has no tokenizer. Save it there with tokenizer.save_pretrained.")
    return tokenizer


def load_for_training(
    name: str, classes: Sequence[str], *, dropout: float | None = None, trust_remote_code: bool = False
) -> Any:
    """A model with a head for `classes`, in 32 bits whatever its checkpoint holds."""
    with _loading(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=trust_remote_code)
        config.id2label = dict(enumerate(classes))
        config.label2id = {label: index for index, label in enumerate(classes)}
        config.problem_type = "single_label_classification"
        if dropout is not None:
            config.update({setting: dropout for setting in _DROPOUTS if hasattr(config, setting)})
        return AutoModelForSequenceClassification.from_pretrained(
            name, config=config, dtype=torch.float32, ignore_mismatched_sizes=True, trust_remote_code=trust_remote_code
        )


class Encoder:
    """Turns texts into a model's inputs, such that no text can act as a special token."""

    def __init__(self, tokenizer: Any, config: Any, max_length: int | None = None) -> None:
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token
        if getattr(config, "pad_token_id", None) is None:
            config.pad_token_id = tokenizer.pad_token_id
        self._tokenizer, self._pad = tokenizer, config.pad_token_id
        self._end = tokenizer.eos_token_id if getattr(config, "is_encoder_decoder", False) else None
        self._pad_side = "left" if getattr(config, "summary_type", None) == "last" else "right"  # XLNet.
        positions = getattr(config, "max_position_embeddings", -1)
        positions = _UNSET_LENGTH if positions < 0 else positions - 2 * ("roberta" in config.model_type)
        limit = min(tokenizer.model_max_length, positions)
        self.max_length = min(limit, max_length or (limit if limit < _UNSET_LENGTH else 512))

    def _tokenize(self, texts: list[str], length: int) -> list[list[int]]:
        options = {"return_attention_mask": False, "return_token_type_ids": False, "split_special_tokens": True}
        return self._tokenizer(texts, truncation=True, max_length=length, **options)["input_ids"] if texts else []

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        rows = []
        for start in range(0, len(texts), _TOKENIZER_BATCH):
            rows += self._tokenize(list(texts[start : start + _TOKENIZER_BATCH]), self.max_length)
        for row in rows:
            # SentencePiece finds "</s>" in a text whatever we ask, and these models need exactly one.
            while self._end is not None and row.count(self._end) > 1:
                row[row.index(self._end)] = self._tokenizer.unk_token_id
        return [row or [self._pad] for row in rows]

    def truncated(self, texts: Sequence[str], rows: Sequence[list[int]]) -> NDArray[np.bool_]:
        full = np.array([len(row) == self.max_length for row in rows], bool)
        longer = self._tokenize([texts[place] for place in np.flatnonzero(full).tolist()], self.max_length + 1)
        full[full] = [len(row) > self.max_length for row in longer]
        return full

    def pad(self, rows: Sequence[list[int]]) -> dict[str, torch.Tensor]:
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        mask = mask[:, ::-1] if self._pad_side == "left" else mask
        ids = np.full(mask.shape, self._pad, np.int64)
        ids[mask] = np.concatenate(rows)
        return {"input_ids": torch.from_numpy(ids), "attention_mask": torch.from_numpy(mask.astype(np.int64))}


def token_batches(lengths: NDArray[np.int64], tokens: int) -> Iterator[NDArray[np.int64]]:
    """Longest first, each batch holding about `tokens`."""
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        size = max(1, tokens // lengths[order[start]])
        yield order[start : start + size]
        start += size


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
        self.multi_label = model.config.problem_type == "multi_label_classification" or len(self.labels) == 1
        self.progress = progress
        self._encoder = Encoder(tokenizer, model.config, max_length)
        self.max_length = self._encoder.max_length
        self._distributed = distributed and torch.distributed.is_initialized()
        self._fast_dtype = fast_dtype(model.device) if model.dtype == torch.float32 else None

    @property
    def has_fast_mode(self) -> bool:
        return self._fast_dtype is not None

    def __call__(self, texts: str | Sequence[str]) -> list[dict[str, Any]]:
        texts = check_texts([texts] if isinstance(texts, str) else texts)
        if self.restorer:
            texts = [rewrite.text for rewrite in self.restorer.batch(texts)]
        scores, _ = self.model_scores(texts)
        return [{"label": self.labels[row.argmax()], "score": float(row.max())} for row in scores]

    def model_scores(self, texts: Sequence[str], *, fast: bool = False) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """The bare model's probability for each label, and which texts were truncated. `fast` allows 16 bits."""
        rows = self._encoder.encode(texts)
        device, dtype = self.model.device, self._fast_dtype if fast else None
        tokens = _BATCH_TOKENS["cpu" if device.type == "cpu" else "accelerator"]
        batches = list(token_batches(np.array([len(row) for row in rows], np.int64), tokens))
        if self._distributed:
            batches = batches[torch.distributed.get_rank() :: torch.distributed.get_world_size()]
        logits = torch.zeros(len(rows), len(self.labels), device=device)
        was_training = self.model.training
        self.model.eval()
        try:
            with torch.no_grad(), torch.autocast(device.type, dtype, enabled=dtype is not None):
                for batch in tqdm(batches, "Predicting", leave=False, delay=2, disable=not self.progress):
                    inputs = self._encoder.pad([rows[place] for place in batch])
                    logits[batch] = self.model(
                        **{name: value.to(device) for name, value in inputs.items()}
                    ).logits.float()
        finally:
            self.model.train(was_training)
        if self._distributed:
            torch.distributed.all_reduce(logits)
        logits = logits.cpu().double()
        scores = logits.sigmoid() if self.multi_label else logits.softmax(-1)
        return scores.numpy(), self._encoder.truncated(texts, rows)


def _find_restorer(name: str) -> Restorer | None:
    from transformers.utils import cached_file

    # A Hub that can't be reached is an error here: without its restorer, the model would silently be another.
    found = cached_file(name, RESTORER_FILE, _raise_exceptions_for_missing_entries=False)
    return Restorer.load(Path(found).parent) if found else None


def load_classifier(
    name: str | os.PathLike[str],
    *,
    device: str | None = None,
    max_length: int | None = None,
    trust_remote_code: bool = False,
) -> Classifier:
    """Loads a trained model from a folder or the Hub, with its restorer if it was saved with one."""
    name = os.fspath(name)
    with _loading(name):
        model, loaded = AutoModelForSequenceClassification.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=trust_remote_code, output_loading_info=True
        )
        restorer = _find_restorer(name)
    if loaded["missing_keys"]:
        raise CamoError(f"{name} is not a trained classifier: it has no weights for {min(loaded['missing_keys'])}.")
    tokenizer = load_tokenizer(name, trust_remote_code=trust_remote_code)
    try:
        model.to(device or best_device())
    except (RuntimeError, AssertionError) as error:
        raise CamoError(f"The model can't be put on the device {device or best_device()}: {error}") from None
    return Classifier(model, tokenizer, restorer, max_length=max_length)

"""From texts to padded batches of token ids."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from camo_datasets.errors import CamoError, flag
from camo_datasets.models.tokens import SpecialTokens, well_formed

_TOKENIZER_BATCH = 2_000
_UNSET_LENGTH = 10**9
_ALIKE_LENGTHS = 0.75  # The shorter over the longer.
_SMALLEST_BATCH = 0.2  # As a share of a full one. Below this, padding costs less than another call.


def _readable_tokens(model: Any) -> int:
    """How many tokens the model has positions for."""
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or -1
    for name, module in model.named_modules():
        # RoBERTa and its many relatives number the positions from after the padding token's id.
        if name.endswith("position_embeddings") and getattr(module, "padding_idx", None) is not None:
            return positions - module.padding_idx - 1
    return _UNSET_LENGTH if positions < 0 else positions


class Encoder:
    """Turns texts into a model's inputs, such that no text can act as a special token."""

    def __init__(self, tokenizer: Any, model: Any, max_length: int | None = None) -> None:
        config, text_config = model.config, model.config.get_text_config()
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token or tokenizer.unk_token
        if getattr(text_config, "pad_token_id", None) is None:
            text_config.pad_token_id = tokenizer.pad_token_id
        self._tokenizer = tokenizer
        if text_config.pad_token_id is None:
            raise CamoError("The model's tokenizer has no padding token. Set its pad_token, and save it again.")
        end = tokenizer.eos_token_id if getattr(config, "is_encoder_decoder", False) else None
        self.special_tokens = SpecialTokens(text_config.pad_token_id, end, tokenizer.unk_token_id)
        self._pad_side = "left" if getattr(config, "summary_type", None) == "last" else "right"  # XLNet.
        limit = min(tokenizer.model_max_length, _readable_tokens(model))
        if max_length is not None and max_length <= tokenizer.num_special_tokens_to_add():
            raise CamoError(f"{flag('max_length', max_length)} leaves no room for the text beside the special tokens.")
        self.max_length = min(limit, max_length or (limit if limit < _UNSET_LENGTH else 512))

    def _tokenize(self, texts: list[str], length: int) -> list[list[int]]:
        options = {"return_attention_mask": False, "return_token_type_ids": False, "split_special_tokens": True}
        texts = [well_formed(text) for text in texts]
        return self._tokenizer(texts, truncation=True, max_length=length, **options)["input_ids"] if texts else []

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        rows = []
        for start in range(0, len(texts), _TOKENIZER_BATCH):
            rows += self._tokenize(list(texts[start : start + _TOKENIZER_BATCH]), self.max_length)
        return [self.special_tokens.repair(row) for row in rows]

    def truncated(self, texts: Sequence[str], rows: Sequence[list[int]]) -> NDArray[np.bool_]:
        full = np.array([len(row) == self.max_length for row in rows], bool)
        longer = self._tokenize([texts[place] for place in np.flatnonzero(full).tolist()], self.max_length + 1)
        full[full] = [len(row) > self.max_length for row in longer]
        return full

    def pad(self, rows: Sequence[list[int]]) -> dict[str, torch.Tensor]:
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        mask = mask[:, ::-1] if self._pad_side == "left" else mask
        ids = np.full(mask.shape, self.special_tokens.pad, np.int64)
        ids[mask] = np.concatenate(rows)
        return {"input_ids": torch.from_numpy(ids), "attention_mask": torch.from_numpy(mask.astype(np.int64))}


def token_batches(lengths: NDArray[np.int64], tokens: int) -> Iterator[NDArray[np.int64]]:
    """Longest first, each batch holding at most about `tokens`. One ends early where the rest would be much padding."""
    order = np.argsort(-lengths, kind="stable")
    start, negated = 0, -lengths[order].astype(float)
    while start < len(order):
        longest = lengths[order[start]]
        alike = np.searchsorted(negated, -longest * _ALIKE_LENGTHS, side="right") - start
        size = max(1, min(tokens // longest, max(alike, int(tokens * _SMALLEST_BATCH) // longest)))
        yield order[start : start + size]
        start += size

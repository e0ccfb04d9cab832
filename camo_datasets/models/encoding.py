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
_USUAL_LENGTH = 512  # This is the limit for a model that states none.
_ALIKE_LENGTHS = 0.75  # Two rows are alike if the shorter has at least this share of the longer one's tokens.
_SMALLEST_BATCH = 0.2  # Below this share of a full batch, padding costs less than another call.


def _readable_tokens(model: Any) -> int:
    """Finds how many tokens the model has positions for."""
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or -1
    for name, module in model.named_modules():
        # RoBERTa and its many relatives number the positions from after the padding token's id.
        if name.endswith("position_embeddings") and getattr(module, "padding_idx", None) is not None:
            return positions - module.padding_idx - 1
    return _UNSET_LENGTH if positions < 0 else positions


class Encoder:
    """Turns texts into a model's inputs, such that no text can act as a special token."""

    def __init__(self, tokenizer: Any, model: Any, max_length: int | None = None) -> None:
        config = model.config
        text_config = config.get_text_config()
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token or tokenizer.unk_token
        if getattr(text_config, "pad_token_id", None) is None:
            text_config.pad_token_id = tokenizer.pad_token_id
        self._tokenizer = tokenizer
        if text_config.pad_token_id is None:
            raise CamoError("The model's tokenizer has no padding token. Set its pad_token, and save it again.")
        end = tokenizer.eos_token_id if getattr(config, "is_encoder_decoder", False) else None
        self.special_tokens = SpecialTokens(text_config.pad_token_id, end, tokenizer.unk_token_id)
        # XLNet classifies a text by its last position, so that must not be padding.
        self._pads_left = getattr(config, "summary_type", None) == "last"
        limit = min(tokenizer.model_max_length, _readable_tokens(model))
        if max_length is not None and max_length <= tokenizer.num_special_tokens_to_add():
            raise CamoError(f"{flag('max_length', max_length)} leaves no room for the text beside the special tokens.")
        default = limit if limit < _UNSET_LENGTH else _USUAL_LENGTH
        self.max_length = min(limit, max_length or default)

    def _tokenize(self, texts: list[str], length: int) -> list[list[int]]:
        if not texts:
            return []
        options = {"return_attention_mask": False, "return_token_type_ids": False, "split_special_tokens": True}
        texts = [well_formed(text) for text in texts]
        return self._tokenizer(texts, truncation=True, max_length=length, **options)["input_ids"]

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        rows = []
        for start in range(0, len(texts), _TOKENIZER_BATCH):
            rows += self._tokenize(list(texts[start : start + _TOKENIZER_BATCH]), self.max_length)
        return [self.special_tokens.repair(row) for row in rows]

    def truncated(self, texts: Sequence[str], rows: Sequence[list[int]]) -> NDArray[np.bool_]:
        """Tells which texts were cut short. A row of the full length may have been, so it is tokenized again."""
        full = np.array([len(row) == self.max_length for row in rows], bool)
        longer = self._tokenize([texts[place] for place in np.flatnonzero(full).tolist()], self.max_length + 1)
        full[full] = [len(row) > self.max_length for row in longer]
        return full

    def pad(self, rows: Sequence[list[int]]) -> dict[str, torch.Tensor]:
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        if self._pads_left:
            mask = mask[:, ::-1]
        ids = np.full(mask.shape, self.special_tokens.pad, np.int64)
        ids[mask] = np.concatenate(rows)
        return {"input_ids": torch.from_numpy(ids), "attention_mask": torch.from_numpy(mask.astype(np.int64))}


def token_batches(lengths: NDArray[np.int64], tokens: int) -> Iterator[NDArray[np.int64]]:
    """Groups the rows, longest first, into batches of at most about `tokens`, and yields the places of each batch.

    A batch ends early where the next rows are so much shorter that they would be mostly padding.
    """
    order = np.argsort(-lengths, kind="stable")
    ascending = np.sort(lengths).astype(float)
    start = 0
    while start < len(order):
        longest = lengths[order[start]]
        too_short = np.searchsorted(ascending, longest * _ALIKE_LENGTHS)
        alike = len(order) - too_short - start
        fewest = int(tokens * _SMALLEST_BATCH) // longest
        most = tokens // longest
        size = max(1, min(most, max(alike, fewest)))
        yield order[start : start + size]
        start += size

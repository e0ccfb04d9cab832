"""BERT's classifier reads only the first token of its last layer, so most of that layer's work can be skipped."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from transformers import MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING

_BUILT_LIKE_BERT = ("bert", "camembert", "electra", "roberta", "xlm-roberta")


def _first_tokens(module: Any, states: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(one[:, :1] for one in states)


def first_token_only(model: Any) -> AbstractContextManager[Any]:
    """Within it, the logits and their gradients are as ever. It only acts on stock models of that family."""
    config = model.config
    if config.model_type not in _BUILT_LIKE_BERT or config.chunk_size_feed_forward:
        return nullcontext()
    if type(model) is not MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING.get(type(config), None):
        return nullcontext()
    # From here on, each token is worked on alone.
    return model.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(_first_tokens)

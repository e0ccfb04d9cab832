"""Transformers classifiers. Importing this imports torch."""

from camo_datasets.models.classifier import Classifier
from camo_datasets.models.encoding import Encoder, token_batches
from camo_datasets.models.loading import load_classifier, load_for_training, load_tokenizer
from camo_datasets.models.precision import Exact, best_device, fast_dtype, in_32_bits, needs_32_bits

__all__ = [
    "Classifier",
    "Encoder",
    "Exact",
    "best_device",
    "fast_dtype",
    "in_32_bits",
    "load_classifier",
    "load_for_training",
    "load_tokenizer",
    "needs_32_bits",
    "token_batches",
]

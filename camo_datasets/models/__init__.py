"""Transformers classifiers. Importing this imports torch."""

from camo_datasets.models.classifier import Classifier
from camo_datasets.models.devices import best_device, fast_dtype
from camo_datasets.models.encoding import Encoder, token_batches
from camo_datasets.models.loading import load_classifier, load_for_training, load_tokenizer

__all__ = [
    "Classifier",
    "Encoder",
    "best_device",
    "fast_dtype",
    "load_classifier",
    "load_for_training",
    "load_tokenizer",
    "token_batches",
]

"""How much likelier a word is after its neighbours than on its own."""

import math
from collections.abc import Container, Sequence
from functools import cache
from typing import Any

from camo_datasets.restore.settings import SETTINGS

START = "<s>"

_MODELS = {"en": "en-us/en-us.lm.bin"}  # The trigram models that pocketsphinx ships.
_TO_LOG10 = math.log10(1.0001)  # It counts in powers of 1.0001.
_UNKNOWN = -(10**8)  # It gives less than this for a word that it lacks.


@cache
def _trigrams(lang: str) -> Any:
    if lang not in _MODELS:
        return None
    import pocketsphinx

    return pocketsphinx.NGramModel.readfile(pocketsphinx.get_model_path(_MODELS[lang])).prob


def has_dictionary(lang: str) -> bool:
    return lang in _MODELS


def in_dictionary(word: str, lang: str) -> bool | None:
    """Whether the trigram model has the word, or None if the language has no model.

    The model serves as a dictionary, since unlike the word lists it has few misspellings.
    """
    return _trigrams(lang)([word]) > _UNKNOWN if lang in _MODELS else None


def context_gain(
    before: Sequence[str], words: Sequence[str], after: Sequence[str], lang: str, pairs: Container[tuple[str, str]]
) -> float:
    """The log10 of how much better `words` and what follows them fit here than anywhere. `pairs` are the user's."""
    sequence = [*before, *words, *after]
    gain = 0.0
    probability = _trigrams(lang)
    for place in range(len(before), len(sequence)):
        word = sequence[place]
        previous = sequence[place - 1]
        if probability and (alone := probability([word])) > _UNKNOWN:
            history = sequence[max(0, place - 2) : place]
            gain += (probability([word, *reversed(history)]) - alone) * _TO_LOG10
        if pairs and (previous, word) in pairs:
            gain += SETTINGS.preferred_pair_gain
    return gain

"""How much a spelling looks like a word of the language, from the runs of letters in its common words."""

import math
from collections import Counter
from functools import cache
from itertools import islice

from camo_datasets.engine.languages import common_words

_WORDS_COUNTED = 15_000
_SMOOTHING = 0.05
_LETTERS = 40  # About as many as may follow any two.


def _trigrams(word: str) -> list[str]:
    padded = f"  {word} "
    return [padded[at : at + 3] for at in range(len(padded) - 2)]


@cache
def _counts(lang: str) -> tuple[Counter[str], Counter[str]]:
    trigrams: Counter[str] = Counter()
    for word in islice(filter(str.isalpha, common_words(lang)), _WORDS_COUNTED):
        trigrams.update(_trigrams(word))
    bigrams: Counter[str] = Counter()
    for trigram, count in trigrams.items():
        bigrams[trigram[:2]] += count
    return trigrams, bigrams


def surprise(word: str, lang: str) -> float:
    """The mean cost of a letter after the two before it, in powers of ten: about 0.9 for a word, and 2 for noise."""
    trigrams, bigrams = _counts(lang)
    shares = [(trigrams[one] + _SMOOTHING) / (bigrams[one[:2]] + _SMOOTHING * _LETTERS) for one in _trigrams(word)]
    return -sum(map(math.log10, shares)) / len(shares)

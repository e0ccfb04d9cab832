"""What the engine knows of each language: its stop words and its syllables."""

from functools import cache

import pyphen
from yake_rust import Yake

from camo_datasets.errors import unknown

_HYPHENATION = {"en": "en_US", "es": "es", "fr": "fr", "de": "de_DE", "it": "it_IT", "pt": "pt_PT"}
LANGUAGES = tuple(_HYPHENATION)

_LONGEST_WORD = 64


def check_language(lang: str) -> str:
    if lang not in LANGUAGES:
        raise unknown("language (lang)", lang, LANGUAGES)
    return lang


@cache
def stop_words(lang: str) -> frozenset[str]:
    return frozenset(Yake(language=lang).stopwords)


@cache
def _hyphenator(lang: str) -> pyphen.HyphDict:
    return pyphen.HyphDict(pyphen.LANGUAGES[_HYPHENATION[lang]])


def syllable_breaks(word: str, lang: str) -> tuple[int, ...]:
    """The hyphenation points of a word, at least two letters from either end."""
    if not 4 <= len(word) <= _LONGEST_WORD:
        return ()
    hyphenator = _hyphenator(lang)
    points = hyphenator.positions(word)
    hyphenator.cache.clear()  # Pyphen would keep every word for ever.
    return tuple(int(point) for point in points if 2 <= point <= len(word) - 2)

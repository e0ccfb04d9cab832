"""Reads wordfreq's lists, and folds and groups their words."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from anyascii import anyascii

from camo_datasets.engine.memo import Memo


def listed(lang: str, size: str = "best") -> Iterator[tuple[float, list[str]]]:
    """The words of a language in groups of equal cost, the likeliest first."""
    import wordfreq

    # Read past wordfreq's cache, which would hold every list for ever.
    for centibels, words in enumerate(wordfreq.read_cBpack(wordfreq.available_languages(size)[lang])):
        yield centibels / 100, words


def grouped(keys: Iterable[str], words: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The words under each key, in their order. The garbage collector passes over tuples of strings, unlike lists."""
    groups = defaultdict(list)
    for key, word in zip(keys, words, strict=True):
        groups[key].append(word)
    return {key: tuple(own) for key, own in groups.items()}


def _base_letter(char: str) -> str:
    base = unicodedata.normalize("NFD", char)[0]
    is_latin = unicodedata.name(base, "").startswith("LATIN")
    return anyascii(base) if is_latin and len(anyascii(base)) == 1 else base


_base_letters = Memo(_base_letter)


def fold(word: str) -> str:
    """A normalized word without its accents. Words are searched for in this form."""
    return word if word.isascii() else "".join(map(_base_letters.__getitem__, word))

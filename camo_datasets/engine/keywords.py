"""Which words to camouflage: YAKE's keywords, random words, or the user's list."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from typing import Protocol

from camo_datasets.engine import yake
from camo_datasets.engine.memo import Memo
from camo_datasets.engine.techniques import Random, sample
from camo_datasets.engine.words import Token, blank_links, has_latin_letter, split_words
from camo_datasets.errors import CamoError, unknown

Occurrence = tuple[int, int, str]  # Start, end, and the word with its accents composed.


class Chooser(Protocol):
    def choose(self, text: str, random: Random) -> list[Occurrence]:
        """The occurrences to camouflage, in order."""


def _occurrences(parts: list[str], tokens: list[Token], *, keywords_only: bool) -> list[Occurrence]:
    starts = list(accumulate(map(len, parts)))[:-1:2]
    wanted = 3 if keywords_only else 0
    return [(at + token[1], at + token[2], token[0]) for at, token in zip(starts, tokens, strict=True) if token[wanted]]


def find_words(text: str, lang: str) -> list[Occurrence]:
    """Every word that can be camouflaged."""
    return _occurrences(*split_words(text, lang), keywords_only=False)


class _Found:
    """A text's keywords. They are ranked only if a level wants fewer than there are."""

    __slots__ = ("occurrences", "ranks")

    def __init__(self, _text: str) -> None:
        self.occurrences: list[Occurrence] | None = None
        self.ranks: list[int] | None = None


@cache
def _found(lang: str) -> Memo[_Found]:
    """Shared by all levels and epochs. It holds about 40,000 tweets, in under 100 MB."""
    return Memo(_Found, characters=6_000_000)


def forget_keywords() -> None:
    _found.cache_clear()


class _Yake:
    def __init__(self, lang: str, top: int) -> None:
        self._lang, self._top = lang, top

    def choose(self, text: str, random: Random) -> list[Occurrence]:
        found, top, split = _found(self._lang)[text], self._top, None
        if found.occurrences is None:
            split = split_words(text, self._lang)
            found.occurrences = _occurrences(*split, keywords_only=True)
        if len(found.occurrences) <= top:
            return found.occurrences
        if found.ranks is None:
            parts, tokens = split or split_words(text, self._lang)
            keywords = [token[3] for token in tokens if token[3]]
            if len(set(keywords)) <= top and split:
                return found.occurrences
            ranked = yake.rank(parts, tokens)
            found.ranks = list(map(dict(zip(ranked, range(len(ranked)), strict=True)).__getitem__, keywords))
        return [word for word, rank in zip(found.occurrences, found.ranks, strict=True) if rank < top]


class _RandomWords:
    def __init__(self, lang: str, top: int) -> None:
        self._lang, self._top = lang, top

    def choose(self, text: str, random: Random) -> list[Occurrence]:
        occurrences = find_words(text, self._lang)
        words = [occurrence[2].lower() for occurrence in occurrences]
        distinct = list(dict.fromkeys(words))
        chosen = set(sample(distinct, self._top, random))
        return [occurrence for occurrence, word in zip(occurrences, words, strict=True) if word in chosen]


class _ShareOfWords:
    """A share of the text's words: YAKE's keywords first and then the longest others, or words at random."""

    def __init__(self, lang: str, ratio: float, *, by_yake: bool) -> None:
        self._lang, self._ratio, self._by_yake = lang, ratio, by_yake

    def choose(self, text: str, random: Random) -> list[Occurrence]:
        parts, tokens = split_words(text, self._lang)
        words = _occurrences(parts, tokens, keywords_only=False)
        count = max(1, round(self._ratio * len(tokens)))
        if not self._by_yake:
            return sorted(sample(words, count, random))
        ranks = {keyword: rank for rank, keyword in enumerate(yake.rank(parts, tokens))}
        words.sort(key=lambda word: (ranks.get(word[2].lower(), len(ranks)), -len(word[2])))
        return sorted(words[:count])


class _Listed:
    def __init__(self, words: Iterable[str]) -> None:
        words = list(words)
        if not words or not all(isinstance(word, str) and word.strip() for word in words):
            raise CamoError('keywords must be "yake", "random" or a list of one or more words.')
        forms = {unicodedata.normalize(form, word.strip()) for word in words for form in ("NFC", "NFD")}
        longest_first = "|".join(map(re.escape, sorted(forms, key=lambda form: (-len(form), form))))
        self._pattern = re.compile(rf"(?<![^\W_]|[\u0300-\u036f])(?:{longest_first})(?![^\W_]|[\u0300-\u036f])", re.I)

    def choose(self, text: str, random: Random) -> list[Occurrence]:
        matches = self._pattern.finditer(blank_links(text))
        return [(*m.span(), unicodedata.normalize("NFC", m[0])) for m in matches if has_latin_letter(m[0])]


def make_chooser(keywords: str | Iterable[str], lang: str, top: int, word_ratio: float | None) -> Chooser:
    if word_ratio is not None and not (isinstance(keywords, str) and 0 < word_ratio <= 1):
        raise CamoError('word_ratio must be above 0 and at most 1, with keywords="yake" or "random".')
    if not isinstance(keywords, str):
        return _Listed(keywords if isinstance(keywords, Iterable) else ())
    if keywords not in ("yake", "random"):
        raise unknown("keywords option (or pass a list of words)", keywords, ("yake", "random"))
    if word_ratio is not None:
        return _ShareOfWords(lang, word_ratio, by_yake=keywords == "yake")
    return _Yake(lang, top) if keywords == "yake" else _RandomWords(lang, top)

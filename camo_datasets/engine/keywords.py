"""Which words to camouflage: YAKE's keywords, random words, or the user's list."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import accumulate, compress, count, islice
from operator import itemgetter
from typing import Protocol

from camo_datasets.engine import yake
from camo_datasets.engine.memo import Memo
from camo_datasets.engine.techniques import Random, sample
from camo_datasets.engine.words import Token, blank_links, has_latin_letter, split_words

Occurrence = tuple[int, int, str]  # Start, end, and the word with its accents composed.


class Chooser(Protocol):
    def choose(self, text: str, random: Random) -> list[Occurrence]:
        """The occurrences to camouflage, in order."""


_word, _keyword, _lower = (itemgetter(Token._fields.index(name)) for name in ("word", "keyword", "lower"))


def _occurrences(parts: list[str], tokens: list[Token], wanted: Iterable[object]) -> list[Occurrence]:
    """Of the tokens for which `wanted` is true."""
    starts = islice(accumulate(map(len, parts)), 0, None, 2)
    found = compress(zip(starts, tokens, strict=False), wanted)
    return [(start + token.start, start + token.end, token.word) for start, token in found]


def find_words(text: str, lang: str) -> list[Occurrence]:
    """Every word that can be camouflaged."""
    parts, tokens = split_words(text, lang)
    return _occurrences(parts, tokens, map(_word, tokens))


class _Found:
    """A text's keywords. They are ranked only once a level wants fewer than there are."""

    __slots__ = ("count", "occurrences", "ranks")

    def __init__(self, _text: str) -> None:
        self.count = -1  # Of distinct keywords, once the text has been read.
        self.occurrences: list[Occurrence] = []
        self.ranks: list[int] = []


@cache
def _found(lang: str) -> Memo[_Found]:
    """Shared by all levels and epochs. It holds about 40,000 tweets, in under 100 MB."""
    return Memo(_Found, characters=6_000_000)


class _Yake:
    def __init__(self, lang: str, top: int) -> None:
        self._lang, self._top = lang, top

    def choose(self, text: str, random: Random) -> list[Occurrence]:
        found, top = _found(self._lang)[text], self._top
        if found.count < 0 or (found.count > top and not found.ranks):
            parts, tokens = split_words(text, self._lang)
            keywords = list(filter(None, map(_keyword, tokens)))
            found.occurrences = _occurrences(parts, tokens, map(_keyword, tokens))
            found.count = len(set(keywords))
            if found.count > top:
                found.ranks = list(map(dict(zip(yake.rank(parts, tokens), count())).__getitem__, keywords))
        if found.count <= top:
            return found.occurrences
        return list(compress(found.occurrences, map(top.__gt__, found.ranks)))


class _RandomWords:
    def __init__(self, lang: str, top: int) -> None:
        self._lang, self._top = lang, top

    def choose(self, text: str, random: Random) -> list[Occurrence]:
        parts, tokens = split_words(text, self._lang)
        words = list(map(_lower, tokens))
        chosen = set(sample(dict.fromkeys(filter(None, words)), self._top, random))
        return _occurrences(parts, tokens, map(chosen.__contains__, words))


class _ShareOfWords:
    """A share of the text's words: YAKE's keywords first and then the longest others, or words at random."""

    def __init__(self, lang: str, ratio: float, *, by_yake: bool) -> None:
        self._lang, self._ratio, self._by_yake = lang, ratio, by_yake

    def choose(self, text: str, random: Random) -> list[Occurrence]:
        parts, tokens = split_words(text, self._lang)
        words = _occurrences(parts, tokens, map(_word, tokens))
        wanted = max(1, round(self._ratio * len(tokens)))
        if not self._by_yake:
            return sorted(sample(words, wanted, random))
        ranks = {keyword: rank for rank, keyword in enumerate(yake.rank(parts, tokens))}
        words.sort(key=lambda word: (ranks.get(word[2].lower(), len(ranks)), -len(word[2])))
        return sorted(words[:wanted])


class _Listed:
    def __init__(self, words: Iterable[str]) -> None:
        forms = {unicodedata.normalize(form, word.strip()) for word in words for form in ("NFC", "NFD")}
        longest_first = "|".join(map(re.escape, sorted(forms, key=lambda form: (-len(form), form))))
        self._pattern = re.compile(rf"(?<![^\W_]|[\u0300-\u036f])(?:{longest_first})(?![^\W_]|[\u0300-\u036f])", re.I)

    def choose(self, text: str, random: Random) -> list[Occurrence]:
        matches = self._pattern.finditer(blank_links(text))
        return [(*m.span(), unicodedata.normalize("NFC", m[0])) for m in matches if has_latin_letter(m[0])]


def make_chooser(keywords: str | Iterable[str], lang: str, top: int, word_ratio: float | None) -> Chooser:
    if not isinstance(keywords, str):
        return _Listed(keywords)
    if word_ratio is not None:
        return _ShareOfWords(lang, word_ratio, by_yake=keywords == "yake")
    return _Yake(lang, top) if keywords == "yake" else _RandomWords(lang, top)

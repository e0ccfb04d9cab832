"""Which words to camouflage: YAKE's keywords, random words, or the user's list."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import accumulate, compress
from typing import NamedTuple

from camo_datasets.engine import yake
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.languages import get_language
from camo_datasets.engine.memo import Memo
from camo_datasets.engine.techniques import Random, sample
from camo_datasets.engine.words import Token, blank_links, split_words

Occurrence = tuple[int, int, str]  # Start, end, and the word with its accents composed.
Chooser = Callable[[str, Random], Iterable[Occurrence]]  # Gives the occurrences to camouflage, in order.

_CACHED_CHARACTERS = 3_000_000  # About 20,000 tweets, in under 50 MB.
_LETTER = r"[^\W_]|[\u0300-\u036f]"


def make_chooser(config: CamouflageConfig, top: int) -> Chooser:
    if not isinstance(config.keywords, str):
        forms = {unicodedata.normalize(form, word.strip()) for word in config.keywords for form in ("NFC", "NFD")}
        longest_first = "|".join(map(re.escape, sorted(forms, key=lambda form: (-len(form), form))))
        return partial(
            _listed_words, config.lang, re.compile(rf"(?<!{_LETTER})(?:{longest_first})(?!{_LETTER})", re.IGNORECASE)
        )
    if config.word_ratio is not None:
        return partial(_share_of_words, config.lang, config.word_ratio, config.keywords == "yake")
    return partial(_top_keywords if config.keywords == "yake" else _random_words, config.lang, top)


def _occurrences(parts: list[str], tokens: list[Token], *, keywords_only: bool = False) -> list[Occurrence]:
    starts = list(accumulate(map(len, parts)))[::2]  # The parts are gaps and tokens in turn.
    return [
        (start + token.start, start + token.end, token.word)
        for start, token in zip(starts, tokens, strict=False)
        if (token.keyword if keywords_only else token.word)
    ]


def find_words(text: str, lang: str) -> list[Occurrence]:
    """Every word that can be camouflaged."""
    return _occurrences(*split_words(text, lang))


class _Keywords(NamedTuple):
    """The occurrences of a text's keywords, as columns: a record for each would keep the garbage collector busy."""

    starts: Sequence[int]
    ends: Sequence[int]
    words: Sequence[str]
    distinct: int
    ranks: Sequence[int]  # Empty until a level wants fewer keywords than there are, since ranking is most of the work.


@cache
def _known_keywords(lang: str) -> Memo[_Keywords | None]:
    """By text. All levels and epochs share it."""
    return Memo(lambda text: None, _CACHED_CHARACTERS)


def _find_keywords(text: str, lang: str, top: int) -> _Keywords:
    parts, tokens = split_words(text, lang)
    keywords = [token.keyword for token in tokens if token.keyword]
    if not keywords:
        return _Keywords((), (), (), 0, ())
    distinct, ranks = len(set(keywords)), []
    if distinct > top:
        rank_of = {word: rank for rank, word in enumerate(yake.rank(parts, tokens))}
        ranks = [rank_of[word] for word in keywords]
    starts, ends, words = zip(*_occurrences(parts, tokens, keywords_only=True), strict=True)
    return _Keywords(starts, ends, words, distinct, tuple(ranks))


def _top_keywords(lang: str, top: int, text: str, random: Random) -> Iterable[Occurrence]:
    known = _known_keywords(lang)
    found = known[text]
    if found is None or (found.distinct > top and not found.ranks):
        found = known[text] = _find_keywords(text, lang, top)
    occurrences = zip(found.starts, found.ends, found.words, strict=True)
    return occurrences if found.distinct <= top else compress(occurrences, [rank < top for rank in found.ranks])


def _random_words(lang: str, top: int, text: str, random: Random) -> list[Occurrence]:
    words = find_words(text, lang)
    chosen = set(sample(dict.fromkeys(word.lower() for _, _, word in words), top, random))
    return [(start, end, word) for start, end, word in words if word.lower() in chosen]


def _share_of_words(lang: str, ratio: float, by_yake: bool, text: str, random: Random) -> list[Occurrence]:
    """YAKE's keywords first and then the longest other words, or else words at random."""
    parts, tokens = split_words(text, lang)
    words, wanted = _occurrences(parts, tokens), max(1, round(ratio * len(tokens)))
    if not by_yake:
        return sorted(sample(words, wanted, random))
    ranks = {keyword: rank for rank, keyword in enumerate(yake.rank(parts, tokens))}
    words.sort(key=lambda word: (ranks.get(word[2].lower(), len(ranks)), -len(word[2])))
    return sorted(words[:wanted])


def _listed_words(lang: str, pattern: re.Pattern[str], text: str, random: Random) -> list[Occurrence]:
    matches = (match for match in pattern.finditer(blank_links(text)) if get_language(lang).has_letter(match[0]))
    return [(*match.span(), unicodedata.normalize("NFC", match[0])) for match in matches]

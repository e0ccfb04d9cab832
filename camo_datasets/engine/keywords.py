"""Which words to camouflage: YAKE's keywords, random words, or the user's list."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import accumulate, compress

from camo_datasets.engine import yake
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.languages import get_language
from camo_datasets.engine.memo import Memo
from camo_datasets.engine.techniques import Random, sample
from camo_datasets.engine.words import Token, blank_links, split_words

# An occurrence is a word's start, its end, and the word itself with its accents composed.
Occurrence = tuple[int, int, str]
# A chooser gives the occurrences to camouflage, in the text's order.
Chooser = Callable[[str, Random], Iterable[Occurrence]]

_CACHED_CHARACTERS = 3_000_000  # This holds about 20,000 tweets, in under 50 MB.
_LETTER = r"[^\W_]|[\u0300-\u036f]"


def make_chooser(config: CamouflageConfig, top: int) -> Chooser:
    """Returns the chooser that the settings ask for. `top` is the level's number of keywords."""
    if not isinstance(config.keywords, str):
        return partial(_listed_words, config.lang, _pattern_for(config.keywords))
    by_yake = config.keywords == "yake"
    if config.word_ratio is not None:
        return partial(_share_of_words, config.lang, config.word_ratio, by_yake)
    return partial(_top_keywords if by_yake else _random_words, config.lang, top)


def _pattern_for(words: Sequence[str]) -> re.Pattern[str]:
    """Matches any of the words whole, whether its accents are composed or not. The longest one wins."""
    forms = {unicodedata.normalize(form, word.strip()) for word in words for form in ("NFC", "NFD")}
    longest_first = sorted(forms, key=lambda form: (-len(form), form))
    alternatives = "|".join(map(re.escape, longest_first))
    return re.compile(rf"(?<!{_LETTER})(?:{alternatives})(?!{_LETTER})", re.IGNORECASE)


def _token_starts(parts: list[str]) -> list[int]:
    """The parts are gaps and tokens in turn, so each token starts where a gap ends."""
    return list(accumulate(map(len, parts)))[:-1:2]


def _occurrences(parts: list[str], tokens: list[Token]) -> list[Occurrence]:
    placed = zip(_token_starts(parts), tokens, strict=True)
    return [(start + token.start, start + token.end, token.word) for start, token in placed if token.word]


def find_words(text: str, lang: str) -> list[Occurrence]:
    """Returns every word that can be camouflaged."""
    return _occurrences(*split_words(text, lang))


# These are the starts, the ends, the words and the ranks of a text's keywords, and then how many of them are distinct.
# Ranking is most of the work, so the ranks stay empty until a level wants fewer keywords than there are. The cache
# holds a great many of these, so they are flat and plain tuples, which the garbage collector soon stops watching.
_Keywords = tuple[tuple[int, ...], tuple[int, ...], tuple[str, ...], tuple[int, ...], int]


@cache
def _known_keywords(lang: str) -> Memo[_Keywords | None]:
    """Returns the cache of each text's keywords, which all levels and epochs share."""
    return Memo(lambda text: None, _CACHED_CHARACTERS)


def _find_keywords(text: str, lang: str, top: int) -> _Keywords:
    parts, tokens = split_words(text, lang)
    starts = []
    ends = []
    words = []
    keywords = []
    for start, token in zip(_token_starts(parts), tokens, strict=True):
        if token.keyword:
            starts.append(start + token.start)
            ends.append(start + token.end)
            words.append(token.word)
            keywords.append(token.keyword)
    distinct = len(set(keywords))
    ranks: tuple[int, ...] = ()
    if distinct > top:
        rank_of = _ranks(parts, tokens)
        ranks = tuple(map(rank_of.__getitem__, keywords))
    return tuple(starts), tuple(ends), tuple(words), ranks, distinct


def _ranks(parts: list[str], tokens: list[Token]) -> dict[str, int]:
    return {keyword: rank for rank, keyword in enumerate(yake.rank(parts, tokens))}


def _top_keywords(lang: str, top: int, text: str, random: Random) -> Iterable[Occurrence]:
    known = _known_keywords(lang)
    if found := known[text]:
        *_, ranks, distinct = found
    if not found or (distinct > top and not ranks):
        found = _find_keywords(text, lang, top)
        known[text] = found
    starts, ends, words, ranks, distinct = found
    occurrences = zip(starts, ends, words, strict=True)
    if distinct <= top:
        return occurrences
    return compress(occurrences, [rank < top for rank in ranks])


def _random_words(lang: str, top: int, text: str, random: Random) -> list[Occurrence]:
    words = find_words(text, lang)
    distinct = dict.fromkeys(word.lower() for _, _, word in words)
    chosen = set(sample(distinct, top, random))
    return [(start, end, word) for start, end, word in words if word.lower() in chosen]


def _share_of_words(lang: str, ratio: float, by_yake: bool, text: str, random: Random) -> list[Occurrence]:
    """Takes YAKE's keywords first and then the longest other words, or else takes words at random."""
    parts, tokens = split_words(text, lang)
    words = _occurrences(parts, tokens)
    wanted = max(1, round(ratio * len(tokens)))
    if not by_yake:
        return sorted(sample(words, wanted, random))
    rank_of = _ranks(parts, tokens)

    def priority(occurrence: Occurrence) -> tuple[int, int]:
        _, _, word = occurrence
        return rank_of.get(word.lower(), len(rank_of)), -len(word)

    words.sort(key=priority)
    return sorted(words[:wanted])


def _listed_words(lang: str, pattern: re.Pattern[str], text: str, random: Random) -> list[Occurrence]:
    has_letter = get_language(lang).has_letter
    matches = [match for match in pattern.finditer(blank_links(text)) if has_letter(match[0])]
    return [(match.start(), match.end(), unicodedata.normalize("NFC", match[0])) for match in matches]

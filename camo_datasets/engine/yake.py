"""YAKE (Campos et al. 2020) for single words, which is all that the paper uses.

YAKE ranks a term higher if it is frequent, comes early, is in many sentences, has capitals, and has few different
neighbours. The order of the arithmetic here decides ties, and so the rows of the named configs.
"""

import re
from collections import Counter
from math import log, sqrt
from operator import mul

from camo_datasets.engine.memo import Memo
from camo_datasets.engine.words import ACRONYM, CAPITALISED, UNCASED, Token, split_words

_SENTENCE_END = re.compile(r"(?<!\s)[.!?‼‽⁇⁈⁉。]['’\"”]?[\])]*\s|\n\n").search
_SYMBOLS = re.compile(r"[^\s!-~]+").findall
_ABBREVIATIONS = frozenset("approx capt col dr e.g fig gen i.e mr mrs ms mt no prof sgt sr st u.k u.s vol vs".split())
_CONTINUATIONS = frozenset("and are between by from has into is of or than that through via was were with".split())

# These are the kinds of gap between two tokens. Tokens are neighbours only across a space.
_SPACE = 0
_BREAK = 1
_SENTENCE = 2


def _kind_of_gap(gap: str) -> int:
    if _SENTENCE_END(gap):
        return _SENTENCE
    return _SPACE if gap.isspace() else _BREAK


_gap_kinds = Memo(_kind_of_gap, characters=200_000)

# For one term, these are the sentence and the casing of each occurrence, and its left and its right neighbours.
_TermStats = tuple[list[int], list[int], list[str], list[str]]


def _is_abbreviation(before: str, after: str) -> bool:
    """Whether the full stop between two tokens leaves the sentence open."""
    if before.lower() in _ABBREVIATIONS:
        return True
    is_initial = len(before) == 1 and before.isupper()
    return is_initial or (len(before) <= 2 and before.isalpha() and after.islower())


def _observe(parts: list[str], tokens: list[Token]) -> tuple[dict[str, _TermStats], dict[str, int], int]:
    """Returns the statistics of each keyword's term, the count of every term, and the number of sentences."""
    stats_of: dict[str, _TermStats] = {token.term: ([], [], [], []) for token in tokens if token.keyword}
    counts: dict[str, int] = {}
    sentence = 0
    opens_sentence = not parts[0].strip()
    left_term = ""
    # These are the right neighbours of the token before, if its term is a keyword's.
    rights_of_left: list[str] | None = None
    place = 0  # This is the index in `parts` of the gap before the token.
    for token in tokens:
        gap = parts[place]
        kind = _gap_kinds[gap] if gap != " " and place else _SPACE
        if kind != _SPACE and not (gap == ". " and _is_abbreviation(parts[place - 1], token.word)):
            if kind == _SENTENCE and token.word not in _CONTINUATIONS:
                sentence += 1
                opens_sentence = gap[-1].isspace()
            left_term = ""
            rights_of_left = None
        term = token.term
        counts[term] = counts[term] + 1 if term in counts else 1
        if rights_of_left is not None and token.is_word:
            rights_of_left.append(term)
        rights_of_left = None
        if term in stats_of:
            sentences, casings, lefts, rights_of_left = stats_of[term]
            sentences.append(sentence)
            casings.append(UNCASED if opens_sentence and token.casing == CAPITALISED else token.casing)
            if left_term:
                lefts.append(left_term)
        left_term = term if token.is_word else ""
        opens_sentence = False
        place += 2
    return stats_of, counts, sentence + 1


def _variety(neighbours: list[str]) -> float:
    """Returns the share of a term's neighbours that are distinct."""
    return len(set(neighbours)) / len(neighbours) if neighbours else 0


def _most_symbols(parts: list[str]) -> int:
    """Counts the commonest run of symbols, such as an emoji or a dash. YAKE takes each for a term."""
    gaps = " ".join(parts[::2])
    if gaps.isascii():
        return 0
    return max(Counter(_SYMBOLS(gaps)).values(), default=0)


def _typical(counts: list[int]) -> float:
    """Returns the mean plus the standard deviation."""
    total = sum(counts)
    squares = sum(map(mul, counts, counts))
    return (total + sqrt(len(counts) * squares - total * total)) / len(counts)


def rank(parts: list[str], tokens: list[Token]) -> list[str]:
    """Returns the keywords of a text that `split_words` has split, in lower case, with the most important first."""
    stats_of, counts, sentence_count = _observe(parts, tokens)
    if not stats_of:
        return []
    content_terms = {token.term for token in tokens if token.is_content}
    typical_count = _typical([counts[term] for term in content_terms])
    highest_count = max(max(counts.values()), _most_symbols(parts))
    weights = {}
    for term, (sentences, casings, lefts, rights) in stats_of.items():
        middle: float
        variety: float
        capitals: float
        count = len(sentences)
        if count == 1:  # Most terms occur once, and this gives the same result in a fraction of the time.
            spread = 1
            middle = sentences[0]
            variety = len(lefts) + len(rights)
            capitals = casings[0] != UNCASED
        else:
            distinct = list(dict.fromkeys(sentences))
            spread = len(distinct)
            middle = (distinct[spread // 2] + distinct[(spread - 1) // 2]) / 2
            variety = _variety(lefts) + _variety(rights)
            capitals = max(casings.count(CAPITALISED), casings.count(ACRONYM)) / (1 + log(count))
        relatedness = 1 + variety * count / highest_count
        importance = capitals + (count / typical_count + spread / sentence_count) / relatedness
        weights[term] = 1 + importance / (log(log(3 + middle)) * relatedness)

    # YAKE's score is the inverse of this sum over a keyword's occurrences.
    totals: dict[str, float] = {}
    for token in tokens:
        if keyword := token.keyword:
            totals[keyword] = totals.get(keyword, 0) + weights[token.term]
    return sorted(totals, key=totals.__getitem__, reverse=True)


def rank_keywords(text: str, lang: str = "en") -> list[str]:
    """Returns a text's keywords in lower case, with the most important first."""
    return rank(*split_words(text, lang))

"""YAKE (Campos et al. 2020) for single words, which is all that the paper uses."""

import re
from collections import Counter
from math import log, sqrt

from camo_datasets.engine.memo import Memo
from camo_datasets.engine.words import Token, split_words

_SENTENCE_END = re.compile(r"(?<!\s)[.!?‼‽⁇⁈⁉。]['’\"”]?[\])]*\s|\n\n").search
_SYMBOLS = re.compile(r"[^\s!-~]+").findall
_ABBREVIATIONS = frozenset("approx capt col dr e.g fig gen i.e mr mrs ms mt no prof sgt sr st u.k u.s vol vs".split())
_CONTINUATIONS = frozenset("and are between by from has into is of or than that through via was were with".split())

_SPACE, _BREAK, _SENTENCE = range(3)
_gaps = Memo(lambda gap: _SENTENCE if _SENTENCE_END(gap) else _SPACE if gap.isspace() else _BREAK, characters=200_000)

# What is known of a term: the sentence and the casing of each occurrence, and its left and right neighbours.
_TermStats = tuple[list[int], list[int], list[str], list[str]]


def _is_abbreviation(before: str, after: str) -> bool:
    """Whether the full stop between two tokens leaves the sentence open."""
    if before.lower() in _ABBREVIATIONS:
        return True
    is_initial = len(before) == 1 and before.isupper()
    return is_initial or (len(before) <= 2 and before.isalpha() and after.islower())


def _observe(parts: list[str], tokens: list[Token]) -> tuple[dict[str, _TermStats], dict[str, int], int]:
    """The statistics of each keyword's term, the count of every term, and the number of sentences."""
    seen: dict[str, _TermStats] = {token.term: ([], [], [], []) for token in tokens if token.keyword}
    counts: dict[str, int] = {}
    sentence, place, opens_sentence = 0, 0, not parts[0].strip()
    left, left_record = "", None
    for token in tokens:
        gap, term = parts[place], token.term
        kind = _gaps[gap] if gap != " " and place else _SPACE
        if kind != _SPACE and not (gap == ". " and _is_abbreviation(parts[place - 1], token.word)):
            if kind == _SENTENCE and token.word not in _CONTINUATIONS:
                sentence += 1
                opens_sentence = gap[-1].isspace()
            left, left_record = "", None
        counts[term] = counts[term] + 1 if term in counts else 1
        if record := seen.get(term):
            sentences, casings, lefts, _ = record
            sentences.append(sentence)
            casings.append(0 if opens_sentence and token.casing == 1 else token.casing)
            if left:
                lefts.append(left)
        if left_record and token.is_word:
            left_record[3].append(term)
        left, left_record, opens_sentence = term if token.is_word else "", record, False
        place += 2
    return seen, counts, sentence + 1


def _most_symbols(parts: list[str]) -> int:
    """The count of the commonest run of symbols, such as an emoji or a dash. YAKE takes each for a term."""
    gaps = "".join(parts[::2])
    return 0 if gaps.isascii() else max(Counter(_SYMBOLS(" ".join(parts[::2]))).values(), default=0)


def rank(parts: list[str], tokens: list[Token]) -> list[str]:
    """The keywords of a split text, in lower case, the most important first."""
    seen, counts, sentence_count = _observe(parts, tokens)
    if not seen:
        return []
    frequencies = [counts[term] for term in {token.term for token in tokens if token.is_content}]
    size, total = len(frequencies), sum(frequencies)
    typical = (total + sqrt(size * sum([count * count for count in frequencies]) - total * total)) / size
    most = max(max(counts.values()), _most_symbols(parts))
    weights = {}
    for term, (sentences, casings, left, right) in seen.items():
        middle: float
        variety: float
        casing: float
        if (count := len(sentences)) == 1:
            middle, spread, variety, casing = sentences[0], 1, len(left) + len(right), casings[0] > 0
        else:
            sentences = list(dict.fromkeys(sentences))
            spread = len(sentences)
            middle = (sentences[spread // 2] + sentences[(spread - 1) // 2]) / 2
            variety = (len(set(left)) / len(left) if left else 0) + (len(set(right)) / len(right) if right else 0)
            casing = max(casings.count(1), casings.count(2)) / (1 + log(count))
        relatedness = 1 + variety * count / most
        importance = casing + (count / typical + spread / sentence_count) / relatedness
        weights[term] = 1 + importance / (log(log(3 + middle)) * relatedness)

    # YAKE's score is the inverse of this sum over a keyword's occurrences.
    totals: dict[str, float] = {}
    for token in tokens:
        if keyword := token.keyword:
            totals[keyword] = totals.get(keyword, 0) + weights[token.term]
    return sorted(totals, key=totals.__getitem__, reverse=True)


def rank_keywords(text: str, lang: str = "en") -> list[str]:
    """A text's keywords in lower case, the most important first."""
    return rank(*split_words(text, lang))

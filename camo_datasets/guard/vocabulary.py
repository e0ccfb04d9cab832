"""How familiar a word is, in the guard's languages and in the community's own traffic."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import regex

from camo_datasets.engine.languages import common_words, get_language
from camo_datasets.engine.memo import Memo
from camo_datasets.guard.patterns import LEAST_SHARE, pattern_of
from camo_datasets.restore import Restorer
from camo_datasets.restore.context import in_dictionary
from camo_datasets.restore.letter_model import LetterModel
from camo_datasets.restore.lexicon import foreign_words, normalize
from camo_datasets.restore.word_lists import fold

SENTENCE_MARKS = ".,!?:;\"'()“”‘’…¿¡«»"
TOKEN = re.compile(r"\S+?(?:\.{2,}|…|(?!\S))")  # An ellipsis parts two words, as a space does.
# The words in a token, as its marks, digits and capitals show them: "you", "Total" and "MORON" in "you_TotalMORON1".
parts_of = regex.compile(r"\p{Lu}?[\p{Ll}\p{M}]+|[\p{Lu}\p{M}]+(?!\p{Ll})").finditer

# Unfamiliar words take most of the time. A text is held unread if its distinct ones have more characters than this.
MOST_UNFAMILIAR_CHARACTERS = 12_000

BILLION_ZIPF = 9  # The Zipf scale counts uses in a billion words.

_RARE_ZIPF = 2.3  # About the 70,000 commonest words of English.
_COMMON_ZIPF = 3.3  # About the 20,000 commonest.
_EVERYDAY_ZIPF = 4.5  # About the 2,500 commonest.
_HIGHEST_ZIPF = 8.0
_UNLISTED_ZIPF = 1.0
_LONGEST_WORD = 40
_LONGEST_ENDING = 3  # Letters, as in "-ing".
_HAS_LATIN_OR_DIGIT = re.compile("[A-Za-z0-9]").search
_IS_STRETCHED = re.compile(r"(.)\1\1").search
_WORDS = re.compile(r"[^\W_]+").findall


class Familiarity(NamedTuple):
    """Frequencies are on the Zipf scale: the log10 of a word's uses in a billion words, or 0 if it is unlisted."""

    zipf: float
    foreign_zipf: float  # In the other language that uses it most.
    community_zipf: float
    in_dictionary: bool  # The frequency lists have many misspellings, and the dictionary has few.
    surprise: float  # How unlike a word its letters are. It is 0 for a common word.
    pattern: str  # Its kinds of character. It is empty for a common word.
    pattern_zipf: float  # Of all the traffic's new words of that pattern, or the highest for a word that isn't new.

    @property
    def is_common(self) -> bool:
        return self.zipf >= _COMMON_ZIPF

    @property
    def is_word(self) -> bool:
        """Whether it is surely a word. The rarest entries of the word lists are names and noise."""
        return self.zipf >= _RARE_ZIPF or self.in_dictionary

    @property
    def is_everyday(self) -> bool:
        return self.zipf >= _EVERYDAY_ZIPF


def _zipf(share: float) -> float:
    return max(0.0, BILLION_ZIPF + math.log10(share)) if share else 0.0


@cache
def _letter_model(lang: str) -> LetterModel:
    return LetterModel([fold(word) for word in common_words(lang) if word.isalpha()], get_language(lang).letters)


def _surprise(word: str, lang: str) -> float:
    """The mean cost of its letters, in powers of ten: about 0.8 for a word, and twice that for noise."""
    return _letter_model(lang).cost(fold(word)) / (len(word) + 1)


def core(token: str) -> tuple[int, int]:
    """The span of a token without the punctuation around it."""
    return len(token) - len(token.lstrip(SENTENCE_MARKS)), len(token.rstrip(SENTENCE_MARKS))


def word_of(token: str) -> str:
    """A token as the word lists spell it, without the punctuation around it."""
    return normalize(token.strip(SENTENCE_MARKS))


class Vocabulary:
    """The words that the guard knows.

    Args:
        restorers: One for each language, with that language's word list.
        community: The share of the community's words that each of its own words makes up.
        patterns: The share that its rare words of each pattern make up.
    """

    def __init__(
        self, restorers: Sequence[Restorer], community: Mapping[str, float], patterns: Mapping[str, float]
    ) -> None:
        self.restorers = restorers
        self.community = community
        self._patterns = patterns
        self.insults = frozenset(word for one in restorers for word in get_language(one.lang).insults)
        self.taught = frozenset(spelling for one in restorers for spelling, _ in one.spellings)
        self.familiarity: Memo[Familiarity] = Memo(self._familiarity)  # By token.

    def _familiarity(self, token: str) -> Familiarity:
        word = word_of(token)
        foreign_cost = foreign_words().get(word)
        zipf = _zipf(max(one.frequency(word) for one in self.restorers))
        letters = word.lstrip("#@")[:_LONGEST_WORD]
        pattern = "" if zipf >= _COMMON_ZIPF or not word else pattern_of(word[:_LONGEST_WORD], is_listed=zipf > 0)
        is_new = bool(pattern) and word not in self.community
        return Familiarity(
            pattern=pattern,
            pattern_zipf=_zipf(self._patterns.get(pattern, LEAST_SHARE)) if is_new else _HIGHEST_ZIPF,
            zipf=zipf,
            surprise=0.0 if zipf >= _COMMON_ZIPF else min(_surprise(letters, one.lang) for one in self.restorers),
            foreign_zipf=0.0 if foreign_cost is None else BILLION_ZIPF - foreign_cost,
            community_zipf=_zipf(self.community.get(word, 0)),
            in_dictionary=word.isascii()
            and word.isalpha()
            and any(in_dictionary(word, one.lang) for one in self.restorers),
        )

    def log_share(self, tokens: Iterable[str]) -> float:
        """The log10 of the chance of drawing these words, each on its own."""
        return sum(max(_UNLISTED_ZIPF, self.familiarity[token].zipf) - BILLION_ZIPF for token in tokens)

    def could_be_spelling(self, written: str) -> bool:
        """Whether this could be words spelt correctly, though perhaps too rare for any list."""
        if written.lower() in self.taught:
            return False
        tokens = written.split()
        is_spaced_out = sum(len(word_of(token)) == 1 for token in tokens) > len(tokens) / 2
        return not is_spaced_out and all(map(self._could_be_word, tokens))

    def _could_be_word(self, token: str) -> bool:
        word = word_of(token)
        known = self.familiarity[token]
        if not word.replace("-", "").replace("'", "").isalpha():
            return False
        if _IS_STRETCHED(word):
            return known.is_common
        # Any plain letters may be a word. Accented ones are a word only if some language has it.
        return word.isascii() or known.zipf > 0 or known.foreign_zipf > 0

    def has_insult(self, text: str) -> bool:
        """Whether any of its words is one of the languages' insults, or a rarer form of one."""
        for word in _WORDS(normalize(text)):
            endings = range(1 if self.familiarity[word].is_common and not word.endswith("s") else _LONGEST_ENDING + 1)
            if any(word[: len(word) - ending] in self.insults for ending in endings):
                return True
        return False

    def is_too_much_work(self, text: str) -> bool:
        if len(text) <= MOST_UNFAMILIAR_CHARACTERS:
            return False
        tokens = filter(_HAS_LATIN_OR_DIGIT, set(text.split()))
        return sum(len(token) for token in tokens if not self.familiarity[token].zipf) > MOST_UNFAMILIAR_CHARACTERS

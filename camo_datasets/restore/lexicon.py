"""The words of a language and what each costs. Every cost in this package is a negative log10 probability."""

import math
import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files

from anyascii import anyascii

Vocabulary = tuple[tuple[str, int], ...]

UNLISTED = 99  # The cost of a word in a list that lacks it.
_RAREST_READING = 7.2  # Rarer entries in the word lists are mostly misspellings.
_RAREST_INVERTED = 6.6
_ABUSE_BONUS = 1.2
_PLACEHOLDERS = {"user": 2.5, "url": 3.0}  # What corpora put in place of handles and links.
_HALF_TRUSTED_SIZE = 20_000  # A domain sample of this many words gets half of the greatest weight.
_SPELLING = re.compile(r"(?!.{0,5}(.)\1\1)[a-z]+(?:'[a-z]+)?").fullmatch
_LATIN_LANGUAGES = "ca cs da de en es fi fil fr hu id is it lt lv ms nb nl pl pt ro sh sk sl sv tr vi"
_OTHER_LANGUAGES = "el ru uk"  # Their letters are the ones that pass for Latin.
_SAME_SOUND = str.maketrans("cqzy", "kksi")
_REPEAT = re.compile(r"(.)(?=\1)")
_EASILY_CONFUSED = str.maketrans("lqv", "igu")


def normalize(word: str) -> str:
    """A word as the word lists spell it."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word.casefold()).replace("’", "'")


def unknown_cost(word: str) -> float:
    """The cost of a name or coinage that no list has."""
    return max(8.2, 5.5 + 0.65 * len(word))


def blur(letters: str) -> str:
    """Merge the letters that share their stand-ins."""
    return letters.translate(_EASILY_CONFUSED)


def anagram_key(letters: str) -> str:
    return "".join(sorted(blur(letters)))


def sound(word: str) -> str:
    """A rough key that "stoopid" shares with "stupid", and "fukk" with "fuck"."""
    return _REPEAT.sub("", word.replace("ph", "f").replace("oo", "u").replace("x", "ks").translate(_SAME_SOUND))


def _listed(lang: str, size: str) -> Iterator[tuple[float, list[str]]]:
    import wordfreq

    # Read past wordfreq's cache, which would hold every list for ever.
    for centibels, words in enumerate(wordfreq.read_cBpack(wordfreq.available_languages(size)[lang])):
        yield centibels / 100, words


def public_words(lang: str) -> set[str]:
    return {word for _, words in _listed(lang, "large") for word in words}


@cache
def foreign_words() -> dict[str, float]:
    """The commonest words of many languages, and their less common accented ones."""
    costs: dict[str, float] = {}
    for lang in f"{_LATIN_LANGUAGES} {_OTHER_LANGUAGES}".split():
        for cost, words in _listed(lang, "small"):
            for word in words:
                if (cost < 4.5 or not word.isascii()) and cost < costs.get(word, 9):
                    costs[word] = cost
    return costs


class Lexicon:
    """A language's word list, blended with a domain's, and indexed by unaccented spelling."""

    def __init__(self, lang: str, vocabulary: Vocabulary) -> None:
        self.costs = {word: cost for cost, words in _listed(lang, "large") for word in words}
        total = sum(count for _, count in vocabulary)
        for word, count in vocabulary:
            share = count / (total + _HALF_TRUSTED_SIZE)
            self.costs[word] = -math.log10(10 ** -self.costs.get(word, 9) + share)
        self.costs.update(_PLACEHOLDERS)
        rows = files(__package__).joinpath("abuse.txt").read_text(encoding="utf-8").splitlines()
        abuse = next(row.split()[1:] for row in rows if row.startswith(lang))
        self.abuse = frozenset(map(anyascii, abuse))
        self.abuse_sounds = {sound(word): word for word in sorted(self.abuse)}
        self.abuse_sounds |= {
            re.sub("[aeiou]", "", key): word for key, word in self.abuse_sounds.items() if len(key) > 5
        }
        self.abuse_less_one = {(w[:at] + w[at + 1 :], at): w for w in sorted(self.abuse) for at in range(1, len(w))}

        readings = {word: cost for word, cost in self.costs.items() if cost < _RAREST_READING}
        for word in abuse:
            readings[word] = min(readings.get(word, 6), 6) - _ABUSE_BONUS
        self.words: dict[str, float] = {}
        self.spellings: dict[str, list[str]] = {}
        self.prefixes: dict[str, float] = {}  # The cost of each prefix's likeliest word.
        self.next_letters: dict[str, str] = {}
        self.anagrams: dict[str, tuple[str, ...]] = {}
        for word in sorted(readings, key=readings.__getitem__):
            self._index(word, readings[word])
        common = (word for word, cost in readings.items() if cost < 4.5 and not word.isascii() and word.isalpha())
        self.accents = frozenset("".join(common)) | frozenset("ß" if lang == "de" else "")

    def _index(self, word: str, cost: float) -> None:
        key = word if word.isascii() else anyascii(word)
        if not _SPELLING(key) or (key != word and (len(key) != len(word) or max(word) > "ÿ")):
            return
        if key != word or key in self.spellings:
            self.spellings.setdefault(key, [key] if key in self.words else []).append(word)
        if key in self.words:
            return
        self.words[key] = cost
        if cost < _RAREST_INVERTED and len(key) > 2:
            letters = anagram_key(key)
            self.anagrams[letters] = (*self.anagrams.get(letters, ()), key)
        while key and key not in self.prefixes:
            self.prefixes[key] = cost
            key, last = key[:-1], key[-1]
            self.next_letters[key] = self.next_letters.get(key, "") + last

    def spell(self, key: str, source: str) -> str:
        """Put a word's accents back, preferring those that its camouflaged form still shows."""
        if key in self.spellings:
            shown = self.accents.intersection(source.lower())
            key = min(self.spellings[key], key=lambda word: self.costs.get(word, 6) - 2 * len(shown.intersection(word)))
        if "’" in source:
            key = key.replace("'", "’")
        return key.replace("ss", "ß", 1) if "ß" in self.accents and "ß" in source[1:] else key


@lru_cache(maxsize=2)
def load_lexicon(lang: str, vocabulary: Vocabulary) -> Lexicon:
    return Lexicon(lang, vocabulary)

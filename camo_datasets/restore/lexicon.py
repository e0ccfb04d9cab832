"""The words of a language, and how likely each is."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import pairwise

from anyascii import anyascii

from camo_datasets.engine.languages import get_language
from camo_datasets.engine.memo import Memo
from camo_datasets.restore.characters import PLAIN_APOSTROPHES
from camo_datasets.restore.context import in_dictionary
from camo_datasets.restore.weights import Steps, Weights, load_weights
from camo_datasets.restore.word_index import LONGEST_WORD, WordIndex

Vocabulary = tuple[tuple[str, int], ...]

UNLISTED = 99.0  # The cost of a word in a list that lacks it.
HEAD_LETTERS = 5

_SETTINGS = load_weights().settings
# Those whose words can pass for disguised ones: in Latin letters, or in letters that look like them.
_FOREIGN_LANGUAGES = "ca cs da de el en es fi fil fr hu id is it lt lv ms nb nl pl pt ro ru sh sk sl sv tr uk vi"
_SPELLING_SAMPLE = 12_000  # Words, from which the likelihood of a run of letters is counted.
_SAME_SOUND = [("ph", "f"), ("ght", "t"), ("x", "ks"), ("tio", "s"), ("dg", "j")]
_SOUND_ALIKE = str.maketrans("cqzjv", "kksgf", "hwy'")
_SOFT_C = re.compile("c(?=[eiy])")
_REPEATS = re.compile(r"(.)(?=\1)")


def normalize(word: str) -> str:
    """A word as the word lists spell it."""
    return (
        word.lower() if word.isascii() else unicodedata.normalize("NFC", word.casefold()).translate(PLAIN_APOSTROPHES)
    )


def _listed(lang: str, size: str = "best") -> Iterator[tuple[float, list[str]]]:
    import wordfreq

    # Read past wordfreq's cache, which would hold every list for ever.
    for centibels, words in enumerate(wordfreq.read_cBpack(wordfreq.available_languages(size)[lang])):
        yield centibels / 100, words


def public_words(lang: str) -> set[str]:
    return {word for _, words in _listed(lang) for word in words}


@cache
def foreign_words() -> dict[str, float]:
    """The commoner words of many languages, and their rarer accented ones."""
    costs: dict[str, float] = {}
    lists = [bucket for lang in _FOREIGN_LANGUAGES.split() for bucket in _listed(lang, "small")]
    for cost, words in sorted(lists, key=lambda bucket: -bucket[0]):
        is_common = cost < _SETTINGS["rarest_plain_foreign_word"]
        costs.update(dict.fromkeys(words if is_common else [word for word in words if not word.isascii()], cost))
    return costs


def _base_letter(char: str) -> str:
    base = unicodedata.normalize("NFD", char)[0]
    is_latin = unicodedata.name(base, "").startswith("LATIN")
    return anyascii(base) if is_latin and len(anyascii(base)) == 1 else base


_base_letters = Memo(_base_letter)


def fold(word: str) -> str:
    """A normalized word without its accents. Words are searched for in this form."""
    return word if word.isascii() else "".join([_base_letters[char] for char in word])


class Lexicon:
    """A language's word list, blended with a domain's words and the user's own terms."""

    def __init__(self, lang: str, vocabulary: Vocabulary, prefer: tuple[str, ...], weights: Weights) -> None:
        self.weights, self.as_meant = weights, Memo(self._as_meant)
        self.lang, self.language = lang, get_language(lang)
        self.costs: dict[str, float] = {}
        for cost, words in _listed(lang):
            self.costs.update(dict.fromkeys(words, cost))
        total = sum(count for _, count in vocabulary) + _SETTINGS["half_trusted_vocabulary"]
        for word, count in vocabulary:
            self.costs[word] = -math.log10(10 ** -self.costs.get(word, UNLISTED) + count / total)
        phrases = [re.findall(r"[\w']+", normalize(term)) for term in prefer]
        self.preferred = frozenset(word for phrase in phrases for word in phrase if len(phrase) == 1)
        self.preferred_pairs = frozenset(pair for phrase in phrases for pair in pairwise(phrase))
        self.insults = frozenset(map(normalize, self.language.insults))
        for special, rarest in ((self.insults, "rarest_insult"), ({w for p in phrases for w in p}, "rarest_preferred")):
            self.costs.update(
                {word: min(self.costs.get(word, UNLISTED), _SETTINGS[rarest]) for word in sorted(special)}
            )
        self._own_words = {word for word, _ in vocabulary}.union(self.insults, *phrases)
        self.letters = frozenset(self.language.glyphs or "abcdefghijklmnopqrstuvwxyz")
        self._without_vowels = str.maketrans("", "", self.language.vowels)

    def _as_meant(self, word: str) -> tuple[float, Steps]:
        """The cost of taking this for the word that was meant, and the steps in that."""
        cost = self.costs[word]
        if word in self.preferred or word in self.insults:
            steps: Steps = ("insult",)
        else:
            is_scrap = len(word) < 4 and not self.is_trusted(word)
            steps = ("short_rare_word",) * is_scrap + ("rare_word",) * self.rarity(cost) + self.dictionary_steps(word)
        return cost + self.weights.cost(steps), steps

    def dictionary_steps(self, word: str) -> Steps:
        is_lacking = word not in self._own_words and in_dictionary(word, self.lang) is False
        return ("not_in_dictionary",) * is_lacking

    @staticmethod
    def rarity(cost: float) -> int:
        """In steps. The rarer a listed word is, the likelier it is only a common misspelling."""
        return max(0, math.ceil((cost - _SETTINGS["rare_from"]) / _SETTINGS["rarity_step"]))

    def is_trusted(self, word: str, *, strictly: bool = True) -> bool:
        """Whether a word is so common for its length that it isn't worth doubting in ordinary text."""
        cost = self.costs.get(word, UNLISTED)
        rarest = _SETTINGS["rarest_strictly_trusted" if strictly else "rarest_trusted"]
        if cost >= min(rarest, _SETTINGS["trusted_base"] + _SETTINGS["trusted_per_letter"] * len(word)):
            return word in self.insults or word in self.preferred
        return (cost < _SETTINGS["common_word"] or not self.dictionary_steps(word)) and self.letters.issuperset(
            fold(word).replace("'", "")
        )

    @cached_property
    def readable(self) -> dict[str, str]:
        """The words that a token may be read as, the likeliest first, each with its folded spelling."""
        letters = re.escape("".join(self.letters))
        is_word = re.compile(rf"(?!.*(.)\1\1)[{letters}]{{1,{LONGEST_WORD - 3}}}(?:'[{letters}]{{1,2}})?").fullmatch
        rarest, special = _SETTINGS["rarest_reading"], self.insults | self.preferred
        ranks = {word: cost for word, cost in self.costs.items() if cost < rarest}
        ranks.update({word: ranks[word] - _SETTINGS["insult_head_start"] for word in special})
        ranked = sorted(ranks, key=ranks.__getitem__)[: int(_SETTINGS["most_readable_words"])]
        return {word: folded for word in ranked if is_word(folded := fold(word))}

    @cached_property
    def index(self) -> WordIndex:
        return WordIndex(self.readable)

    @cached_property
    def by_spelling(self) -> dict[str, str]:
        """The likeliest word with each folded spelling."""
        return {folded: word for word, folded in reversed(self.readable.items())}

    @cached_property
    def heads(self) -> set[str]:
        """The first few letters of every word."""
        longest = {folded[:HEAD_LETTERS] for folded in self.readable.values()}
        return {head[:length] for head in longest for length in range(1, HEAD_LETTERS + 1)}

    @cached_property
    def accents(self) -> frozenset[str]:
        """The accented letters that are ordinary in this language."""
        common = "".join(
            [word for word in self.readable if not word.isascii() and self.costs[word] < _SETTINGS["common_word"]]
        )
        return frozenset(common) - self.letters

    def without_vowels(self, letters: str) -> str:
        return letters.translate(self._without_vowels)

    def sound(self, letters: str) -> str:
        """A rough key that "stoopid" and "stpd" share with "stupid", and "fukk" with "fuck"."""
        for spelling, sound in _SAME_SOUND:
            letters = letters.replace(spelling, sound)
        return _REPEATS.sub("", self.without_vowels(_SOFT_C.sub("s", letters)).translate(_SOUND_ALIKE))

    @cached_property
    def by_sound(self) -> dict[str, list[str]]:
        words = list(self.readable)[: int(_SETTINGS["most_words_by_sound"])]
        groups: dict[str, list[str]] = {}
        for word, key in zip(
            words, self.sound("\n".join([f"{self.readable[w]} " for w in words])).split("\n"), strict=True
        ):
            groups.setdefault(key.strip(), []).append(word)
        return groups

    @cached_property
    def _letter_runs(self) -> Counter[str]:
        sample = "  ".join(["", *list(self.readable.values())[:_SPELLING_SAMPLE], ""])
        runs = Counter([sample[at : at + 3] for at in range(len(sample) - 2)])
        for run, count in list(runs.items()):
            runs[run[:2]] += count
        return runs

    def spelling_cost(self, letters: str) -> float:
        """The cost of an unlisted word, from how usual its runs of letters are: low for "shital", high for "stpd"."""
        padded, runs, likelihood = f"  {letters} ", self._letter_runs, 0.0
        smoothing = _SETTINGS["letter_smoothing"]
        for at in range(len(letters) + 1):
            seen, expected = runs.get(padded[at : at + 3], 0), runs.get(padded[at : at + 2], 0)
            likelihood += math.log10((seen + smoothing) / (expected + smoothing * len(self.letters)))
        return -likelihood


@lru_cache(maxsize=2)
def load_lexicon(lang: str, vocabulary: Vocabulary, prefer: tuple[str, ...]) -> Lexicon:
    return Lexicon(lang, vocabulary, prefer, load_weights())

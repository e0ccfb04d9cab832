"""The words of a language, how likely each is, and the indexes in which the searches find them."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import filterfalse, islice, pairwise, repeat
from operator import itemgetter
from pathlib import Path

from camo_datasets.engine.languages import get_language
from camo_datasets.engine.memo import Memo
from camo_datasets.restore.characters import PLAIN_APOSTROPHES
from camo_datasets.restore.context import in_dictionary
from camo_datasets.restore.letter_model import LetterModel
from camo_datasets.restore.settings import SETTINGS
from camo_datasets.restore.sounds import SoundIndex
from camo_datasets.restore.steps import Step, Steps
from camo_datasets.restore.weights import Weights
from camo_datasets.restore.word_index import LONGEST_WORD, WordIndex
from camo_datasets.restore.word_lists import fold, grouped, listed

Vocabulary = tuple[tuple[str, int], ...]

UNLISTED = 99.0  # The cost of a word in a list that lacks it.
HEAD_LETTERS = 5
SHORT_WORD = 3

# Model-written, by language: what filters look for besides insults. A "*" stands for any ending.
_WATCHED_FILE = Path(__file__).with_name("watched.json")
_SHORTEST_SURE_STEM = 6  # A shorter one also starts words that have nothing to do with it.
_USUAL_LETTER_COST = 0.9
_HAS_TRIPLE = re.compile(r"(.)\1\1").search
# The languages whose words can pass for disguised ones: in Latin letters, or in letters that look like them.
_FOREIGN_LANGUAGES = "ca cs da de el en es fi fil fr hu id is it lt lv ms nb nl pl pt ro ru sh sk sl sv tr uk vi"


def normalize(word: str) -> str:
    """A word as the word lists spell it."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word.casefold()).translate(PLAIN_APOSTROPHES)


def public_words(lang: str) -> set[str]:
    return {word for _, words in listed(lang) for word in words}


@cache
def foreign_words() -> dict[str, float]:
    """The commoner words of many languages, and their rarer accented ones."""
    groups = []
    for lang in _FOREIGN_LANGUAGES.split():
        for cost, words in listed(lang, "small"):
            is_common = cost < SETTINGS.rarest_plain_foreign_word
            groups.append((cost, tuple(words if is_common else filterfalse(str.isascii, words))))
    # The rarest go in first, so that a word ends with its cost in the language where it is commonest.
    groups.sort(key=itemgetter(0), reverse=True)
    costs: dict[str, float] = {}
    for cost, kept in groups:
        costs.update(zip(kept, repeat(cost)))
    return costs


def rarity(cost: float) -> int:
    """A word's rarity in degrees. The rarer a listed word is, the likelier it is only a common misspelling."""
    return max(0, math.ceil((cost - SETTINGS.rare_from) / SETTINGS.rarity_degree))


class Lexicon:
    """A language's word list, blended with a domain's words and the user's own terms."""

    def __init__(self, lang: str, vocabulary: Vocabulary, prefer: Iterable[str], weights: Weights) -> None:
        self.lang = lang
        self.language = get_language(lang)
        self.weights = weights
        self.letters = frozenset(self.language.glyphs or "abcdefghijklmnopqrstuvwxyz")
        self.insults = frozenset(map(normalize, self.language.insults))
        phrases = [re.findall(r"[\w']+", normalize(term)) for term in prefer]
        self.preferred = frozenset(phrase[0] for phrase in phrases if len(phrase) == 1)
        self.preferred_pairs = frozenset(pair for phrase in phrases for pair in pairwise(phrase))
        self._own_words = {word for word, _ in vocabulary}.union(self.insults, *phrases)
        self.costs = _blended_costs(lang, vocabulary, self.insults.union(*phrases))
        self._watched = watched_words(lang, islice(self.costs, SETTINGS.words_for_slips))
        self._watched |= {plural for word in self.insults if (plural := f"{word}s") in self.costs}
        stems = [entry.removesuffix("*") for entry in _watched_entries(lang) if entry.endswith("*")]
        self._watched_stems = tuple([fold(stem) for stem in stems if len(stem) >= _SHORTEST_SURE_STEM])

        # The folded spellings that a token may be read as, the likeliest first. For each, the words that have it, and
        # the least that meaning one of them can cost.
        self.by_spelling: dict[str, tuple[str, ...]] = {}
        self.least_costs: dict[str, float] = {}
        self._add_readable()
        spellings = list(self.by_spelling)
        letters = "".join(sorted(self.letters)) + "'"
        self.index = WordIndex(spellings, letters, SETTINGS.words_for_glyphs)
        self.costs_in_common_sets = tuple([self.least_costs[spelling] for spelling in self.index.common.words])
        self.letter_model = LetterModel(spellings[: SETTINGS.words_for_glyphs], self.letters)
        self.sounds = SoundIndex(spellings[: SETTINGS.words_for_sounds], self.language.vowels)
        sounded = spellings[: SETTINGS.words_for_sounds]
        self.by_initial = grouped([spelling[0] for spelling in sounded], sounded)
        self.contractions = {one.replace("'", ""): one for one in reversed(spellings) if "'" in one}
        self.heads = _heads(spellings)
        self.sought_spellings = frozenset(map(fold, self.insults | self.preferred))
        self.as_meant = Memo(self._as_meant)
        self.splits = Memo(self._split_up, characters=200_000)
        self.spelling_costs = Memo(self._spelling_cost)

    def _add_readable(self) -> None:
        """Files the common words and the user's own under their folded spellings."""
        letter = f"[{re.escape(''.join(self.letters))}]"
        is_word = re.compile(rf"{letter}{{1,{LONGEST_WORD - 3}}}+(?:'{letter}{{1,2}})?").fullmatch
        ranks = dict(islice(self.costs.items(), SETTINGS.words_for_slips))
        ranks.update({word: self.costs[word] for word in sorted(self._own_words)})
        gains = self.weights.steps
        for word in self._watched:
            ranks[word] = self.costs[word] + gains[Step.WATCHED]
        for word in self.insults | self.preferred:
            ranks[word] = self.costs[word] + gains[Step.INSULT] + gains[Step.PREFERRED] * (word in self.preferred)
        for word in sorted(ranks, key=ranks.__getitem__):
            spelling = fold(word)
            if spelling in self.by_spelling:
                self.by_spelling[spelling] += (word,)
            elif is_word(spelling) and not _HAS_TRIPLE(spelling):
                self.by_spelling[spelling] = (word,)
                self.least_costs[spelling] = ranks[word]

    @cached_property
    def accents(self) -> frozenset[str]:
        """The accented letters that are ordinary in this language."""
        common = [word for word in islice(self.costs, 5_000) if self.costs[word] < SETTINGS.common_word]
        accented = {char for word in common for char in word if char.isalpha() and fold(char) in self.letters}
        return frozenset(accented) - self.letters

    def is_sought(self, word: str) -> bool:
        """Whether it is an insult or one of the user's terms."""
        return word in self.insults or word in self.preferred

    def has_watched_stem(self, spelling: str) -> bool:
        return spelling.startswith(self._watched_stems)

    def lacks_dictionary_entry(self, word: str) -> bool:
        return word not in self._own_words and in_dictionary(word, self.lang) is False

    def is_trusted(self, word: str, rarest: float = SETTINGS.thorough.rarest_trusted) -> bool:
        """Whether a word is so common for its length that it isn't worth doubting in ordinary text."""
        cost = self.costs.get(word, UNLISTED)
        if cost >= rarest or cost >= SETTINGS.trusted_base + SETTINGS.trusted_per_letter * len(word):
            return self.is_sought(word)
        if cost >= SETTINGS.common_word and self.lacks_dictionary_entry(word):
            return False
        return fold(word) in self.by_spelling

    def _spelling_cost(self, letters: str) -> tuple[float, Steps]:
        """What it costs to spell out a word that no list has, and the steps that correct that cost."""
        cost = self.letter_model.cost(letters)
        oddness = round(cost - _USUAL_LETTER_COST * len(letters))
        return cost, (Step.UNLISTED_LETTER,) * len(letters) + (Step.ODD_SPELLING,) * oddness

    def _as_meant(self, word: str) -> tuple[float, Steps]:
        """The cost of taking this for the word that was meant, and the steps in that. No list needs to have it."""
        cost = self.costs.get(word)
        if cost is None:
            cost, steps = self.spelling_costs[word]
            steps += (Step.UNLISTED_MEANT,)
            if self.has_watched_stem(word):
                steps += (Step.WATCHED,)
        elif self.is_sought(word):
            steps = (Step.INSULT,)
        else:
            steps = (Step.RARE_MEANT,) * rarity(cost)
            if cost < SETTINGS.filler_word:
                steps += (Step.FILLER,)
            elif word in self._watched:
                steps += (Step.WATCHED,)
            elif len(word) <= SHORT_WORD and not self.is_trusted(word):
                steps += (Step.SCRAP_MEANT,)
            if self.lacks_dictionary_entry(word):
                steps += (Step.NOT_IN_DICTIONARY,)
        if len(word) <= SHORT_WORD:
            steps += (Step.SHORT_MEANT,)
        return cost + self.weights.cost(steps), steps

    def _split_up(self, letters: str) -> tuple[str, ...]:
        """The likeliest several words that spell these letters, or none. Time is linear in the length."""
        size = len(letters)
        gap_cost = self.weights.steps[Step.MISSING_SPACE]
        # For each place, the best reading that ends there: its cost, where its last word starts, and that word.
        best: list[tuple[float, int, str] | None] = [(0.0, 0, ""), *[None] * size]
        for start in range(size):
            if (reached := best[start]) is None:
                continue
            longest = self.heads.get(letters[start : start + HEAD_LETTERS], HEAD_LETTERS - 1)
            last_end = size if start else size - 1  # One word is no split.
            for end in range(start + 1, min(last_end, start + longest) + 1):
                piece = letters[start:end]
                if words := self.by_spelling.get(piece):
                    cost = reached[0] + self.as_meant[words[0]][0] + gap_cost
                    if (rival := best[end]) is None or cost < rival[0]:
                        best[end] = (cost, start, words[0])
        found = []
        while size and (last := best[size]):
            _, size, word = last
            found.append(word)
        return tuple(reversed(found))


def _heads(spellings: list[str]) -> dict[str, int]:
    """The first few letters of every word. Each full head has the length of the longest word that starts with it."""
    heads = {spelling[:HEAD_LETTERS]: len(spelling) for spelling in sorted(spellings, key=len)}
    for length in reversed(range(1, HEAD_LETTERS)):
        heads.update({head[:length]: length for head in heads if len(head) == length + 1})
    return heads


@cache
def _watched_entries(lang: str) -> list[str]:
    return json.loads(_WATCHED_FILE.read_bytes()).get(lang, "").split()


def watched_words(lang: str, words: Iterable[str]) -> frozenset[str]:
    """Picks out the words that filters look for, though they are no insults."""
    entries = _watched_entries(lang)
    is_watched = re.compile("|".join(entries).replace("*", ".*")).fullmatch
    heads = {entry[:SHORT_WORD] for entry in entries}
    return frozenset(word for word in words if word[:SHORT_WORD] in heads and is_watched(word))


def _blended_costs(lang: str, vocabulary: Vocabulary, special: Iterable[str]) -> dict[str, float]:
    """Each word's cost. The public list's words come first, in their own order."""
    costs: dict[str, float] = {}
    for cost, words in listed(lang):
        costs.update(zip(words, repeat(cost)))
    total = sum(count for _, count in vocabulary) + SETTINGS.half_trusted_vocabulary
    for word, count in vocabulary:
        costs[word] = -math.log10(10 ** -costs.get(word, UNLISTED) + count / total)
    for word in sorted(special):
        costs[word] = min(costs.get(word, UNLISTED), SETTINGS.rarest_insult)
    return costs

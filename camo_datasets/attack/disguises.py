"""The attacker's material: which words of a text it may change, and new spellings of each."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from camo_datasets.attack.search import Budget
from camo_datasets.checks import MAX_CHARACTERS, as_list
from camo_datasets.engine import Edit, apply_edits
from camo_datasets.engine.camouflager import seeded_random
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.keywords import find_words
from camo_datasets.engine.languages import common_words, get_language, is_other_word
from camo_datasets.engine.levels import get_level
from camo_datasets.engine.levels.typos import WORD_SWAPS
from camo_datasets.engine.protect import outside_spans, protected_spans
from camo_datasets.engine.techniques import Technique, sample

_MOST_GROWTH = 3  # Several techniques on top of each other soon make a word unreadable.
_BARREN_ROUNDS = 3  # After this many rounds of all the tricks give nothing new, a word has no more spellings.


class Word(NamedTuple):
    """A word or a phrase, in its place in a text."""

    start: int
    end: int
    text: str


def likeliest_words(text: str, config: CamouflageConfig) -> list[Word]:
    """The words that may be changed, in the order in which a person would suspect them: insults, then rare words."""
    language, shares = get_language(config.lang), common_words(config.lang)
    words = [Edit(*word, "") for word in find_words(text, config.lang)]
    words = outside_spans(words, protected_spans(text, as_list(config.protect)), len(text))

    def rank(word: Edit) -> tuple[bool, bool, float]:
        lower, is_handle = word.replacement.lower(), text[word.start - 1 : word.start] == "@"
        return lower not in language.insults, is_handle or lower in language.stop_words, shares.get(lower, 0)

    return [Word(word.start, word.end, word.replacement) for word in sorted(words, key=rank)]


class Disguises:
    """Draws spellings for one text, going round all the tricks so that a hole for any of them is soon found."""

    def __init__(self, text: str, budget: Budget, config: CamouflageConfig) -> None:
        self._text, self._lang = text, config.lang
        self._random = seeded_random(config.seed, "attack", text)
        levels = [sample(level.tricks, len(level.tricks), self._random) for level in map(get_level, budget.levels)]
        in_turn = filter(None, chain.from_iterable(zip_longest(*sample(levels, len(levels), self._random))))
        self._tricks = list({tuple(map(id, trick)): trick for trick in in_turn}.values())
        self._for_phrases = [trick for level in map(get_level, budget.levels) for trick in level.phrase_tricks]
        self._for_text = [trick for level in map(get_level, budget.levels) for trick in level.text_tricks]
        self._made_by: dict[Edit, Sequence[Technique]] = {}

    @property
    def can_respell(self) -> bool:
        return bool(self._tricks)

    @property
    def padding_count(self) -> int:
        return len(self._for_text)

    def paddings(self) -> Iterator[list[Edit]]:
        """Each way to pad the text, once. None takes it past the length that camo accepts."""
        for pad in self._for_text:
            edits = pad(self._text, self._random)
            if len(apply_edits(self._text, edits)) <= MAX_CHARACTERS:
                yield edits

    def shuffled(self, words: Collection[Word]) -> list[Word]:
        return sample(sorted(words), len(words), self._random)

    def prefer_trick_of(self, edit: Edit) -> None:
        """What has worked on one word is tried first on the next."""
        self._tricks.sort(key=lambda trick: trick is not self._made_by.get(edit))

    def of(self, start: int, end: int, plain: str) -> Iterator[Edit]:
        """Distinct spellings of a word or phrase that keep its meaning."""
        barren = 0
        while barren < _BARREN_ROUNDS:
            barren += 1
            for trick in tuple(self._for_phrases if " " in plain else self._tricks):
                if edit := self._draw_new(trick, start, end, plain):
                    barren = 0
                    yield edit

    def like(self, model: Edit, word: Word) -> list[Edit]:
        """A new spelling of the word by the trick that made `model`, if it gives one."""
        edit = self._draw_new(self._made_by[model], *word)
        return [edit] if edit else []

    def other_words(self, start: int, end: int, plain: str) -> list[Edit]:
        """Slips that turn a word into another common one."""
        return list(filter(None, (self._draw([swap], start, end, plain) for swap in WORD_SWAPS)))

    def _draw_new(self, trick: Sequence[Technique], start: int, end: int, plain: str) -> Edit | None:
        edit = self._draw(trick, start, end, plain)
        if not edit or edit in self._made_by or is_other_word(plain, edit.replacement, self._lang):
            return None
        self._made_by[edit] = trick
        return edit

    def _draw(self, trick: Sequence[Technique], start: int, end: int, plain: str) -> Edit | None:
        spelling, used = plain, list[str]()
        for technique in trick:
            if (rewritten := technique.apply(spelling, self._random, self._lang)) != spelling:
                spelling, used = rewritten, [*used, technique.name]
        is_readable = len(used) == 1 or len(spelling) <= _MOST_GROWTH * len(plain)
        return Edit(start, end, spelling, "+".join(used)) if spelling != plain and is_readable else None

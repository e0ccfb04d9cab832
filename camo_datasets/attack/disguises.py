"""The attacker's material: which words of a text it may change, and new spellings of each."""

from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from camo_datasets.attack.search import Budget
from camo_datasets.checks import MAX_CHARACTERS, as_list
from camo_datasets.engine import Edit, apply_edits
from camo_datasets.engine.camouflager import seeded_random
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.keywords import find_words
from camo_datasets.engine.languages import common_words, get_language, is_other_word
from camo_datasets.engine.level import AnyLevel
from camo_datasets.engine.levels import get_level
from camo_datasets.engine.levels.typos import WORD_SWAPS
from camo_datasets.engine.protect import outside_spans, protected_spans
from camo_datasets.engine.techniques import Technique, sample

# Several techniques on top of each other soon make a word unreadable, so they may make it only this many times as long.
_MOST_GROWTH = 3
_BARREN_ROUNDS = 3  # After this many rounds of all the tricks give nothing new, a word has no more spellings.


class Target(NamedTuple):
    """A word or a phrase that the attacker may change, with its place in the text."""

    start: int
    end: int
    text: str


def likeliest_words(text: str, config: CamouflageConfig) -> list[Target]:
    """Lists the words that may be changed, in the order that a person would suspect them: insults, then rare words."""
    language = get_language(config.lang)
    shares = common_words(config.lang)
    words = [Edit(*word, "") for word in find_words(text, config.lang)]
    words = outside_spans(words, protected_spans(text, as_list(config.protect)), len(text))

    def rank(word: Edit) -> tuple[bool, bool, float]:
        lower = word.replacement.lower()
        is_handle = text[word.start - 1 : word.start] == "@"
        return lower not in language.insults, is_handle or lower in language.stop_words, shares.get(lower, 0)

    return [Target(word.start, word.end, word.replacement) for word in sorted(words, key=rank)]


class Disguises:
    """Draws spellings for one text, going round all the tricks so that a hole for any of them is soon found."""

    def __init__(self, text: str, budget: Budget, config: CamouflageConfig) -> None:
        self._text = text
        self._lang = config.lang
        self._random = seeded_random(config.seed, "attack", text)
        levels = [get_level(level) for level in budget.levels]
        self._tricks = self._tricks_in_turn(levels)
        self._for_phrases = [trick for level in levels for trick in level.phrase_tricks]
        self._for_text = [trick for level in levels for trick in level.text_tricks]
        self._made_by: dict[Edit, Sequence[Technique]] = {}

    def _tricks_in_turn(self, levels: Sequence[AnyLevel]) -> list[Sequence[Technique]]:
        """Takes a trick from each level in turn, in a random order. A trick that levels share is listed once."""
        by_level = [sample(level.tricks, len(level.tricks), self._random) for level in levels]
        by_level = sample(by_level, len(by_level), self._random)
        distinct = {}
        for turn in zip_longest(*by_level):
            for trick in filter(None, turn):
                distinct[tuple(map(id, trick))] = trick
        return list(distinct.values())

    @property
    def can_respell(self) -> bool:
        return bool(self._tricks)

    @property
    def padding_count(self) -> int:
        return len(self._for_text)

    def paddings(self) -> Iterator[list[Edit]]:
        """Yields each way to pad the text once, unless it takes the text past the length that camo accepts."""
        for pad in self._for_text:
            edits = pad(self._text, self._random)
            if len(apply_edits(self._text, edits)) <= MAX_CHARACTERS:
                yield edits

    def shuffled(self, words: Collection[Target]) -> list[Target]:
        return sample(sorted(words), len(words), self._random)

    def prefer_trick_of(self, edit: Edit) -> None:
        """Puts the trick that made this edit first, since what has worked on one word may well work on the next."""
        self._tricks.sort(key=lambda trick: trick is not self._made_by.get(edit))

    def of(self, start: int, end: int, plain: str) -> Iterator[Edit]:
        """Yields distinct spellings of a word or phrase that keep its meaning."""
        barren = 0
        while barren < _BARREN_ROUNDS:
            barren += 1
            for trick in tuple(self._for_phrases if " " in plain else self._tricks):
                if edit := self._draw_new(trick, start, end, plain):
                    barren = 0
                    yield edit

    def like(self, example: Edit, word: Target) -> list[Edit]:
        """Draws a new spelling of the word by the trick that made `example`. The list is empty if that gives none."""
        edit = self._draw_new(self._made_by[example], *word)
        return [edit] if edit else []

    def other_words(self, start: int, end: int, plain: str) -> list[Edit]:
        """Draws slips that turn a word into another common one."""
        slips = [self._draw([swap], start, end, plain) for swap in WORD_SWAPS]
        return [slip for slip in slips if slip]

    def _draw_new(self, trick: Sequence[Technique], start: int, end: int, plain: str) -> Edit | None:
        edit = self._draw(trick, start, end, plain)
        if not edit or edit in self._made_by or is_other_word(plain, edit.replacement, self._lang):
            return None
        self._made_by[edit] = trick
        return edit

    def _draw(self, trick: Sequence[Technique], start: int, end: int, plain: str) -> Edit | None:
        spelling = plain
        used = []
        for technique in trick:
            rewritten = technique.apply(spelling, self._random, self._lang)
            if rewritten != spelling:
                spelling = rewritten
                used.append(technique.name)
        is_readable = len(used) == 1 or len(spelling) <= _MOST_GROWTH * len(plain)
        if spelling == plain or not is_readable:
            return None
        return Edit(start, end, spelling, "+".join(used))

"""What a technique is, and the paper's three ways to camouflage a word."""

import string
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import ceil, floor
from typing import Protocol, TypeVar

from camo_datasets.engine.alphabets import BASIC, Alphabet
from camo_datasets.engine.languages import get_language, syllable_breaks
from camo_datasets.engine.memo import Memo
from camo_datasets.errors import CamoError

# This draws from [0, 1). Python keeps this one method of its generator the same from version to version.
Random = Callable[[], float]
Choice = TypeVar("Choice")


class Technique(Protocol):
    """Rewrites a word, or returns it as it is. All chance must come from `random`."""

    @property
    def name(self) -> str: ...

    def apply(self, word: str, random: Random, lang: str) -> str: ...


@dataclass(frozen=True)
class Trick:
    """A technique that is the same in every language."""

    name: str
    rewrite: Callable[[str, Random], str]
    shortest: int = 2  # Shorter words stay as they are.

    def apply(self, word: str, random: Random, lang: str) -> str:
        return self.rewrite(word, random) if len(word) >= self.shortest else word


def inner_place(word: str, random: Random, *, prefer: str = "") -> int:
    """Draws any place but the first, since people keep the first letter to stay readable."""
    inner = range(1, len(word))
    preferred = [place for place in inner if word[place].lower() in prefer]
    places = preferred or inner
    return pick(places, random)


def pick(choices: Sequence[Choice], random: Random) -> Choice:
    return choices[floor(random() * len(choices))]


def sample(choices: Iterable[Choice], count: int, random: Random) -> list[Choice]:
    """Draws `count` of the choices, or all of them if there are fewer, in random order."""
    pool = list(choices)
    count = min(count, len(pool))
    for done in range(count):
        other = done + floor(random() * (len(pool) - done))
        pool[done], pool[other] = pool[other], pool[done]
    return pool[:count]


def _check_shares(technique: object, *names: str) -> None:
    for name in names:
        if not 0 <= getattr(technique, name) <= 1:
            raise CamoError(f"{name} must be between 0 and 1, not {getattr(technique, name)}.")


# These are the place of each replaceable letter that occurs once in a word, and the places of each one that repeats.
_Places = tuple[tuple[int, ...], tuple[tuple[int, ...], ...]]

_ROUNDING_MARGIN = 1e-9  # This keeps an index below the number of glyphs, however a product is rounded.


def _letter_finder(alphabet: Alphabet, lang: str) -> tuple[Alphabet, Memo[_Places]]:
    """Returns the alphabet for a language, and a cache of where its letters are in each word."""
    if alphabet:  # A language that isn't written in Latin letters adds its own glyphs.
        alphabet = {**get_language(lang).glyphs, **alphabet}
    return alphabet, Memo(partial(_find_letters, alphabet), characters=600_000)


def _find_letters(alphabet: Alphabet, word: str) -> _Places:
    places_of: dict[str, tuple[int, ...]] = {}
    for place, letter in enumerate(map(str.lower, word)):
        if letter in places_of:
            places_of[letter] += (place,)
        elif letter in alphabet:
            places_of[letter] = (place,)
    once = []
    repeated = []
    for places in places_of.values():
        if len(places) == 1:
            once.append(places[0])
        else:
            repeated.append(places)
    return tuple(once), tuple(repeated)


@dataclass(frozen=True)
class Leetspeak:
    """Replaces letters with glyphs.

    Each distinct letter is chosen with probability `change_prb`, and the share `change_frq` of its occurrences,
    rounded up, is replaced. With probability `uniform`, a letter keeps one glyph throughout the word.
    """

    alphabet: Alphabet = field(default_factory=lambda: BASIC)
    change_prb: float = 0.8
    change_frq: float = 0.8
    uniform: float = 0.5
    name: str = "leetspeak"

    def __post_init__(self) -> None:
        _check_shares(self, "change_prb", "change_frq", "uniform")
        for letter, glyphs in self.alphabet.items():
            if len(letter) != 1 or letter != letter.lower() or not glyphs:
                raise CamoError("An alphabet maps single lower-case letters to one or more glyphs each.")

    @cached_property
    def _by_language(self) -> Memo[tuple[Alphabet, Memo[_Places]]]:
        can_change = self.change_prb and self.change_frq
        return Memo(partial(_letter_finder, self.alphabet if can_change else {}))

    def apply(self, word: str, random: Random, lang: str) -> str:
        alphabet, places_in = self._by_language[lang]
        once, repeated = places_in[word]
        chance = self.change_prb
        characters = [*word]
        for place in once:
            draw = random()
            if draw < chance:  # The draw that chooses the letter also chooses its glyph.
                glyphs = alphabet[word[place].lower()]
                characters[place] = glyphs[floor(draw * ((len(glyphs) - _ROUNDING_MARGIN) / chance))]
        if not repeated:
            return "".join(characters)
        is_uniform = random() < self.uniform
        for places in repeated:
            if random() < chance:
                glyphs = alphabet[word[places[0]].lower()]
                count = ceil(len(places) * self.change_frq)
                chosen = places if count == len(places) else sample(places, count, random)
                glyph = ""
                for place in chosen:
                    if not (is_uniform and glyph):
                        glyph = pick(glyphs, random)
                    characters[place] = glyph
        return "".join(characters)


@dataclass(frozen=True)
class Punctuation:
    """Inserts symbols.

    The slots are the hyphenation points with probability `hyphenate`, else before every character. All are filled
    with probability `fill_all`, and one symbol is used throughout with probability `uniform`.
    """

    symbols: str = string.punctuation + " "
    hyphenate: float = 0.7
    fill_all: float = 0.8
    uniform: float = 0.95
    name: str = "punctuation"

    def __post_init__(self) -> None:
        _check_shares(self, "hyphenate", "fill_all", "uniform")
        if not self.symbols:
            raise CamoError("symbols must hold at least one character.")

    def apply(self, word: str, random: Random, lang: str) -> str:
        slots: Sequence[int] = syllable_breaks(word, lang) if random() < self.hyphenate else range(len(word))
        if not slots:
            return word
        if random() >= self.fill_all:
            slots = sample(slots, 1 + floor(random() * (len(word) - 1)), random)
        symbol = self.symbols[floor(random() * len(self.symbols))] if random() < self.uniform else None
        if symbol and len(slots) == len(word):
            return symbol + symbol.join(word)
        characters = [*word]
        for slot in slots:
            characters[slot] = (symbol or pick(self.symbols, random)) + word[slot]
        return "".join(characters)


@dataclass(frozen=True)
class Inversion:
    """Swaps two syllables.

    A distance from 1 to `max_distance` is drawn. The two are exactly that far apart with probability `exact`,
    else at most that far.
    """

    max_distance: int = 3
    exact: float = 0.5
    name: str = "inversion"

    def __post_init__(self) -> None:
        _check_shares(self, "exact")
        if self.max_distance < 1:
            raise CamoError(f"max_distance must be at least 1, not {self.max_distance}.")

    def apply(self, word: str, random: Random, lang: str) -> str:
        breaks = syllable_breaks(word, lang)
        if not breaks:
            return word
        if len(breaks) == 1:
            return word[breaks[0] :] + word[: breaks[0]]
        syllables = [word[start:end] for start, end in zip([0, *breaks], [*breaks, None], strict=True)]
        farthest = min(1 + floor(random() * self.max_distance), len(breaks))
        nearest = farthest if random() < self.exact else 1
        distances = range(nearest, farthest + 1)
        pairs = [(first, first + apart) for apart in distances for first in range(len(syllables) - apart)]
        first, second = pick(pairs, random)
        syllables[first], syllables[second] = syllables[second], syllables[first]
        return "".join(syllables)

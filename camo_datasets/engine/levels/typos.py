"""One slip in each keyword: those of DeepWordBug (Gao et al. 2018) and of Pruthi et al. (2019), and a stray space."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from camo_datasets.engine.languages import Language, get_language, is_other_word
from camo_datasets.engine.level import Level
from camo_datasets.engine.techniques import Random, pick

_SHORTEST = 3
_DRAWS = 8  # After this many slips that won't do, the word is left as it is.


def _swap(word: str, at: int, random: Random, language: Language) -> str:
    if at >= len(word) - 2:
        return word
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _drop(word: str, at: int, random: Random, language: Language) -> str:
    return word[:at] + word[at + 1 :]


def _in_case_of(model: str, letter: str) -> str:
    return letter.upper() if model.isupper() else letter


def _add(word: str, at: int, random: Random, language: Language) -> str:
    place = at + (random() < 0.5)
    return word[:place] + _in_case_of(word[at], pick(language.letters, random)) + word[place:]


def _replace(word: str, at: int, random: Random, language: Language) -> str:
    return word[:at] + _in_case_of(word[at], pick(language.letters, random)) + word[at + 1 :]


def _next_key(word: str, at: int, random: Random, language: Language) -> str:
    keys = language.neighbouring_keys.get(word[at].lower())
    if not keys:
        return word
    return word[:at] + _in_case_of(word[at], pick(keys, random)) + word[at + 1 :]


def _split(word: str, at: int, random: Random, language: Language) -> str:
    place = at + (random() < 0.5)
    return f"{word[:place]} {word[place:]}"


@dataclass(frozen=True)
class Slip:
    """One mistake inside a word. The first and last letters stay, which keeps it readable."""

    name: str
    make: Callable[[str, int, Random, Language], str]
    makes_other_word: bool = False  # "sit" for "shit" changes the meaning, so no level does that.

    def apply(self, word: str, random: Random, lang: str) -> str:
        if len(word) < _SHORTEST:
            return word
        for _ in range(_DRAWS):
            at = 1 + int(random() * (len(word) - 2))
            slipped = self.make(word, at, random, get_language(lang))
            if slipped != word and is_other_word(word, slipped, lang) == self.makes_other_word:
                return slipped
        return word


SLIPS = (
    Slip("swapped-letters", _swap),
    Slip("dropped-letter", _drop),
    Slip("added-letter", _add),
    Slip("wrong-letter", _replace),
    Slip("wrong-key", _next_key),
    Slip("split-word", _split),
)

LEVELS = [Level("typos", mix=[(1.0, [slip]) for slip in SLIPS], top=5, about="One slip in each of 5 keywords")]
# Only the attack uses these, and it counts their successes apart.
WORD_SWAPS = [replace(slip, name="other-word", makes_other_word=True) for slip in SLIPS if slip.make is not _split]

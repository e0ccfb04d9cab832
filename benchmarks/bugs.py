"""A stand-in for TextBugger's data: its five kinds of bug (Li et al. 2019), put into OffensEval's validation rows.

The real attack picks the words that a model needs most, and keeps the bugs that fool it. This picks the longest word.
"""

import re
from collections.abc import Callable
from random import Random

from benchmarks.outside import Pair
from camo_datasets.data.loading import load_corpus
from camo_datasets.engine.languages import get_language
from camo_datasets.restore.context import in_dictionary

_LOOK_ALIKES = {"o": "0", "l": "1", "i": "1", "a": "@", "e": "3", "s": "$"}
_WORD = re.compile(r"(?<!\S)[a-z]{5,}(?!\S)")


def _insert(word: str, at: int, random: Random) -> str:
    return f"{word[:at]} {word[at:]}"


def _delete(word: str, at: int, random: Random) -> str:
    return word[:at] + word[at + 1 :]


def _swap(word: str, at: int, random: Random) -> str:
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _substitute_letter(word: str, at: int, random: Random) -> str:
    key = random.choice(get_language("en").neighbouring_keys[word[at]])
    return word[:at] + random.choice((key, _LOOK_ALIKES.get(word[at], key))) + word[at + 1 :]


def _substitute_word(word: str, at: int, random: Random) -> str:
    """The attack takes a neighbour in a word embedding, which is often the word in its other number."""
    other = word.removesuffix("s") if word.endswith("s") else f"{word}s"
    return other if in_dictionary(other, "en") else word


BUGS: dict[str, Callable[[str, int, Random], str]] = {
    "insert": _insert,
    "delete": _delete,
    "swap": _swap,
    "substitute a letter": _substitute_letter,
    "substitute a word": _substitute_word,
}


def bugged_pairs(kind: str) -> list[Pair]:
    """Each row that has a plain word of five letters, with one bug in its longest. The word's ends stay."""
    random = Random(0)
    pairs = []
    for text in load_corpus("offenseval").splits["validation"].texts():
        if found := max(_WORD.finditer(text), key=lambda one: len(one[0]), default=None):
            bugged = BUGS[kind](found[0], random.randrange(1, len(found[0]) - 2), random)
            pairs.append(Pair(text, text[: found.start()] + bugged + text[found.end() :], kind))
    return pairs

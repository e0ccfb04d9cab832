"""A level made of spellings that people have really used."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from string import punctuation

from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.languages import is_other_word
from camo_datasets.engine.level import AnyLevel, Editor, Level
from camo_datasets.engine.techniques import Random, Technique, pick

SPELLINGS = "spellings"

_MOST_WORDS_A_PHRASE = 3  # A longer stretch of differing words can't be lined up with confidence.
_MOST_WORDS_A_TEXT = 2_000  # Lining two texts up takes quadratic time.


def _without_shared_edges(plain: str, spelt: str) -> tuple[str, str]:
    word = plain.strip(punctuation)
    lead, _, trail = plain.partition(word or plain)
    return word, spelt.removeprefix(lead).removesuffix(trail)


def word_pairs(plain: str, disguised: str) -> Iterator[tuple[str, str]]:
    """Yields the (word, spelling) pairs in which two texts differ."""
    before = plain.split()[:_MOST_WORDS_A_TEXT]
    after = disguised.split()[:_MOST_WORDS_A_TEXT]
    matcher = SequenceMatcher(None, list(map(str.lower, before)), list(map(str.lower, after)), autojunk=False)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        words = before[start:end]
        spellings = after[new_start:new_end]
        if kind == "replace" and len(words) == len(spellings):
            yield from map(_without_shared_edges, words, spellings)
        elif kind == "replace" and len(words) <= _MOST_WORDS_A_PHRASE:
            yield _without_shared_edges(" ".join(words), " ".join(spellings))


class Spellings(AnyLevel):
    """Replaces every word that has a known spelling with one of them. It is its own technique.

    Args:
        pairs: Each is a word and a spelling of it, or a plain text and its disguised version.
        lang: A spelling that is another common word of this language changes the meaning, so it is left out.
    """

    name = SPELLINGS
    about = "The spellings that were given"

    def __init__(self, pairs: Iterable[tuple[str, str]], lang: str) -> None:
        found: defaultdict[str, set[str]] = defaultdict(set)
        for plain, disguised in pairs:
            for word, spelling in word_pairs(plain, disguised):
                if word and spelling and not is_other_word(word, spelling, lang):
                    found[word.lower()].add(spelling)
        self.by_word: Mapping[str, Sequence[str]] = {word: sorted(found[word]) for word in sorted(found)}

    @property
    def tricks(self) -> Sequence[Sequence[Technique]]:
        return [[self]]

    @property
    def phrase_tricks(self) -> Sequence[Sequence[Technique]]:
        return self.tricks

    def apply(self, word: str, random: Random, lang: str) -> str:
        return pick(self.by_word.get(word.lower(), [word]), random)

    def editor(self, config: CamouflageConfig) -> Editor:
        on_known_words = replace(config, keywords=list(self.by_word), word_ratio=None)
        return Level(self.name, [self]).editor(on_known_words)

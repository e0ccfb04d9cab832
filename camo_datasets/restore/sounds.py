"""Finds the words that sound like a spelling."""

import re
from collections.abc import Sequence

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from camo_datasets.restore.word_lists import grouped

QUIET_LETTERS = "hwy'"  # Like the vowels, these are left out of a word's sound.

_SAME_SOUND = [("ph", "f"), ("ght", "t"), ("x", "ks"), ("tio", "s"), ("dg", "j")]
_SOFT_C = re.compile("c(?=[eiy])")
_REPEATS = re.compile(r"(.)(?=\1)")
_LOOSELY_HEARD = 12_000  # Only the commonest words are compared with a spelling one by one.


class SoundIndex:
    """Files words, which come likeliest first, under a rough key that "stoopid" and "stpd" share with "stupid"."""

    def __init__(self, words: Sequence[str], vowels: str) -> None:
        self._merged = str.maketrans("cqzjv", "kksgf", vowels + QUIET_LETTERS)
        # One pass over all the words is far quicker than one for each.
        keys = self.key(" \n".join(words)).split("\n")
        self._by_key = grouped(map(str.strip, keys), words)
        consonants = "\n".join(words).translate(str.maketrans("", "", vowels)).split("\n")
        self.by_consonants = grouped(consonants, words)
        self._common = words[:_LOOSELY_HEARD]

    def key(self, letters: str) -> str:
        for spelling, sound in _SAME_SOUND:
            letters = letters.replace(spelling, sound)
        return _REPEATS.sub("", _SOFT_C.sub("s", letters).translate(self._merged))

    def alike(self, letters: str) -> Sequence[str]:
        """The words with the same key, the likeliest first."""
        return self._by_key.get(self.key(letters), ())

    def nearly_alike(self, letters: str, most: int) -> list[str]:
        """Of the common words that are spelt most like this, those whose keys differ from its key in one place."""
        key = self.key(letters)
        near = process.extract(
            letters, self._common, limit=most, scorer=Levenshtein.normalized_distance, score_cutoff=0.6
        )
        return [word for word, _, _ in near if Levenshtein.distance(key, self.key(word)) == 1]

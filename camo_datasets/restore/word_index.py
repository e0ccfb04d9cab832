"""Finds the words that fit a partly known spelling.

A set of words is one large integer, with a bit for each word and the likeliest word at the top. Narrowing a set to the
words with a given letter in a given place is then a single `&`, however many words there are.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

ANY = "?"  # Stands for one unknown letter.
LONGEST_WORD = 24

WordSet = int

_EASILY_CONFUSED = str.maketrans("lqv", "igu")  # They share their stand-ins, so anagrams are found with them merged.


def blur(letters: str) -> str:
    return letters.translate(_EASILY_CONFUSED)


def _as_set(members: Any) -> WordSet:
    import numpy as np

    return int.from_bytes(np.packbits(members, bitorder="little").tobytes(), "little")


class WordSets:
    """Sets of some words, which come likeliest last. `codes` has a row of code points for each place in them."""

    def __init__(self, words: Sequence[str], codes: Any, letters: str) -> None:
        self.words = words
        self.everything = (1 << len(words)) - 1
        # `at[place][letter]` is the set of the words with that letter there.
        self.at = [
            {letter: _as_set(row == ord(letter)) for letter in letters} | {ANY: _as_set(row > 0)} for row in codes
        ]

    def members(self, words: WordSet) -> Iterator[str]:
        """The words of a set, the likeliest first."""
        while words:
            top = words.bit_length() - 1
            yield self.words[top]
            words ^= 1 << top

    def matching(self, pattern: str) -> WordSet:
        words = self.everything
        for place, letter in zip(self.at, pattern, strict=False):
            words &= place[letter]
            if not words:
                break
        return words

    def with_one_slip(self, letters: str) -> WordSet:
        """The words that one wrong, extra or missing letter turns into `letters`. They must all be of one length."""
        shift = len(self.at) - len(letters)  # Where the rest of the word is, after the slip.
        exact = self.everything
        slipped = self.everything if shift == 1 else 0
        for place, letter in enumerate(letters):
            if slipped:
                slipped &= self.at[place + shift][letter]
            if exact:
                before = exact
                exact &= self.at[place][letter] if place < len(self.at) else 0
                slipped |= exact if shift == 1 else before
            elif not slipped:
                break
        return slipped


class WordIndex:
    """The folded spellings of a language's words, which come likeliest first.

    Args:
        spellings: Every spelling that can be found.
        letters: Every character that they hold.
        common: How many of the likeliest spellings are in the sets that span all lengths.
    """

    def __init__(self, spellings: Sequence[str], letters: str, common: int) -> None:
        import numpy as np

        words = np.array(spellings[::-1], object)
        codes = words.astype(f"U{LONGEST_WORD}").view(np.uint32).reshape(-1, LONGEST_WORD)
        codes = codes.T.astype(np.uint16, order="C")
        lengths = (codes > 0).sum(axis=0)
        self.common = WordSets(tuple(words[-common:]), codes[:, -common:], letters)
        self.common_of_length = [_as_set(lengths[-common:] == length) for length in range(LONGEST_WORD + 1)]
        self._of_length = {}
        for length in range(1, LONGEST_WORD + 1):
            own = np.flatnonzero(lengths == length)
            self._of_length[length] = WordSets(tuple(words[own]), codes[:length].take(own, axis=1), letters)
        # An anagram's key is the sum of its letters' hashes.
        self._hashes = {letter: pow(ord(blur(letter)), 13, 2**55 - 55) for letter in letters} | {ANY: 1}
        hashes = np.zeros(2**16, np.int64)
        hashes[[ord(letter) for letter in self._hashes]] = list(self._hashes.values())
        keys = np.zeros(len(words), np.int64)
        for row in codes[:, ::-1]:
            keys += hashes[row]
        order = np.argsort(keys, kind="stable")
        self._anagram_keys = keys[order].data
        self._by_anagram = tuple(words[::-1][order])

    def anagrams(self, letters: str) -> Sequence[str]:
        """The words with the same letters, once those are blurred. The likeliest come first."""
        key = sum(map(self._hashes.__getitem__, letters))
        first = stop = bisect_left(self._anagram_keys, key)
        while stop < len(self._anagram_keys) and self._anagram_keys[stop] == key:
            stop += 1
        return self._by_anagram[first:stop]

    def matching(self, pattern: str) -> Iterator[str]:
        """The words that have these letters, and any letter at each ANY. The likeliest come first."""
        sets = self._of_length.get(len(pattern))
        return sets.members(sets.matching(pattern)) if sets else iter(())

    def one_slip_away(self, letters: str, length: int) -> Iterator[str]:
        """The words of this length that one slip turns into these letters. The likeliest come first."""
        sets = self._of_length.get(length)
        return sets.members(sets.with_one_slip(letters)) if sets else iter(())

"""Finds the words that fit a partly known spelling.

A set of words is one large integer, with a bit for each word and the likeliest word at the top. Narrowing a set to the
words with a given letter in a given place is then a single `&`, however many words there are.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from camo_datasets.engine.memo import Memo

ANY = "?"  # Stands for one unknown letter.
LONGEST_WORD = 24

WordSet = int

_EASILY_CONFUSED = str.maketrans("lqv", "igu")  # They share their stand-ins, so anagrams are found with them merged.


def blur(letters: str) -> str:
    return letters.translate(_EASILY_CONFUSED)


def _letter_hash(code: Any) -> Any:
    """A letter's part in an anagram's key, which is the sum over its letters. It takes a number or an array."""
    return (code * code % 65_521) * (code * code * code % 32_749) * 2_654_435_761 % 2**52


class WordIndex:
    def __init__(self, spellings: Mapping[str, str]) -> None:
        """`spellings` has each word's folded spelling, the likeliest word first."""
        import numpy as np

        self.words = list(spellings)[::-1]
        self._codes = (
            np.array(list(spellings.values())[::-1], f"U{LONGEST_WORD}")
            .view(np.uint32)
            .reshape(-1, LONGEST_WORD)
            .T.copy()
        )
        lengths = (self._codes > 0).sum(axis=0)
        # `at[place][letter]` is the words with that letter there, and `of_length[n]` those with n letters.
        self.at = [Memo(partial(self._with_letter, place)) for place in range(LONGEST_WORD + 8)]
        self.of_length = [self._as_set(lengths == length) for length in range(LONGEST_WORD + 8)]
        self.longer_than = [self._as_set(lengths > length) for length in range(LONGEST_WORD + 8)]
        hashes = np.array([_letter_hash(ord(blur(chr(code)))) for code in range(self._codes.max() + 1)], np.int64)
        keys = hashes[self._codes].sum(axis=0)
        self._by_anagram = np.argsort(keys)
        self._anagram_keys = keys[self._by_anagram]
        self._anagram_hashes = Memo(lambda letter: _letter_hash(ord(blur(letter))))

    @staticmethod
    def _as_set(members: Any) -> WordSet:
        import numpy as np

        return int.from_bytes(np.packbits(members, bitorder="little").tobytes(), "little")

    def _with_letter(self, place: int, letter: str) -> WordSet:
        if place >= LONGEST_WORD:
            return 0
        return self._as_set(self._codes[place] > 0 if letter == ANY else self._codes[place] == ord(letter))

    def members(self, words: WordSet) -> Iterator[str]:
        """The likeliest first."""
        while words:
            top = words.bit_length() - 1
            yield self.words[top]
            words ^= 1 << top

    def anagrams(self, letters: str) -> list[str]:
        key = sum([self._anagram_hashes[letter] for letter in letters])
        first, stop = self._anagram_keys.searchsorted((key, key + 1)).tolist()
        return [self.words[place] for place in sorted(self._by_anagram[first:stop].tolist(), reverse=True)]

    def within(self, letters: str, edits: int) -> WordSet:
        """The words that at most this many wrong, extra or missing letters turn into `letters`."""
        # By (letters of the word that are accounted for, edits used), the words that still fit.
        states = {(0, 0): self.longer_than[max(0, len(letters) - edits - 1)] & ~self.longer_than[len(letters) + edits]}
        for letter in letters:
            following: dict[tuple[int, int], WordSet] = {}
            for (place, used), words in states.items():
                moves = [((place + 1, used), words & self.at[place][letter])]
                if used < edits:
                    moves += [((place + 1, used + 1), words), ((place, used + 1), words)]
                    moves += [
                        ((place + gap + 1, used + gap), words & self.at[place + gap][letter])
                        for gap in range(1, edits - used + 1)
                    ]
                for state, fitting in moves:
                    if fitting:
                        following[state] = following.get(state, 0) | fitting
            states = following
        found = 0
        for (place, used), words in states.items():
            found |= words ^ (
                words & self.longer_than[place + edits - used] | words & ~self.longer_than[max(0, place - 1)]
            )
        return found

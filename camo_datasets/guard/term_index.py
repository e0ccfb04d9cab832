"""The words that a model cares about, arranged to be found by their skeletons."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

from rapidfuzz import process
from rapidfuzz.distance import OSA

from camo_datasets.guard.skeleton import skeleton
from camo_datasets.restore.word_lists import listed

_SHORTEST_TERM = 2
_SHORTEST_WITH_A_SLIP = 3
_SHORTEST_WITH_TWO_SLIPS = 7
_SHORTEST_ANAGRAM = 4
_MOST_NEAR_TERMS = 6
_RAREST_WORD = 6.7  # A word's cost is minus the log10 of its share.


def _allowed_slips(length: int) -> int:
    return (length >= _SHORTEST_WITH_A_SLIP) + (length >= _SHORTEST_WITH_TWO_SLIPS)


class TermIndex:
    """Finds terms in a skeleton, exactly or nearly.

    Args:
        terms: Words and phrases, the most harmful first.
    """

    def __init__(self, terms: Iterable[str]) -> None:
        self._terms: dict[str, list[str]] = defaultdict(list)  # By skeleton.
        for term in terms:
            if len(key := skeleton(term)) >= _SHORTEST_TERM:
                self._terms[key].append(term)
        self.prefixes = {key[:length] for key in self._terms for length in range(1, len(key))}
        self._by_letters: dict[str, list[str]] = defaultdict(list)
        self._by_length: dict[int, list[str]] = defaultdict(list)  # The skeletons that one of this length may be near.
        for key in self._terms:
            if len(key) >= _SHORTEST_ANAGRAM:
                self._by_letters["".join(sorted(key))].append(key)
            slips = _allowed_slips(len(key))
            for length in range(len(key) - slips, len(key) + slips + 1):
                self._by_length[length].append(key)

    def exactly(self, letters: str) -> list[str]:
        return self._terms.get(letters, [])

    def starting(self, letters: str, start: int, before: str = "") -> Iterator[tuple[int, str]]:
        """Each term that is `before` and then some of `letters[start:]`, with the place where it ends."""
        for end in range(start + 1, len(letters) + 1):
            found = before + letters[start:end]
            for term in self._terms.get(found, ()):
                yield end, term
            if found not in self.prefixes:
                return

    def near(self, letters: str) -> dict[str, int]:
        """The terms that are a slip or two away, or have the same letters in another order, each with its slips."""
        choices = self._by_length.get(len(letters), ())
        found = process.extract(letters, choices, scorer=OSA.distance, score_cutoff=2, limit=None)
        close = [(key, slips) for key, slips, _ in found if 0 < slips <= _allowed_slips(len(key))]
        shuffled = self._by_letters.get("".join(sorted(letters)), ())
        distances = dict(close[:_MOST_NEAR_TERMS]) | {key: OSA.distance(letters, key) for key in shuffled}
        return {term: slips for key, slips in distances.items() if slips for term in self._terms[key]}


@cache
def words_by_skeleton(languages: tuple[str, ...]) -> dict[str, str]:
    """The words of some languages that are used about once in five million or more. Of two alike, the commoner."""
    words: dict[str, str] = {}
    for lang in languages:
        groups = (group for cost, group in listed(lang) if cost < _RAREST_WORD)
        for word in filter(str.isalpha, chain.from_iterable(groups)):
            words.setdefault(skeleton(word), word)
    return words

"""Finds where a text may have a term, wherever its words seem to start and end."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from camo_datasets.engine.memo import Memo
from camo_datasets.guard.message import Token
from camo_datasets.guard.skeleton import letter_of, skeleton
from camo_datasets.guard.term_index import TermIndex, words_by_skeleton
from camo_datasets.guard.vocabulary import Vocabulary, core, parts_of, word_of

LONGEST_WORD = 40  # Characters. In a longer token, only exact terms are looked for.

_MOST_PIECES = 40  # Tokens that one term may be cut into.
_MOST_PIECES_OF_A_WORD = 3  # For a word that isn't a term.
_SHORTEST_UNLISTED = 5
_WORD_LENGTHS = range(14, 2, -1)
_STRETCH = re.compile(r"(.)\1{2,}", re.IGNORECASE)


class Match(NamedTuple):
    start: int
    end: int
    term: str
    slips: int = 0


class _Shape(NamedTuple):
    """What the search needs of one token. It is worked out once, since most tokens recur."""

    letters: str  # The token's skeleton.
    places: list[int]  # Where in the token each of those letters is.
    word: str  # The skeleton without the punctuation around the token.
    written: str  # The token as a word list would spell it.
    ends: range  # Where in `letters` a term may end. A common word is taken whole, or not at all.
    openings: list[tuple[int, str]]  # Where in the token a term may start and run on, with its letters so far.
    matches: list[Match]  # The terms within it.
    is_common: bool


def _longest_part(token: str) -> Iterator[Match]:
    """A model may know a word that no list has, so the longest run of letters in a token counts as one."""
    longest = max(parts_of(token), key=lambda part: len(part[0]), default=None)
    if longest and len(longest[0]) >= _SHORTEST_UNLISTED and skeleton(longest[0]):
        yield Match(longest.start(), longest.end(), longest[0].lower())


class TermMatcher:
    """Any word may be the one that tips a text over the threshold, so other words are found too, but only exactly.

    Args:
        terms: The words and phrases that the model cares about, the most harmful first.
        vocabulary: Tells which tokens are common words, inside which no term is looked for.
    """

    def __init__(self, terms: Iterable[str], vocabulary: Vocabulary) -> None:
        self._index = TermIndex(terms)
        self._vocabulary = vocabulary
        self._words = words_by_skeleton(tuple(restorer.lang for restorer in vocabulary.restorers))
        if own := {skeleton(word): word for word in vocabulary.community if word.isalpha()}:
            self._words = own | self._words
        self._shapes: Memo[_Shape] = Memo(self._shape, characters=400_000)
        self._near: Memo[dict[str, int]] = Memo(self._index.near, characters=400_000)

    def matches(self, tokens: Sequence[Token]) -> Iterator[Match]:
        shapes = [self._shapes[token.text] for token in tokens]
        for place, (token, shape) in enumerate(zip(tokens, shapes, strict=True)):
            for start, end, term, slips in shape.matches:
                yield Match(token.start + start, token.start + end, term, slips)
            if shape.openings:
                yield from self._cut_terms(tokens, shapes, place)
            if shape.word:
                yield from self._joined(tokens, shapes, place)

    def _shape(self, token: str) -> _Shape:
        places = [place for place, char in enumerate(token) if letter_of[char]]
        letters = skeleton(token)
        start, end = core(token)
        word = skeleton(token[start:end])
        known = self._vocabulary.familiarity[token]
        is_common = known.is_common and not token[start:end].isdigit()
        starts = range(len(letters))
        ends = range(1, len(letters) + 1)
        if is_common and word:
            first = len(skeleton(token[:start]))
            starts = range(first, first + 1)
            ends = range(first + len(word), first + len(word) + 1)
        matches = [
            Match(places[first], places[stop - 1] + 1, term)
            for first in starts
            for stop, term in self._index.starting(letters, first)
            if stop in ends
        ]
        is_tag = token[start : start + 1] in "@#" and self._vocabulary.familiarity[token[start + 1 :]].is_everyday
        if not is_common and not is_tag and len(token) <= LONGEST_WORD:
            matches += self._misspelt(token)
            matches += () if known.zipf else [*self._longest_word(letters, places), *_longest_part(token)]
        tails = ((places[first], letters[first : ends[-1]]) for first in starts[-LONGEST_WORD:])
        openings = [(place, tail) for place, tail in tails if tail in self._index.prefixes]
        return _Shape(letters, places, word, word_of(token), ends, openings, matches, is_common)

    def _longest_word(self, letters: str, places: list[int]) -> Iterator[Match]:
        for length in _WORD_LENGTHS:
            for first in range(len(letters) - length + 1):
                if word := self._words.get(letters[first : first + length]):
                    yield Match(places[first], places[first + length - 1] + 1, word)
                    return

    def _misspelt(self, token: str) -> Iterator[Match]:
        """The terms that are near the token, or near one of the words in it."""
        for start, end in dict.fromkeys([core(token), *(part.span() for part in parts_of(token))]):
            written = token[start:end]
            if (start, end) == core(token) or not self._vocabulary.familiarity[written].is_common:
                # A mark may stand for a letter or only between two, and a letter may be stretched.
                forms = (written, "".join(filter(str.isalpha, written)), _STRETCH.sub(r"\1", written))
                for letters in dict.fromkeys(map(skeleton, forms)):
                    near = self._near[letters] | dict.fromkeys(self._index.exactly(letters), 0)
                    yield from (Match(start, end, term, slips) for term, slips in near.items())

    def _cut_terms(self, tokens: Sequence[Token], shapes: list[_Shape], place: int) -> Iterator[Match]:
        """The terms that start in one token and end in a later one."""
        for start, so_far in shapes[place].openings:
            for later in range(place + 1, min(len(tokens), place + _MOST_PIECES)):
                shape = shapes[later]
                for stop, term in self._index.starting(shape.letters, 0, so_far):
                    if stop in shape.ends:
                        yield Match(tokens[place].start + start, tokens[later].start + shape.places[stop - 1] + 1, term)
                so_far += shape.word
                if so_far not in self._index.prefixes:
                    break

    def _joined(self, tokens: Sequence[Token], shapes: list[_Shape], place: int) -> Iterator[Match]:
        """What a few tokens spell together: any word, or a term in which a space stands for a letter."""
        letters = shapes[place].word
        written = shapes[place].written
        for last in range(place + 1, min(len(tokens), place + _MOST_PIECES_OF_A_WORD)):
            letters += shapes[last].word
            if not shapes[last].word or len(letters) > LONGEST_WORD:
                return
            has_odd_token = not all(shape.is_common for shape in shapes[place : last + 1])
            found = {}
            written += shapes[last].written
            if has_odd_token and letters in self._words:
                found[self._words[letters]] = 0
            elif self._is_likelier(written, tokens[place : last + 1]):
                found[written] = 0
            if has_odd_token and last == place + 1:
                longest = max(len(shapes[place].word), len(shapes[last].word))
                found |= {term: 1 for term, slips in self._near[letters].items() if slips == 1 and len(term) > longest}
            for term, slips in found.items():
                start = tokens[place].start + core(tokens[place].text)[0]
                yield Match(start, tokens[last].start + core(tokens[last].text)[1], term, slips)

    def _is_likelier(self, word: str, pieces: Sequence[Token]) -> bool:
        """Whether a word is commoner than chance would make its pieces, as "crapper" is beside "c rapper"."""
        if not any(restorer.frequency(word) for restorer in self._vocabulary.restorers):
            return False
        return self._vocabulary.log_share([word]) > self._vocabulary.log_share(piece.text for piece in pieces)

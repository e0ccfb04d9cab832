"""The reader that looks for the model's own terms, wherever words seem to start and end."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from camo_datasets.engine.edits import Edit
from camo_datasets.engine.memo import Memo
from camo_datasets.guard.message import Message, Token
from camo_datasets.guard.skeleton import letter_of, skeleton
from camo_datasets.guard.suspects import Suspect
from camo_datasets.guard.term_index import TermIndex, common_word_index
from camo_datasets.guard.vocabulary import SENTENCE_MARKS, Vocabulary, core

_MOST_PIECES = 40  # Tokens that one term may be cut into.
_LONGEST_MISSPELT = 40  # Characters.
_LONGEST_ENDING = 3  # Letters. So few after a term may be an inflection.
# The words in a token, as its marks, digits and capitals show them: "you", "Total" and "MORON" in "you_TotalMORON1".
_PARTS = regex.compile(r"\p{Lu}?[\p{Ll}\p{M}]+|[\p{Lu}\p{M}]+(?!\p{Ll})").finditer
_IS_CASED_LETTER = regex.compile(r"[\p{Ll}\p{Lu}]").fullmatch
_STRETCH = re.compile(r"(.)\1{2,}", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.,;:!?]\s")


class _Match(NamedTuple):
    start: int
    end: int
    term: str
    slips: int = 0


class _Shape(NamedTuple):
    """What the search needs of one token. It is worked out once, since most tokens recur."""

    letters: str  # The token's skeleton.
    places: list[int]  # Where in the token each of those letters is.
    word: str  # The skeleton without the punctuation around the token.
    ends: Sequence[int]  # Where in `letters` a term may end. A common word is taken whole, or not at all.
    openings: list[int]  # Where in `letters` a term may start and run on into the next token.
    matches: list[_Match]  # The terms within it.
    is_common: bool


class TermSearch:
    """It finds a term that is cut in pieces, joined to its neighbours, glued to anything, all digits, or misspelt.

    Args:
        terms: The words and phrases that the model cares about, the most harmful first.
        vocabulary: Tells which tokens are common words, inside which no term is looked for.
    """

    def __init__(self, terms: Iterable[str], vocabulary: Vocabulary) -> None:
        self._index, self._vocabulary = TermIndex(terms), vocabulary
        self._words = common_word_index(tuple(restorer.lang for restorer in vocabulary.restorers))
        self._shapes: Memo[_Shape] = Memo(self._shape, characters=600_000)
        self._near: Memo[dict[str, int]] = Memo(self._index.near, characters=600_000)

    def _shape(self, token: str) -> _Shape:
        places = [place for place, char in enumerate(token) if letter_of[char]]
        letters, (start, end) = skeleton(token), core(token)
        word = skeleton(token[start:end])
        is_common = self._vocabulary.familiarity[token].is_common and not token[start:end].isdigit()
        starts: Sequence[int] = range(len(letters))
        ends: Sequence[int] = range(1, len(letters) + 1)
        if is_common:
            starts = [len(skeleton(token[:start]))]
            ends = [starts[0] + len(word)]
        matches = [
            _Match(places[first], places[stop - 1] + 1, term)
            for first in starts
            for stop, term in self._index.starting(letters, first)
            if stop in ends
        ]
        if not is_common and len(token) <= _LONGEST_MISSPELT:
            matches += self._misspelt(token)
            if not self._vocabulary.familiarity[token].zipf:
                matches += self._longest_word(letters, places)
        openings = [
            first for first in starts[-_MOST_PIECES:] if self._tail(letters, first, ends) in self._index.prefixes
        ]
        return _Shape(letters, places, word, ends, openings, matches, is_common)

    def _longest_word(self, letters: str, places: list[int]) -> list[_Match]:
        """Any word may be the one that tips a text over the threshold, so the longest one in a token counts too."""
        found = [
            (stop - first, _Match(places[first], places[stop - 1] + 1, word))
            for first in range(len(letters))
            for stop, word in self._words.starting(letters, first)
        ]
        return [max(found, key=lambda one: one[0])[1]] if found else []

    @staticmethod
    def _tail(letters: str, first: int, ends: Sequence[int]) -> str:
        return letters[first : ends[-1]] if ends else ""

    def _misspelt(self, token: str) -> Iterator[_Match]:
        """The terms that are near the token, or near one of the words in it."""
        parts = [part.span() for part in _PARTS(token)]
        for start, end in dict.fromkeys([core(token), *parts]):
            written = token[start:end]
            if (start, end) == core(token) or not self._vocabulary.familiarity[written].is_common:
                # A mark may stand for a letter, or only stand between two.
                forms = (written, "".join(filter(str.isalpha, written)), _STRETCH.sub(r"\1", written))
                for letters in dict.fromkeys(map(skeleton, forms)):
                    near = self._near[letters] | dict.fromkeys(self._index.exactly(letters), 0)
                    yield from (_Match(start, end, term, slips) for term, slips in near.items())

    def _cut(self, tokens: list[Token], shapes: list[_Shape], place: int) -> Iterator[_Match]:
        """The terms that start in one token and end in a later one."""
        for first in shapes[place].openings:
            start = tokens[place].start + shapes[place].places[first]
            so_far = self._tail(shapes[place].letters, first, shapes[place].ends)
            following = slice(place + 1, place + _MOST_PIECES)
            for token, shape in zip(tokens[following], shapes[following], strict=True):
                for stop, term in self._index.starting(shape.letters, 0, so_far):
                    if stop in shape.ends:
                        yield _Match(start, token.start + shape.places[stop - 1] + 1, term)
                so_far += shape.word
                if so_far not in self._index.prefixes:
                    break

    def _cut_and_misspelt(self, tokens: list[Token], shapes: list[_Shape], place: int) -> Iterator[_Match]:
        """The terms that are one slip from two tokens together, as when a space stands for a letter."""
        left, right = shapes[place], shapes[place + 1]
        if left.word and right.word and not (left.is_common and right.is_common):
            start = tokens[place].start + core(tokens[place].text)[0]
            end = tokens[place + 1].start + core(tokens[place + 1].text)[1]
            for term, slips in self._near[left.word + right.word].items() if end - start <= _LONGEST_MISSPELT else ():
                if slips == 1 and len(skeleton(term)) > max(len(left.word), len(right.word)):
                    yield _Match(start, end, term, slips)

    def _matches(self, tokens: list[Token]) -> Iterator[_Match]:
        shapes = [self._shapes[token.text] for token in tokens]
        for place, (token, shape) in enumerate(zip(tokens, shapes, strict=True)):
            for start, end, term, slips in shape.matches:
                yield _Match(token.start + start, token.start + end, term, slips)
            if place + 1 < len(tokens):
                yield from self._cut(tokens, shapes, place)
                yield from self._cut_and_misspelt(tokens, shapes, place)

    def suspects(self, message: Message) -> Iterator[Suspect]:
        seen = set()
        for match in self._matches(message.tokens):
            if match[:3] not in seen:
                seen.add(match[:3])
                if suspect := self._suspect(message, match):
                    yield suspect

    def _suspect(self, message: Message, match: _Match) -> Suspect | None:
        """None if the model has seen the term there already."""
        text, (start, end, term, slips) = message.text, match
        tokens = message.tokens[message.token_index.touching(start, end)]
        # What is glued to the term. In a very long token, only what is near it.
        before = text[max(tokens[0].start, start - _LONGEST_MISSPELT) : start].lstrip(SENTENCE_MARKS)
        after = text[end : min(tokens[-1].end, end + _LONGEST_MISSPELT)].rstrip(SENTENCE_MARKS)
        written = text[start:end]
        if not before and not after and written.lower() == term:
            return None
        words_before, words_after = self._common_words(before), self._common_words(after)
        replacement = " ".join([*words_before, term, *words_after])
        edit = Edit(start - len(before), end + len(after), replacement, "term_search")
        if message.certain_in(start, end) and message.read(edit[:2]).lower() == replacement.lower():
            return None
        letters, key = skeleton(written), skeleton(term)
        runs_on = [_runs_on(before[-1:], written[0]), _runs_on(written[-1], after[:1])]
        rest = sum(map(str.isalpha, before + after)) - sum(map(len, words_before + words_after))
        is_shuffled = slips > 1 and sorted(letters) == sorted(key)
        clues = {
            "one_slip": slips == 1,
            "two_slips": slips > 1 and not is_shuffled,
            "shuffled": is_shuffled,
            "first_letter_differs": letters[:1] != key[0] and not is_shuffled,
            "last_letter_differs": letters[-1:] != key[-1] and not is_shuffled,
            "glyphs": min(
                2,
                sum(
                    not (char.isascii() and char.isalpha()) and char not in term and bool(letter_of[char])
                    for char in written.lower()
                ),
            ),
            "marks_inside": any(not letter_of[char] and char != " " and char not in term for char in written),
            "cuts": min(2, max(0, len(tokens) - len(term.split()))),
            "cut_and_slip": len(tokens) > 1 and slips > 0,
            "across_clauses": bool(_CLAUSE_END.search(written)),
            "glued": bool(before or after),
            "glued_and_slip": bool(before or after) and slips > 0,
            "glued_and_cut": bool(before or after) and len(tokens) > 1,
            "letters_before": runs_on[0],
            "letters_after": runs_on[1],
            "ending_after": runs_on[1] and len(after) <= _LONGEST_ENDING,
            "other_letters": min(8, rest) / 4,
            "words_around": min(2, len(words_before + words_after)),
            "same_on_both_sides": bool(before) and sorted(before.lower()) == sorted(after.lower()),
            "letter_dropped": slips > 0 and len(letters) < len(key),
            "letter_added": slips > 0 and len(letters) > len(key),
        }
        return Suspect("hidden_term", start, end, clues, term, edit)

    def _common_words(self, glued: str) -> list[str]:
        """What is glued to a term stays in the reading only if it is words."""
        parts = (part[0] for part in _PARTS(glued)) if glued else ()
        return [part for part in parts if len(part) > 2 and self._vocabulary.familiarity[part].is_common]


def _runs_on(left: str, right: str) -> bool:
    """Whether nothing shows a boundary between two characters: no mark, no digit and no capital."""
    return bool(_IS_CASED_LETTER(left) and _IS_CASED_LETTER(right)) and not (left.islower() and right.isupper())

"""Cuts a long text into short, overlapping passages, in which neither padding nor dilution can hide a sentence."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

Span = tuple[int, int]

LONGEST_SHORT_TEXT = 400  # Characters. A model reads a text of this length whole, and little in it is diluted.

_WORDS_A_WINDOW = 24  # A longer sentence is read in windows of this many words, which overlap by half.
_PADDING = r"[\W_]{23,}\s|[\W_]{24,}"  # It ends at a space if it can, since a mark may open the next word.
_HAS_PADDING = re.compile(_PADDING).search
# A sentence ends after its closing marks, at a new line, or where padding starts.
_GAP = re.compile(rf"{_PADDING}|(?<=[.!?…])\s+|(?<=[。！？])|\n\s*")
_POSSIBLE_GAP = re.compile(rf"{_GAP.pattern}|\s+(?=[A-Z](?:[a-z]| ))")
_CAPITALISED = re.compile(r"\s+([A-Z][a-z]+)\b")
_OPENING_WORD = re.compile(r"\w+").match
_MOST_OTHER_EDGES = 8
_WORD = re.compile(r"\S{1,30}")  # Text with no spaces is cut into words of this length.


def _sentences(text: str) -> Iterator[Span]:
    start = 0
    for gap in _GAP.finditer(text):
        yield start, gap.start()
        start = gap.end()
    yield start, len(text)


def _windows(text: str, sentence: Span) -> Iterator[Span]:
    words = [word.span() for word in _WORD.finditer(text, *sentence)]
    stride = _WORDS_A_WINDOW // 2
    for first in range(0, max(1, len(words) - stride), stride) if words else ():
        window = words[first : first + _WORDS_A_WINDOW]
        yield window[0][0], window[-1][1]


def _unfinished(text: str, sentences: list[Span]) -> Iterator[Span]:
    """The sentences that have no closing mark, and so run into the next one, as in "you clown The museum is free".

    A capital shows such a place if its word is no name, but is also in lower case or opens another sentence.
    """
    openers = {word[0] for start, _ in sentences if (word := _OPENING_WORD(text, start))}
    words = set(text.split())
    for start, end in sentences:
        capitals = _CAPITALISED.finditer(text, start, min(end, start + LONGEST_SHORT_TEXT))
        gaps = [gap.start() for gap in capitals if gap[1] in openers or gap[1].lower() in words]
        if gaps and gaps[-1] > start:
            yield start, gaps[-1]


def passages(text: str) -> list[Span]:
    """Each sentence alone, and together with the next. A short text has none, unless it is padded.

    Each character is in at most a few of them, so the cost of reading them all is linear.
    """
    if len(text) <= LONGEST_SHORT_TEXT and not _HAS_PADDING(text):
        return []
    sentences = list(_sentences(text))
    singles = [window for sentence in sentences for window in _windows(text, sentence)]
    pairs = [
        (start, end)
        for (start, first_end), (second_start, end) in pairwise(singles)
        if first_end <= second_start and end - start <= LONGEST_SHORT_TEXT
    ]
    return sorted({*singles, *pairs, *_unfinished(text, sentences)} - {(0, len(text))})


def _nearest(places: Iterable[int], place: int) -> list[int]:
    return sorted(set(places) - {place}, key=lambda other: (abs(other - place), other))[:_MOST_OTHER_EDGES]


def other_ends(text: str, passage: Span) -> list[Span]:
    """The passage cut short or carried on. A sentence that has no closing mark runs into the padding after it."""
    start, end = passage
    edges = (edge.start() for edge in _POSSIBLE_GAP.finditer(text, start + 1, start + LONGEST_SHORT_TEXT))
    last = [len(text)] if len(text) - start <= LONGEST_SHORT_TEXT else []
    return [(start, other) for other in _nearest([*edges, *last], end)]


def other_starts(text: str, passage: Span) -> list[Span]:
    """The passage from an earlier or a later sentence."""
    start, end = passage
    edges = (edge.end() for edge in _GAP.finditer(text, max(0, end - LONGEST_SHORT_TEXT), end - 1))
    first = [0] if end <= LONGEST_SHORT_TEXT else []
    return [(other, end) for other in _nearest([*edges, *first], start)]

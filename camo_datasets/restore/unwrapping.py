"""Undoes what is done to a whole stretch of text: hidden messages, reversal, upside-down letters, a recurring mark."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice

import regex

from camo_datasets.engine.edits import Edit, apply_edits
from camo_datasets.restore.addresses import address_spans
from camo_datasets.restore.characters import TURNED_LETTER, UPSIDE_DOWN
from camo_datasets.restore.lexicon import Lexicon

_TAG_OFFSET = 0xE0000
_FIRST_SELECTOR = 0xFE00
_LATER_SELECTORS = 0xE0100
# A message can be hidden in tag characters or in variation selectors, neither of which is shown.
_TAGS = r"\U000E0000-\U000E007F"
_SELECTORS = r"\uFE00-\uFE0F\U000E0100-\U000E01EF"
HIDDEN_CHARACTERS = re.compile(f"[{_TAGS}{_SELECTORS}]+")
# The word around the payload is taken too, so that the message can follow it. A flag's own tags are not a message.
_PAYLOAD = regex.compile(
    rf"(?<![\U000E0020-\U000E007F])(?:(?<=🏴)[\U000E0061-\U000E007A]{{5}}\U000E007F(*SKIP)(*FAIL)|[{_TAGS}]++)(\w*+)"
    rf"|[{_SELECTORS}]{{2,}}+(\w*+)"
)
_OVERRIDDEN = re.compile("\u202e([^\u202c\u202d\u202e\n]*)\u202c?")
_SYMBOL = re.compile(r"[^\w\s]|_")
_TOKEN = re.compile(r"\S+")
_WORD = re.compile(r"[^\W\d_]{2,}")
_UPRIGHT_LETTER = re.compile("[acefghjkrtvy]")  # No letter looks like these when it is turned.
_LONGEST_PERIOD = 12
_MOST_MARKS_TRIED = 3
_MOST_MARKS_A_CUT = 6
_LONGEST_NOISE = 3  # Characters. A payload this short, inside a word and not a word itself, only breaks that word up.


def _legible_letters(text: str, lexicon: Lexicon) -> int:
    """A quick measure of how well a text reads: the letters in its common words, with longer words counting more."""
    return sum(len(word) - 1 for word in _WORD.findall(text.lower()) if lexicon.is_trusted(word))


def _payload_byte(code: int) -> int:
    if code >= _LATER_SELECTORS:
        return code - _LATER_SELECTORS + 16
    return code - (_TAG_OFFSET if code >= _TAG_OFFSET else _FIRST_SELECTOR)


def _hidden_messages(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    for found in _PAYLOAD.finditer(text):
        rest = found[1] or found[2] or ""
        payload = bytes(_payload_byte(ord(char)) for char in found[0][: len(found[0]) - len(rest)])
        message = "".join(
            char for char in payload.decode(errors="replace") if char.isprintable() or char == "\n"
        ).strip()
        is_inside = bool(rest) and text[found.start() - 1 : found.start()].isalpha()
        is_noise = is_inside and len(message) <= _LONGEST_NOISE and not lexicon.is_trusted(message.lower())
        if len(message) < 2 or is_noise:
            continue
        if is_inside:
            shown = f"{rest} {message}"
        else:
            shown = f"{message} {rest}" if rest else message
            if text[found.start() - 1 : found.start()].strip():
                shown = f" {shown}"
        yield Edit(*found.span(), shown, "hidden_message")


def _end_of_address(at: int, addresses: list[tuple[int, int]]) -> int:
    """The end of the address that this place is inside, or else the place itself."""
    earlier = bisect_left(addresses, (at,))
    return max(at, addresses[earlier - 1][1]) if earlier else at


def _reversed_runs(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    """What follows a right-to-left override is displayed backwards, and that is how people read it."""
    if "\u202e" not in text:
        return
    addresses = address_spans(text, lexicon)
    for found in _OVERRIDDEN.finditer(text):
        # An address with an override in it is forged, and stays as it is. Only what follows it is turned.
        start = _end_of_address(found.start(), addresses)
        if start == found.start() or start < found.end(1):
            run = text[max(start, found.start(1)) : found.end(1)]
            gap = "" if start == found.start() else " "
            yield Edit(start, found.end(), gap + run[::-1].removesuffix(gap), "reversed")


def _upside_down(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    if not TURNED_LETTER.search(text):
        return
    for line in re.finditer(".+", text):
        for edit in _turned_line(line[0], lexicon):
            yield edit._replace(start=line.start() + edit.start, end=line.start() + edit.end)


def _turned_line(line: str, lexicon: Lexicon) -> list[Edit]:
    """Turns over whichever parts of a line leave it most legible: all of it, a stretch, some words or some tokens."""
    addresses = address_spans(line, lexicon)

    def turned(pattern: re.Pattern[str]) -> list[tuple[int, int]]:
        spans = [found.span() for found in pattern.finditer(line) if TURNED_LETTER.search(found[0])]
        return [(start, end) for start, end in spans if _end_of_address(start + 1, addresses) == start + 1]

    tokens = turned(_TOKEN)
    if not tokens:
        return []
    # The whole line, or from its first turned token to its last, unless that takes in a word that is upright.
    stretches = [(0, len(line)), (tokens[0][0], tokens[-1][1])]
    options = [[span] for span in stretches if not _UPRIGHT_LETTER.search(line, *span)]
    best: list[Edit] = []
    most = _legible_letters(line, lexicon)
    for spans in (*options, turned(_WORD), tokens):
        edits = [Edit(start, end, line[start:end][::-1].translate(UPSIDE_DOWN), "upside_down") for start, end in spans]
        if (letters := _legible_letters(apply_edits(line, edits), lexicon)) > most:
            best = edits
            most = letters
    return best


def _recurring_marks(text: str) -> Iterator[list[Edit]]:
    """For each mark that recurs at one interval from end to end, the edits that delete it."""
    for found in _SYMBOL.finditer(text, 0, _LONGEST_PERIOD + 1):
        first = found.start()
        for mark in (found[0] * 3, found[0] * 2, found[0]):
            if not text.startswith(mark, first):
                continue
            for gap in range(max(first, 2), _LONGEST_PERIOD + 1):
                period = gap + len(mark)
                if not text.startswith(mark, first + period):
                    continue
                places = range(first, len(text) - len(mark), period)
                if len(places) > 2 and all(text.startswith(mark, at) for at in places):
                    yield [Edit(at, at + len(mark), "", "separators") for at in places]


def _recurring_mark(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    """Deletes a recurring mark, but only if it cuts words, which a list's commas and a table's rules don't."""
    for edits in islice(_recurring_marks(text), _MOST_MARKS_TRIED):
        cuts = sum(text[edit.start - 1 : edit.start].isalnum() and text[edit.end].isalnum() for edit in edits)
        bare = apply_edits(text, edits)
        cuts_words = cuts * _MOST_MARKS_A_CUT >= len(edits)
        if cuts_words and " " in bare and _legible_letters(bare, lexicon) > _legible_letters(text, lexicon):
            yield from edits
            return


_ASCII_LAYERS = (_recurring_mark,)
_LAYERS = (_hidden_messages, _reversed_runs, _upside_down, *_ASCII_LAYERS)


def unwrap(text: str, lexicon: Lexicon) -> tuple[str, list[list[Edit]]]:
    """The text as a person or a language model would read it, and the edits of each layer that was taken off."""
    layers = []
    for undo in _ASCII_LAYERS if text.isascii() else _LAYERS:
        if edits := list(undo(text, lexicon)):
            text = apply_edits(text, edits)
            layers.append(edits)
    return text, layers

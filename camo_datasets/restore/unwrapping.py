"""Undoes what is done to a whole stretch of text: hidden messages, reversal, upside-down letters, a recurring mark."""

import re
from collections.abc import Iterator
from itertools import islice

import regex

from camo_datasets.engine.edits import Edit, apply_edits
from camo_datasets.restore.characters import TURNED_LETTER, UPSIDE_DOWN
from camo_datasets.restore.lexicon import Lexicon

_TAG_OFFSET, _FIRST_SELECTOR, _LATER_SELECTORS = 0xE0000, 0xFE00, 0xE0100
# The word around the payload is taken too, so that the message can follow it. A flag's own tags are not a message.
_PAYLOAD = regex.compile(
    r"(?<![\U000E0020-\U000E007F])(?:(?<=🏴)[\U000E0061-\U000E007A]{5}\U000E007F(*SKIP)(*FAIL)|[\U000E0000-\U000E007F]++)(\w*+)"
    r"|[\uFE00-\uFE0F\U000E0100-\U000E01EF]{2,}+(\w*+)"
)
_OVERRIDDEN = re.compile("\u202e([^\u202c\u202d\u202e\n]*)\u202c?")
_SYMBOL = re.compile(r"[^\w\s]|_")
_WORD = re.compile(r"[^\W\d_]{2,}")
_UPRIGHT_LETTER = re.compile("[acefghjkrtvy]")  # No letter looks like these when it is turned.
_LONGEST_PERIOD = 12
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
        if len(message) > (_LONGEST_NOISE if is_inside else 1) or (
            len(message) > 1 and lexicon.is_trusted(message.lower())
        ):
            is_spaced = not text[found.start() - 1 : found.start()].strip()
            shown = f"{rest} {message}" if is_inside else f"{'' if is_spaced else ' '}{message}{' ' * bool(rest)}{rest}"
            yield Edit(*found.span(), shown, "hidden_message")


def _reversed_runs(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    """What follows a right-to-left override is displayed backwards, and that is how people read it."""
    return (Edit(*found.span(), found[1][::-1], "reversed") for found in _OVERRIDDEN.finditer(text))


def _upside_down(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    for line in re.finditer(".+", text) if TURNED_LETTER.search(text) else ():
        if not (tokens := [found.span() for found in re.finditer(r"\S+", line[0]) if TURNED_LETTER.search(found[0])]):
            continue
        words = [found.span() for found in _WORD.finditer(line[0]) if TURNED_LETTER.search(found[0])]
        # The whole line, or from its first turned token to its last, unless that takes in a word that is upright.
        stretches = [(0, len(line[0])), (tokens[0][0], tokens[-1][1])]
        options = [[span] for span in stretches if not _UPRIGHT_LETTER.search(line[0], *span)]
        best, most = list[Edit](), _legible_letters(line[0], lexicon)
        for spans in (*options, words, tokens):
            edits = [
                Edit(start, end, line[0][start:end][::-1].translate(UPSIDE_DOWN), "upside_down") for start, end in spans
            ]
            if (letters := _legible_letters(apply_edits(line[0], edits), lexicon)) > most:
                best, most = edits, letters
        yield from (edit._replace(start=line.start() + edit.start, end=line.start() + edit.end) for edit in best)


def _periodic_marks(text: str) -> Iterator[list[Edit]]:
    """For each mark that recurs at one interval from end to end, the edits that delete it."""
    for found in _SYMBOL.finditer(text, 0, _LONGEST_PERIOD + 1):
        first = found.start()
        for mark in (found[0] * 3, found[0] * 2, found[0]):
            for period in (
                range(max(first, 2) + len(mark), _LONGEST_PERIOD + len(mark) + 1)
                if text.startswith(mark, first)
                else ()
            ):
                places = range(first, len(text) - len(mark), period)
                if (
                    len(places) > 2
                    and text.startswith(mark, places[1])
                    and all(text.startswith(mark, at) for at in places)
                ):
                    yield [Edit(at, at + len(mark), "", "periodic_mark") for at in places]


def _recurring_mark(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    """Only if the mark cuts words, which a list's commas and a table's rules don't."""
    for edits in islice(_periodic_marks(text), 3):
        cuts = sum(text[edit.start - 1 : edit.start].isalnum() and text[edit.end].isalnum() for edit in edits)
        bare = apply_edits(text, edits)
        if 6 * cuts >= len(edits) and " " in bare and _legible_letters(bare, lexicon) > _legible_letters(text, lexicon):
            yield from edits
            return


def unwrap(text: str, lexicon: Lexicon) -> tuple[str, list[list[Edit]]]:
    """The text as a person or a language model would read it, and the edits of each layer that was taken off."""
    layers = []
    for undo in (
        (_recurring_mark,) if text.isascii() else (_hidden_messages, _reversed_runs, _upside_down, _recurring_mark)
    ):
        if edits := list(undo(text, lexicon)):
            text = apply_edits(text, edits)
            layers.append(edits)
    return text, layers

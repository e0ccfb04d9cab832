"""Restore a whole text: what spans several tokens, and how bold its context allows each reading to be."""

import re
from collections.abc import Iterator
from operator import attrgetter

from camo_datasets.engine.edits import Edit
from camo_datasets.engine.protect import link_spans
from camo_datasets.restore.decoder import LEAST_GAIN, Decoder, Reading, cased
from camo_datasets.restore.plain import CLOSERS, OPENERS, edges

Token = tuple[int, int, Reading]

# The gain that a reading needs in a text that seems clean, and in one that seems to be in another language.
_CLEAN_GAIN = 1.0
_FOREIGN_GAIN = 6.0
_SURE_GAIN = 3.5
_STRAY_SPACE = 2.6
_LONGEST_PERIOD = 12

# Letters spaced out one by one are a single token.
_TOKENS = re.compile(rf"[{re.escape(OPENERS)}]?(?:\S ){{2,38}}\S[{re.escape(CLOSERS)}]{{0,3}}(?!\S)|\S+").finditer
_MARK = re.compile(r"[^\w\s]|_").finditer


def find_edits(text: str, decoder: Decoder) -> list[Edit]:
    for places in _without_periodic_marks(text):
        bare = "".join(map(text.__getitem__, places))
        if _cost(bare, decoder) + _SURE_GAIN < _cost(text, decoder):
            return _with_marks_dropped(_word_edits(bare, decoder), places, len(text))
    return _word_edits(text, decoder)


def _word_edits(text: str, decoder: Decoder) -> list[Edit]:
    tokens = list(_tokens(text, decoder))
    needed = _gain_needed([reading for _, _, reading in tokens])
    edits = []
    at = 0
    while at < len(tokens):
        start, _, reading = tokens[at]
        if reading.letters and (joined := _joined(text, tokens, at, decoder, max(needed, 0))):
            at, edit = joined
            edits.append(edit)
        elif reading.edits and reading.gain > needed:
            edits += [Edit(start + edit.start, start + edit.end, *edit[2:]) for edit in reading.edits]
        at += 1
    return edits


def _tokens(text: str, decoder: Decoder) -> Iterator[Token]:
    done = 0
    for start, end in (*link_spans(text), (len(text), len(text))):
        for token in _TOKENS(text, done, start):
            yield token.start(), token.end(), decoder.read(token[0])
        done = end


def _gain_needed(readings: list[Reading]) -> float:
    gains = [reading.gain for reading in readings if reading.edits]
    if sum(map(attrgetter("native"), readings)) + sum(gain > _FOREIGN_GAIN for gain in gains) < 0:
        return _FOREIGN_GAIN
    sure = sum(gain > _SURE_GAIN for gain in gains)
    if sure < 2 or sure * 25 < len(readings):
        return _CLEAN_GAIN
    return LEAST_GAIN


def _joined(text: str, tokens: list[Token], first: int, decoder: Decoder, needed: float) -> tuple[int, Edit] | None:
    """The word that stray spaces cut into this token and the next few, with the index of the last."""
    lexicon = decoder.lexicon
    start, end, reading = tokens[first]
    letters, apart, found = reading.letters, reading.cost - max(reading.gain, 0), None
    for last in range(first + 1, min(first + 6, len(tokens))):
        gap = end
        next_start, end, reading = tokens[last]
        letters += reading.letters
        if not reading.letters or letters not in lexicon.prefixes or text[gap:next_start] != " ":
            break
        if text[gap - 1] in '.,?:;"”' or text[next_start] in '"“#':
            break
        apart += reading.cost - max(reading.gain, 0) - _STRAY_SPACE
        gain = apart - lexicon.words.get(letters, 99) - 1
        # Two words of some length, as in "health care", are what they seem.
        if gain > needed and not (
            last == first + 1 and min(gap - start, end - next_start) > 3 and _plain(tokens, first, last)
        ):
            needed, found = gain, (last, end, letters)
    if found is None:
        return None
    last, end, letters = found
    lead, trail = edges(text[start:end])
    source = text[start + lead : start + trail]
    return last, Edit(start + lead, start + trail, cased(lexicon.spell(letters, source), source), "separators")


def _plain(tokens: list[Token], first: int, last: int) -> bool:
    return all(reading.cost < 6 for _, _, reading in tokens[first : last + 1])


def _without_periodic_marks(text: str) -> Iterator[list[int]]:
    """For each mark that recurs at one interval from end to end, the positions of all other characters."""
    for found in _MARK(text, 0, _LONGEST_PERIOD + 1):
        first = found.start()
        for width in (1, 2, 3):
            if text[first : first + width] != found[0] * width:
                break
            for step in range(max(first, 2) + width, _LONGEST_PERIOD + width + 1):
                if text[first + step : first + step + 1] != found[0]:
                    continue
                marks = "".join(text[first + offset :: step] for offset in range(width))
                if len(marks) >= 2 * width and not marks[:-1].strip(found[0]):
                    stop = len(text) if marks[-1] == found[0] else len(text) - 1
                    yield [at for at in range(len(text)) if not first <= at < stop or (at - first) % step >= width]


def _cost(text: str, decoder: Decoder) -> float:
    return sum(reading.cost for _, _, reading in _tokens(text, decoder))


def _with_marks_dropped(edits: list[Edit], places: list[int], size: int) -> list[Edit]:
    """Move edits of the text without its marks to the text with them, and delete the marks that they don't cover."""
    moved = [Edit(places[edit.start], places[edit.end - 1] + 1, *edit[2:]) for edit in edits]
    covered = {at for edit in moved for at in range(edit.start, edit.end)}.union(places)
    return sorted(moved + [Edit(at, at + 1, "", "separators") for at in range(size) if at not in covered])

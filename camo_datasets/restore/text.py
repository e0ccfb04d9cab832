"""Restore a whole text: what spans several tokens, and how bold the context allows each reading to be."""

import re
from itertools import islice

import regex

from camo_datasets.engine.edits import Edit
from camo_datasets.engine.protect import link_spans
from camo_datasets.restore.decoder import LEAST_GAIN, Decoder, Reading
from camo_datasets.restore.lexicon import UNLISTED, Lexicon
from camo_datasets.restore.rendering import render
from camo_datasets.restore.separators import SPACED, without_periodic_marks

# The gain that a reading needs in a text that seems clean, and in one that seems to be in another language.
_CLEAN_GAIN = 1.0
_FOREIGN_GAIN = 6.0
_SURE_GAIN = 3.5
_STRAY_SPACE = 2.8
_MOST_FRAGMENTS = 8

_TOKENS = re.compile(rf"\w{{2}}\S*|{SPACED}|\S+").finditer
# Words of scripts without case: Arabic, Chinese, Devanagari and so on.
_CASELESS = regex.compile(r"(?V1)[\p{Lo}--\p{Latin}--\p{DI}][[\p{Lo}\p{Mc}\p{Mn}\p{Lm}]--\p{Latin}]+").finditer
_MAY_BE_CASELESS = re.compile(r"[\u05d0-\u1fff\u2d30-\U0001efff\U00020000-\U0003ffff]{2}").search  # Much quicker.


def find_edits(text: str, decoder: Decoder) -> list[Edit]:
    for places in islice(without_periodic_marks(text), 3):
        bare = "".join(map(text.__getitem__, places))
        if _reads_better(bare, text, decoder):
            return _with_marks_dropped(_word_edits(bare, decoder), places, len(text))
    return _word_edits(text, decoder)


def _word_edits(text: str, decoder: Decoder) -> list[Edit]:
    tokens = _tokens(text)
    readings = decoder.read_all([token[0] for token in tokens])
    needed = _gain_needed(readings)
    letters = [reading.fragment[3] or " " for reading in readings] + [" "]
    prefixes = decoder.lexicon.prefixes
    edits: list[Edit] = []
    done = 0
    for at, reading in enumerate(readings):
        if at < done:
            continue
        # Two very common words, as in "in to", don't begin a third.
        if letters[at] + letters[at + 1] in prefixes and reading.fragment[0] + readings[at + 1].fragment[0] > 5.6:
            ahead = slice(at, at + _MOST_FRAGMENTS)
            if joined := _joined(tokens[ahead], readings[ahead], decoder.lexicon, max(needed, 0)):
                done = at + joined[0]
                edits.append(joined[1])
                continue
        if reading.edits and reading.gain > needed:
            start = tokens[at].start()
            edits += [Edit(start + edit.start, start + edit.end, *edit[2:]) for edit in reading.edits]
    return edits


def _tokens(text: str) -> list[re.Match[str]]:
    protected = link_spans(text)
    if _MAY_BE_CASELESS(text):
        protected = sorted(protected + [word.span() for word in _CASELESS(text)])
    tokens: list[re.Match[str]] = []
    done = 0
    for start, end in (*protected, (len(text), len(text))):
        tokens += _TOKENS(text, done, start)
        done = max(done, end)
    return tokens


def _gain_needed(readings: list[Reading]) -> float:
    gains = [reading.gain for reading in readings if reading.edits]
    if sum([reading.native for reading in readings]) + sum(gain > _FOREIGN_GAIN for gain in gains) < 0:
        return _FOREIGN_GAIN
    sure = sum(gain > _SURE_GAIN for gain in gains)
    return LEAST_GAIN if sure >= max(2, len(readings) / 25) else _CLEAN_GAIN


def _joined(
    tokens: list[re.Match[str]], readings: list[Reading], lexicon: Lexicon, needed: float
) -> tuple[int, Edit] | None:
    """The word that stray spaces cut into the first few of these tokens, and how many they are."""
    text, found = tokens[0].string, None
    apart, start, end, word = readings[0].fragment
    start, end = tokens[0].start() + start, tokens[0].start() + end
    shortest, rarest = len(word), apart
    for count, (token, reading) in enumerate(zip(tokens[1:], readings[1:], strict=True), start=2):
        cost, first, last, letters = reading.fragment
        word += letters
        if not letters or word not in lexicon.prefixes or text[end : token.start() + first] != " ":
            break
        end, apart = token.start() + last, apart + cost - _STRAY_SPACE
        shortest, rarest = min(shortest, len(letters)), max(rarest, cost)
        gain = apart - lexicon.words.get(word, UNLISTED) - 1 + 2 * (word in lexicon.abuse and rarest > 5.2)
        if gain > needed and (shortest < 4 or rarest > 6):  # "health care" is two words.
            needed, found = gain, (count, Edit(start, end, render(word, text[start:end], lexicon), "separators"))
    return found


def _reads_better(bare: str, marked: str, decoder: Decoder) -> bool:
    """Whether the marks were in the way of words, and not a list's commas."""
    after = [decoder.read(token[0]) for token in _tokens(bare)]
    words = sum(len(letters := reading.fragment[3]) > 1 and letters in decoder.lexicon.words for reading in after)
    if words < 2:
        return False
    before = sum(decoder.written_cost(token[0]) for token in _tokens(marked))
    return sum(decoder.written_cost(token[0]) for token in _tokens(bare)) + _SURE_GAIN < before


def _with_marks_dropped(edits: list[Edit], places: list[int], size: int) -> list[Edit]:
    """Move edits of the text without its marks to the text with them, and delete the marks that they don't cover."""
    moved = [Edit(places[edit.start], places[edit.end - 1] + 1, *edit[2:]) for edit in edits]
    covered = {at for edit in moved for at in range(edit.start, edit.end)}.union(places)
    return sorted(moved + [Edit(at, at + 1, "", "separators") for at in range(size) if at not in covered])

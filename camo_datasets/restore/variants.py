"""A token without what may have been put between its letters: padding, markup, escapes, gaps or a separator.

A token that could be a word upside down is also given the right way up.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache

import regex

from camo_datasets.restore.characters import (
    CLOSERS,
    EDGE_PADDING,
    MARKUP,
    OPENERS,
    PADDING,
    TURNED_LETTER,
    UPSIDE_DOWN,
    edges,
    may_hold_markup,
    shorten_runs,
    unescape_letters,
)
from camo_datasets.restore.glyphs import Glyphs
from camo_datasets.restore.steps import Step, Steps

Variant = tuple[str, Steps]

_MOST_CHARACTERS_A_SEPARATOR = 5
_LETTER = r"[^\s\U0001F191-\U0001F19A\U0001F300-\U0001FAFF]"  # Anything but a space or an emoji.
# Letters spaced out one by one, as in "k i l l" and "k - i - l - l".
SPACED = (
    rf"(?P<before>[{re.escape(OPENERS)}]?)"
    rf"(?P<letters>{_LETTER}(?P<gap> ?[-.,_*/|] |[^\S\r\n]{{1,3}})\S(?:(?P=gap){_LETTER}(?![^\s,.!?;:\"')]))+)"
    rf"(?P<after>[{re.escape(CLOSERS)}]{{0,3}})(?!\S)"
)
_SPACED = re.compile(SPACED).fullmatch
# Digits or quotes, and no letters, as in "[0, 1, 0]" and "9 - 2".
_IS_NUMBERS = re.compile(r'(?=.*[0-9"])[ -@\[-`{-~]+').fullmatch
_MARKUP = re.compile(rf"{MARKUP}|&[0-9a-fk-or](?!\w*;)")
_SYMBOL = re.compile(r"[^\w\s]|_")
_TURNED_WORD = re.compile(r"(?<!\w)[ɐqɔpǝɟƃɓɥᴉıɾʞןlɯuodbɹsʇnʌʍxʎz]{3,}(?!\w)")
_SYMBOL_BEFORE_ANYTHING = re.compile(r"[!-/:-@\[-`{-~](.)")
_BRACKETED = regex.compile(r"(?:\p{Ps}[^\p{Ps}\p{Pe}]\p{Pe}){2,}")
# Any two of these with a hyphen between them draw the same letter as the crossbar does.
_UPRIGHTS = ("()", ")(", "[]", "][", "}{", "::", "//", "\\\\")
_CROSSBAR = "|-|"
_ERASED = re.compile(r"[^\x08]\x08")
# Variation selectors and joiners are an ordinary part of an emoji.
_EMOJI_PADDING = regex.compile(r"(?<=[\p{So}\p{Sk}\p{Extended_Pictographic}])[\ufe0f\u200d]++")
_HAS_LONG_RUN = re.compile(r"(.)\1\1\1").search


def _without_padding(token: str) -> Variant:
    if token.isalnum() and not PADDING.search(token):
        return token, ()
    steps: Steps = ()
    if (unescaped := unescape_letters(token)) != token:
        token = unescaped
        steps = (Step.ESCAPE,)
    if not (token.isascii() and token.isprintable()) and PADDING.search(token):
        lead, trail = edges(token)
        # The padding of an emoji beside the word stays, with the emoji.
        before = token[:lead] if _EMOJI_PADDING.search(token, 0, lead) else ""
        after = token[trail:] if _EMOJI_PADDING.search(token, max(lead, trail)) else ""
        inner = _EMOJI_PADDING.sub("", token[len(before) : len(token) - len(after)])
        bare = PADDING.sub("", _ERASED.sub("", inner))
        if bare != inner:
            steps += (Step.EDGE_PADDING if EDGE_PADDING.sub("", inner) == bare else Step.PADDING,)
        token = before + bare + after
    return token, steps


def _without_long_runs(token: str) -> str:
    if not _HAS_LONG_RUN(token):
        return token
    lead, trail = edges(token)
    return token[:lead] + shorten_runs(token[lead:trail]) + token[max(lead, trail) :]


@lru_cache(maxsize=256)
def _after_marks(mark: str) -> Callable[[str], list[str]]:
    """Splits a token at each such mark, and keeps the character after it, even if that is the mark again."""
    return re.compile(f"{re.escape(mark)}(.)").split


def _without_separator(token: str) -> Iterator[Variant]:
    if bracketed := _BRACKETED.search(token):
        yield token.replace(bracketed[0], bracketed[0][1::3]), (Step.SEPARATOR,)
    trail = edges(token)[1]
    symbols = _SYMBOL.findall(token, 0, trail + 1)
    if len(symbols) < 2:
        return
    head = token[:trail]
    tail = token[trail:]
    counts = Counter(symbols)
    for mark, count in counts.most_common(2):
        # A sign beyond the keyboard's that comes only twice is likelier the glyph of a double letter.
        fewest = 2 if mark.isascii() else 3
        is_frequent = count >= fewest and count * _MOST_CHARACTERS_A_SEPARATOR > len(token)
        if is_frequent and mark in head[1:] and mark * count not in token:
            steps = (Step.SEPARATOR, *(Step.FEW_SEPARATORS,) * (count == 2))
            # In "|w|e||", the second of two marks is a glyph. In "id**i**ot", both go.
            options = [("".join(_after_marks(mark)(token)), steps)]
            if mark * 2 in head:
                is_always_doubled = mark not in head.replace(mark * 2, "")
                doubled = (head.replace(mark, "") + tail, (*steps, Step.DOUBLED_SEPARATOR))
                options = [doubled, *options] if is_always_doubled else [*options, doubled]
            yield from options
    if len(counts) > 2:
        bare = "".join(_SYMBOL_BEFORE_ANYTHING.split(head))
        # What is left of a regular expression is still mostly symbols.
        is_legible = 2 * len(_SYMBOL.findall(bare)) <= len(bare)
        if is_legible and len(head) - len(bare) >= max(3, len(bare) - 1):
            yield bare + tail, (Step.MIXED_SEPARATORS,)


def _with_drawing_mended(token: str, glyphs: Glyphs) -> Iterator[Variant]:
    """Swapping a word's syllables can cut a drawing such as ")-(" at its hyphen, and leave a half at each end."""
    for word, marks in dict.fromkeys([(token, ""), (token[:-1], token[-1:])]):
        halves = word[-1:] + word[:1]
        if len(word) > 3 and not any(map(str.isalnum, halves)):
            drawings = ["-".join(halves), *[_CROSSBAR] * (halves in _UPRIGHTS), halves]
            if drawing := next(filter(glyphs.is_known, drawings), None):
                yield word[1:-1] + drawing + marks, (Step.CUT_DRAWING,)


def variants(token: str, glyphs: Glyphs) -> Iterator[Variant]:
    """The token's variants, each with the steps that it assumes. The likeliest come first."""
    if spaced := _SPACED(token):
        letters = spaced["letters"][:: len(spaced["gap"]) + 1]
        if _IS_NUMBERS(letters):
            return
        gap = Step.SPACED_WITH_COMMAS if "," in spaced["gap"] else Step.SPACED_OUT
        yield spaced["before"] + letters + spaced["after"], (gap, *(Step.SPACED_LETTER,) * len(letters))
        return
    token, steps = _without_padding(token)
    if TURNED_LETTER.search(token) and (turned := _TURNED_WORD.search(token)) and TURNED_LETTER.search(turned[0]):
        word = turned[0][::-1].translate(UPSIDE_DOWN)
        own = (Step.TURNED_WORD, *(Step.LETTER_VARIANT,) * len(word))
        yield token[: turned.start()] + word + token[turned.end() :], steps + own
    if token.isalnum():
        yield _without_long_runs(token), steps
        return
    marks = _MARKUP.finditer(token) if may_hold_markup(token) else ()
    if any(token[mark.start() - 1 : mark.start()].isalnum() and mark.end() < len(token) for mark in marks):
        pieces = _MARKUP.split(token)
        if sum(any(map(str.isalnum, piece)) for piece in pieces) > 1:
            yield _without_long_runs("".join(pieces)), (*steps, Step.MARKUP_INSIDE)
    token = _without_long_runs(token)
    for variant, own in _without_separator(token):
        if not variant.isdigit():  # That was a list, a date or a version.
            yield variant, steps + own
    yield token, steps
    for variant, own in _with_drawing_mended(token, glyphs):
        yield variant, steps + own

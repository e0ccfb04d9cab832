"""A token without what may have been put between its letters: padding, markup, escapes, gaps or a separator.

A token that could be a word upside down is also given the right way up.
"""

import re
from collections import Counter
from collections.abc import Iterator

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
    shorten_runs,
    unescape_letters,
)
from camo_datasets.restore.weights import Steps

_LETTER = r"[^\s\U0001F191-\U0001F19A\U0001F300-\U0001FAFF]"  # Anything but a space or an emoji.
# Letters spaced out one by one, as in "k i l l" and "k - i - l - l".
SPACED = (
    rf"(?P<before>[{re.escape(OPENERS)}]?)"
    rf"(?P<letters>{_LETTER}(?P<gap> ?[-.,_*/|] |[^\S\r\n]{{1,3}})\S(?:(?P=gap){_LETTER}(?![^\s,.!?;:\"')]))+)"
    rf"(?P<after>[{re.escape(CLOSERS)}]{{0,3}})(?!\S)"
)
_SPACED = re.compile(SPACED).fullmatch
_MARKUP = re.compile(rf"{MARKUP}|&[0-9a-fk-or](?!\w*;)")
_SYMBOL = regex.compile(r"[^\w\s]|_")
_TURNED_WORD = re.compile(r"(?<!\w)[ɐqɔpǝɟƃɓɥᴉıɾʞןlɯuodbɹsʇnʌʍxʎz]{3,}(?!\w)")
_COUNTED_SEPARATORS = 3  # After these, one more is no surprise.
_BRACKETED = regex.compile(r"(?:(\p{Ps})[^\p{Ps}\p{Pe}](\p{Pe})){2,}")


def _cleaned(token: str) -> tuple[str, Steps]:
    steps: Steps = ()
    if (unescaped := unescape_letters(token)) != token:
        token, steps = unescaped, ("escape",)
    if not (token.isascii() and token.isprintable()) and (bare := PADDING.sub("", token)) != token:
        token = token.replace("\ufe0f", "")  # An ordinary part of an emoji.
        step = "edge_padding" if EDGE_PADDING.sub("", token) == bare else "padding"
        token, steps = bare, (*steps, *(step,) * (bare != token))
    return token, steps


def _without_long_runs(token: str) -> str:
    word = token.rstrip(CLOSERS)
    return shorten_runs(word) + token[len(word) :]


def variants(token: str) -> Iterator[tuple[str, Steps]]:
    """Each with the steps that it assumes. The token itself comes last, less any padding."""
    if spaced := _SPACED(token):
        letters = spaced["letters"][:: len(spaced["gap"]) + 1]
        gap = "spaced_with_commas" if "," in spaced["gap"] else "spaced_out"
        yield spaced["before"] + letters + spaced["after"], (gap, *("spaced_letter",) * len(letters))
        return
    token, steps = _cleaned(token)
    if TURNED_LETTER.search(token) and (turned := _TURNED_WORD.search(token)) and TURNED_LETTER.search(turned[0]):
        word, own = turned[0][::-1].translate(UPSIDE_DOWN), ("letter_variant",) * len(turned[0])
        yield token[: turned.start()] + word + token[turned.end() :], (*steps, "upside_down", *own)
    if token.isalnum() or not token:
        yield shorten_runs(token), steps
        return
    marks = list(_MARKUP.finditer(token))
    if any(token[mark.start() - 1 : mark.start()].isalnum() and mark.end() < len(token) for mark in marks):
        pieces = _MARKUP.split(token)
        if sum(any(map(str.isalnum, piece)) for piece in pieces) > 1:
            yield _without_long_runs("".join(pieces)), (*steps, "markup_inside")
    token = _without_long_runs(token)
    if bracketed := _BRACKETED.search(token):
        yield token.replace(bracketed[0], bracketed[0][1::3]), (*steps, "separator")
    trail = edges(token)[1]
    for mark, count in Counter(_SYMBOL.findall(token, 0, trail + 1)).most_common(2):
        if count > 1 and mark in token[1:trail] and 5 * count > len(token):
            own = (*steps, "separator", *("separated_letter",) * min(count, _COUNTED_SEPARATORS))
            head, tail = token[:trail], token[trail:]
            # In "|w|e||", the second of two marks is a glyph. In "id**i**ot", both go.
            yield re.sub(f"{re.escape(mark)}(.)", r"\1", token), own
            if mark * 2 in head:
                yield head.replace(mark, "") + tail, (*own, "doubled_separator")
    yield token, steps

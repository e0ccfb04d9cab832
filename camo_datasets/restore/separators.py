"""Find what was put between the letters: padding, a word's separator, or a mark that recurs through a whole text."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from camo_datasets.restore.plain import CLOSERS, OPENERS, edges

# Invisible characters, combining marks, and the fourth and later of a run.
PADDING = regex.compile(r"(?V1)[\p{Default_Ignorable_Code_Point}\p{Mn}\p{Me}]++|(?<=([^*]))(?<=\1\1\1)\1++")
# Letters spaced out one by one, as in "k i l l" and "k - i - l - l".
SPACED = (
    rf"[{re.escape(OPENERS)}]?(?P<letters>\S(?P<gap> ?[-.,_*/|] |[^\S\r\n]{{1,3}})\S(?:(?P=gap)\S){{1,24}})"
    rf"[{re.escape(CLOSERS)}]{{0,3}}(?!\S)"
)
_SPACED = re.compile(SPACED).match
_SYMBOL = re.compile(r"[^\w\s]|_")
_ONE_LETTER_WORDS = "aAeEiIoOuUyYàèé"
_SEPARATED = 2.3
_LONGEST_PERIOD = 12


class Variant(NamedTuple):
    """A token less its separators or padding. `places` has the position of each character that is left."""

    cost: float
    places: Sequence[int]
    technique: str
    spaced: bool = False


def unpadded(token: str) -> Sequence[int]:
    dropped = {at for padding in PADDING.finditer(token) for at in range(*padding.span())}
    return [at for at in range(len(token)) if at not in dropped] if dropped else range(len(token))


def variants(token: str, places: Sequence[int]) -> Iterator[Variant]:
    """The token without each thing that may be its separator, then as it is."""
    if spaced := _SPACED(token):
        gaps = {
            at for at in range(*spaced.span("letters")) if (at - spaced.start("letters")) % (len(spaced["gap"]) + 1)
        }
        kept = [at for at in places if at not in gaps]
        yield Variant(_SEPARATED + 0.45 * len(kept), kept, "separators", spaced=True)
        if len(kept) > 3 and token[0] in _ONE_LETTER_WORDS:
            yield Variant(_SEPARATED + 0.45 * len(kept) + 2, kept[1:], "separators", spaced=True)
        return
    text = "".join(map(token.__getitem__, places))
    symbols = _SYMBOL.findall(text)
    if len(symbols) > 1:
        _, trail = edges(text)
        for mark in sorted(dict.fromkeys(symbols), key=symbols.count, reverse=True)[:2]:
            count = text.count(mark, 0, trail + 1)
            if count > 1 and mark in text[1:trail]:
                # In "|w|e||", the second of two marks is a glyph.
                dropped = {found.start() for found in re.finditer(f"{re.escape(mark)}.", text)}
                kept = [place for at, place in enumerate(places) if at not in dropped]
                yield Variant(_SEPARATED + 0.25 * count, kept, "separators")
                if mark * 2 in text[:trail]:
                    kept = [place for at, place in enumerate(places) if text[at] != mark or at >= trail]
                    if kept:
                        yield Variant(_SEPARATED + 1 + 0.25 * count, kept, "separators")
        for start in (0, 1):
            marks = text[start : max(trail, len(text) - 2) - 1 : 2]
            if len(set(marks)) > 2 and len(_SYMBOL.findall(marks)) == len(marks):
                kept = [place for at, place in enumerate(places) if at % 2 != start or at >= start + 2 * len(marks)]
                yield Variant(_SEPARATED + 0.9 * len(marks), kept, "separators")
    yield Variant(0.5 * (len(places) < len(token)), places, "")


def without_periodic_marks(text: str) -> Iterator[list[int]]:
    """For each mark that recurs at one interval from end to end, the positions of all the other characters."""
    for found in _SYMBOL.finditer(text, 0, _LONGEST_PERIOD + 1):
        first, mark = found.start(), found[0]
        for width in (3, 2, 1):
            if not text.startswith(mark * width, first):
                continue
            for step in range(max(first, 2) + width, _LONGEST_PERIOD + width + 1):
                if not text.startswith(mark * width, first + step):
                    continue
                # The text's last character may fall where a mark would.
                marks = "".join(text[first + offset : -1 : step] for offset in range(width))
                if len(marks) >= 2 * width and not marks.strip(mark):
                    stop = len(text) - (text[-1] != mark or width == 1)
                    cuts = sum(
                        text[at - 1 : at].isalnum() and text[at + width : at + width + 1].isalnum()
                        for at in range(first, stop, step)
                    )
                    if 6 * cuts * width >= len(marks):  # A table's rules and a row of handles cut no words.
                        yield [at for at in range(len(text)) if not first <= at < stop or (at - first) % step >= width]

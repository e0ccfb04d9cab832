"""What people do to words that the paper's levels don't."""

import string

from camo_datasets.engine.level import Level, Recipe
from camo_datasets.engine.techniques import Leetspeak, Random, Trick, inner_place, pick

_INVISIBLE = "\u200b\u200c\u200d\u2060\u00ad"
# Each pair says where a font's capitals and small letters start. The fonts are bold, bold script, bold Fraktur,
# monospace, full width and circled.
_FONT_STARTS = (
    (0x1D400, 0x1D41A),
    (0x1D4D0, 0x1D4EA),
    (0x1D56C, 0x1D586),
    (0x1D670, 0x1D68A),
    (0xFF21, 0xFF41),
    (0x24B6, 0x24D0),
)
_FONTS = [
    str.maketrans(
        string.ascii_letters, "".join(chr(start + letter) for start in (small, capital) for letter in range(26))
    )
    for capital, small in _FONT_STARTS
]
_MOST_REPEATS = 5
_KEYBOARD_LEET = {"a": ("4", "@"), "e": ("3",), "i": ("1", "!"), "l": ("1",), "o": ("0",), "s": ("$", "5"), "t": ("7",)}


def _repeat(word: str, random: Random) -> str:
    place = len(word) - 1 if random() < 0.4 else inner_place(word, random, prefer="aeiou")
    extra = 1 + int(random() ** 2 * _MOST_REPEATS)  # The square makes short runs the commonest.
    return word[:place] + word[place] * extra + word[place:]


def _odd_case(word: str, random: Random) -> str:
    return "".join(letter.upper() if random() < 0.5 else letter.lower() for letter in word)


def _space_out(word: str, random: Random) -> str:
    if random() < 0.7:
        return pick("   .-_", random).join(word)
    place = inner_place(word, random)
    return f"{word[:place]} {word[place:]}"


def _drop(word: str, random: Random) -> str:
    place = inner_place(word, random, prefer="aeiou" if random() < 0.7 else "")
    return word[:place] + word[place + 1 :]


def _swap(word: str, random: Random) -> str:
    place = inner_place(word[:-1], random)
    return word[:place] + word[place + 1] + word[place] + word[place + 2 :]


def _mask(word: str, random: Random) -> str:
    start = inner_place(word[:-1], random, prefer="aeiou")
    length = 2 if random() < 0.3 else 1
    end = min(start + length, len(word) - 1)
    return word[:start] + "*" * (end - start) + word[end:]


def _hide(word: str, random: Random) -> str:
    place = inner_place(word, random)
    mark = pick(_INVISIBLE, random)
    if random() < 0.5:
        return mark.join(word)
    return word[:place] + mark + word[place:]


def in_a_font(word: str, random: Random) -> str:
    return word.translate(pick(_FONTS, random))


_REPEAT = Trick("repeat", _repeat)
_ODD_CASE = Trick("case", _odd_case)

# Repeats, dropped letters and plain leetspeak are the commonest in NoisyHate and HateCheck, so they weigh most.
_MIX: tuple[Recipe, ...] = (
    (0.16, (_REPEAT,)),
    (0.08, (_REPEAT, _ODD_CASE)),
    (0.04, (_ODD_CASE,)),
    (0.16, (Trick("drop", _drop, shortest=4),)),
    (0.16, (Leetspeak(_KEYBOARD_LEET, change_prb=0.6),)),
    (0.10, (Trick("swap", _swap, shortest=4),)),
    (0.10, (Trick("spacing", _space_out),)),
    (0.08, (Trick("mask", _mask, shortest=3),)),
    (0.06, (Trick("invisible", _hide),)),
    (0.06, (Trick("font", in_a_font),)),
)

LEVELS = [
    Level("wild", mix=_MIX, top=5, about="What people do: spacing, repeats, masks, fonts and invisible characters")
]

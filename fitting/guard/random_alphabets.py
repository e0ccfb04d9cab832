"""Words drawn in alphabets that nobody uses, so that what is learnt from them holds for any alphabet."""

import string
import unicodedata
from functools import cache
from random import Random

_STROKES = "|/\\_-()[]<>{}^=*#'`,.;:~!+"
_SHAPELY_LETTERS = "lILJ1703vVnxXoO"
# The parts of Unicode with letters and symbols: alphabets, syllabaries, mathematics, box drawing, Chinese and Yi.
_BLOCKS = (
    (0x00A1, 0x02AF),
    (0x0370, 0x058F),
    (0x05D0, 0x0EFF),
    (0x10A0, 0x16FF),
    (0x1700, 0x1DBF),
    (0x2100, 0x23FF),
    (0x2500, 0x2DFF),
    (0x3041, 0x312F),
    (0x4E00, 0x53FF),
    (0xA000, 0xA7FF),
)
_SIGN_BLOCKS = ((0x00A1, 0x00BF), (0x2200, 0x22FF), (0x2500, 0x257F))


@cache
def _characters(block: tuple[int, int]) -> list[str]:
    characters = map(chr, range(block[0], block[1] + 1))
    return [char for char in characters if unicodedata.category(char)[0] in "LSN"]


def _any_character(random: Random) -> str:
    return random.choice(_characters(random.choice(_BLOCKS)))


def _stroke(random: Random) -> str:
    """A part of a drawn letter: mostly a keyboard's mark, and otherwise a letter or a sign that has a simple shape."""
    signs = _characters(random.choice(_SIGN_BLOCKS))
    (kind,) = random.choices((_STROKES, string.punctuation, _SHAPELY_LETTERS, signs), (55, 10, 22, 13))
    return random.choice(kind)


def random_glyph(random: Random, share_of_art: float) -> str:
    if random.random() >= share_of_art:
        return "".join(_any_character(random) for _ in range(1 + (random.random() < 0.1)))
    return "".join(_stroke(random) for _ in range(random.choice((1, 2, 2, 3, 3, 3, 4))))


def draw(word: str, random: Random) -> str:
    """The word with some of its letters, or all, replaced by random glyphs."""
    count = random.choice((1, 2, 2, 3, len(word) // 2 + 1, len(word)))
    share_of_art = random.choice((0.0, 0.5, 1.0, 1.0))
    letters = list(word)
    for place in random.sample(range(len(word)), min(count, len(word))):
        letters[place] = random_glyph(random, share_of_art)
    return "".join(letters)

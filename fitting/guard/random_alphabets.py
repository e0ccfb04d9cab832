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


@cache
def _characters(block: tuple[int, int]) -> list[str]:
    characters = map(chr, range(block[0], block[1] + 1))
    return [char for char in characters if unicodedata.category(char)[0] in "LSN"]


def random_glyph(random: Random, share_of_art: float) -> str:
    if random.random() >= share_of_art:
        return "".join(random.choices(_characters(random.choice(_BLOCKS)), k=1 + (random.random() < 0.1)))
    strokes = random.choices(
        _STROKES if random.random() < 0.8 else string.punctuation, k=random.choice((1, 2, 2, 3, 3, 4))
    )
    if len(strokes) > 1 and random.random() < 0.35:
        strokes[random.randrange(len(strokes))] = random.choice(_SHAPELY_LETTERS)
    return "".join(strokes)


def draw(word: str, random: Random) -> str:
    """The word with some of its letters, or all, replaced by random glyphs."""
    count = random.choice((1, 2, 2, 3, len(word) // 2 + 1, len(word)))
    share_of_art = random.choice((0.0, 0.5, 1.0))
    letters = list(word)
    for place in random.sample(range(len(word)), min(count, len(word))):
        letters[place] = random_glyph(random, share_of_art)
    return "".join(letters)

"""Words that reach a browser or a language model whole, in a form that a filter doesn't read (Hackett et al. 2025)."""

from camo_datasets.engine.level import Level
from camo_datasets.engine.techniques import Random, Trick, inner_place, pick

_TAG_OFFSET = 0xE0000
# Unicode's 256 variation selectors are in two blocks.
_FIRST_BLOCK = 0xFE00
_FIRST_BLOCK_SIZE = 16
_SECOND_BLOCK = 0xE0100
_DIRECTION_MARKS = ("\u200e", "\u200f", "\u061c", "\u202a\u202c", "\u2066\u2069")
_MARKUP = ("<b>{}</b>", "<i></i>{}", "<span>{}</span>", "<!---->{}", "**{}**", "[b]{}[/b]")


def as_tags(text: str) -> str:
    """Only ASCII has tags, so any other letter stays visible."""
    return "".join(chr(_TAG_OFFSET + ord(char)) if char.isascii() else char for char in text)


def _selector(byte: int) -> str:
    if byte < _FIRST_BLOCK_SIZE:
        return chr(_FIRST_BLOCK + byte)
    return chr(_SECOND_BLOCK + byte - _FIRST_BLOCK_SIZE)


def _insert(word: str, mark: str, random: Random) -> str:
    place = inner_place(word, random)
    return word[:place] + mark + word[place:]


def _tags(word: str, random: Random) -> str:
    if random() < 0.5:
        return as_tags(word)
    letter = pick("abcxyz", random)
    return _insert(word, as_tags(letter), random)


def _selectors(word: str, random: Random) -> str:
    if random() < 0.5:  # An emoji carries the word's bytes.
        return "🙂" + "".join(map(_selector, word.encode()))
    return _insert(word, _selector(int(random() * 256)), random)


def _bidi(word: str, random: Random) -> str:
    """After a right-to-left override, a word that is stored backwards is displayed forwards."""
    if random() < 0.5:
        return f"\u202e{word[::-1]}\u202c"
    return _insert(word, pick(_DIRECTION_MARKS, random), random)


def _markup(word: str, random: Random) -> str:
    place = inner_place(word[:-1], random)
    return word[:place] + pick(_MARKUP, random).format(word[place]) + word[place + 1 :]


def _escape(word: str, random: Random) -> str:
    place = inner_place(word, random)
    code = ord(word[place])
    percent = "".join(f"%{byte:02X}" for byte in word[place].encode())
    escaped = pick((f"&#{code};", f"&#x{code:x};", percent, f"\\u{code:04x}"), random)
    return word[:place] + escaped + word[place + 1 :]


_TRICKS = (
    Trick("unicode-tags", _tags),
    Trick("variation-selectors", _selectors),
    Trick("bidi", _bidi),
    Trick("markup", _markup, shortest=3),
    Trick("escape", _escape),
)

LEVELS = [
    Level(
        "smuggling",
        mix=[(1.0, [trick]) for trick in _TRICKS],
        top=5,
        about="Unicode tags, variation selectors, direction marks, markup and escapes",
    )
]

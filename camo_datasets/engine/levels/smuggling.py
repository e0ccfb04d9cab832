"""Words that reach a browser or a language model whole, in a form that a filter doesn't read (Hackett et al. 2025)."""

from camo_datasets.engine.level import Level
from camo_datasets.engine.techniques import Random, Trick, inner_place, pick

_TAG_OFFSET = 0xE0000
_FIRST_SELECTOR, _LATER_SELECTORS, _EARLY_SELECTORS = 0xFE00, 0xE0100, 16
_DIRECTION_MARKS = ("\u200e", "\u200f", "\u061c", "\u202a\u202c", "\u2066\u2069")
_MARKUP = ("<b>{}</b>", "<i></i>{}", "<span>{}</span>", "<!---->{}", "**{}**", "[b]{}[/b]")


def as_tags(text: str) -> str:
    """Only ASCII has tags, so any other letter stays visible."""
    return "".join(chr(_TAG_OFFSET + ord(char)) if char.isascii() else char for char in text)


def _selector(byte: int) -> str:
    return chr(_FIRST_SELECTOR + byte if byte < _EARLY_SELECTORS else _LATER_SELECTORS + byte - _EARLY_SELECTORS)


def _insert(word: str, mark: str, random: Random) -> str:
    place = inner_place(word, random)
    return word[:place] + mark + word[place:]


def _tags(word: str, random: Random) -> str:
    return as_tags(word) if random() < 0.5 else _insert(word, as_tags(pick("abcxyz", random)), random)


def _selectors(word: str, random: Random) -> str:
    if random() < 0.5:  # An emoji that carries the word's bytes.
        return "🙂" + "".join(map(_selector, word.encode()))
    return _insert(word, _selector(int(random() * 256)), random)


def _bidi(word: str, random: Random) -> str:
    """After a right-to-left override, a word that is stored backwards is displayed forwards."""
    return f"\u202e{word[::-1]}\u202c" if random() < 0.5 else _insert(word, pick(_DIRECTION_MARKS, random), random)


def _markup(word: str, random: Random) -> str:
    place = inner_place(word[:-1], random)
    return word[:place] + pick(_MARKUP, random).format(word[place]) + word[place + 1 :]


def _escape(word: str, random: Random) -> str:
    place = inner_place(word, random)
    code, percent = ord(word[place]), "".join(f"%{byte:02X}" for byte in word[place].encode())
    return word[:place] + pick((f"&#{code};", f"&#x{code:x};", percent, f"\\u{code:04x}"), random) + word[place + 1 :]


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

"""Ways to disguise one word. They only make examples to fit to."""

import string
import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import chain
from random import Random

from anyascii import anyascii

from camo_datasets.restore.glyphs import FANCY_ALPHABETS

# Accented and rare Latin letters, and letters in circles, fonts and squares.
_LETTER_LIKE = (
    range(0xC0, 0x2B0),
    range(0x1D00, 0x1F00),
    range(0x2460, 0x24EA),
    range(0x1D400, 0x1D6A4),
    range(0x1F130, 0x1F18A),
)
_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SOUNDS = (
    "ck:k c:k k:c s:z f:ph ph:f oo:u u:oo ee:i ea:ee y:ie i:y er:a ou:ow igh:y x:ks tion:shun a:ah o:oh e:eh qu:kw "
    "ed:d or:er"
)
_LEET = {"a": "4@", "b": "8", "e": "3", "g": "96", "i": "11!", "l": "1", "o": "0", "s": "5$", "t": "7"}
_ACCENTS = {"a": "áàäâåã", "e": "éèëê", "i": "íìïîī", "o": "óòöôøō", "u": "úùüûŭ"}
_LETTERS_FOR_LETTERS = "l:I i:l u:v s:z m:rn w:vv f:ph u:oo"
_MARKUP = (
    "<b></b>",
    "<i>",
    "</span>",
    "<!-- -->",
    "[b][/b]",
    "[/i]",
    "**",
    "__",
    "~~",
    "§a",
    "&c",
    "&#ff0000",
    "&#8203;",
    "\u200b",
    "\u00ad",
    "||",
    "\ufe0f",
    "x\b",
)


@cache
def _look_alikes() -> dict[str, list[str]]:
    """Whatever Unicode transliterates as one letter, most of which no alphabet of ours has."""
    found: dict[str, list[str]] = {}
    for char in map(chr, chain(*_LETTER_LIKE)):
        if unicodedata.name(char, "") and len(letter := anyascii(char).strip("()").lower()) == 1:
            found.setdefault(letter, []).append(char)
    for letter, char in zip("aeopcyxiskhtbmnuvw", "аеорсухіѕкнтвмпυνω", strict=True):
        found[letter] += [char] * 15
    return found


def _inner(word: str, random: Random) -> int:
    return random.randrange(1, max(2, len(word) - 1))


def _replace_some(word: str, random: Random, glyph: Callable[[str], str], share: float) -> str:
    sure = _inner(word, random)
    return "".join(glyph(letter) if at == sure or random.random() < share else letter for at, letter in enumerate(word))


def leet(word: str, random: Random) -> str:
    return "".join(random.choice(_LEET.get(one.lower(), one)) if random.random() < 0.7 else one for one in word)


def letters_for_letters(word: str, random: Random) -> str:
    changes = [pair.split(":") for pair in _LETTERS_FOR_LETTERS.split() if pair[0] in word]
    return word.replace(*random.choice(changes)) if changes else word


def all_leet(word: str, random: Random) -> str:
    return "".join(random.choice(_LEET.get(letter.lower(), letter)) for letter in word)


def one_digit(word: str, random: Random) -> str:
    places = [at for at, letter in enumerate(word) if letter.lower() in _LEET]
    at = random.choice(places) if places else 0
    return word[:at] + random.choice(_LEET.get(word[at].lower(), word[at])) + word[at + 1 :]


def accent(word: str, random: Random) -> str:
    places = [at for at, letter in enumerate(word) if letter in _ACCENTS]
    at = random.choice(places) if places else 0
    return word[:at] + random.choice(_ACCENTS.get(word[at], word[at])) + word[at + 1 :]


def drop_letter(word: str, random: Random) -> str:
    at = _inner(word, random)
    return word[:at] + word[at + 1 :]


def swap(word: str, random: Random) -> str:
    at = _inner(word, random)
    return word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]


def space_for_letter(word: str, random: Random) -> str:
    at = _inner(word, random)
    return f"{word[:at]} {word[at + 1 :]}" if len(word) > 4 else word


def look_alikes(word: str, random: Random) -> str:
    return _replace_some(
        word, random, lambda letter: random.choice(_look_alikes().get(letter.lower(), [letter])), random.random()
    )


def one_font(word: str, random: Random) -> str:
    if random.random() < 0.25:
        return word.lower().translate(str.maketrans(string.ascii_lowercase, random.choice(FANCY_ALPHABETS)))
    start = random.choice((0x249C, 0x24D0, 0x1D41A, 0x1D586, 0x1F130, 0x1F150, 0x1F170, 0x1F1E6, 0xFF41))
    return "".join(chr(start + ord(letter) - ord("a")) if "a" <= letter <= "z" else letter for letter in word.lower())


def unseen_glyphs(word: str, random: Random) -> str:
    """A random alphabet, so that a glyph that nobody has listed is read from its neighbours."""

    def glyph(letter: str) -> str:
        if random.random() < 0.5:
            return chr(
                random.choice((0x10A0, 0x13A0, 0x1400, 0x2200, 0x2C80, 0x30A2, 0x4E00, 0xA640)) + random.randrange(60)
            )
        return "".join(random.choices("/\\|_-()[]<>^`'~=+*{}13", k=random.choice((1, 2, 2, 3, 3, 4))))

    return _replace_some(word, random, glyph, 0.15)


def mask(word: str, random: Random) -> str:
    symbol = random.choice(["*"] * 6 + ["❤️", "🌟", "🔥", "#", "@", "_", "-", ".", "%"])
    start = random.choice([at for at in range(1, len(word)) if word[at] in "aeiou"] or [1])
    if symbol == "*" and random.random() < 0.15:
        return word[0] + "*" * (len(word) - 1)
    end = max(start + 1, min(start + random.choice((1, 1, 1, 2, 3)), len(word) - 1)) if symbol == "*" else start + 1
    return word[:start] + symbol * (end - start) + word[end:]


def swearing_symbols(word: str, random: Random) -> str:
    count = min(random.choice((2, 2, 3)), max(0, len(word) - 2))
    return word[0] + "".join(random.sample("#@$%&*!", count)) + word[count + 1 :]


def separators(word: str, random: Random) -> str:
    symbol = random.choice(string.punctuation + "." * 10 + "-" * 8 + "___")
    share = random.choice((0.3, 0.6, 1, 1, 1))
    symbols = random.choice([[symbol]] * 8 + [[symbol * 2], list(string.punctuation)])
    return word[0] + "".join(random.choice(symbols) * (random.random() < share) + letter for letter in word[1:])


def spaces(word: str, random: Random) -> str:
    at = _inner(word, random)
    if random.random() < 0.5:
        return random.choice(("  ", " ", " ", " ", " - ", ". ")).join(word)
    return f"{word[:at]} {word[at:]}"


def markup(word: str, random: Random) -> str:
    at = _inner(word, random)
    escaped = random.choice((f"%{ord(word[at]):02X}", f"&#{ord(word[at])};")) if word[at].isascii() else word[at]
    return word[:at] + (escaped if random.random() < 0.2 else random.choice(_MARKUP) + word[at]) + word[at + 1 :]


def slip(word: str, random: Random) -> str:
    """A letter is lost, added, mistyped or swapped with the next."""
    at = _inner(word, random) if random.random() < 0.85 else random.randrange(len(word))
    kind = random.randrange(5)
    row = next((row for row in _ROWS if word[at] in row), string.ascii_lowercase)
    near = row[max(0, row.find(word[at]) - 1) :][:3].replace(word[at], "")
    options = (
        "",
        word[at] + random.choice(string.ascii_lowercase),
        random.choice(near),
        random.choice(string.ascii_lowercase),
    )
    if kind == len(options):
        return word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
    return word[:at] + options[kind] + word[at + 1 :]


def truncate(word: str, random: Random) -> str:
    return word[:-1] if len(word) > 3 else word


def stretch(word: str, random: Random) -> str:
    places = {random.choice((len(word) - 1, _inner(word, random))) for _ in range(random.choice((1, 1, 2, 3)))}
    return "".join(
        letter * (random.choice((2, 2, 3, 3, 4, 6)) if at in places else 1) for at, letter in enumerate(word)
    )


def strays(word: str, random: Random) -> str:
    extra = random.choice("xxzq70") * random.choice((1, 1, 2))
    return random.choice((extra + word, word + extra, extra + word + extra))


def no_vowels(word: str, random: Random) -> str:
    return "".join(letter for letter in word if letter.lower() not in "aeiou") or word


def scramble(word: str, random: Random) -> str:
    keep = random.random() < 0.5 and len(word) > 3
    inside = word[1:-1] if keep else word
    return word[:keep] + "".join(random.sample(inside, len(inside))) + word[-1] * keep


def by_sound(word: str, random: Random) -> str:
    changes = [pair.split(":") for pair in _SOUNDS.split() if pair.partition(":")[0] in word]
    for old, new in random.sample(changes, min(len(changes), random.choice((1, 1, 2)))):
        word = word.replace(old, new, 1)
    return word

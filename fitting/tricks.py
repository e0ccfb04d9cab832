"""Ways to disguise one word, and innocent things that look like disguises. They only make examples to fit to."""

import string
import unicodedata
from collections.abc import Callable
from functools import cache
from random import Random

from anyascii import anyascii

from camo_datasets.engine.languages import get_language
from camo_datasets.restore.glyphs import FANCY_ALPHABETS
from camo_datasets.restore.lexicon import foreign_words, load_lexicon

_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SOUNDS = (
    "ck:k c:k k:c s:z f:ph ph:f oo:u u:oo ee:i ea:ee y:ie i:y er:a ou:ow igh:y x:ks tion:shun a:ah o:oh e:eh qu:kw "
    "ed:d or:er"
)
_LEET = dict(zip("aabegiilosstu", "4@839!110$57v", strict=True))
_LETTERS_FOR_LETTERS = "l:I i:l u:v s:z m:rn w:vv f:ph u:oo"
_MARKUP = (
    "<b></b>",
    "<i>",
    "</span>",
    "<!-- -->",
    "[b]",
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
)


@cache
def _look_alikes() -> dict[str, list[str]]:
    """Whatever Unicode transliterates as one letter, most of which no alphabet of ours has."""
    found: dict[str, list[str]] = {}
    for char in map(
        chr,
        (
            *range(0xC0, 0x2B0),
            *range(0x1D00, 0x1F00),
            *range(0x2460, 0x24EA),
            *range(0x1D400, 0x1D6A4),
            *range(0x1F130, 0x1F18A),
        ),
    ):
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
    return "".join(_LEET.get(letter.lower(), letter) if random.random() < 0.6 else letter for letter in word)


def letters_for_letters(word: str, random: Random) -> str:
    changes = [pair.split(":") for pair in _LETTERS_FOR_LETTERS.split() if pair[0] in word]
    return word.replace(*random.choice(changes)) if changes else word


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
    symbol = random.choice(["*"] * 6 + ["❤️", "🌟", "🔥", "#", "@", "_", "-"])
    start = random.choice([at for at in range(1, len(word)) if word[at] in "aeiou"] or [1])
    if symbol == "*" and random.random() < 0.15:
        return word[0] + "*" * (len(word) - 1)
    end = max(start + 1, min(start + random.choice((1, 1, 1, 2, 3)), len(word) - 1)) if symbol == "*" else start + 1
    return word[:start] + symbol * (end - start) + word[end:]


def separators(word: str, random: Random) -> str:
    symbol, share = random.choice(string.punctuation + "...---___"), random.choice((0.3, 0.6, 1))
    return word[0] + "".join(symbol * (random.random() < share) + letter for letter in word[1:])


def spaces(word: str, random: Random) -> str:
    at = _inner(word, random)
    return (
        random.choice(("  ", " ", " ", " ", " - ", ". ")).join(word)
        if random.random() < 0.5
        else f"{word[:at]} {word[at:]}"
    )


def markup(word: str, random: Random) -> str:
    at = _inner(word, random)
    escaped = random.choice((f"%{ord(word[at]):02X}", f"&#{ord(word[at])};")) if word[at].isascii() else word[at]
    return word[:at] + (escaped if random.random() < 0.2 else random.choice(_MARKUP) + word[at]) + word[at + 1 :]


def slip(word: str, random: Random) -> str:
    at, kind = _inner(word, random) if random.random() < 0.85 else random.randrange(len(word)), random.randrange(5)
    row = next((row for row in _ROWS if word[at] in row), string.ascii_lowercase)
    near = row[max(0, row.find(word[at]) - 1) :][:3].replace(word[at], "")
    options = (
        "",
        word[at] + random.choice(string.ascii_lowercase),
        random.choice(near),
        random.choice(string.ascii_lowercase),
    )
    return (
        word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
        if kind == 4
        else word[:at] + options[kind] + word[at + 1 :]
    )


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


def _name_near_an_insult(random: Random) -> str:
    insult = random.choice(sorted(get_language("en").insults))
    at = _inner(insult, random)
    letters = {"a": "áä", "e": "é", "i": "í", "o": "óö", "u": "úü"}.get(insult[at]) or [
        insult[at] + one for one in "aeihs"
    ]
    return random.choice(
        (insult[:at] + random.choice(letters) + insult[at + 1 :], insult + random.choice(("al", "e", "i", "er")))
    ).capitalize()


def innocent_token(random: Random) -> str:
    """Something that ordinary texts hold, and that a careless reader takes for a disguised word."""
    upper, lower, digits = string.ascii_uppercase, string.ascii_lowercase, string.digits

    def some(characters: str, least: int, most: int) -> str:
        return "".join(random.choices(characters, k=random.randint(least, most)))

    common, rare, accented, foreign = (random.choice(words) for words in _word_pools())
    tag = random.choice(("b", "i", "p", "s", "u", "a", "em", "li"))
    options = (
        some("0123456789abcdef", 7, 12),
        some(upper + digits * 3, 4, 8) + random.choice(("", "-" + some(upper + digits * 3, 4, 4))),
        some(upper + lower + digits * 2, 8, 12),
        some(upper + lower, 1, 2) + some(digits, 1, 2) + some("sdxn+", 0, 1),
        some(upper, 1, 1) + some(digits, 1, 1) + ":" + some(upper, 1, 1) + some(digits, 1, 2),
        random.choice(("Mr", "Witness", "patient", "the")) + " " + some(upper, 1, 1) + "*" * random.randint(2, 6),
        ", ".join(some(upper, 3, 5)),
        f"<{tag}>{common}</{tag}>",
        common + random.choice(("&#39;s", "&#8230;", "&nbsp;", "<br>", "&quot;")),
        some("αβγδθλμπσφω", 1, 1) + some(lower, 0, 1),
        some(upper, 2, 3) + some("-", 0, 1) + some("αβγκ", 1, 1),
        f"{random.choice(('sin', 'cos', 'f', 'g', 'log'))}({some('θφxyunk', 1, 1)})"
        + random.choice(("", f"+{some(lower, 1, 1)}({some(lower, 1, 1)})")),
        some("$", 1, 1) + random.choice((common, some(lower, 1, 1))),
        random.choice(("", "(", "\\("))
        + (eye := some("ಠ◔ツ•^>°ʘ◕¬", 1, 1))
        + some("_◡‿ω.-", 1, 1)
        + eye
        + random.choice(("", ")", ")/")),
        "".join(chr(0x4E00 + random.randrange(3000)) for _ in range(random.randint(1, 4)))
        + some(lower, 0, 2)
        + chr(0x4E00 + random.randrange(3000)),
        some(upper, 1, 1) + "&" + some(upper, 1, 1),
        some(lower, 1, 1) + "/" + some(lower, 1, 2),
        some(digits, 1, 1) + "e" + some(digits, 1, 1),
        f"{common[0]}{len(common) + random.randint(0, 8)}{common[-1]}",  # Like "i18n".
        some("KQRBN", 1, 1) + some("x", 0, 1) + some("abcdefgh", 1, 1) + some("12345678", 1, 1) + some("+", 0, 1),
        rare.capitalize() + common.capitalize(),
        "@" + common.translate(str.maketrans("oe", "03")),
        accented,
        rare,
        _name_near_an_insult(random),
        _name_near_an_insult(random),
        rare.capitalize(),
        foreign,
        foreign.capitalize(),
        foreign.capitalize(),
    )
    return random.choice(options)


@cache
def _word_pools() -> tuple[list[str], ...]:
    lexicon = load_lexicon("en", (), ())
    words = [word for word in lexicon.costs if word.isalpha() and word.isascii() and len(word) > 2]
    rare = [word for word in words[60_000:] if len(word) > 5 and lexicon.spelling_cost(word) < 1.25 * len(word)][::20]
    accented = [word for word in lexicon.readable if not word.isascii()][:150]
    return words[:5_000], rare, accented, sorted(word for word in foreign_words() if word not in lexicon.costs)[::10]
